"""Choose the rule that turns scores into labels, and measure it without flattering it."""

from dataclasses import dataclass, replace

import numpy as np

from nextmove.base.arrays import Codes, Doubles
from nextmove.metrics.decision import Decision, Likeliest, Threshold
from nextmove.metrics.goal import PROMISES, Aim, Goal
from nextmove.metrics.optima import best_threshold, best_weights, cheapest_threshold
from nextmove.metrics.predictions import Predictions, Scale
from nextmove.metrics.ranking import sweep
from nextmove.metrics.scorecard import Scorecard, score


@dataclass(frozen=True, eq=False)
class Judgement:
    decision: Decision  # chosen on all the rows, for new ones
    predicted: Codes
    card: Scorecard


def judge(goal: Goal, predictions: Predictions) -> Judgement:
    """A rule that was tuned to look best labels each fold as tuned on the others."""
    decision = decide(goal, predictions)
    predicted = decision.labels(predictions.scores)
    if goal.aim in (Aim.BEST, Aim.COSTS):
        for fold in np.unique(predictions.folds):
            own = predictions.folds == fold
            if not own.all():
                predicted[own] = _rule(goal, predictions.only(~own)).labels(predictions.scores[own])
    return Judgement(decision, predicted, score(goal, predictions, predicted))


def apply(goal: Goal, decision: Decision, predictions: Predictions) -> Judgement:
    """Measure a rule on rows that had no part in choosing it."""
    predicted = decision.labels(predictions.scores)
    return Judgement(decision, predicted, score(goal, predictions, predicted))


def decide(goal: Goal, predictions: Predictions) -> Decision:
    rule = _rule(goal, predictions)
    if not goal.unsure:
        return rule
    if isinstance(rule, Likeliest):
        return replace(rule, doubt=_lowest_share(rule.certainty(predictions.scores), goal.unsure))
    return replace(rule, band=_band(rule, predictions, goal.unsure))


def _rule(goal: Goal, predictions: Predictions) -> Decision:
    if predictions.scale is Scale.LABEL:
        return Likeliest((1.0,) * predictions.classes)
    if goal.positive is None:
        return best_weights(
            goal.metric, predictions.truth, predictions.scores, predictions.scale is Scale.CALIBRATED
        )
    if goal.aim is Aim.FIXED:
        return Threshold(goal.positive, goal.level)
    is_positive, scores = predictions.truth == goal.positive, predictions.scores[:, goal.positive]
    if is_positive.all() or not is_positive.any():
        return Threshold(goal.positive, 0.5)
    if goal.aim in PROMISES:
        from nextmove.metrics.promises import promised_threshold

        return promised_threshold(goal, goal.positive, predictions)
    if goal.aim is Aim.BEST:
        return Threshold(goal.positive, best_threshold(goal.metric, sweep(is_positive, scores)))
    alarm, miss = goal.costs[0], goal.costs[1] * goal.odds_shift(float(is_positive.mean()))
    if predictions.scale is Scale.CALIBRATED:
        return Threshold(goal.positive, alarm / (alarm + miss))
    return Threshold(goal.positive, cheapest_threshold(sweep(is_positive, scores), alarm, miss))


def _band(rule: Threshold, predictions: Predictions, share: float) -> tuple[float, float]:
    """The scores nearest the threshold, in log odds where they are probabilities."""
    scores = predictions.scores[:, rule.positive]
    if predictions.scale is Scale.SCORE:
        reach = _lowest_share(np.abs(scores - rule.value), share)
        return rule.value - reach, rule.value + reach
    chances = np.clip(np.append(scores, rule.value), 1e-12, 1 - 1e-12)
    log_odds = np.log(chances / (1 - chances))
    # A little short, so that rounding cannot take in the rows that lie exactly on the edge.
    reach = _lowest_share(np.abs(log_odds[:-1] - log_odds[-1]), share) * (1 - 1e-6)
    low, high = 1 / (1 + np.exp(-log_odds[-1] + np.array([reach, -reach])))
    return float(low), float(high)


def _lowest_share(values: Doubles, share: float) -> float:
    """The value below which at most `share` of the values lie."""
    place = int(share * len(values))
    return float(np.partition(values, place)[place])
