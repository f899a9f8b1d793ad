"""The things that a trial can try."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from nextmove.base.arrays import Codes, Rows, Singles
from nextmove.data.dataset import Dataset
from nextmove.features.blocks import fitted_to
from nextmove.features.extract import extract_training
from nextmove.features.table import Features
from nextmove.learners.ensemble import Trainer
from nextmove.recipe.recipe import Learner, Recipe
from nextmove.trials.cache import digest
from nextmove.trials.identity import cell_keys
from nextmove.trials.runner import CannotFit, Scorer


@dataclass(frozen=True, eq=False)
class RecipeMethod:
    recipe: Recipe
    features: Features
    labels: Codes
    classes: int
    seed: int
    data_name: str  # a digest of the rows and their labels

    @property
    def name(self) -> str:
        return digest(self.data_name, self.recipe, self.seed)

    def with_learners(self, learners: list[Learner]) -> "RecipeMethod":
        return replace(self, recipe=replace(self.recipe, learners=tuple(learners)))

    def trainer(self) -> Trainer:
        return Trainer(self.recipe, self.features, self.labels, self.classes, self.seed)

    def start(self) -> Callable[[Rows], Scorer]:
        trainer = self.trainer()
        return lambda rows: partial(trainer.fit(rows).scores, self.features)


def recipe_method(data: Dataset, recipe: Recipe, seed: int, executor: Executor) -> RecipeMethod:
    """Make the features of those of the recipe's blocks that apply to the data."""
    recipe = fitted_to(recipe, data.schema)
    cells = executor.submit(cell_keys, data)
    features = extract_training(data, recipe, executor)
    name = digest(data.schema, cells.result(), data.truth)
    return RecipeMethod(recipe, features, data.truth, len(data.schema.classes), seed, name)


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
