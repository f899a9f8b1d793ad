"""Rows known by their content, whatever their place in the file."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from nextmove.base.arrays import Keys, Rows
from nextmove.data.dataset import Dataset, Kind
from nextmove.data.slicing import without_columns
from nextmove.features.hashing import chain, hash_cells, hash_strings


def cell_keys(data: Dataset) -> Keys:
    """Columns by rows. A row's key is the sum of its cells', so the order of columns does not matter."""
    keys = np.empty((len(data.schema.columns), len(data)), np.uint64)
    for at, own in enumerate(_by_column(data)):
        keys[at] = own
    return keys


def row_keys(data: Dataset) -> Keys:
    return sum(_by_column(data), np.zeros(len(data), np.uint64))


def content_keys(data: Dataset) -> Keys:
    """A message is the same one whichever headers its way here gave it."""
    sources = [column.name for column in data.schema.columns if column.kind is Kind.SOURCE]
    written = without_columns(data, sources) if len(sources) < len(data.schema.columns) else data
    return row_keys(written)


def _by_column(data: Dataset) -> Iterator[Keys]:
    columns = data.schema.columns
    names = hash_strings(pl.Series([column.name.casefold() for column in columns], dtype=pl.String))
    for column, name in zip(columns, names, strict=True):
        values = data.frame[column.name]
        if column.kind in (Kind.TEXT, Kind.CATEGORY, Kind.SOURCE, Kind.IMAGE):
            keys = hash_cells(values)
        else:
            numbers = values.to_physical().cast(pl.Float64).to_numpy()
            # Adding zero turns -0.0 into 0.0.
            keys = np.nan_to_num(numbers + 0.0, nan=np.inf, posinf=np.inf).view(np.uint64)
        yield chain(chain(name, keys), name)


def occurrence(codes: Keys | Rows) -> Rows:
    """For each entry, how many equal ones come before it."""
    order = np.argsort(codes, kind="stable")
    ordered, places = codes[order], np.arange(len(codes))
    starts = np.concatenate([[True], ordered[1:] != ordered[:-1]])[: len(codes)]
    result = np.empty(len(codes), np.int64)
    result[order] = places - np.maximum.accumulate(places * starts)
    return result
