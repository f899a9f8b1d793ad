"""Rows known by their content, whatever their place in the file."""

import numpy as np
import polars as pl

from nextmove.base.arrays import Keys, Rows
from nextmove.data.dataset import Dataset, Kind
from nextmove.features.hashing import chain, hash_cells, hash_strings


def cell_keys(data: Dataset) -> Keys:
    """Columns by rows. A row's key is the sum of its cells', so the order of columns does not matter."""
    columns = data.schema.columns
    keys = np.empty((len(columns), len(data)), np.uint64)
    for at, column in enumerate(columns):
        values = data.frame[column.name]
        if column.kind in (Kind.TEXT, Kind.CATEGORY, Kind.SOURCE, Kind.IMAGE):
            keys[at] = hash_cells(values)
        else:
            numbers = values.to_physical().cast(pl.Float64).to_numpy()
            # Adding zero turns -0.0 into 0.0.
            keys[at] = np.nan_to_num(numbers + 0.0, nan=np.inf, posinf=np.inf).view(np.uint64)
    names = hash_strings(pl.Series([column.name.casefold() for column in columns]))[:, None]
    return np.asarray(chain(chain(names, keys), names))


def row_keys(data: Dataset) -> Keys:
    return np.asarray(cell_keys(data).sum(axis=0, dtype=np.uint64))


def occurrence(codes: Keys | Rows) -> Rows:
    """For each entry, how many equal ones come before it."""
    order = np.argsort(codes, kind="stable")
    ordered, places = codes[order], np.arange(len(codes))
    starts = np.concatenate([[True], ordered[1:] != ordered[:-1]])[: len(codes)]
    result = np.empty(len(codes), np.int64)
    result[order] = places - np.maximum.accumulate(places * starts)
    return result
