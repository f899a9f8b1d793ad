"""Every figure for one set of predictions, beside what guessing would score."""

from dataclasses import dataclass

import numpy as np

from nextmove.base.arrays import Codes, Doubles, Rows
from nextmove.metrics import confusion
from nextmove.metrics.confusion import ClassFigures
from nextmove.metrics.decision import Goal, Metric
from nextmove.metrics.estimate import Estimate
from nextmove.metrics.ranking import average_precision, sweep


@dataclass(frozen=True)
class Guess:
    """What always giving one label scores."""

    label: int
    metric: float | None
    accuracy: float | None


@dataclass(frozen=True, eq=False)
class Scorecard:
    goal: Goal
    metric: Estimate
    accuracy: Estimate
    by_class: tuple[ClassFigures, ...]
    confusion: Rows
    majority: Guess
    flag_all: Guess | None  # the bar for F1, which never flagging cannot set

    @property
    def rows(self) -> int:
        return int(self.confusion.sum())

    @property
    def positive(self) -> ClassFigures | None:
        return None if self.goal.positive is None else self.by_class[self.goal.positive]

    @property
    def beats_guessing(self) -> bool:
        bar = max(guess.metric or 0.0 for guess in (self.majority, self.flag_all) if guess)
        return self.metric.low is not None and self.metric.low > bar


def score(
    goal: Goal, truth: Codes, predicted: Codes, probabilities: Doubles, units: Rows | None = None
) -> Scorecard:
    """Rows with the same number in `units` are not independent, which widens the intervals."""
    classes = probabilities.shape[1]
    matrix = confusion.confusion_matrix(truth, predicted, classes)
    clumped = confusion.clumping(truth, predicted, units)

    def headline(matrix: Rows, ranked: Doubles, clumped: float) -> Estimate:
        match goal.metric, goal.positive:
            case Metric.F1, int(positive):
                return confusion.class_figures(matrix, positive, clumped).f1
            case Metric.AVERAGE_PRECISION, int(positive):
                return average_precision(sweep(truth == positive, ranked[:, positive]), clumped)
            case Metric.ACCURACY, _:
                return confusion.accuracy(matrix, clumped)
        return confusion.macro_f1(matrix, clumped)

    def guess(label: int) -> Guess:
        constant = confusion.confusion_matrix(truth, np.full_like(truth, label), classes)
        tied = np.broadcast_to(0.0, probabilities.shape)
        return Guess(label, headline(constant, tied, 1.0).value, confusion.accuracy(constant).value)

    commonest = int(np.argmax(matrix.sum(axis=1)))
    other_bar = goal.metric is Metric.F1 and goal.positive != commonest
    return Scorecard(
        goal,
        headline(matrix, probabilities, clumped),
        confusion.accuracy(matrix, clumped),
        tuple(confusion.class_figures(matrix, label, clumped) for label in range(classes)),
        matrix,
        guess(commonest),
        guess(goal.positive) if other_bar and goal.positive is not None else None,
    )
