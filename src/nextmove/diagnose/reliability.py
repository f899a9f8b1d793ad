"""Whether probabilities mean what they say, and what an unsure band buys."""

from dataclasses import dataclass

import numpy as np

from nextmove.metrics.decision import Decision
from nextmove.metrics.estimate import Estimate, proportion
from nextmove.metrics.predictions import Predictions

BINS = 10


@dataclass(frozen=True)
class Bin:
    rows: int
    said: float  # the mean probability
    found: Estimate  # the share that came true


@dataclass(frozen=True)
class Reliability:
    """Of the positive class's probability; with more classes, of the likeliest class's."""

    error: float  # the mean gap between said and found (expected calibration error)
    brier: float
    bins: tuple[Bin, ...]


@dataclass(frozen=True)
class Band:
    coverage: Estimate  # the share of rows that the model still decides
    error: Estimate  # among those
    error_inside: Estimate  # among the unsure rows
    mistakes_inside: Estimate  # the share of all mistakes that a person gets to see


def find_reliability(predictions: Predictions, positive: int | None, clumped: float) -> Reliability:
    about = predictions.scores.argmax(axis=1) if positive is None else positive
    said, true = predictions.scores[np.arange(len(predictions)), about], predictions.truth == about
    places = np.minimum((said * BINS).astype(np.int64), BINS - 1)
    rows, sums, hits = (np.bincount(places, weights, BINS) for weights in (None, said, true))
    bins = tuple(
        Bin(int(rows[at]), float(sums[at] / rows[at]), proportion(hits[at], rows[at], clumped))
        for at in np.flatnonzero(rows)
    )
    return Reliability(float(np.abs(sums - hits).sum() / len(said)), float(np.mean((said - true) ** 2)), bins)


def find_band(decision: Decision, predictions: Predictions, clumped: float) -> Band | None:
    if (unsure := decision.unsure(predictions.scores)) is None:
        return None
    wrong = decision.labels(predictions.scores) != predictions.truth
    parts = ((~unsure, np.ones_like(unsure)), (wrong, ~unsure), (wrong, unsure), (unsure, wrong))
    return Band(*(proportion(np.sum(these & among), among.sum(), clumped) for these, among in parts))
