"""Multinomial naive Bayes on weighted terms. It ignores a table's other columns."""

import math

import numpy as np

from nextmove.base.arrays import Codes, Doubles, Rows, Singles
from nextmove.base.compiled import kernel
from nextmove.features.bags import TermIds
from nextmove.learners.sparse import Vectors, zero_weights
from nextmove.learners.weighting import Weighting


def naive_bayes(
    vectors: Vectors, weighting: Weighting, labels: Codes, classes: int, smoothing: float
) -> Singles:
    """Each term's log ratio of its rate in a class to its rate overall; of two classes, to the other's."""
    sums = (
        np.zeros((weighting.size, 2), np.float32) if classes == 2 else zero_weights(weighting.size, classes)
    )
    masses = np.ones(classes)
    for own, part in vectors.parts(np.arange(len(labels))):
        _sum_by_class(*part, labels[own], weighting.first_term, sums, masses)
    _to_log_ratios(sums, masses / masses.sum(), smoothing)
    return sums[:, 1:] - sums[:, :1] if classes == 2 else sums


@kernel
def _sum_by_class(
    starts: Rows,
    ends: Rows,
    ids: TermIds,
    values: Singles,
    labels: Codes,
    first: int,
    sums: Singles,
    masses: Doubles,
) -> None:
    for row in range(len(starts)):
        label, mass = np.uint32(labels[row]), 0.0
        for at in range(starts[row], ends[row]):
            if ids[at] >= first:
                sums[ids[at], label] += values[at]
                mass += values[at]
        masses[label] += mass


@kernel
def _to_log_ratios(sums: Singles, shares: Doubles, smoothing: float) -> None:
    for own in sums:
        total = np.float32(0)
        for label in range(len(shares)):
            total += own[label]
        if total == 0:
            continue
        # Most terms are absent from most classes, which then share one logarithm.
        absent = math.log(np.float32(smoothing / (total + smoothing)))
        for label in range(len(shares)):
            rate = (own[label] / shares[label] + smoothing) / (total + smoothing)
            own[label] = math.log(np.float32(rate)) if own[label] > 0 else absent
