"""From a trial's raw scores to probabilities, with no row calibrating itself."""

from collections.abc import Sequence

import numpy as np

from nextmove.base.arrays import Codes, Rows
from nextmove.metrics.predictions import Predictions
from nextmove.model.calibration import Blend, Calibration, calibrate
from nextmove.trials.doubling import doubling
from nextmove.trials.runner import Scores, Trial

MOST_GROWTH = 1.4


def calibrated(calibration: Calibration, scores: Scores, labels: Codes, units: Rows) -> Predictions:
    probabilities = calibration.probabilities(scores.values)
    return Predictions(labels[scores.rows], probabilities, units[scores.rows], scores.folds)


def assess(scores: Scores, labels: Codes, units: Rows) -> tuple[Blend, Predictions]:
    """The blend of all folds, for new rows, and each fold calibrated on the others."""
    truth = labels[scores.rows]
    blend = calibrate(scores.values, truth)
    probabilities = np.empty(scores.values.shape[1:])
    for fold in np.unique(scores.folds):
        own = scores.folds == fold
        calibration = calibrate(scores.values[:, ~own], truth[~own], near=blend).calibration
        probabilities[own] = calibration.probabilities(scores.values[:, own])
    return blend, Predictions(truth, probabilities, units[scores.rows], scores.folds, stand_in=True)


def for_refit(calibration: Calibration, trials: Sequence[Trial], rows: float) -> Calibration:
    """The calibration of a two-class model that is fitted on `rows` rows, more than any fold was.

    Scores spread out as a model sees more rows, which would carry rows across a threshold chosen on the
    folds. The spread's growth along the curve is extrapolated and taken out.
    """
    step = doubling([trial.training_rows for trial in trials], rows)
    if step is None or len(calibration.offsets) != 2:
        return calibration
    earlier, full = (
        np.diff(calibration.logits(trial.validation.values)) for trial in (trials[step[0]], trials[-1])
    )
    growth = np.clip(((full.std() + 1e-6) / (earlier.std() + 1e-6)) ** step[1], 1 / MOST_GROWTH, MOST_GROWTH)
    offsets = calibration.offsets / growth + [0, full.mean() * (1 - 1 / growth)]
    return Calibration(calibration.weights / growth, offsets)
