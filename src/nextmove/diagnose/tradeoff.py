"""What other thresholds would give."""

from dataclasses import dataclass

import numpy as np

from nextmove.metrics.decision import Threshold
from nextmove.metrics.estimate import Estimate
from nextmove.metrics.goal import Goal, shifted
from nextmove.metrics.predictions import Predictions, Scale, score_clumping
from nextmove.metrics.ranking import Sweep, average_precision, roc_auc, sweep

LANDMARKS = (0.1, 0.3, 0.5, 0.7, 0.9)
MOST_POINTS = 200


@dataclass(frozen=True)
class Point:
    threshold: float
    flagged: float  # share of the rows, at the goal's prevalence
    precision: float | None
    recall: float
    false_positive_rate: float
    f1: float
    restated_precision: float | None  # at the goal's prevalence
    chosen: bool


@dataclass(frozen=True)
class Tradeoff:
    average_precision: Estimate
    roc_auc: Estimate
    marks: tuple[Point, ...]  # the landmarks and the chosen threshold, ascending
    curve: tuple[Point, ...]  # by rising recall


def find_tradeoff(goal: Goal, rule: Threshold, predictions: Predictions, clumped: float) -> Tradeoff | None:
    """None where the rows are all of one class."""
    is_positive, scores = predictions.truth == rule.positive, predictions.scores[:, rule.positive]
    swept = sweep(is_positive, scores)
    if not swept.positives or not swept.negatives:
        return None
    # Raw scores have no 0.5 to speak of: their landmarks are where recall reaches these values.
    landmarks = _where_recall_reaches(swept, LANDMARKS) if predictions.scale is Scale.SCORE else LANDMARKS
    curve = _where_recall_reaches(swept, tuple(np.linspace(0, 1, MOST_POINTS + 1)[1:]))
    seen_share = swept.positives / swept.rows
    shift, share = goal.odds_shift(seen_share), goal.prevalence or seen_share
    clumped = max(clumped, score_clumping(scores[is_positive], predictions.units[is_positive]))

    def point(threshold: float) -> Point:
        hits, alarms = swept.at(threshold)
        precision = hits / (hits + alarms) if hits + alarms else None
        return Point(
            threshold,
            share * hits / swept.positives + (1 - share) * alarms / swept.negatives,
            precision,
            hits / swept.positives,
            alarms / swept.negatives,
            2 * hits / (hits + alarms + swept.positives),
            shifted(precision, shift) if goal.prevalence and precision is not None else None,
            threshold == rule.value,
        )

    marks = tuple(map(point, sorted({*landmarks, rule.value})))
    return Tradeoff(
        average_precision(swept, clumped), roc_auc(swept, clumped), marks, tuple(map(point, curve))
    )


def _where_recall_reaches(swept: Sweep, recalls: tuple[float, ...]) -> tuple[float, ...]:
    places = np.unique(np.searchsorted(swept.hits, np.multiply(recalls, swept.positives)))
    return tuple(swept.scores[places].tolist())
