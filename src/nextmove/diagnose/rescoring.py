"""Held-out probabilities for every row, as good as can be had for judging its label."""

import numpy as np

from nextmove.base.arrays import Bools, Doubles, Rows
from nextmove.diagnose.slips import find_slips
from nextmove.metrics.predictions import Scale
from nextmove.model.calibration import Calibration, calibrate
from nextmove.trials.runner import Method, Runner, Scores
from nextmove.trials.splits import FOLDS, Fold, Split

MANY_SLIPS = 0.015  # from this share they mislead a model enough to pay for training again without them
SURE_SLIP = 0.8


def score_every_row(
    runner: Runner,
    split: Split,
    method: Method,
    calibration: Calibration,
    strongest: Method,
    chances: Doubles,
) -> tuple[Rows, Doubles]:
    """`chances`, from `method`, is NaN for rows that only train: the oldest, the undated and the added."""
    everyone = np.ones(len(chances), np.bool_)
    # In two halves, since these rows are often unlike all the rest and must learn from each other.
    if scores := _held_out(runner, split, method, np.isnan(chances[:, 0]), everyone, 2):
        chances[scores.rows] = calibration.probabilities(scores.values)
    scored = ~np.isnan(chances[:, 0])
    slips = find_slips(runner.labels[scored], chances[scored], Scale.CALIBRATED)
    # Where the model tells nothing, another learner may.
    if slips is None or (slips.share.value or 0) >= MANY_SLIPS:
        trusted = everyone.copy()
        trusted[scored] = slips.chances < SURE_SLIP if slips else True
        if scores := _held_out(runner, split, strongest, scored, trusted, FOLDS):
            both = np.concatenate(
                [np.log(chances[None, scores.rows] + 1e-7, dtype=np.float32), scores.values]
            )
            chances[scores.rows] = calibrate(both, runner.labels[scores.rows]).calibration.probabilities(both)
    return np.flatnonzero(scored), _smoothed(chances[scored])


def _held_out(
    runner: Runner, split: Split, method: Method, wanted: Bools, trusted: Bools, parts: int
) -> Scores | None:
    """Each part of the `wanted` rows is scored by a model of all `trusted` rows but that part's kin."""
    units, rows, folds = split.units, split.everything, []
    for part in range(parts):
        held = rows[wanted[rows] & (units.keys[rows] % parts == part)]
        training = rows[(trusted & units.apart_from(held))[rows]]
        if len(held) and np.count_nonzero(np.bincount(runner.labels[training])) > 1:
            folds.append(Fold(training, held))
    return runner.trial(method, folds, "Checking the labels").validation if folds else None


def _smoothed(chances: Doubles) -> Doubles:
    """A learner hardly tells one unlikely class from another. Which classes it mixes up helps there."""
    if chances.shape[1] == 2:
        return chances
    alike = chances.T @ chances + 1e-12
    smoothed = np.sqrt(chances * (chances @ (alike / alike.sum(axis=1, keepdims=True))))
    return np.asarray(smoothed / smoothed.sum(axis=1, keepdims=True))
