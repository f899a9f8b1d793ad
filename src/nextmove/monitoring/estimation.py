"""How well a model is doing where no labels are known: take its probabilities at their word."""

from dataclasses import replace

import numpy as np

from nextmove.metrics.estimate import Estimate, proportion
from nextmove.metrics.goal import Goal, Metric
from nextmove.metrics.predictions import Predictions
from nextmove.metrics.scorecard import headline
from nextmove.model.parts import Parts
from nextmove.monitoring.marks import Marks
from nextmove.monitoring.summary import Summary, reference_of

ASSUMPTIONS = (
    "It assumes that the probabilities are still calibrated: the inputs may have moved, but not what they "
    "mean. It cannot see rows that are confidently given the wrong label. Only labels can."
)
_NO_ROWS = Predictions(np.empty(0, np.int32), np.empty((0, 2)), np.empty(0, np.int64), np.empty(0, np.int64))


def watched_goal(parts: Parts) -> Goal:
    """With a metric that follows from a summary's sums, at the class shares that the rows have."""
    goal = replace(parts.goal, prevalence=None)
    if goal.positive is None:
        return replace(goal, metric=Metric.ACCURACY)
    return replace(goal, metric=Metric.F1) if goal.metric is Metric.AVERAGE_PRECISION else goal


def of_counts(goal: Goal, hits: np.ndarray, actual: np.ndarray, clumped: float = 1.0) -> Estimate:
    """`hits` and `actual` are by true class."""
    if not actual.sum():
        return Estimate()
    if goal.positive is None:
        return proportion(hits.sum(), actual.sum(), clumped)
    misses = np.maximum(actual - hits, 0)
    # In thousandths of a row, since the figures count whole ones.
    matrix = np.rint(1000 * np.array([[hits[0], misses[0]], [misses[1], hits[1]]])).astype(np.int64)
    return headline(goal, matrix, _NO_ROWS, 1000 * clumped)


def measured(goal: Goal, marks: Marks) -> Estimate:
    return of_counts(goal, marks.right, marks.rows)


def estimated(parts: Parts, summary: Summary) -> Estimate:
    """The interval also allows for the finite rows that the probabilities were calibrated on."""
    reference = reference_of(parts)
    clumped = 1 + summary.rows * reference.clumping / len(reference.scores)
    return of_counts(watched_goal(parts), summary.expected_hits, summary.expected, clumped)
