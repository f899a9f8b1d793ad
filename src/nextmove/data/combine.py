"""Joins datasets that share a Schema."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nextmove.data.dataset import Dataset


def concat(first: Dataset, *more: Dataset) -> Dataset:
    """The rows of each in turn. Ids and positions stay those of each row's own source."""
    if not more:
        return first
    parts = (first, *more)
    if any(part.schema != first.schema for part in more):
        raise ValueError("Only datasets with one schema can be joined.")
    labels = [part.labels for part in parts if part.labels is not None]
    if 0 < len(labels) < len(parts):
        raise ValueError("Labelled and unlabelled datasets cannot be joined.")
    return Dataset(
        first.schema,
        pl.concat([part.frame for part in parts], rechunk=True),
        pl.concat([part.ids for part in parts]),
        np.concatenate([part.positions for part in parts]),
        np.concatenate(labels) if labels else None,
        _strings([(part.groups, len(part)) for part in parts]),
        _times([(part.times, len(part)) for part in parts]),
        _strings([(part.errors, len(part)) for part in parts]),
        tuple(dict.fromkeys(choice for part in parts for choice in part.choices)),
        sum(part.unlabelled for part in parts),
        sum(part.unreadable for part in parts),
        _strings([(part.group_cells, len(part)) for part in parts]),
        _strings([(part.time_cells, len(part)) for part in parts]),
    )


def _strings(parts: list[tuple[pl.Series | None, int]]) -> pl.Series | None:
    if all(values is None for values, _ in parts):
        return None
    nulls = pl.Series(dtype=pl.String)
    return pl.concat(
        [nulls.extend_constant(None, size) if values is None else values for values, size in parts]
    )


def _times(parts: list[tuple[NDArray[np.float64] | None, int]]) -> NDArray[np.float64] | None:
    if all(values is None for values, _ in parts):
        return None
    return np.concatenate([np.full(size, np.nan) if values is None else values for values, size in parts])
