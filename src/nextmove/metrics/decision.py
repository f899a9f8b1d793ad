"""From probabilities to labels, in the way that serves the chosen metric best."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from nextmove.base.arrays import Bools, Codes, Doubles
from nextmove.metrics.confusion import mean_f1
from nextmove.metrics.ranking import sweep

PEAK_NOISE = 0.5
LIFTS = (0.0, 0.25, 0.5, 0.75, 1.0)  # powers of rarity by which a class's probability may be weighted


class Metric(StrEnum):
    F1 = "f1"
    MACRO_F1 = "macro_f1"
    ACCURACY = "accuracy"
    AVERAGE_PRECISION = "average_precision"


@dataclass(frozen=True)
class Goal:
    """What the user wants of the labels."""

    metric: Metric
    positive: int | None  # the class to find, of two; None for more
    threshold: float | None = None  # fixed by the user


@dataclass(frozen=True)
class Threshold:
    """Two classes: positive at or above `value`."""

    positive: int
    value: float

    def labels(self, probabilities: Doubles) -> Codes:
        flagged = probabilities[:, self.positive] >= self.value
        return np.where(flagged, self.positive, 1 - self.positive).astype(np.int32)


@dataclass(frozen=True)
class Likeliest:
    """More classes: the highest probability after weighting."""

    weights: tuple[float, ...]

    def labels(self, probabilities: Doubles) -> Codes:
        return np.asarray(np.argmax(probabilities * self.weights, axis=1), np.int32)


Decision = Threshold | Likeliest


def decide(goal: Goal, truth: Codes, probabilities: Doubles) -> Decision:
    if goal.positive is None:
        return _best_weights(goal.metric, truth, probabilities)
    if goal.threshold is not None:
        return Threshold(goal.positive, goal.threshold)
    scores = probabilities[:, goal.positive]
    return Threshold(goal.positive, _best_threshold(goal.metric, truth == goal.positive, scores))


def _best_threshold(metric: Metric, is_positive: Bools, scores: Doubles) -> float:
    if is_positive.all() or not is_positive.any():
        return 0.5
    swept = sweep(is_positive, scores)
    hits, flagged = np.append(0, swept.hits), np.append(0, swept.flagged)
    rejections = swept.rows - swept.positives - (flagged - hits)
    merit, evidence = 2 * hits / (flagged + swept.positives), swept.positives
    if metric is Metric.ACCURACY:
        merit, evidence = (hits + rejections) / swept.rows, swept.rows
    elif metric is Metric.MACRO_F1:
        merit = merit / 2 + rejections / (2 * swept.rows - flagged - swept.positives)
    # The exact peak is mostly luck. Take the median of all thresholds, each weighted by how near the peak
    # it comes, on the scale of the noise at a peak (which shrinks as evidence ** -2/3).
    noise = PEAK_NOISE * max(1 - merit.max(), 1 / evidence) ** (1 / 3) * evidence ** (-2 / 3)
    bounds = np.concatenate([[1.0], swept.scores, [0.0]])
    weights = np.exp((merit - merit.max()) / noise) * -np.diff(bounds) + 1e-300
    return float(np.interp(weights.sum() / 2, np.cumsum(np.append(0, weights)), bounds))


def _best_weights(metric: Metric, truth: Codes, probabilities: Doubles) -> Likeliest:
    classes = probabilities.shape[1]
    counts = np.bincount(truth, minlength=classes)
    rarity = (counts.max() + 1) / (counts + 1)
    options = [Likeliest(tuple((rarity**lift).tolist())) for lift in LIFTS]
    if metric is Metric.ACCURACY:
        return options[0]
    # Only rows whose label the strongest lift changes can tell the options apart.
    plain = options[0].labels(probabilities)
    open_rows = np.flatnonzero(plain != options[-1].labels(probabilities))

    def merit(option: Likeliest) -> float:
        predicted = plain.copy()
        predicted[open_rows] = option.labels(probabilities[open_rows])
        hits = np.bincount(truth[predicted == truth], minlength=classes)
        return float(mean_f1(hits, counts, np.bincount(predicted, minlength=classes)))

    return max(options, key=merit)
