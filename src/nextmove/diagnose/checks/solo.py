"""How well one column predicts the label by itself, from cross-validated counts."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from nextmove.base.arrays import Bools, Codes, Doubles, Rows
from nextmove.data.dataset import Dataset, Kind
from nextmove.data.slicing import part_of

MOST_ROWS = 50_000
MOST_CELLS = 200_000  # levels times classes
FEW_VALUES = 250  # up to here each number is a level of its own
PARTS, PRIOR_ROWS = 5, 10.0


@dataclass(frozen=True, eq=False)
class Solo:
    """One column on a sample of rows."""

    name: str
    kind: Kind
    levels: Rows  # 0 where the column is empty
    numbers: Doubles | None  # NaN where it is
    error: float  # of saying each level's commonest class
    skill: float  # the share of the label's entropy that it explains

    @property
    def empty(self) -> Bools:
        return np.asarray(self.levels == 0)


@dataclass(frozen=True, eq=False)
class Survey:
    """A sample of rows, and each table column's showing on it."""

    data: Dataset
    units: Rows
    parts: Rows  # each is predicted from the others
    columns: list[Solo]

    def head(self, count: int) -> "Survey":
        return Survey(part_of(self.data, slice(count)), self.units[:count], self.parts[:count], [])


def survey(data: Dataset, rows: Rows, units: Rows) -> Survey:
    """`rows` must be in random order."""
    sample, units = part_of(data, rows[:MOST_ROWS]), units[rows[:MOST_ROWS]]
    parts = np.unique(units, return_inverse=True)[1] % PARTS
    columns = [
        solo(sample.frame[column.name], column.kind, sample.truth, parts)
        for column in data.schema.columns
        if column.role is None
    ]
    return Survey(sample, units, parts, columns)


def solo(values: pl.Series, kind: Kind, truth: Codes, parts: Rows) -> Solo:
    """Each of the `parts` is predicted from the others. Of a text, only its being empty is looked at."""
    classes, numbers = int(truth.max()) + 1, None
    if kind is Kind.TEXT:
        levels = (values != "").to_numpy().astype(np.int64)
    elif kind is Kind.CATEGORY:
        levels = _commonest(
            values.rank("dense").fill_null(0).to_numpy().astype(np.int64), MOST_CELLS // classes
        )
    else:
        numbers = values.to_physical().to_numpy().astype(np.float64)
        levels = _binned(numbers)
    size = int(levels.max()) + 1
    own = np.bincount((parts * size + levels) * classes + truth, minlength=PARTS * size * classes)
    own = own.reshape(PARTS, size, classes)
    others, shares = own.sum(axis=0) - own, (np.bincount(truth) + 0.5) / (len(truth) + classes / 2)
    right = np.take_along_axis(own, (others + shares).argmax(axis=2)[..., None], axis=2).sum()
    chances = (others + PRIOR_ROWS * shares) / (others.sum(axis=2, keepdims=True) + PRIOR_ROWS)
    skill = 1 - np.sum(own * np.log(chances)) / np.sum(own * np.log(shares))
    return Solo(values.name, kind, levels, numbers, float(1 - right / len(truth)), max(float(skill), 0.0))


def _commonest(levels: Rows, most: int) -> Rows:
    """Pool all but the commonest levels, which keeps the table of counts small."""
    counts = np.bincount(levels)
    kept = np.argsort(-counts[1:], kind="stable")[:most] + 1
    kept = kept[counts[kept] > 1]
    renumbered = np.full(len(counts), len(kept) + 1)
    renumbered[0], renumbered[kept] = 0, np.arange(1, len(kept) + 1)
    return np.asarray(renumbered[levels])


def _binned(numbers: Doubles) -> Rows:
    present = np.sort(numbers[~np.isnan(numbers)])
    edges = np.unique(present)
    if len(edges) > min(FEW_VALUES, len(present) / 3):
        edges = np.unique(present[:: math.isqrt(len(present))])
    return np.where(np.isnan(numbers), 0, np.searchsorted(edges, numbers, side="right"))
