"""Decides what kind each column of a training table is."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from nextmove.base.arrays import Bools, Doubles
from nextmove.data.convert import Converted, convert
from nextmove.data.dataset import Column, Kind
from nextmove.data.guessing import FEW_LEVELS, guess_columns

CODE = r"^\s*[A-Za-z]{1,3}-?\d[\w.]*\s*$|^\s*\d+[A-Za-z]\d*\s*$"
LETTERED = r"^[A-HJKMNP-Z]\d{2,}(?:\.\d+)?$"  # I, L and O are slips for 1 and 0
FEWEST_PEAKS = 3
LEAST_IN_PEAKS = 0.1  # of the rows; chance alone makes many low peaks in a long column
MOST_JUNK_SHARE = 0.05


def infer(cells: Mapping[str, pl.Series], stated: Mapping[str, Column]) -> Converted:
    """Guess from a sample, convert every cell, then take back any guess that too many cells contradict."""
    unstated = {name: series for name, series in cells.items() if name not in stated}
    guesses = guess_columns(unstated, len(cells))
    first = convert(cells, [stated.get(name) or guesses[name] for name in cells], stated)
    junk = {
        str(name): part["value"].str.strip_chars()
        for (name,), part in first.unread.filter(~pl.col("ambiguous")).group_by("name")
    }
    wrong = {
        name: cells[name]
        for name in junk
        if name not in stated and not _is_only_junk(junk[name], first.values[name])
    }
    second = convert(wrong, list(guess_columns(wrong, len(cells), parse=False).values()), {})
    revised = {column.name: column for column in second.columns}
    values = first.values | second.values
    columns = [
        revised.get(column.name) or _as_written(column, junk.get(column.name), values[column.name])
        for column in first.columns
    ]
    return Converted(columns, values, first.unread.filter(~pl.col("name").is_in(list(wrong))))


def _as_written(column: Column, junk: pl.Series | None, values: pl.Series) -> Column:
    """With the habits of the training data that new data will have too."""
    if junk is not None and junk.n_unique() < len(junk) and values.count():
        column = replace(column, missing=min(junk.mode()))
    # Plain fractions are never looked at one by one, but they show a spelling too.
    if column.kind is Kind.NUMBER and column.spelling is None and (values != values.floor()).any():
        column = replace(column, spelling="decimal-point")
    return column


def _is_only_junk(junk: pl.Series, values: pl.Series) -> bool:
    """Whether unreadable cells are slips in a column of numbers or times, rather than values of their own."""
    share = len(junk) / (len(junk) + values.count())
    codes = junk.filter(junk.str.contains(CODE))
    if codes.n_unique() > 2 or len(codes) > 0.01 * len(values):
        return False
    if codes.str.contains(LETTERED).any() and _are_codes(values):
        return False
    if len(junk) == 1:
        return values.count() >= 3
    if junk.n_unique() == 1 and values.n_unique() > 2 * FEW_LEVELS:
        return True
    # In 0, 1, 2, "3+" the last is one more level.
    has_few_levels = values.n_unique() <= FEW_LEVELS and junk.n_unique() < len(junk)
    return share <= (MOST_JUNK_SHARE / 10 if has_few_levels else MOST_JUNK_SHARE)


def _are_codes(values: pl.Series) -> bool:
    """A quantity is about as common as its neighbours, unless it is round. A code need not be."""
    if not values.dtype.is_numeric():
        return False
    numbers, counts = np.unique(values.drop_nulls().to_numpy(), return_counts=True)
    peaks = np.flatnonzero(counts[1:-1] > 2 * np.maximum(counts[:-2], counts[2:]) + 1) + 1
    uneven = peaks[_is_uneven(numbers[peaks])]
    is_usual = counts[uneven].sum() >= LEAST_IN_PEAKS * counts.sum()
    return bool(is_usual and len(uneven) >= FEWEST_PEAKS and 2 * len(uneven) > len(peaks))


def _is_uneven(numbers: Doubles) -> Bools:
    """Whole, and neither small, round nor a price such as 499."""
    return np.asarray((numbers > 100) & (numbers % 1 == 0) & (numbers % 5 != 0) & (numbers % 10 != 9))
