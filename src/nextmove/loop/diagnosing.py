"""The parts of a run's diagnosis that take more training: rival learners, and scores for every row."""

from dataclasses import replace

import numpy as np

from nextmove.data.dataset import Dataset
from nextmove.diagnose.rescoring import score_every_row
from nextmove.diagnose.rivals import compare_learners
from nextmove.diagnose.suspects import suspect_labels
from nextmove.loop.training import Outcome
from nextmove.metrics.goal import Goal
from nextmove.metrics.predictions import Scale
from nextmove.trials.methods import RecipeMethod
from nextmove.trials.runner import Method, Runner
from nextmove.trials.screening import lacking_kinds
from nextmove.trials.splits import Split

# Of more rows, only those that the folds and the test scored have their labels checked.
MOST_RESCORED = 150_000


def with_diagnostics(
    outcome: Outcome,
    runner: Runner,
    data: Dataset,
    split: Split,
    method: Method,
    ours: RecipeMethod | None,
    goal: Goal,
    retrains: bool = True,
) -> Outcome:
    """`method` gave the outcome. `ours` has the features for its rivals, if they have any to read."""
    evidence, strongest = outcome.evidence, method
    if ours is not None and retrains:
        own = ours.recipe.learners if ours is method else None
        comparison, contest, rivals = compare_learners(runner, split, ours, outcome.trials, own, goal)
        outcome = replace(
            outcome, evidence=replace(evidence, contest=contest), comparison=comparison, rivals=rivals
        )
        strongest = ours.with_learners([*(own or ()), *lacking_kinds(ours.features, own or ())])
    chances = np.full((len(data), runner.classes), np.nan)
    chances[split.validated] = evidence.main.scores
    if split.sealed and evidence.test:
        chances[np.sort(split.sealed.validation)] = evidence.test.scores
    rows = np.arange(len(data))
    if retrains and len(data) <= MOST_RESCORED:
        rows, chances = score_every_row(runner, split, method, outcome.calibration, strongest, chances)
    return replace(outcome, suspects=suspect_labels(data, rows, chances, Scale.CALIBRATED))
