"""The learning curve: training and validation error on nested, stratified subsets of each fold."""

from dataclasses import dataclass

from nextmove.metrics.estimate import Estimate
from nextmove.metrics.judgement import Judgement
from nextmove.metrics.predictions import Predictions
from nextmove.metrics.ranking import roc_auc, sweep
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
    roc_auc: Estimate | None = None  # for two classes


def curve_point(step: Step, judged: Judgement) -> CurvePoint:
    mistakes = judged.decision.labels(step.training.scores) != step.training.truth
    card, held = judged.card, step.validation
    area = roc_auc(sweep(held.truth == 1, held.scores[:, 1]), card.clumped) if card.positive else None
    return CurvePoint(step.rows, float(mistakes.mean()), _error(card), card.metric, area)


def _error(card: Scorecard) -> Estimate:
    right = card.accuracy
    return Estimate(*(None if share is None else 1 - share for share in (right.value, right.high, right.low)))
