"""Trials of many recipes on one run's folds. A learner that two recipes share is fitted once."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nextmove.base.arrays import Rows, Singles
from nextmove.features.blocks import fitted_to
from nextmove.metrics.predictions import Predictions
from nextmove.moves.costs import Costs
from nextmove.recipe.recipe import Learner, Recipe
from nextmove.trials.assessment import assess
from nextmove.trials.methods import RecipeMethod
from nextmove.trials.runner import Runner, Scores, Trial
from nextmove.trials.screening import enough_folds
from nextmove.trials.splits import Split

Folds = tuple[int, ...]  # places among the split's
JUDGING_A_CELL, JUDGING = 1.2e-6, 0.012  # seconds


class _Fit(NamedTuple):
    """One learner on one fold."""

    rows: tuple[Rows, Rows]  # validated, and a sample of those trained on
    scores: tuple[Singles, Singles]


class Lab:
    def __init__(self, runner: Runner, split: Split, method: RecipeMethod) -> None:
        self.runner, self.split, self.method, self.costs = runner, split, method, Costs(method)
        self.all_folds = tuple(range(len(split.folds)))
        self.enough_folds = self.all_folds[-len(enough_folds(split.folds, runner.labels)) :]
        self._fits: dict[tuple[Recipe, Learner, int], _Fit] = {}
        self._held_out: dict[tuple[Recipe, Folds], Predictions] = {}
        self._latest = method

    def keep(self, recipe: Recipe, trial: Trial, folds: Folds) -> None:
        """Take in a trial at the full size, made here or elsewhere."""
        for place, fold in enumerate(folds):
            validation, training = trial.validation, trial.training
            is_validated, is_trained = validation.folds == place, training.folds == place
            rows = validation.rows[is_validated], training.rows[is_trained]
            for at, learner in enumerate(recipe.learners):
                scores = validation.values[at, is_validated], training.values[at, is_trained]
                self._fits[self._context(recipe), learner, fold] = _Fit(rows, scores)

    def method_for(self, recipe: Recipe) -> RecipeMethod:
        """The last recipe's features are kept, since a race or an `adopt` comes back to them."""
        latest = self._latest
        near = latest if self._context(latest.recipe) == self._context(recipe) else self.method
        self._latest = found = near.with_recipe(recipe, self.runner.executor)
        return found

    def adopt(self, recipe: Recipe) -> None:
        """Further moves start from this one."""
        self.method = self.method_for(recipe)
        self.costs = Costs(self.method)

    def trial(self, recipe: Recipe, folds: Folds) -> Trial:
        if lacking := self._lacking(recipe, folds):
            learners, open_folds = (tuple(dict.fromkeys(own)) for own in zip(*lacking, strict=True))
            method = self.method_for(recipe).with_learners(learners)
            trial = self.runner.trial(method, [self.split.folds[at] for at in open_folds], "Trying moves")
            self.keep(method.recipe, trial, open_folds)
        fits = [[self._fits[self._context(recipe), one, fold] for one in recipe.learners] for fold in folds]

        def gathered(side: int) -> Scores:
            values = [np.stack([fit.scores[side] for fit in own]) for own in fits]
            return Scores.gathered([own[0].rows[side] for own in fits], values)

        return Trial(self.training_rows(folds), gathered(0), gathered(1))

    def held_out(self, recipe: Recipe, folds: Folds) -> Predictions:
        if (found := self._held_out.get((recipe, folds))) is None:
            found = self.assessed(self.trial(recipe, folds).validation)
            # Only today's are asked for again and again.
            kept = {
                key: own
                for key, own in list(self._held_out.items())
                if key[0] in (recipe, self.method.recipe)
            }
            self._held_out = kept | {(recipe, folds): found}
        return found

    def assessed(self, scores: Scores) -> Predictions:
        held_out = assess(scores, self.runner.labels, self.split.units.numbers)[1]
        return replace(held_out, over_time=self.split.by_time)

    def training_rows(self, folds: Folds) -> float:
        return float(np.mean([len(self.split.folds[at].training) for at in folds]))

    def fit_seconds(self, recipe: Recipe) -> float:
        """Of one core, for all its learners on one fold."""
        return sum(self.costs.fit(one, recipe, self.training_rows(self.all_folds)) for one in recipe.learners)

    def seconds(self, recipe: Recipe, folds: Folds) -> tuple[float, float]:
        """Of one core, for `held_out`: to make the features that are lacking, and for the rest."""
        lacking = self._lacking(recipe, folds)
        fitting = sum(self.costs.fit(one, recipe, self.training_rows((fold,))) for one, fold in lacking)
        cells = sum(len(self.split.folds[at].validation) for at in folds) * self.runner.classes
        is_made = not lacking or self._context(self._latest.recipe) == self._context(recipe)
        making = 0.0 if is_made else self.costs.features(recipe, self.method.recipe)
        return making, fitting + JUDGING + JUDGING_A_CELL * min(cells, 200_000)

    def _lacking(self, recipe: Recipe, folds: Folds) -> list[tuple[Learner, int]]:
        context = self._context(recipe)
        return [
            (one, fold) for fold in folds for one in recipe.learners if (context, one, fold) not in self._fits
        ]

    def _context(self, recipe: Recipe) -> Recipe:
        return replace(fitted_to(recipe, self.method.data.schema), learners=())
