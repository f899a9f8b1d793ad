"""Settle what the user is after: from options, which are checked before any data is read, to a Goal."""

import math
from dataclasses import replace
from typing import TypedDict

from nextmove.base.choices import Choice
from nextmove.base.errors import InputError, unknown
from nextmove.base.phrases import flag_name
from nextmove.data.labels import match_class
from nextmove.metrics.goal import PROMISES, Aim, Goal, Metric

CHOOSABLE = (Metric.F1, Metric.MACRO_F1, Metric.ACCURACY, Metric.AVERAGE_PRECISION)
MOST_UNSURE = 0.9
REFERENCES = ("target", "human_level")
_LEFT_FREE = {
    Aim.MIN_RECALL: Metric.PRECISION,
    Aim.MIN_PRECISION: Metric.RECALL,
    Aim.MAX_FPR: Metric.RECALL,
    Aim.COSTS: Metric.COST,
}
# Of two equally common classes, the one that people would call positive.
_USUALLY_POSITIVE = {"1", "true", "yes", "y", "positive", "pos", "spam"}


class GoalOptions(TypedDict, total=False):
    """The keywords that `run`, `audit` and `threshold` share. None is the same as leaving one out."""

    positive: object
    metric: str | None
    min_recall: float | None
    min_precision: float | None
    max_fpr: float | None
    confidence: float | None
    cost_fp: float | None
    cost_fn: float | None
    threshold: float | None
    prevalence: float | None
    unsure: float | None
    target: float | None
    human_level: float | None


class Wish:
    """Goal options that are valid in themselves. `for_classes` checks them against the data."""

    def __init__(self, options: GoalOptions, any_threshold: bool = False) -> None:
        if strangers := options.keys() - GoalOptions.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument {min(strangers)!r}")
        self.positive = None if options.get("positive") is None else str(options["positive"])
        self.metric = metric_named(options.get("metric"))
        numbers = {name: value for name, value in options.items() if name not in ("positive", "metric")}
        self.numbers = {
            name: _checked(name, value, any_threshold) for name, value in numbers.items() if value is not None
        }
        self.aim = _aim(self.numbers)
        self.references = {name: self.numbers.pop(name) for name in REFERENCES if name in self.numbers}
        for name, level in self.references.items():
            if level > 1 and (self.aim is not Aim.COSTS or self.metric):
                raise InputError(
                    f"{flag_name(name)} is {level:g}. Give a value from 0 to 1, such as 0.9 for 90%."
                )

    def for_classes(self, classes: tuple[str, ...], class_rows: tuple[int, ...]) -> tuple[Goal, list[Choice]]:
        positive = None if self.positive is None else classes.index(match_class(self.positive, classes))
        choices = []
        if len(classes) > 2:
            needs_two = [name for name in self.numbers if name != "unsure"]
            needs_two += ["positive"] * (positive is not None)
            if needs_two:
                unfit = flag_name(needs_two[0])
                raise InputError(f"{unfit} needs two classes, and there are {len(classes)}. Leave it out.")
        elif positive is None:
            positive = min(
                (1, 0), key=lambda at: (class_rows[at], classes[at].casefold() not in _USUALLY_POSITIVE)
            )
            why = "the rarer class" if class_rows[0] != class_rows[1] else "the classes are equally common"
            choices.append(Choice("positive", f"{classes[positive]!r}: {why}", "--positive CLASS"))
        numbers = self.numbers
        goal = Goal(
            _LEFT_FREE.get(self.aim, Metric.MACRO_F1 if positive is None else Metric.F1),
            positive,
            self.aim,
            numbers.get(self.aim, Goal.level),
            numbers.get("confidence", Goal.confidence),
            (numbers["cost_fp"], numbers["cost_fn"]) if self.aim is Aim.COSTS else Goal.costs,
            numbers.get("prevalence"),
            numbers.get("unsure", Goal.unsure),
            self.references.get("target"),
            self.references.get("human_level"),
        )
        return with_metric(goal, self.metric, len(classes)), choices


def metric_named(name: str | None) -> Metric | None:
    if name is not None and name not in CHOOSABLE:
        raise unknown("metric", name, [metric.value for metric in CHOOSABLE])
    return None if name is None else Metric(name)


def with_metric(goal: Goal, metric: Metric | None, classes: int) -> Goal:
    if goal.positive is None and metric in (Metric.F1, Metric.AVERAGE_PRECISION):
        raise InputError(
            f"--metric {metric} needs two classes, and there are {classes}. Use macro_f1 or accuracy."
        )
    return replace(goal, metric=metric or goal.metric)


def _checked(name: str, given: object, any_threshold: bool) -> float:
    try:
        value = float(given)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        value = math.nan
    if name in ("cost_fp", "cost_fn"):
        valid, wanted = 1e-100 < value < 1e100, "a cost above 0"
    elif name == "threshold":
        valid = math.isfinite(value) if any_threshold else 0 <= value <= 1
        wanted = "a probability from 0 to 1"
    elif name in REFERENCES:
        valid, wanted = 0 <= value < math.inf, "a value of the headline metric, such as 0.9"
    elif name == "unsure":
        valid, wanted = 0 <= value <= MOST_UNSURE, f"a share from 0 to {MOST_UNSURE}, such as 0.1"
    elif name == "confidence":
        valid, wanted = 0.5 <= value < 1, "a share from 0.5 up to, but not, 1"
    else:
        valid, wanted = 1e-12 < value < 1 - 1e-12, "a share between 0 and 1, such as 0.9 for 90%"
        if value in (0, 1) and name != "prevalence":
            wanted += ": no number of rows can promise perfection"
    if not valid:
        raise InputError(f"{flag_name(name)} is {given}. Give {wanted}.")
    return value


def _aim(numbers: dict[str, float]) -> Aim:
    if ("cost_fp" in numbers) != ("cost_fn" in numbers):
        raise InputError("--cost-fp and --cost-fn go together. Give both: only their ratio matters.")
    aims = {aim.value: aim for aim in (*PROMISES, Aim.FIXED)} | {"cost_fp": Aim.COSTS}
    given = [name for name in aims if name in numbers]
    if len(given) > 1:
        raise InputError(
            f"{' and '.join(map(flag_name, given))} are conflicting goals: each sets the one threshold. "
            "Give one, and read the other off the trade-off table."
        )
    aim = aims[given[0]] if given else Aim.BEST
    if "confidence" in numbers and aim not in PROMISES:
        raise InputError("--confidence belongs to a promise. Add --min-recall, --min-precision or --max-fpr.")
    return aim
