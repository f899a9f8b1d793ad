"""Human level, from the labels that a person gave to random rows on seeing the inputs alone."""

from dataclasses import dataclass, replace

import numpy as np

from nextmove.base.arrays import Codes
from nextmove.base.phrases import counted
from nextmove.metrics.estimate import Estimate
from nextmove.metrics.figures import figure, with_interval
from nextmove.metrics.goal import Goal, Metric
from nextmove.metrics.predictions import Predictions, Scale
from nextmove.metrics.scorecard import Scorecard, score

FEWEST_ANSWERS, FEWEST_OF_A_CLASS = 30, 5
WIDEST = 0.3  # interval, for the level to be judged by
# A person gives no ranking and keeps no promise, so other headlines cannot be compared with theirs.
COMPARABLE = (Metric.F1, Metric.MACRO_F1, Metric.ACCURACY, Metric.COST)


@dataclass(frozen=True)
class HumanLevel:
    rows: int
    metric: str
    level: Estimate
    predictable: bool | None  # from these inputs, by a person; None while the answers cannot tell
    is_usable: bool  # by the verdict
    message: str


def human_level(goal: Goal, classes: int, truth: Codes, answers: Codes) -> HumanLevel:
    is_comparable = goal.metric in COMPARABLE
    goal = goal if is_comparable else replace(goal, metric=Metric.F1)
    rows = np.arange(len(truth))
    card = score(goal, Predictions(truth, np.eye(classes)[answers], rows, rows, Scale.LABEL), answers)
    predictable, lacking = _predictable(card), _lacking(card)
    guess = goal.metric.sign * max(goal.metric.sign * (one.metric or 0) for one in card.guesses)
    answer = {
        True: "A person can predict the label from these inputs.",
        False: f"That is no better than guessing ({figure(guess)}): a person cannot tell from these inputs.",
        None: "Too few answers yet to tell that from guessing.",
    }[predictable]
    if not lacking and predictable is not True:
        # Any model beats a guesser, and would be called good enough for it.
        lacking = "that takes answers clearly better than guessing"
    if not is_comparable:
        lacking = "this run's headline is not one that a person's labels have"
    told = f"{goal.metric.words} {with_interval(card.metric)} on {counted(len(truth), 'row')}"
    unused = f" The verdict does not use it: {lacking}." if lacking else ""
    message = f"Human level, labelling blind: {told}. {answer}{unused}"
    return HumanLevel(len(truth), goal.metric.value, card.metric, predictable, not lacking, message)


def _predictable(card: Scorecard) -> bool | None:
    """By the share of each class that was recognised, which is 1 / classes for any way of guessing."""
    seen = [one for one in card.by_class if one.rows]
    if card.rows < FEWEST_ANSWERS or len(seen) < 2:
        return None
    recalls = [one.recall for one in seen]
    mean = float(np.mean([one.value or 0 for one in recalls]))
    below, above = (
        float(np.linalg.norm([(getattr(one, end) or 0) - (one.value or 0) for one in recalls])) / len(seen)
        for end in ("low", "high")
    )
    chance = 1 / len(seen)
    if mean - below > chance:
        return True
    return False if mean + above < chance + (1 - chance) / 3 else None


def _lacking(card: Scorecard) -> str | None:
    if card.rows < FEWEST_ANSWERS:
        return f"that takes {FEWEST_ANSWERS} answers"
    if card.goal.metric is not Metric.ACCURACY and min(one.rows for one in card.by_class) < FEWEST_OF_A_CLASS:
        return f"that takes {FEWEST_OF_A_CLASS} rows of each class, or --metric accuracy"
    scale = max(card.goal.costs) if card.goal.metric is Metric.COST else 1.0
    if card.metric.high is None or card.metric.high - (card.metric.low or 0) > WIDEST * scale:
        return "its interval is too wide, so label more rows"
    return None
