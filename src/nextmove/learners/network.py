"""A network trained end to end, as a member of a blend."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from nextmove.base.arrays import Codes, Doubles, Rows, Singles
from nextmove.data.dataset import Kind
from nextmove.features.dense import embedded, network_inputs
from nextmove.features.table import Features
from nextmove.networks.body import Body
from nextmove.recipe.recipe import Convnet, FineTune

HELD_SHARE, MOST_HELD, FEWEST_HELD = 0.15, 1000, 10  # rows that tell when to stop


@dataclass(frozen=True, eq=False)
class NetworkMember:
    body: Body
    weights: Singles  # of the output layer
    offsets: Singles

    def scores(self, features: Features, rows: Rows) -> Doubles:
        if not len(rows):
            return np.empty((0, len(self.offsets)))
        vectors = embedded(self.body, _inputs(features, self.body.reads).gather(rows))
        if vectors.shape[1] != len(self.weights):
            raise self.body.unusable("its output layer does not fit it")
        return np.asarray(vectors @ self.weights + self.offsets, np.float64)


def fit_member(
    learner: Convnet | FineTune,
    start: Body | None,
    features: Features,
    rows: Rows,
    labels: Codes,
    classes: int,
    seed: int,
) -> NetworkMember:
    """`rows` are real ones, and any beginning of them is a stratified sample. `labels` are of all rows."""
    from nextmove.networks.fitting import fit_network

    count = min(int(HELD_SHARE * len(rows)), MOST_HELD)
    # The first rows include one of every class, so the held ones are taken from the end.
    cut = len(rows) - count * (count >= FEWEST_HELD)
    taken = np.concatenate([features.copies.with_copies(rows[:cut])[0], rows[cut:]])
    held = np.arange(len(taken)) >= len(taken) - len(rows[cut:])
    inputs = _inputs(features, start.reads if start else "image").gather(taken).to_list()
    return NetworkMember(
        *fit_network(start, inputs, labels[taken], held, classes, learner.epochs, learner.rate, seed)
    )


def _inputs(features: Features, reads: str) -> pl.Series:
    return network_inputs(features.data, Kind(reads))[0]
