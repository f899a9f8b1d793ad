"""Numbers and categories as one byte each, for trees. Learned from training rows alone."""

import math
from dataclasses import dataclass

import numpy as np

from nextmove.base.arrays import Bytes, Codes, Doubles, Rows
from nextmove.base.compiled import kernel
from nextmove.features.table import Features

MOST_EDGES = 253  # bins run from 1 to 254; 0 and 255 are for missing values
ROWS_A_BIN = 4
EDGE_SAMPLE = 20_000
MOST_AXES = 3  # numbers that stand for one category column
PRIOR_ROWS = 10.0
CROWDED = 32  # a column with more levels would let trees read a row's own label back from its code
PARTS = 5
COLUMNS_A_TILE = 64  # whose edges stay in the cache together


@dataclass(frozen=True, eq=False)
class Binning:
    """A category becomes its class mix. A column with gaps is binned twice, with them lowest and highest."""

    level_values: Doubles  # levels by axes; the last row is for unknown levels
    inputs: Codes  # for each binned column, its place among the measures and category axes
    edges: Doubles  # binned columns by MOST_EDGES + 2, ascending, padded with infinity
    missing_bins: Bytes

    def bins(self, features: Features, rows: Rows) -> Bytes:
        return self._cut(_values(features, rows, self.level_values[features.levels[rows]]))

    def slots(self, features: Features) -> Codes:
        """For each binned column, its place in `features.sources`."""
        measures = features.numbers.shape[1]
        category = measures + (self.inputs - measures) // self.level_values.shape[1]
        return np.where(self.inputs < measures, self.inputs, category).astype(np.int32)

    def _cut(self, values: Doubles) -> Bytes:
        bins = np.empty((len(values), len(self.inputs)), np.uint8)
        _search(values, self.inputs, self.edges, self.missing_bins, bins)
        return bins


def learn_binning(
    features: Features, rows: Rows, labels: Codes, classes: int, kin: Rows | None = None
) -> tuple[Binning, Bytes]:
    """Return the binning, and the training rows' bins. A row and its copies have one number in `kin`."""
    parts = (np.arange(len(rows)) if kin is None else kin) % PARTS
    level_values, coded = _code_levels(features, rows, labels, classes, parts)
    values = _values(features, rows, coded)
    sample = np.sort(values[:EDGE_SAMPLE].T, axis=1)
    edges = np.full((len(sample), MOST_EDGES + 2), np.inf)
    middles = np.zeros(len(sample), np.uint8)
    _place_edges(sample, int(np.clip(len(rows) // ROWS_A_BIN, 16, MOST_EDGES)), edges, middles)
    gaps = np.isnan(values)
    has_gaps = gaps.any(axis=0) & ~gaps.all(axis=0)
    varied = np.flatnonzero(np.isfinite(edges[:, 0]) | has_gaps)
    varied = varied if len(varied) else np.zeros(1, np.int64)
    gappy = np.flatnonzero(has_gaps)
    inputs = np.concatenate([varied, gappy]).astype(np.int32)
    above_all = np.isfinite(edges[gappy]).sum(axis=1) + 2
    missing_bins = np.concatenate([np.where(has_gaps, 0, middles)[varied], above_all]).astype(np.uint8)
    binning = Binning(level_values, inputs, edges[inputs], missing_bins)
    return binning, binning._cut(values)


def _values(features: Features, rows: Rows, coded: Doubles) -> Doubles:
    return np.concatenate(
        [features.numbers[rows], coded.reshape(len(rows), math.prod(coded.shape[1:]))], axis=1
    )


def _code_levels(
    features: Features, rows: Rows, labels: Codes, classes: int, parts: Rows
) -> tuple[Doubles, Doubles]:
    """Each level's values, and each training row's. In crowded columns a row's come from other rows."""
    counts = features.level_counts(rows, labels, classes)
    shares = np.bincount(labels, minlength=classes) / len(labels)

    def lean(counts: Doubles) -> Doubles:
        sizes = counts.sum(axis=1, keepdims=True)
        return (counts - sizes * shares) / (sizes + PRIOR_ROWS)  # type: ignore[no-any-return]

    # A column's axes are the directions in which its levels' class mixes differ most.
    slots, axis_count = features.space.level_slots, min(classes - 1, MOST_AXES)
    axes = np.zeros((features.levels.shape[1], classes, axis_count))
    if classes == 2:
        axes[:, 1] = 1
    else:
        weighted = lean(counts) * np.sqrt(counts.sum(axis=1, keepdims=True))
        for slot in range(len(axes)):
            directions = np.linalg.svd(weighted[slots == slot], full_matrices=False)[2]
            directions = directions[: min(axis_count, len(directions) - 1) or 1]
            axes[slot, :, : len(directions)] = directions.T

    def project(counts: Doubles) -> Doubles:
        return np.einsum("lc,lca->la", lean(counts), axes[slots])  # type: ignore[no-any-return]

    level_values = np.concatenate([project(counts), np.zeros((1, axis_count))])
    levels = features.levels[rows]
    coded = level_values[levels]
    crowded = np.flatnonzero(np.bincount(slots, minlength=len(axes)) > CROWDED)
    for part in range(PARTS if len(crowded) else 0):
        own = np.flatnonzero(parts == part)
        others = project(counts - features.level_counts(rows[own], labels[own], classes))
        coded[own[:, None], crowded] = others[levels[own[:, None], crowded]]
    return level_values, coded


@kernel
def _place_edges(sample: Doubles, most: int, edges: Doubles, middles: Bytes) -> None:
    """Cut each sorted row between its distinct values: between all of them, or into even shares."""
    for column in range(len(sample)):
        values, count, distinct = sample[column], 0, 0
        while count < len(values) and values[count] == values[count]:
            distinct += count == 0 or values[count] != values[count - 1]
            count += 1
        placed = start = 0
        middles[column] = 1
        for at in range(1, count):
            if values[at] == values[at - 1]:
                continue
            distinct -= 1
            # The share is of the rows still to place, so that one common value does not use up the edges.
            if placed < most and (
                distinct <= most - placed or (at - start) * (most - placed + 1) >= count - start
            ):
                edges[column, placed] = values[at - 1] / 2 + values[at] / 2
                placed, start = placed + 1, at
                middles[column] += 2 * at <= count


@kernel
def _search(values: Doubles, inputs: Codes, edges: Doubles, missing_bins: Bytes, bins: Bytes) -> None:
    for first in range(0, len(inputs), COLUMNS_A_TILE):
        for row in range(len(values)):
            for column in range(first, min(first + COLUMNS_A_TILE, len(inputs))):
                value, below = values[row, inputs[column]], np.uint64(0)
                for power in range(7, -1, -1):
                    step = np.uint64(1 << power)
                    below += step * np.uint64(edges[column, below + step - np.uint64(1)] < value)
                bins[row, column] = below + np.uint64(1) if value == value else missing_bins[column]
