"""The learning curve: training and validation error on nested, stratified subsets of each fold."""

from dataclasses import dataclass

import numpy as np

from nextmove.metrics.estimate import Estimate
from nextmove.metrics.judgement import Judgement
from nextmove.metrics.predictions import Predictions
from nextmove.metrics.scorecard import Scorecard
from nextmove.trials.splits import Fold

SIZES = 6
FEWEST_ROWS = 10


@dataclass(frozen=True, eq=False)
class Step:
    rows: int  # trained on, the mean over the folds
    training: Predictions
    validation: Predictions


@dataclass(frozen=True)
class CurvePoint:
    rows: int
    training_error: float
    validation_error: Estimate
    metric: Estimate  # the headline metric, on validation rows


def curve_sizes(folds: tuple[Fold, ...], classes: int) -> list[list[int]]:
    """For each fold, sizes that halve down from all its rows, or fall more gently where rows are few."""
    fewest = min(len(fold.training) for fold in folds)
    smallest = min(max(fewest / 2 ** (SIZES - 1), FEWEST_ROWS, 2 * classes), max(fewest / 2, 2))
    steps = np.unique(np.round(np.geomspace(smallest, fewest, SIZES)))
    return [[round(step * len(fold.training) / fewest) for step in steps] for fold in folds]


def curve_point(step: Step, judged: Judgement) -> CurvePoint:
    mistakes = judged.decision.labels(step.training.scores) != step.training.truth
    return CurvePoint(step.rows, float(mistakes.mean()), _error(judged.card), judged.card.metric)


def _error(card: Scorecard) -> Estimate:
    right = card.accuracy
    return Estimate(*(None if share is None else 1 - share for share in (right.value, right.high, right.low)))
