"""The figures of one set of labels, beside what guessing would score."""

from dataclasses import dataclass, replace

import numpy as np

from nextmove.base.arrays import Bools, Codes, Rows
from nextmove.metrics import confusion
from nextmove.metrics.confusion import ClassFigures
from nextmove.metrics.estimate import Estimate
from nextmove.metrics.goal import Goal, Metric
from nextmove.metrics.predictions import Predictions, clumping
from nextmove.metrics.ranking import average_precision, sweep
from nextmove.metrics.rates import Rates, rates

# Folds share training rows and the final model is another draw, so out-of-fold figures vary more than
# those of independent rows (Nadeau and Bengio, 2003).
TRAINING_VARIANCE = 1.8


@dataclass(frozen=True)
class Guess:
    """What giving labels without looking at the rows scores."""

    label: int
    metric: float | None
    accuracy: float | None


@dataclass(frozen=True, eq=False)
class Scorecard:
    goal: Goal
    metric: Estimate
    accuracy: Estimate
    macro_f1: Estimate
    by_class: tuple[ClassFigures, ...]
    confusion: Rows
    rates: Rates | None  # for two classes
    clumped: float
    guesses: tuple[Guess, ...]  # the commonest class first; of two classes, then the other

    @property
    def rows(self) -> int:
        return int(self.confusion.sum())

    @property
    def mistakes(self) -> int:
        return self.rows - int(np.trace(self.confusion))

    @property
    def room(self) -> float:
        """What is left to gain in the headline metric."""
        return abs(self.goal.metric.perfect - (self.metric.value or 0))

    @property
    def positive(self) -> ClassFigures | None:
        return None if self.goal.positive is None else self.by_class[self.goal.positive]

    @property
    def restated_precision(self) -> Estimate | None:
        prevalence = self.goal.prevalence
        return self.rates.precision_at(prevalence) if self.rates and prevalence else None

    @property
    def flagged_share(self) -> float | None:
        """Of the rows in use, if their prevalence was given."""
        if self.goal.positive is None:
            return None
        flagged, sizes = self.confusion[:, self.goal.positive], self.confusion.sum(axis=1)
        if self.goal.prevalence is None or not sizes.all():
            return float(flagged.sum() / sizes.sum())
        shares = np.where(np.arange(2) == self.goal.positive, self.goal.prevalence, 1 - self.goal.prevalence)
        return float(shares @ (flagged / sizes))

    @property
    def beats_guessing(self) -> bool:
        if self.rates and self.goal.metric in (Metric.RECALL, Metric.PRECISION):
            # Guessing can reach any recall, but only by flagging as large a share of the other class.
            return (self.rates.recall.low or 0) > (self.rates.false_positive_rate.high or 1)
        if self.metric.low is None or self.metric.high is None:
            return False
        bars = [guess.metric or 0.0 for guess in self.guesses]
        if self.goal.metric is Metric.COST:
            return self.metric.high < min(bars)
        return self.metric.low > max(bars)


def score(goal: Goal, predictions: Predictions, predicted: Codes) -> Scorecard:
    truth, classes = predictions.truth, predictions.classes
    matrix = confusion.confusion_matrix(truth, predicted, classes)
    clumped = _clumping(predictions, truth != predicted) * (TRAINING_VARIANCE if predictions.stand_in else 1)
    sizes = matrix.sum(axis=1)

    def guess(label: int) -> Guess:
        constant = np.outer(sizes, np.arange(classes) == label)
        tied = replace(predictions, scores=np.broadcast_to(0.0, predictions.scores.shape))
        return Guess(label, headline(goal, constant, tied, 1.0).value, confusion.accuracy(constant).value)

    commonest = int(np.argmax(sizes))
    return Scorecard(
        goal,
        headline(goal, matrix, predictions, clumped),
        confusion.accuracy(matrix, clumped),
        confusion.macro_f1(matrix, clumped),
        tuple(confusion.class_figures(matrix, label, clumped) for label in range(classes)),
        matrix,
        None if goal.positive is None else rates(matrix, goal.positive, clumped),
        clumped,
        tuple(map(guess, [commonest] if goal.positive is None else [commonest, 1 - commonest])),
    )


def _clumping(predictions: Predictions, wrong: Bools) -> float:
    """Of two classes, the worse one's: the rare class may clump where the bulk of the rows does not."""
    parts = [predictions.truth == label for label in (0, 1)] if predictions.classes == 2 else []
    return max(clumping(wrong[own], predictions.units[own]) for own in [slice(None), *parts])


def headline(
    goal: Goal, matrix: Rows, predictions: Predictions, clumped: float, rows: Bools | slice = slice(None)
) -> Estimate:
    """`matrix` counts these `rows` of the predictions."""
    if goal.metric is Metric.ACCURACY:
        return confusion.accuracy(matrix, clumped)
    if goal.metric is Metric.MACRO_F1 or goal.positive is None:
        return confusion.macro_f1(matrix, clumped)
    if goal.metric is Metric.AVERAGE_PRECISION:
        return average_precision(
            sweep(predictions.truth[rows] == goal.positive, predictions.scores[rows, goal.positive]), clumped
        )
    own = rates(matrix, goal.positive, clumped)
    if goal.metric is Metric.COST:
        return own.cost_at(goal.prevalence or float(matrix[goal.positive].sum() / matrix.sum()), goal.costs)
    if goal.metric is Metric.PRECISION and goal.prevalence:
        return own.precision_at(goal.prevalence)
    figures = confusion.class_figures(matrix, goal.positive, clumped)
    by_metric = {Metric.F1: figures.f1, Metric.PRECISION: figures.precision, Metric.RECALL: figures.recall}
    return by_metric[goal.metric]
