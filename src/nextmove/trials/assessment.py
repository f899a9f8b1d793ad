"""From a trial's raw scores to probabilities, labels and figures, with no row judging itself."""

from dataclasses import dataclass

import numpy as np

from nextmove.base.arrays import Codes, Doubles, Rows
from nextmove.metrics.decision import Decision, Goal, decide
from nextmove.metrics.scorecard import Scorecard, score
from nextmove.model.calibration import Blend, calibrate
from nextmove.trials.runner import Scores


@dataclass(frozen=True, eq=False)
class Verdicts:
    """Held-out predictions for some rows of a dataset, and their figures."""

    rows: Rows
    probabilities: Doubles
    predicted: Codes
    card: Scorecard


@dataclass(frozen=True, eq=False)
class Assessment:
    """`blend` and `decision` are learned from all folds, for new rows."""

    blend: Blend
    decision: Decision
    verdicts: Verdicts

    def apply(self, scores: Scores, labels: Codes, units: Rows) -> Verdicts:
        """Judge other scores of the same members, such as the sealed part's."""
        probabilities = self.blend.calibration.probabilities(scores.values)
        predicted = self.decision.labels(probabilities)
        card = score(
            self.verdicts.card.goal, labels[scores.rows], predicted, probabilities, units[scores.rows]
        )
        return Verdicts(scores.rows, probabilities, predicted, card)


def assess(scores: Scores, labels: Codes, units: Rows, goal: Goal) -> Assessment:
    """Each fold is calibrated and thresholded on the other folds, so neither step flatters the figures."""
    truth = labels[scores.rows]
    blend = calibrate(scores.values, truth)
    probabilities = blend.calibration.probabilities(scores.values)
    decision = decide(goal, truth, probabilities)
    predicted = np.empty_like(truth)
    for fold in np.unique(scores.folds):
        own, others = scores.folds == fold, scores.folds != fold
        calibration = calibrate(scores.values[:, others], truth[others], near=blend).calibration
        calibrated = calibration.probabilities(scores.values)
        probabilities[own] = calibrated[own]
        predicted[own] = decide(goal, truth[others], calibrated[others]).labels(calibrated[own])
    card = score(goal, truth, predicted, probabilities, units[scores.rows])
    return Assessment(blend, decision, Verdicts(scores.rows, probabilities, predicted, card))
