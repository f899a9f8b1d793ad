"""The threshold, or the class weights, that serve a metric best."""

import numpy as np

from nextmove.base.arrays import Codes, Doubles
from nextmove.metrics.confusion import mean_f1
from nextmove.metrics.decision import Likeliest
from nextmove.metrics.goal import Metric
from nextmove.metrics.ranking import Sweep

LIFTS = (0.0, 0.25, 0.5, 0.75, 1.0)  # powers of rarity by which a class's probability may be weighted
TRUSTED_ROWS = 1000  # the weight of the expected macro F1, beside the measured one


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
    """`merit` is for flagging nothing, then down to each score in turn.

    The exact peak is mostly luck. Take the median of all thresholds, each weighted by how near the peak it
    comes, on the scale of the noise at a peak (which shrinks as evidence ** -2/3). Beforehand every doubling
    of the flagged rows counts the same, so the scores' own scale plays no part.
    """
    best = merit.max()
    noise = max(1 - best, 1 / evidence) ** (1 / 3) * (best / evidence) ** (2 / 3)
    doublings = np.diff(np.log1p(np.concatenate([[0], swept.flagged, [swept.rows + 1]])))
    weights = np.exp((merit - best) / noise) * doublings * (merit > 0) + 1e-300
    top = swept.scores[0]
    bounds = np.concatenate([[top + 1e-3 * max(abs(top), 1)], swept.scores, swept.scores[-1:]])
    return float(np.interp(weights.sum() / 2, np.cumsum(np.append(0, weights)), bounds))


def best_weights(metric: Metric, truth: Codes, probabilities: Doubles, calibrated: bool) -> Likeliest:
    classes = probabilities.shape[1]
    counts = np.bincount(truth, minlength=classes)
    rarity = (counts.max() + 1) / (counts + 1)
    options = [Likeliest(tuple((rarity**lift).tolist())) for lift in LIFTS]
    if metric is Metric.ACCURACY:
        return options[0]
    # Only rows whose label the strongest lift changes can tell the options apart.
    plain, hoped_counts = options[0].labels(probabilities), probabilities.sum(axis=0) * (counts > 0)
    open_rows = np.flatnonzero(plain != options[-1].labels(probabilities))

    def merit(option: Likeliest) -> float:
        predicted = plain.copy()
        predicted[open_rows] = option.labels(probabilities[open_rows])
        hits = np.bincount(truth[predicted == truth], minlength=classes)
        said = np.bincount(predicted, minlength=classes)
        seen = len(truth) * mean_f1(hits, counts, said)
        if not calibrated:
            return float(seen)
        # On few rows, what calibrated chances lead one to expect is a steadier guide than what happened.
        hoped = np.bincount(predicted, probabilities[np.arange(len(truth)), predicted], classes)
        return float(seen + TRUSTED_ROWS * mean_f1(hoped, hoped_counts, said))

    return max(options, key=merit)
