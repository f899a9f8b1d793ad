"""The things that a trial can try."""

from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from nextmove.augmenting.copies import augmented
from nextmove.base.arrays import Codes, Rows, Singles
from nextmove.base.cache import NO_CACHE, Cache
from nextmove.data.copies import NO_COPIES
from nextmove.data.dataset import Dataset
from nextmove.data.slicing import newest_first, part_of
from nextmove.features.blocks import fitted_to
from nextmove.features.extract import extract_training
from nextmove.features.table import Features
from nextmove.learners.ensemble import Trainer
from nextmove.networks.body import Body
from nextmove.recipe.recipe import FineTune, Learner, Recipe, window_of
from nextmove.trials.bodies import block_needs, find_body, learner_need
from nextmove.trials.digest import digest
from nextmove.trials.identity import cell_keys, row_keys
from nextmove.trials.runner import CannotFit, Scorer


@dataclass(frozen=True, eq=False)
class RecipeMethod:
    recipe: Recipe
    features: Features
    data: Dataset  # the real rows
    seed: int
    data_name: str  # a digest of the rows and their labels
    cache: Cache  # of embeddings
    own_rows: int | None = None  # those from here on were added for training

    @cached_property
    def ages(self) -> Rows | None:
        if not any(map(window_of, self.recipe.learners)):
            return None
        return np.argsort(newest_first(self.data, self.own_rows))

    @cached_property
    def starts(self) -> dict[Learner, Body]:
        tuned = [one for one in self.recipe.learners if isinstance(one, FineTune)]
        return {one: find_body(learner_need(one, self.data.schema)) for one in tuned}

    @cached_property
    def name(self) -> str:
        bodies = [body.digest for body in (*self.features.space.bodies.values(), *self.starts.values())]
        # Synthetic rows depend on the fonts that are installed.
        drawn = cell_keys(part_of(self.features.data, self.features.copies.synthetic))
        return digest(self.data_name, self.recipe, self.seed, bodies, drawn, self.ages)

    def with_learners(self, learners: Iterable[Learner]) -> "RecipeMethod":
        return replace(self, recipe=replace(self.recipe, learners=tuple(learners)))

    def with_recipe(self, recipe: Recipe, executor: Executor) -> "RecipeMethod":
        """On the same data. Only the features that differ are made."""
        recipe, features = fitted_to(recipe, self.data.schema), self.features
        if _for_features(recipe) != _for_features(self.recipe):
            features = _features(self.data, recipe, self.seed, executor, self.cache, features)
        return replace(self, recipe=recipe, features=features)

    def trainer(self) -> Trainer:
        labels = self.features.data.truth
        return Trainer(
            self.recipe,
            self.features,
            labels,
            len(self.data.schema.classes),
            self.seed,
            self.starts,
            self.ages,
        )

    def start(self) -> Callable[[Rows], Scorer]:
        trainer = self.trainer()
        return lambda rows: partial(trainer.fit(rows).scores, self.features)


def recipe_method(
    data: Dataset, recipe: Recipe, seed: int, executor: Executor, cache: Cache = NO_CACHE
) -> RecipeMethod:
    """Make the features of those of the recipe's blocks that apply to the data."""
    recipe = fitted_to(recipe, data.schema)
    cells = executor.submit(cell_keys, data)
    features = _features(data, recipe, seed, executor, cache, None)
    return RecipeMethod(recipe, features, data, seed, digest(data.schema, cells.result(), data.truth), cache)


def _for_features(recipe: Recipe) -> Recipe:
    return replace(recipe, learners=(), balance=0, idf_power=None, bayes_power=0)


def _features(
    data: Dataset, recipe: Recipe, seed: int, executor: Executor, cache: Cache, like: Features | None
) -> Features:
    bodies, copies = {name: find_body(need) for name, need in block_needs(recipe).items()}, NO_COPIES
    if like and recipe.makes_rows_as(like.recipe):
        data, copies = like.data, like.copies
    elif recipe.augment or recipe.synthetic:
        data, copies = augmented(data, recipe, row_keys(data), seed)
        like = None
    else:
        like = None
    return extract_training(data, recipe, executor, copies=copies, bodies=bodies, cache=cache, like=like)


@dataclass(frozen=True, eq=False)
class EstimatorMethod:
    """A user's scikit-learn classifier or pipeline. It is cloned for each fit, and never cached."""

    estimator: Any
    inputs: Callable[[Rows], Any]  # rows to what the estimator takes
    labels: Codes
    class_values: list[Any]  # each class as the estimator is to see it
    name = None

    def start(self) -> Callable[[Rows], Scorer]:
        return lambda training: partial(self._scores, training)

    def _scores(self, training: Rows, rows: Rows) -> Singles:
        from sklearn.base import clone

        try:
            targets = np.array(self.class_values)[self.labels[training]]
            fitted = clone(self.estimator).fit(self.inputs(training), targets)
            own = _class_scores(fitted, self.inputs(rows))
        except ValueError as error:
            raise CannotFit(f"Your estimator failed on {len(training):,} training rows: {error}") from error
        scores = np.tile(own.min(axis=1, keepdims=True).astype(np.float32), len(self.class_values))
        scores[:, [self.class_values.index(value) for value in fitted.classes_]] = own
        return scores[None]


def _class_scores(fitted: Any, inputs: Any) -> Any:
    if hasattr(fitted, "predict_proba"):
        return np.log(fitted.predict_proba(inputs) + 1e-6)
    if hasattr(fitted, "decision_function"):
        margins = fitted.decision_function(inputs)
        return np.stack([-margins, margins], axis=1) if margins.ndim == 1 else margins
    return np.equal.outer(fitted.predict(inputs), fitted.classes_).astype(np.float32)
