"""Each kind of learner on the same rows at the same sizes: does the data or the learner matter more?"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nextmove.base import progress
from nextmove.diagnose.comparison import Comparison, Contest, LearnerCurve
from nextmove.metrics.goal import Goal
from nextmove.metrics.judgement import judge
from nextmove.model.calibration import calibrate
from nextmove.recipe.recipe import Learner
from nextmove.trials.assessment import assess, calibrated
from nextmove.trials.methods import RecipeMethod
from nextmove.trials.runner import Runner, Scores, Trial
from nextmove.trials.screening import enough_folds, lacking_kinds, learner_name
from nextmove.trials.sizes import curve_sizes
from nextmove.trials.splits import Split

OWN_ESTIMATOR = "yours"


class Rivals(NamedTuple):
    learners: tuple[Learner, ...]
    trial: Trial  # at the full size


def compare_learners(
    runner: Runner,
    split: Split,
    method: RecipeMethod,
    trials: Sequence[Trial],
    own: Sequence[Learner] | None,
    goal: Goal,
) -> tuple[Comparison, Contest | None, Rivals | None]:
    """`trials` are the curve of the `own` learners or of the user's estimator. The others are fitted."""
    folds, labels, units = enough_folds(split.folds, runner.labels), runner.labels, split.units.numbers
    first, sizes = len(split.folds) - len(folds), np.array(curve_sizes(split.folds, runner.classes))
    steps = [int(np.abs(sizes.mean(axis=0) - trial.training_rows).argmin()) for trial in trials]
    sizes = sizes[first:, steps]
    rivals = lacking_kinds(method.features, own or ())
    scores = [_from_fold(first, trial.validation) for trial in trials]
    members = len(scores[0].values)
    if rivals:
        with progress.stage("Comparing learners", int(sizes.sum())) as advance:
            tried = runner.submit(method.with_learners(rivals), folds, sizes.tolist(), advance)()
        scores = [
            replace(one, values=np.concatenate([one.values, trial.validation.values]))
            for one, trial in zip(scores, tried, strict=True)
        ]

    def figures(member: int) -> tuple[float | None, ...]:
        alone = [replace(one, values=one.values[member, None]) for one in scores]
        fitted = (
            calibrated(calibrate(one.values, labels[one.rows]).calibration, one, labels, units)
            for one in alone
        )
        return tuple(judge(goal, predictions).card.metric.value for predictions in fitted)

    names = [*([OWN_ESTIMATOR] if own is None else map(learner_name, own)), *map(learner_name, rivals)]
    full = scores[-1]
    sides = [replace(full, values=full.values[:members]), full] if rivals else []
    assessed = [runner.executor.submit(assess, one, labels, units) for one in sides]
    curves = tuple(map(LearnerCurve, names, runner.executor.map(figures, range(len(names)))))
    rows = tuple(np.round(sizes.mean(axis=0)).astype(int).tolist())
    held = [one.result()[1] for one in assessed]
    contest = Contest(held[0], held[1], tuple(names[members:])) if rivals else None
    return (
        Comparison(goal.metric, rows, len(full.rows), curves),
        contest,
        Rivals(tuple(rivals), tried[-1]) if rivals else None,
    )


def _from_fold(first: int, scores: Scores) -> Scores:
    kept = scores.folds >= first
    return Scores(scores.rows[kept], scores.folds[kept], scores.values[:, kept])
