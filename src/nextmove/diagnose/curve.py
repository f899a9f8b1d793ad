"""The learning curve: training and validation error on nested, stratified subsets of each fold."""

from dataclasses import dataclass

from nextmove.metrics.estimate import Estimate
from nextmove.metrics.judgement import Judgement
from nextmove.metrics.predictions import Predictions
from nextmove.metrics.scorecard import Scorecard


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


def curve_point(step: Step, judged: Judgement) -> CurvePoint:
    mistakes = judged.decision.labels(step.training.scores) != step.training.truth
    return CurvePoint(step.rows, float(mistakes.mean()), _error(judged.card), judged.card.metric)


def _error(card: Scorecard) -> Estimate:
    right = card.accuracy
    return Estimate(*(None if share is None else 1 - share for share in (right.value, right.high, right.low)))
