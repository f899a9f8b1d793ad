"""A promise that later rows refute."""

from collections.abc import Iterator

from nextmove.diagnose.findings import Finding
from nextmove.metrics.decision import Decision, Threshold
from nextmove.metrics.goal import PROMISES, Aim
from nextmove.metrics.scorecard import Scorecard


def broken_promise(rule: Decision, card: Scorecard, which: str) -> Iterator[Finding]:
    """Only where the whole interval is on the wrong side, since a sample can fall short by luck."""
    goal = card.goal
    if goal.aim not in PROMISES or not isinstance(rule, Threshold) or rule.shortfall or not card.rates:
        return
    name, found = {
        Aim.MIN_RECALL: ("recall", card.rates.recall),
        Aim.MAX_FPR: ("the false-positive rate", card.rates.false_positive_rate),
        Aim.MIN_PRECISION: ("precision", card.restated_precision or card.by_class[rule.positive].precision),
    }[goal.aim]
    if found.low is None or found.high is None:
        return
    if found.low > goal.level if goal.aim is Aim.MAX_FPR else found.high < goal.level:
        message = (
            f"The promise does not hold on {which}: {name} is {found.value:.3f} "
            f"({found.low:.3f}–{found.high:.3f}), against {goal.level:g}. They probably differ from the "
            "validation rows: train on rows like them."
        )
        yield Finding("broken_promise", None, message, {"value": found.value, "promised": goal.level})
