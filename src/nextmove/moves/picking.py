"""Which unlabelled rows are most worth a label."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nextmove.base.arrays import Doubles, Keys, Rows, Singles
from nextmove.data.dataset import Dataset
from nextmove.features.extract import extract_training
from nextmove.features.hashing import START, chain
from nextmove.learners.sparse import multiply
from nextmove.learners.weighting import learn_weighting
from nextmove.model.parts import Parts

WIDTH = 128  # of the random projection in which rows are compared
SAME = 0.98  # the likeness of near-copies
RESEMBLES = 0.5
SPREAD = 0.5  # how much of a row's worth goes when a like one is picked
RARE = 0.2  # a class's share, times the number of classes over two


class Aim(NamedTuple):
    favoured: int | None  # a class
    insists: bool  # that class is all that was asked for
    chance: float  # 0 takes the rows of most worth; 1 draws rows in proportion to it

    def worth(self, probabilities: Doubles, keys: Keys) -> Doubles:
        """The model's doubt, and its hope that the row is of the favoured class. `keys` seed
        each row's luck.
        """
        second, first = np.partition(probabilities, -2, axis=1)[:, -2:].T
        value = doubt = 1 - (first - second)
        if self.favoured is not None:
            hope = probabilities[:, self.favoured]
            # A row that is sure to be of that class teaches little.
            value = hope * (1 + doubt) / 2 if self.insists else (3 * doubt + hope * (1 - hope) ** 0.25) / 4
        waits = -np.log((chain(START, keys) >> np.uint64(11)) / 2**53 + 1e-16) + 1e-16
        return np.asarray(value / waits**self.chance)


def chance_for(roc_auc: float | None, accuracy: float, by_guessing: float) -> float:
    """Where the classes overlap, the most doubtful rows are doubtful for good, and a spread teaches more."""
    if roc_auc is None:
        return float(np.interp((accuracy - by_guessing) / (1 - by_guessing + 1e-12), (0.2, 0.4), (1, 0)))
    return float(np.interp(roc_auc, (0.8, 0.92), (1, 0)))


def directions(parts: Parts, data: Dataset) -> Singles:
    """Each row as a short vector of length one, whose products follow those of the model's features."""
    features, rows = extract_training(data, parts.recipe, bodies=parts.space.bodies), np.arange(len(data))
    weighting = learn_weighting(
        features, rows, (rows % 2).astype(np.int32), 2, replace(parts.recipe, bayes_power=0)
    )
    signs = np.random.default_rng(0).integers(2, size=(weighting.size, WIDTH // 8), dtype=np.int8)
    vectors, found = weighting.vectors(features, rows), []
    # A few columns at a time, or a large vocabulary's projection would not fit in memory.
    for turn in range(8):
        found.append(multiply(vectors, np.roll(signs, 7919 * turn * turn, axis=0).astype(np.float32) - 0.5))
    centred = np.hstack(found)
    centred -= centred.mean(axis=0)
    return np.asarray(centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-9))


def varied(values: Doubles, vectors: Singles, count: int) -> Rows:
    """Best first. Each pick lowers the worth of the rows like it, and near-copies of it come last."""
    nearest, open_rows, picked = np.zeros(len(values), np.float32), np.ones(len(values), np.bool_), []
    for _ in range(min(count, len(values))):
        merits = (values + 1e-9) * np.where(nearest > SAME, 1e-9, 1 - SPREAD * nearest)
        picked.append(best := int(np.argmax(merits * open_rows)))
        open_rows[best] = False
        np.maximum(nearest, vectors @ vectors[best], out=nearest)
    return np.array(picked, np.int64)
