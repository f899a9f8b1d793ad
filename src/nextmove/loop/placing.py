"""Feedback's groups and times, on the terms of the data that it joins.

They are stored as they were written: one row cannot show what its column is, and must not be refused for it.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from nextmove.base import progress
from nextmove.base.arrays import Doubles
from nextmove.base.phrases import counted
from nextmove.data.convert import convert
from nextmove.data.dataset import Column, Dataset, Kind
from nextmove.data.readings import SPELLINGS
from nextmove.data.words import clean_categories, without_thousands

FARTHEST = 100  # times the data's span, or times smaller; a time beyond that is in another unit, or a slip


def placed_among(feedback: Dataset, data: Dataset) -> Dataset:
    """`feedback` is in the order of learning."""
    times = None if data.times is None or np.isnan(data.times).all() else _times(feedback, data.times)
    groups = feedback.groups
    if groups is not None and data.groups is not None and feedback.group_cells is not None:
        known, written = (
            data.groups.drop_nulls().unique(maintain_order=True),
            clean_categories(feedback.group_cells),
        )
        as_in_data = groups.replace(dict(zip(without_thousands(known), known, strict=True)))
        groups = as_in_data.zip_with(~written.is_in(known.implode()).fill_null(False), written)
        risk = "so a group may be on both sides of a split, which flatters the figures"
        _warn(groups.null_count(), data.schema.group, risk)
    return replace(feedback, groups=groups, times=times, group_cells=None, time_cells=None)


def _times(feedback: Dataset, known: Doubles) -> Doubles:
    """A row with no time follows the data, and the feedback that was learned before it."""
    first, last, times = np.nanmin(known), np.nanmax(known), np.full(len(feedback), np.nan)
    if (cells := feedback.time_cells) is not None:
        dates = _read(cells, Kind.TIME, feedback.schema.time_spelling).dt.epoch("us") / 1e6
        numbers = _read(cells, Kind.NUMBER, feedback.schema.time_spelling)
        for reading in (numbers.to_numpy(), dates.to_numpy()):
            distance = np.abs(reading - last)
            # A spreadsheet's day number would pass for a second of 1970.
            is_near = (distance <= FARTHEST * (last - first)) & (np.abs(reading) * FARTHEST >= first)
            is_nearer = is_near & ~(np.abs(times - last) <= distance)
            times[is_nearer] = reading[is_nearer]
        _warn(int(np.isnan(times).sum()), feedback.schema.time, "so those go by the order of learning")
    before = np.fmax.accumulate(np.append(last, times))[1:]
    just_after = before + np.spacing(np.abs(before) + 1) * 2 * np.arange(1, len(times) + 1)
    return np.where(np.isnan(times), just_after, times)


def _read(cells: pl.Series, kind: Kind, spelling: str | None = None) -> pl.Series:
    column = Column("cells", kind, spelling=spelling if spelling in SPELLINGS[kind] else None)
    return convert({column.name: cells}, [column], {}).values[column.name]


def _warn(count: int, column: str | None, effect: str) -> None:
    if count:
        progress.notice(
            f"Warning: {column!r} is missing or unclear in {counted(count, 'row')} of feedback, {effect}. "
            "To mend that, learn them again."
        )
