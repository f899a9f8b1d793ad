"""Which rows must stay on one side of a split: a group's rows, duplicates and near-duplicates."""

import math
from dataclasses import dataclass

import numpy as np

from nextmove.base.arrays import Bools, Keys, Rows
from nextmove.base.choices import Choice
from nextmove.data.dataset import Dataset, Kind
from nextmove.features.hashing import START, chain, hash_strings
from nextmove.features.texts import Texts
from nextmove.trials.alike_images import alike_images
from nextmove.trials.identity import cell_keys, occurrence
from nextmove.trials.near_duplicates import alike_texts

# Likeness that takes in more than this is a common value or a shared template, not a copied row.
LARGEST_SHARE, ALWAYS_SMALL = 0.05, 25
FEW_NUMBERS = 20
CROWDED = 0.25  # of all possible rows that occur, for equal rows to be no sign of copying


@dataclass(frozen=True, eq=False)
class Units:
    """Rows that belong together share a number: that of the first of them."""

    copies: Rows  # equal or nearly equal rows
    numbers: Rows  # dealt to one fold: copies and groups, or groups alone where copies chain them all up
    keys: Keys  # equal as `numbers` is, and fixed by content alone
    row_keys: Keys
    choices: tuple[Choice, ...]

    def apart_from(self, held: Bools | Rows) -> Bools:
        """The rows that may train for the `held` ones: neither their copies nor of their groups."""
        return ~(
            np.isin(self.numbers, self.numbers[held], kind="table")
            | np.isin(self.copies, self.copies[held], kind="table")
        )


def find_units(data: Dataset) -> Units:
    cells = cell_keys(data)
    row_keys = cells.sum(axis=0, dtype=np.uint64)
    copies, choices = _copies(data, cells, row_keys)
    numbers, keys = copies, row_keys.copy()
    if data.groups is not None:
        everyone, grouped = np.arange(len(data)), np.flatnonzero(data.groups.is_not_null().to_numpy())
        keys[grouped] = hash_strings(data.groups.drop_nulls())
        by_group = everyone.copy()
        by_group[grouped] = grouped[_first_equal(keys[grouped])]
        merged = _join(by_group, everyone, copies)
        numbers = np.where(_oversize(merged), by_group, merged)
        message = (
            f"each of the {data.groups.drop_nulls().n_unique():,} values of {data.schema.group!r} stays on "
            "one side"
        )
        message += f"; {len(data) - len(grouped):,} rows have none" * (len(grouped) < len(data))
        choices.insert(0, Choice("groups", message, "--group COL"))
    return Units(copies, numbers, _unit_keys(numbers, keys), row_keys, tuple(choices))


def _copies(data: Dataset, cells: Keys, row_keys: Keys) -> tuple[Rows, list[Choice]]:
    everyone, equal = np.arange(len(data)), _first_equal(row_keys)
    distinct = np.count_nonzero(equal == everyone)
    if distinct < len(data) and _is_crowded(data, cells, int(distinct)):
        message = (
            f"the columns allow so few rows that {len(data) - distinct:,} repeats are not taken for copies"
        )
        return everyone, [Choice("duplicates", message)]
    common = _oversize(equal)
    # A few rows copied many times over are still copies.
    common &= common.mean() < 0.5
    copies = np.where(common, everyone, equal)
    is_written = np.array([column.kind in (Kind.TEXT, Kind.SOURCE) for column in data.schema.columns])
    if any(column.kind is Kind.TEXT for column in data.schema.columns):
        merged = _join(copies, *alike_texts(Texts(data), cells[~is_written].sum(axis=0, dtype=np.uint64)))
        copies = np.where(_oversize(merged), copies, merged)
    if images := [column.name for column in data.schema.columns if column.kind is Kind.IMAGE]:
        merged = _join(copies, *alike_images(data.frame[images[0]]))
        copies = np.where(_oversize(merged), copies, merged)
    messages = []
    if joined := np.count_nonzero(copies != everyone):
        messages.append(f"{joined:,} copies or near-copies stay beside their originals")
    if common.any():
        messages.append(f"{common.sum():,} equal rows are too common to be copies: split freely")
    return copies, [Choice("duplicates", message) for message in messages]


def _first_equal(keys: Keys) -> Rows:
    _, firsts, codes = np.unique(keys, return_index=True, return_inverse=True)
    return firsts[codes]


def _is_crowded(data: Dataset, cells: Keys, distinct: int) -> bool:
    """Whether unrelated rows must often be equal, as among a few yes/no answers.

    Keeping those apart would hide whole answers from training, and so understate the model.
    """
    possible = 0.0
    for column, keys in zip(data.schema.columns, cells, strict=True):
        count = len(np.unique(keys))
        possible += math.log(count)
        is_fine_grained = column.kind in (Kind.TEXT, Kind.IMAGE) or (
            column.kind is not Kind.CATEGORY and count > FEW_NUMBERS
        )
        if is_fine_grained or possible > math.log(distinct / CROWDED):
            return False
    return True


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
