"""What the user wants of the labels."""

from dataclasses import dataclass
from enum import StrEnum


class Metric(StrEnum):
    F1 = "f1"
    MACRO_F1 = "macro_f1"
    ACCURACY = "accuracy"
    AVERAGE_PRECISION = "average_precision"
    # What a goal leaves free.
    PRECISION = "precision"
    RECALL = "recall"
    COST = "cost"  # a row; the one metric of which less is better

    @property
    def sign(self) -> int:
        """A change times this is a gain."""
        return -1 if self is Metric.COST else 1

    @property
    def perfect(self) -> float:
        return 0.0 if self is Metric.COST else 1.0

    @property
    def words(self) -> str:
        return "cost a row" if self is Metric.COST else self.replace("_", " ").replace("f1", "F1")


class Aim(StrEnum):
    BEST = "best"  # for the metric
    FIXED = "threshold"
    MIN_RECALL = "min_recall"
    MIN_PRECISION = "min_precision"
    MAX_FPR = "max_fpr"
    COSTS = "costs"


PROMISES = (Aim.MIN_RECALL, Aim.MIN_PRECISION, Aim.MAX_FPR)


@dataclass(frozen=True)
class Goal:
    metric: Metric
    positive: int | None  # the class to find, of two; None for more
    aim: Aim = Aim.BEST
    level: float = 0.0  # the fixed threshold, or the promised rate
    confidence: float = 0.95
    costs: tuple[float, float] = (1.0, 1.0)  # of a false positive and of a false negative
    prevalence: float | None = None  # of the positive class in use, where the labelled rows have another
    unsure: float = 0.0  # the share of rows to leave to a person
    target: float | None = None  # of the metric
    human_level: float | None = None

    def odds_shift(self, share: float) -> float:
        """The factor from the positive class's odds among rows with this `share` of it to its odds in use."""
        if self.prevalence is None or not 0 < share < 1:
            return 1.0
        return self.prevalence / (1 - self.prevalence) * (1 - share) / share


def shifted(chance: float, factor: float) -> float:
    """A probability with its odds multiplied."""
    return chance * factor / (chance * factor + 1 - chance)
