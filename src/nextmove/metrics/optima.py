"""The threshold, or the class weights, that serve a metric best."""

import numpy as np

from nextmove.base.arrays import Codes, Doubles
from nextmove.metrics.confusion import mean_f1
from nextmove.metrics.decision import Likeliest
from nextmove.metrics.goal import Metric
from nextmove.metrics.ranking import Sweep

PEAK_NOISE = 0.5
LIFTS = (0.0, 0.25, 0.5, 0.75, 1.0)  # powers of rarity by which a class's probability may be weighted


def best_threshold(metric: Metric, swept: Sweep) -> float:
    """For accuracy or macro F1; for any other metric, the best F1."""
    if metric is Metric.ACCURACY:
        return cheapest_threshold(swept, 1, 1)
    hits, flagged = np.append(0, swept.hits), np.append(0, swept.flagged)
    merit = 2 * hits / (flagged + swept.positives)
    if metric is Metric.MACRO_F1:
        rejections = swept.negatives - (flagged - hits)
        merit = merit / 2 + rejections / (2 * swept.rows - flagged - swept.positives)
    return _peak(swept, merit, swept.positives)


def cheapest_threshold(swept: Sweep, false_positive: float, false_negative: float) -> float:
    hits, alarms = np.append(0, swept.hits), np.append(0, swept.flagged - swept.hits)
    worst = false_positive * swept.negatives + false_negative * swept.positives
    merit = 1 - (false_positive * alarms + false_negative * (swept.positives - hits)) / worst
    return _peak(swept, merit, worst / max(false_positive, false_negative))


def _peak(swept: Sweep, merit: Doubles, evidence: float) -> float:
    """The exact peak is mostly luck. Take the median of all thresholds, each weighted by how near the
    peak it comes, on the scale of the noise at a peak (which shrinks as evidence ** -2/3)."""
    noise = PEAK_NOISE * max(1 - merit.max(), 1 / evidence) ** (1 / 3) * evidence ** (-2 / 3)
    # merit[i] holds for thresholds between bounds[i + 1] and bounds[i].
    top, bottom = swept.scores[0], swept.scores[-1]
    margin = 1e-9 * max(abs(top), abs(bottom), 1)
    bounds = np.concatenate([[max(1, top + margin)], swept.scores, [min(0, bottom - margin)]])
    with np.errstate(divide="ignore"):
        logs = (merit - merit.max()) / noise + np.log(-np.diff(bounds))
    weights = np.exp(logs - logs.max()) + 1e-300
    return float(np.interp(weights.sum() / 2, np.cumsum(np.append(0, weights)), bounds))


def best_weights(metric: Metric, truth: Codes, probabilities: Doubles) -> Likeliest:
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
