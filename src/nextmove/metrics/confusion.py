"""The confusion matrix, and the figures that follow from it. True classes are rows, predictions columns."""

from dataclasses import astuple, dataclass

import numpy as np

from nextmove.base.arrays import Codes, Doubles, Rows
from nextmove.metrics.estimate import Estimate, Z, proportion


@dataclass(frozen=True)
class ClassFigures:
    rows: int
    precision: Estimate
    recall: Estimate
    f1: Estimate


def confusion_matrix(truth: Codes, predicted: Codes, classes: int) -> Rows:
    cells = truth.astype(np.int64) * classes + predicted
    return np.bincount(cells, minlength=classes * classes).reshape(classes, classes)


def class_figures(matrix: Rows, label: int, clumped: float = 1.0) -> ClassFigures:
    hits, actual, flagged = int(matrix[label, label]), int(matrix[label].sum()), int(matrix[:, label].sum())
    # F1 = 2J / (1 + J), where J, the share of hits among rows that are flagged or positive, is binomial.
    jaccard = proportion(hits, actual + flagged - hits, clumped)
    f1 = Estimate(*(None if share is None else 2 * share / (1 + share) for share in astuple(jaccard)))
    return ClassFigures(actual, proportion(hits, flagged, clumped), proportion(hits, actual, clumped), f1)


def confused_pairs(matrix: Rows, most: int) -> list[tuple[int, int, int]]:
    """The true class, the predicted class and the count of the commonest mistakes."""
    cells = np.argwhere(matrix)
    pairs = [(own, said, int(matrix[own, said])) for own, said in cells[cells[:, 0] != cells[:, 1]].tolist()]
    return sorted(pairs, key=lambda pair: -pair[2])[:most]


def accuracy(matrix: Rows, clumped: float = 1.0) -> Estimate:
    return proportion(np.trace(matrix), matrix.sum(), clumped)


def mean_f1(hits: Rows, actual: Rows, flagged: Rows) -> Doubles:
    """Macro F1 along the last axis, over the classes that occur or are predicted."""
    sizes = actual + flagged
    return np.asarray(
        np.sum(2 * hits / np.maximum(sizes, 1), axis=-1) / np.maximum(np.sum(sizes > 0, axis=-1), 1)
    )


def macro_f1(matrix: Rows, clumped: float = 1.0) -> Estimate:
    """With a delta-method interval, taken where each class has a little of both outcomes, so that a
    class with few rows and no mistakes, or no hits, still counts as uncertain."""
    seen = np.flatnonzero(matrix.sum(axis=0) + matrix.sum(axis=1))
    if len(seen) == 0:
        return Estimate()
    value = float(mean_f1(np.diag(matrix), matrix.sum(axis=1), matrix.sum(axis=0)))
    identity = np.eye(len(seen))
    cells = matrix[np.ix_(seen, seen)] + identity + (1 - identity) / max(2 * len(seen) - 2, 1)
    sizes = cells.sum(axis=0) + cells.sum(axis=1)
    falls = 2 * np.diag(cells) / sizes**2
    slopes = (2 * identity / sizes - falls[:, None] - falls) / len(seen)
    reach = Z * float(np.sqrt(np.sum(cells * slopes**2) * clumped))
    return Estimate(value, max(value - reach, 0.0), min(value + reach, 1.0))
