"""The headline figure on a scale where more is better, beside what it can be judged against."""

from dataclasses import dataclass

from nextmove.metrics.figures import with_interval
from nextmove.metrics.goal import Metric
from nextmove.metrics.scorecard import Scorecard


@dataclass(frozen=True)
class Reference:
    level: float
    words: str


@dataclass(frozen=True)
class Standing:
    words: str
    value: float
    worst: float
    best: float
    room: float  # up to perfect
    skill: float  # the share of the way from guessing to perfect
    point: float  # a hundredth of the scale; a cost has no scale but that of guessing
    target: Reference | None
    human: Reference | None


def find_standing(card: Scorecard) -> Standing | None:
    goal, estimate = card.goal, card.metric
    if estimate.value is None or estimate.low is None or estimate.high is None:
        return None
    sign = goal.metric.sign
    guess = max(sign * (one.metric or 0.0) for one in card.guesses)
    if goal.metric is Metric.RECALL and card.rates:
        # Guessing finds as large a share of the positives as it flags of the others.
        guess = card.rates.false_positive_rate.value or 0.0
    room = abs(goal.metric.perfect - estimate.value)
    worst, best = sorted((sign * estimate.low, sign * estimate.high))
    target, human = (
        None if level is None else Reference(sign * level, f"{name} of {level:g}")
        for name, level in (("the target", goal.target), ("human level", goal.human_level))
    )
    return Standing(
        f"{goal.metric.words} {with_interval(estimate)}",
        sign * estimate.value,
        worst,
        best,
        room,
        1 - room / max(goal.metric.perfect - guess, 1e-12),
        (-guess if goal.metric is Metric.COST else 1.0) / 100,
        target,
        human,
    )
