"""Which rows must stay on one side of a split: a group's rows, duplicates and near-duplicates."""

from dataclasses import dataclass

import numpy as np

from nextmove.base.arrays import Bools, Keys, Rows
from nextmove.base.choices import Choice
from nextmove.data.dataset import Dataset, Kind
from nextmove.features.hashing import START, chain, hash_strings
from nextmove.features.texts import Texts
from nextmove.trials.identity import cell_keys, occurrence
from nextmove.trials.near_duplicates import near_duplicates

# Likeness that takes in more than this is a common value or a shared template, not a copied row.
LARGEST_SHARE, ALWAYS_SMALL = 0.05, 25


@dataclass(frozen=True, eq=False)
class Units:
    numbers: Rows  # equal for rows that stay together: the first of them
    keys: Keys  # equal likewise, and fixed by content alone
    row_keys: Keys
    choices: tuple[Choice, ...]


def find_units(data: Dataset) -> Units:
    cells = cell_keys(data)
    row_keys = cells.sum(axis=0, dtype=np.uint64)
    keys = row_keys.copy()
    numbers = np.arange(len(data))
    if data.groups is not None:
        grouped = np.flatnonzero(data.groups.is_not_null().to_numpy())
        keys[grouped] = hash_strings(data.groups.drop_nulls())
        numbers[grouped] = grouped[_first_equal(keys[grouped])]
    by_group, common = numbers, np.zeros(len(data), np.bool_)
    is_text = np.array([column.kind is Kind.TEXT for column in data.schema.columns])
    copies = _first_equal(row_keys)
    if is_text.any() or not _alike_by_chance(cells, copies):
        merged = _join(numbers, np.arange(len(data)), copies)
        common = _oversize(merged)
        # A few rows copied many times over are still copies.
        common &= data.groups is not None or common.mean() < 0.5
        numbers = np.where(common, numbers, merged)
    if is_text.any():
        merged = _join(numbers, *near_duplicates(Texts(data), cells[~is_text].sum(axis=0, dtype=np.uint64)))
        numbers = np.where(_oversize(merged), numbers, merged)
    choices = _explain(data, by_group, numbers, common & (np.bincount(copies)[copies] > ALWAYS_SMALL))
    return Units(numbers, _unit_keys(numbers, keys), row_keys, choices)


def _first_equal(keys: Keys) -> Rows:
    _, firsts, codes = np.unique(keys, return_index=True, return_inverse=True)
    return firsts[codes]


def _alike_by_chance(cells: Keys, copies: Rows) -> bool:
    """Whether so few values occur that unrelated rows are often equal, as among a few yes/no answers."""
    repeats = np.count_nonzero(copies != np.arange(len(copies)))
    if repeats == 0:
        return False
    shuffled = np.random.default_rng(0).permuted(np.sort(cells, axis=1), axis=1).sum(axis=0, dtype=np.uint64)
    return bool(len(copies) - len(np.unique(shuffled)) >= repeats / 2)


def _join(numbers: Rows, first: Rows, second: Rows) -> Rows:
    """Merge the units of each linked pair of rows."""
    numbers = numbers.copy()
    while len(apart := np.flatnonzero(numbers[first] != numbers[second])):
        first, second = first[apart], second[apart]
        ends = np.stack([numbers[first], numbers[second]])
        np.minimum.at(numbers, ends.max(axis=0), ends.min(axis=0))
        while not np.array_equal(numbers, roots := numbers[numbers]):
            numbers = roots
    return numbers


def _oversize(numbers: Rows) -> Bools:
    return np.bincount(numbers)[numbers] > max(LARGEST_SHARE * len(numbers), ALWAYS_SMALL)


def _unit_keys(numbers: Rows, keys: Keys) -> Keys:
    lowest = keys.copy()
    np.minimum.at(lowest, numbers, keys)
    # Equal rows that were left apart are told from each other by counting them.
    firsts = np.flatnonzero(numbers == np.arange(len(numbers)))
    counted = chain(START, occurrence(lowest[firsts]).astype(np.uint64))
    lowest[firsts] = chain(chain(counted, lowest[firsts]), START)
    return lowest[numbers]


def _explain(data: Dataset, by_group: Rows, numbers: Rows, common: Bools) -> tuple[Choice, ...]:
    choices = []
    groups = len(np.unique(by_group))
    if data.groups is not None:
        message = f"each of the {groups:,} values of {data.schema.group!r} stays on one side"
        choices.append(Choice("groups", message, "--group COL"))
    if joined := groups - len(np.unique(numbers)):
        choices.append(Choice("duplicates", f"{joined:,} copies or near-copies stay beside their originals"))
    if common.any():
        choices.append(
            Choice("duplicates", f"{common.sum():,} equal rows are too common to be copies: split freely")
        )
    return tuple(choices)
