"""Whether a candidate may replace the live model, by rows that neither learned from."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from nextmove.base.phrases import counted
from nextmove.metrics.decision import Decision
from nextmove.metrics.estimate import Estimate, Gain
from nextmove.metrics.figures import as_given, gain_words, share_words
from nextmove.metrics.goal import PROMISES, Aim, Goal, Metric
from nextmove.metrics.judgement import apply
from nextmove.metrics.paired import paired_gain
from nextmove.metrics.predictions import Predictions, Scale
from nextmove.metrics.scorecard import Scorecard
from nextmove.monitoring.marks import Marks

FEWEST_ROWS, FEWEST_OF_A_CLASS = 50, 10
TOLERATED_LOSS = 0.02  # in the headline metric; no finite sample can show that there is none at all
Side = tuple[Decision, Predictions]


@dataclass(frozen=True)
class Objection:
    code: str  # worse, goal, leak, evidence or classes
    message: str


@dataclass(frozen=True)
class Challenge:
    rows: int
    live: Estimate
    candidate: Estimate
    gain: Gain | None
    mostly_mistakes: bool  # of the live model: reported errors, then, and no sample of the traffic
    objections: tuple[Objection, ...]


def too_little(truth: np.ndarray, classes: tuple[str, ...]) -> Objection | None:
    sizes = np.bincount(truth, minlength=len(classes))
    if len(truth) < FEWEST_ROWS:
        have = f"{counted(len(truth), 'row')}, and a comparison takes {FEWEST_ROWS}"
    elif len(classes) == 2 and sizes.min() < FEWEST_OF_A_CLASS:
        have = f"{sizes.min()} of {classes[sizes.argmin()]!r}, and a comparison takes {FEWEST_OF_A_CLASS}"
    else:
        return None
    return Objection("evidence", f"The withheld feedback has {have}. Add more with `nextmove learn`.")


def challenge(goal: Goal, live: Side, candidate: Side) -> Challenge:
    before, after = (apply(goal, *side).card for side in (live, candidate))
    gain = gain_of(goal, live, candidate)
    decision, scored = live
    mostly_mistakes = Marks.of(scored.truth, decision.labels(scored.scores), scored.classes).is_below_guessing
    # A promise is about the traffic, and reported mistakes are the hardest rows of it.
    objections = (*_of_gain(goal, gain), *(() if mostly_mistakes else _of_promise(goal, after)))
    return Challenge(after.rows, before.metric, after.metric, gain, mostly_mistakes, objections)


def gain_of(goal: Goal, live: Side, candidate: Side) -> Gain | None:
    """Each at its own stored threshold."""

    def frozen(decision: Decision, own: Predictions) -> Predictions:
        if goal.metric is Metric.AVERAGE_PRECISION:
            return own
        is_said = decision.labels(own.scores)[:, None] == np.arange(own.classes)
        return replace(own, scores=is_said.astype(np.float64), scale=Scale.LABEL)

    return paired_gain(goal, frozen(*live), frozen(*candidate))


def tolerated_loss(goal: Goal) -> float:
    return TOLERATED_LOSS * (min(goal.costs) if goal.metric is Metric.COST else 1)


def _of_gain(goal: Goal, gain: Gain | None) -> Iterator[Objection]:
    more = "Add more feedback with `nextmove learn`."
    if gain is None:
        yield Objection("evidence", f"The {goal.metric.words} is undefined on the withheld feedback. {more}")
    elif gain.high < 0:
        yield Objection("worse", f"It is worse: its gain in {goal.metric.words} is {gain_words(gain)}.")
    elif gain.low < -tolerated_loss(goal):
        yield Objection(
            "evidence",
            f"Its gain in {goal.metric.words} is {gain_words(gain)}, which does not rule out a loss of "
            f"{tolerated_loss(goal):g}. {more}",
        )


def _of_promise(goal: Goal, card: Scorecard) -> Iterator[Objection]:
    if goal.aim not in PROMISES or not card.rates or not card.positive:
        return
    name, rate = {
        Aim.MAX_FPR: ("false-positive rate", card.rates.false_positive_rate),
        Aim.MIN_RECALL: ("recall", card.rates.recall),
        Aim.MIN_PRECISION: ("precision", card.restated_precision or card.positive.precision),
    }[goal.aim]
    if rate.low is None or rate.high is None:
        return
    if rate.low > goal.level if goal.aim is Aim.MAX_FPR else rate.high < goal.level:
        yield Objection(
            "goal",
            f"It breaks the goal of {as_given(goal.level)}: on the withheld feedback its {name} is "
            f"{share_words(rate)}.",
        )
