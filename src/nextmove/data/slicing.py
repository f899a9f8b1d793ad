"""Some of a dataset's rows, or of its columns, as a dataset."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import polars as pl

from nextmove.base.arrays import Rows
from nextmove.data.dataset import Dataset
from nextmove.data.headers import without_headers

_BY_ROW = ("frame", "ids", "positions", "labels", "groups", "times", "errors", "group_cells", "time_cells")


def part_of(data: Dataset, rows: slice | Rows) -> Dataset:
    # A frame with no columns has no rows to take.
    names = _BY_ROW if data.frame.width else _BY_ROW[1:]
    return replace(data, **{name: held[rows] for name in names if (held := getattr(data, name)) is not None})


def without_columns(data: Dataset, names: Collection[str]) -> Dataset:
    """Of mail, a name that is no column is a header's."""
    columns = tuple(column for column in data.schema.columns if column.name not in names)
    frame = pl.DataFrame([data.frame[column.name] for column in columns])
    if data.schema.source == "mail" and "headers" in frame.columns:
        frame = frame.with_columns(without_headers(frame["headers"], set(names) - set(data.frame.columns)))
    return replace(data, schema=replace(data.schema, columns=columns), frame=frame)


def newest_first(data: Dataset, own_rows: int | None = None) -> Rows:
    """By time where the rows have one, else by their order.

    Undated rows count as the oldest, and of them first those from `own_rows` on, which were added.
    """
    times = np.zeros(len(data)) if data.times is None else np.nan_to_num(data.times, nan=-np.inf)
    return np.lexsort((np.arange(len(data)) < (own_rows or len(data)), times))[::-1]
