"""Settle what the user is after, and say how labels are decided."""

import numpy as np

from nextmove.base.choices import Choice
from nextmove.base.errors import InputError, unknown
from nextmove.data.dataset import Dataset
from nextmove.data.read import match_class
from nextmove.metrics.decision import Decision, Goal, Metric, Threshold
from nextmove.report.figures import METRIC_NAMES

# Of two equally common classes, the one that people would call positive.
_USUALLY_POSITIVE = {"1", "true", "yes", "y", "positive", "pos", "spam"}


def metric_named(name: str | None) -> Metric | None:
    if name is not None and name not in list(Metric):
        raise unknown("metric", name, [metric.value for metric in Metric])
    return None if name is None else Metric(name)


def settle_goal(
    data: Dataset, metric: Metric | None, positive: str | None, threshold: float | None
) -> tuple[Goal, list[Choice]]:
    classes = data.schema.classes
    named = None if positive is None else classes.index(match_class(positive, classes))
    choices = []
    if len(classes) > 2:
        if positive is not None or threshold is not None:
            flag = "--positive" if positive is not None else "--threshold"
            raise InputError(f"{flag} needs two classes, and there are {len(classes)}. Leave it out.")
    elif named is None:
        counts = np.bincount(data.truth, minlength=2)
        named = min((1, 0), key=lambda at: (counts[at], classes[at].casefold() not in _USUALLY_POSITIVE))
        why = "the rarer class" if counts[0] != counts[1] else "the classes are equally common"
        choices.append(Choice("positive", f"{classes[named]!r}: {why}", "--positive CLASS"))
    goal = Goal(metric or (Metric.MACRO_F1 if named is None else Metric.F1), named, threshold)
    check_metric(goal, len(classes))
    return goal, choices


def check_metric(goal: Goal, classes: int) -> None:
    if goal.positive is None and goal.metric in (Metric.F1, Metric.AVERAGE_PRECISION):
        raise InputError(
            f"--metric {goal.metric} needs two classes, and there are {classes}. Use macro_f1 or accuracy."
        )


def decision_choice(goal: Goal, decision: Decision, classes: tuple[str, ...]) -> Choice:
    best = (
        f"for the best {METRIC_NAMES[Metric.F1 if goal.metric is Metric.AVERAGE_PRECISION else goal.metric]}"
    )
    if isinstance(decision, Threshold):
        why = best if goal.threshold is None else "as given"
        message = f"{classes[decision.positive]!r} from probability {decision.value:.3g}, {why}"
        return Choice("threshold", message, "--threshold T, --metric NAME")
    lifted = f", with rare classes weighted up {best}" if max(decision.weights) > 1 else ""
    return Choice("decision", f"the likeliest class{lifted}", "--metric NAME")
