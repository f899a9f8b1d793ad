"""The parts of a run's diagnosis that take more training: rival learners, and scores for every row."""

from dataclasses import replace

import numpy as np

from nextmove.base import progress
from nextmove.base.arrays import Rows
from nextmove.data.dataset import Dataset
from nextmove.diagnose.rivals import compare_learners
from nextmove.diagnose.suspects import suspect_labels
from nextmove.loop.training import Outcome
from nextmove.metrics.goal import Goal
from nextmove.metrics.predictions import Scale
from nextmove.trials.methods import RecipeMethod
from nextmove.trials.runner import Method, Runner
from nextmove.trials.splits import Fold, Split


def with_diagnostics(
    outcome: Outcome,
    runner: Runner,
    data: Dataset,
    split: Split,
    method: Method,
    ours: RecipeMethod | None,
    goal: Goal,
) -> Outcome:
    """`method` gave the outcome. `ours` has the features for its rivals, if they have any to read."""
    evidence, rows, scores = outcome.evidence, [split.validated], [outcome.evidence.main.scores]
    if split.sealed and evidence.test:
        rows.append(np.sort(split.sealed.validation))
        scores.append(evidence.test.scores)
    rest = _unscored(split, np.concatenate(rows), runner)
    with progress.stage("Checking the labels", sum(len(fold.training) for fold in rest)) as advance:
        collect = runner.submit(method, rest, [[len(fold.training)] for fold in rest], advance)
        if ours is not None:
            own = ours.recipe.learners if ours is method else None
            comparison, contest = compare_learners(runner, split, ours, outcome.trials, own, goal)
            outcome = replace(outcome, evidence=replace(evidence, contest=contest), comparison=comparison)
        for trial in collect() if rest else ():
            rows.append(trial.validation.rows)
            scores.append(outcome.calibration.probabilities(trial.validation.values))
    suspects = suspect_labels(data, np.concatenate(rows), np.concatenate(scores), Scale.CALIBRATED)
    return replace(outcome, suspects=suspects)


def _unscored(split: Split, scored: Rows, runner: Runner) -> list[Fold]:
    """Two folds for the rows that only train: the oldest, the undated and the added.

    Each half learns from the other too, since these rows are often unlike all the rest.
    """
    units, folds = split.units, []
    rest = split.everything[~np.isin(split.everything, scored, kind="table")]
    for half in (rest[units.keys[rest] % 2 == side] for side in (0, 1)):
        training = split.unsealed
        for kin in (units.numbers, units.copies):
            training = training[~np.isin(kin[training], kin[half], kind="table")]
        if len(half) and len(np.unique(runner.labels[training])) > 1:
            folds.append(Fold(training, half))
    return folds
