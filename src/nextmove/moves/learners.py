"""Moves that change the learners: their regularisation, their size, their kinds, and the classes' weights."""

from collections.abc import Iterator
from dataclasses import fields, replace
from typing import Any

import numpy as np

from nextmove.base.arrays import Rows
from nextmove.features.table import Features
from nextmove.moves.move import Move
from nextmove.recipe.recipe import Boosting, Convnet, ExtraTrees, Kernel, Learner, Linear, NaiveBayes, Recipe
from nextmove.trials.screening import DEEP, GENTLE, learner_name, usable

SKEWED = 2.5  # the commonest class over the rarest


def _scaled(learner: Learner, **factors: float) -> Learner:
    """Each setting times its factor, within its range."""
    changes: dict[str, Any] = {}
    for setting in fields(learner):
        if setting.name in factors:
            low, high = setting.metadata["range"]
            value = min(max(getattr(learner, setting.name) * factors[setting.name], low), high)
            changes[setting.name] = round(value) if setting.type is int else float(f"{value:.3g}")
    return replace(learner, **changes)


def _loosened(learner: Learner, factor: float) -> Learner:
    match learner:
        case Linear():
            return _scaled(learner, cost=factor)
        case NaiveBayes():
            return _scaled(learner, smoothing=1 / factor)
        case Boosting():
            return _scaled(learner, growth=factor**0.5, ridge=factor**-1.5)
        case ExtraTrees():
            return _scaled(learner, leaf_rows=1 / factor)
        case Kernel():
            return _scaled(learner, ridge=factor**-1.5)
    return learner


def _larger(learner: Learner) -> Learner:
    match learner:
        case Boosting():
            return _scaled(learner, rounds=3, rate=0.45)
        case ExtraTrees():
            return _scaled(learner, trees=3)
        case Kernel():
            return _scaled(learner, landmarks=2)
    return learner


def regularisation_moves(recipe: Recipe, features: Features) -> Iterator[Move]:
    for word, factor in (("stronger", 1 / 3), ("weaker", 3)):
        learners = tuple(_loosened(one, factor) for one in recipe.learners)
        yield Move(
            f"{word}-regularisation", f"{word} regularisation", replace(recipe, learners=learners), 0.012
        )
    sizes = np.bincount(features.data.truth)
    if is_skewed(sizes):
        balance = 0.0 if recipe.balance else 0.5
        title = "weigh the rare classes up" if balance else "weigh all rows alike"
        yield Move("class-weights", title, replace(recipe, balance=balance), 0.003)


def learner_moves(recipe: Recipe, features: Features) -> Iterator[Move]:
    if (larger := tuple(map(_larger, recipe.learners))) != recipe.learners:
        yield Move("larger", "larger learners", replace(recipe, learners=larger), 0.015, is_safe=True)
    if any(isinstance(one, Kernel) for one in recipe.learners):
        for name, factor in (("sharper", 2.5), ("smoother", 0.4)):
            learners = tuple(
                _scaled(one, sharpness=factor) if isinstance(one, Kernel) else one for one in recipe.learners
            )
            yield Move(f"{name}-kernel", f"a {name} kernel", replace(recipe, learners=learners), 0.008)
    has_vectors = features.dense or any(name.endswith("embeddings") for name in recipe.features)
    others: list[tuple[Learner, float]] = [
        (Linear(0.4 if features.bags else 0.3), 0.01),
        (NaiveBayes(), 0.02),
        (DEEP, 0.02),
        (GENTLE, 0.01),
        (ExtraTrees(), 0.02),
        (Kernel() if has_vectors else Kernel(landmarks=1000, ridge=0.5), 0.03),
        (Convnet(), 0.01),
    ]
    kinds = {one.kind for one in recipe.learners}
    depths = {
        one.growth < (DEEP.growth * GENTLE.growth) ** 0.5
        for one in recipe.learners
        if isinstance(one, Boosting)
    }
    for learner, promise in others:
        is_there = (learner == GENTLE) in depths if isinstance(learner, Boosting) else learner.kind in kinds
        if not is_there and (usable(learner.kind, features) or (has_vectors and isinstance(learner, Kernel))):
            name = learner_name(learner)
            blend = replace(recipe, learners=(*recipe.learners, learner))
            yield Move(name.replace(" ", "-"), f"blend in {name}", blend, promise, is_safe=True)


def is_skewed(class_rows: Rows) -> bool:
    return bool(class_rows.max() >= SKEWED * class_rows[class_rows > 0].min())
