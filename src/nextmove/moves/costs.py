"""Rough seconds of one core for making features and fitting.

They are computed, never timed, so that which moves a run measures does not depend on the machine's mood.
"""

import math
from typing import NamedTuple

import numpy as np

from nextmove.augmenting.copies import copy_counts
from nextmove.data.dataset import Kind
from nextmove.features.blocks import BLOCKS, BagBlock, EmbeddingBlock, PictureBlock, blocks_of, settings_of
from nextmove.features.extract import MOST_CROSSED
from nextmove.networks.body import MOST_TOKENS
from nextmove.recipe.recipe import Boosting, Convnet, ExtraTrees, Kernel, Learner, Linear, NaiveBayes, Recipe
from nextmove.trials.methods import RecipeMethod

WIDTHS = {"gradients": 1008, "colours": 112, "pixels": 1024, "text-embeddings": 384, "image-embeddings": 1152}
# A character of text, for the blocks that cost more than cutting it into words.
A_CHARACTER = {"stems": 4e-8, "disguises": 2.5e-8, "body": 1.5e-8, "routing": 2e-8}
AN_IMAGE = {"gradients": 1.5e-4, "image-embeddings": 0.065}
A_TOKEN, STARTING_TORCH = 6e-5, 8.0


class Shape(NamedTuple):
    """Of the rows that a recipe trains on."""

    growth: float  # rows for each real one
    terms: float  # of a row
    columns: float
    width: float  # of the dense blocks


class Costs:
    def __init__(self, method: RecipeMethod) -> None:
        self._method, data = method, method.data
        self._rows, self._classes = len(data), len(data.schema.classes)
        kinds = {kind: [one.name for one in data.schema.columns if one.kind is kind] for kind in Kind}
        self._lengths = sum(
            (data.frame[name].str.len_bytes().to_numpy() for name in kinds[Kind.TEXT]), np.zeros(len(data))
        )
        self._pixels = float(sum(data.frame[name].bin.size().to_numpy().mean() for name in kinds[Kind.IMAGE]))
        self._numbers, self._times = len(kinds[Kind.NUMBER]), len(kinds[Kind.TIME])

    def features(self, recipe: Recipe, at_hand: Recipe) -> float:
        """To make those that the recipe `at_hand` lacks."""
        made = self._made(recipe)
        is_new = not recipe.makes_rows_as(at_hand)
        lacking = [
            one for one in recipe.features if is_new or settings_of(one, recipe) != settings_of(one, at_hand)
        ]
        length, each = float(np.minimum(self._lengths, recipe.reach or np.inf).mean()), 0.0
        for name in lacking:
            if isinstance(BLOCKS[name], BagBlock):
                each += 2e-6 + length * A_CHARACTER.get(name, 1e-8) + self._terms(name, recipe) * 2e-8
            elif name == "text-embeddings":
                each += self._tokens * A_TOKEN + 2e-4
            elif isinstance(BLOCKS[name], PictureBlock | EmbeddingBlock):
                each += AN_IMAGE.get(name, 3e-5) + self._pixels * 4e-9
            else:
                each += 1e-6
        altering = is_new * (
            made * (3e-5 + self._pixels * 6e-8 + length * 6e-8) + recipe.synthetic * self._classes * 1e-3
        )
        return (self._rows + made) * each + altering + STARTING_TORCH * ("image-embeddings" in lacking)

    def fit(self, learner: Learner, recipe: Recipe, real_rows: float) -> float:
        shape = self._shape(recipe)
        rows, lanes = real_rows * shape.growth, 1 if self._classes == 2 else 2 + self._classes / 8
        entries = shape.terms + shape.columns + shape.width
        match learner:
            case Linear():
                return rows * (entries + 60) * (1.2e-8 + 8e-9 * lanes * math.pow(max(learner.cost, 0.3), 0.4))
            case NaiveBayes():
                return rows * (entries + 20) * (1e-8 + 2e-9 * lanes)
            case Boosting():
                return (
                    rows * learner.rounds * (shape.columns * 1.3e-9 + 3e-8 * lanes) + learner.rounds * 1.5e-4
                )
            case ExtraTrees():
                return rows * learner.trees * math.log2(rows + 2) * (math.sqrt(shape.columns) * 6e-9 + 1e-8)
            case Kernel():
                marks, width = min(learner.landmarks, rows), shape.width + 3 * shape.columns
                return (rows + 2 * marks) * marks * (2 * width + marks + 400) * 1.2e-11 + marks**3 * 2e-11
            case Convnet():
                return learner.epochs * max(rows, 640) * 8e-4 + 1
        each = 3 * AN_IMAGE["image-embeddings"] if self._pixels else 4e-4 * self._tokens
        return (learner.epochs + 0.5) * rows * each + 2

    @property
    def _tokens(self) -> float:
        return float(np.minimum(self._lengths / 4 + 3, MOST_TOKENS).mean())

    def _made(self, recipe: Recipe) -> int:
        copies = int(copy_counts(self._method.data, recipe).sum()) if recipe.augment else 0
        return copies + recipe.synthetic * self._classes

    def _terms(self, name: str, recipe: Recipe) -> float:
        own = self._method
        if name == "characters":
            return 2.2 * float(np.minimum(self._lengths, recipe.settled()[0]).mean())
        if bag := own.features.bags.get("words" if name == "stems" else name):
            return len(bag.ids) / len(own.features.data)
        return float(self._lengths.mean()) / 9 if name in ("words", "stems", "pairs") else 15

    def _shape(self, recipe: Recipe) -> Shape:
        own, crossed = self._method, min(self._numbers, MOST_CROSSED)
        extra = {"interactions": 1.5 * crossed * (crossed - 1), "calendar": 17 * self._times}
        columns = len(own.features.sources) + sum(
            count * ((name in recipe.features) - (name in own.recipe.features))
            for name, count in extra.items()
        )
        return Shape(
            (1 + self._made(recipe) / self._rows) * (1 + 0.5 * recipe.balance),
            sum(self._terms(name, recipe) for name in blocks_of(recipe.features, BagBlock)),
            columns,
            sum(WIDTHS.get(name, 0) for name in recipe.features),
        )
