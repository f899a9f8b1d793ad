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
SPREAD = 0.5  # how much of a row's worth goes when a like one is picked
RARE = 0.2  # the share of the rarer of two classes
RIDGE = 10  # in labelled rows of average doubt


class Aim(NamedTuple):
    favoured: int | None  # a class
    insists: bool  # that class is all that was asked for
    at_mistakes: bool  # rows like an error group or a category were asked for
    chance: float  # 0 takes the rows of most worth; 1 draws rows in proportion to it
    is_blind: bool = False  # the model is no better than guessing, so every row is worth the same

    def worth(self, probabilities: Doubles, keys: Keys) -> Doubles:
        """The model's doubt, and its hope of the favoured class. `keys` seed each row's luck."""
        second, first = np.partition(probabilities, -2, axis=1)[:, -2:].T
        value = doubt = 1 - (first - second)
        if self.favoured is not None:
            hope = probabilities[:, self.favoured]
            # A row that is sure to be of that class teaches little.
            value = hope * (1 + doubt) / 2 if self.insists else (3 * doubt + hope * (1 - hope) ** 0.25) / 4
        waits = -np.log((chain(START, keys) >> np.uint64(11)) / 2**53 + 1e-16) + 1e-16
        return np.asarray(1 / waits if self.is_blind else value / waits**self.chance)


def chance_for(roc_auc: float | None, accuracy: float, by_guessing: float) -> float:
    """Where the classes overlap, the most doubtful rows are doubtful for good, and a spread teaches more."""
    if roc_auc is None:
        return float(np.interp((accuracy - by_guessing) / (1 - by_guessing + 1e-12), (0.2, 0.4), (1, 0)))
    # Less, since `informative` spreads its rows itself.
    return float(np.interp(roc_auc, (0.8, 0.92), (0.5, 0)))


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


class Picks:
    """Near-copies of a picked row come last. In a table, rows may be close without being copies."""

    def __init__(self, vectors: Singles, is_table: bool) -> None:
        self.vectors, self.nearest = vectors, np.zeros(len(vectors), np.float32)
        self._same, self._picked = np.inf if is_table else SAME, list[int]()

    def take(self, merits: Doubles) -> int:
        merits = (merits + 1e-12) * np.where(self.nearest > self._same, 1e-12, 1)
        merits[self._picked] = -np.inf
        self._picked.append(best := int(np.argmax(merits)))
        np.maximum(self.nearest, self.vectors @ self.vectors[best], out=self.nearest)
        return best

    @property
    def rows(self) -> Rows:
        return np.array(self._picked, np.int64)


def varied(values: Doubles, picks: Picks, count: int, spread: float = SPREAD) -> Rows:
    """Best first. Each pick lowers the worth of the rows like it."""
    for _ in range(min(count, len(values))):
        picks.take(values * (1 - spread * picks.nearest))
    return picks.rows


def informative(values: Doubles, picks: Picks, labelled: Singles, chances: Doubles, count: int) -> Rows:
    """Best first, for two classes: each pick most lowers the variance of a logistic model of the rows.

    That is A-optimal design (Schein and Ungar, 2007), weighed by the rows' `values`. `chances` are one
    class's, for the candidates and then for the `labelled` rows.
    """
    size, weights = len(values), chances * (1 - chances) + 1e-6
    own, known = picks.vectors.astype(np.float64), labelled.astype(np.float64)
    ridge = RIDGE * (weights[size:] if len(known) else weights).mean() * np.eye(WIDTH)
    covariance = np.linalg.inv((known.T * weights[size:]) @ known + ridge)
    wanted, leans = (own.T * weights[:size]) @ own, own @ covariance
    variances, gains = (leans * own).sum(axis=1), (leans @ wanted * leans).sum(axis=1)
    for _ in range(min(count, size)):
        best = picks.take(values**2 * gains / (1 + weights[:size] * variances))
        # One more row changes the covariance by rank one (Sherman and Morrison).
        lean = covariance @ own[best] / np.sqrt(1 / weights[best] + variances[best])
        along, across = np.stack([lean, covariance @ wanted @ lean]) @ own.T
        variances -= along**2
        gains += along**2 * (lean @ wanted @ lean) - 2 * along * across
        covariance -= np.outer(lean, lean)
    return picks.rows
