"""Sparse rows, and their products with a matrix of weights."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from nextmove.base.arrays import Rows, Singles
from nextmove.base.compiled import inlined, kernel
from nextmove.features.bags import TermIds
from nextmove.learners.lanes import add_eight

LANES = 8


class SparseRows(NamedTuple):
    """Row `i` is `starts[i]:ends[i]` of `ids` and `values`. Rows have spare room, to be appended to."""

    starts: Rows
    ends: Rows
    ids: TermIds
    values: Singles

    def entries(self) -> tuple[Rows, Rows, Singles]:
        """The row, id and value of everything stored."""
        lengths = self.ends - self.starts
        rows = np.repeat(np.arange(len(lengths)), lengths)
        places = np.arange(len(rows)) + (self.ends - np.cumsum(lengths))[rows]
        return rows, self.ids[places].astype(np.int64), self.values[places]

    def parts(self, rows: Rows) -> Iterator[tuple[Rows, "SparseRows"]]:
        """Stretches of `rows`, each with its own rows in its order."""
        yield rows, self._replace(starts=self.starts[rows], ends=self.ends[rows])


class Remade(NamedTuple):
    """Sparse rows that are too many to keep, so each use makes them again. Results are the same."""

    make: Callable[[Rows], SparseRows]
    rows_a_part: int

    def parts(self, rows: Rows) -> Iterator[tuple[Rows, SparseRows]]:
        for start in range(0, len(rows), self.rows_a_part):
            own = rows[start : start + self.rows_a_part]
            yield own, self.make(own)


Vectors = SparseRows | Remade


def empty_rows(room: Rows) -> SparseRows:
    starts, total = np.cumsum(room) - room, int(room.sum())
    return SparseRows(starts, starts.copy(), np.empty(total, np.uint32), np.empty(total, np.float32))


def padded_width(outputs: int) -> int:
    return 1 if outputs == 1 else -(-outputs // LANES) * LANES


def zero_weights(features: int, outputs: int) -> Singles:
    """One column an output, padded to whole vectors and aligned so that none straddles a cache line."""
    width = padded_width(outputs)
    spare = np.zeros(features * width + 16, np.float32)
    skip = -spare.ctypes.data % 64 // 4
    return spare[skip : skip + features * width].reshape(features, width)


def multiply(rows: SparseRows, weights: Singles) -> Singles:
    products = np.empty((len(rows.starts), weights.shape[1]), np.float32)
    _multiply(*rows, weights, products)
    return products


def add_rows(rows: SparseRows, amounts: Singles, weights: Singles) -> None:
    """Add each row to each column of `weights`, times that row's amount for the column."""
    _add_rows(*rows, amounts, weights)


@inlined
def row_product(ids: TermIds, values: Singles, weights: Singles, product: Singles) -> None:
    width = weights.shape[1]
    if width == 1:
        # Two running sums, because each addition must wait for the one before it.
        even = odd = np.float32(0)
        for pair in range(len(ids) // 2):
            even += weights[ids[2 * pair], 0] * values[2 * pair]
            odd += weights[ids[2 * pair + 1], 0] * values[2 * pair + 1]
        if len(ids) % 2:
            even += weights[ids[-1], 0] * values[-1]
        product[0] = even + odd
        return
    for output in range(width):
        product[output] = 0
    for at in range(len(ids)):
        first, value = np.int64(ids[at]) * width, values[at]
        for lane in range(0, width, LANES):
            add_eight(product, lane, weights, first + lane, value)


@inlined
def add_row(ids: TermIds, values: Singles, amounts: Singles, weights: Singles) -> None:
    width = weights.shape[1]
    if width == 1:
        amount = amounts[0]
        if amount != 0:
            for at in range(len(ids)):
                weights[ids[at], 0] += amount * values[at]
        return
    for lane in range(0, width, LANES):
        moved = False
        for output in range(lane, lane + LANES):
            moved |= amounts[output] != 0
        if moved:
            for at in range(len(ids)):
                add_eight(weights, np.int64(ids[at]) * width + lane, amounts, lane, values[at])


@kernel
def _multiply(
    starts: Rows, ends: Rows, ids: TermIds, values: Singles, weights: Singles, products: Singles
) -> None:
    for row in range(len(starts)):
        row_product(ids[starts[row] : ends[row]], values[starts[row] : ends[row]], weights, products[row])


@kernel
def _add_rows(
    starts: Rows, ends: Rows, ids: TermIds, values: Singles, amounts: Singles, weights: Singles
) -> None:
    for row in range(len(starts)):
        add_row(ids[starts[row] : ends[row]], values[starts[row] : ends[row]], amounts[row], weights)
