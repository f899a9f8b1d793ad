"""Typed rows as JSON texts, to keep in a database and to read back for a later model."""

import base64
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from nextmove.data import frames
from nextmove.data.convert import convert
from nextmove.data.dataset import Dataset, Kind, Schema
from nextmove.data.readings import MISSING
from nextmove.data.words import MISSING_CATEGORIES, folded


def to_records(data: Dataset) -> list[str]:
    plain = data.frame.with_columns(pl.col(pl.Binary).bin.encode("base64"))
    asides = (data.group_cells, data.time_cells), (MISSING_CATEGORIES, MISSING)
    for key, values, blanks in zip(_aside_keys(data.schema), *asides, strict=True):
        if values is not None and values.count():
            cells = pl.lit(values)
            plain = plain.with_columns(pl.when(~folded(cells).is_in(blanks)).then(cells).alias(key))
    return plain.write_ndjson().split("\n")[:-1]


def from_records(records: Sequence[Mapping[str, Any]], ids: Sequence[str], schema: Schema) -> Dataset:
    """There is at least one record, and each has every column of `schema`."""
    cells = {}
    for column in schema.columns:
        values = [record[column.name] for record in records]
        if column.kind is Kind.IMAGE:
            cells[column.name] = pl.Series([base64.b64decode(value) for value in values], dtype=pl.Binary)
        else:
            cells[column.name] = frames.from_mapping({"cells": values}).to_series()
    typed = convert(cells, schema.columns, {}).values
    frame = pl.DataFrame([typed[column.name] for column in schema.columns])
    groups, times = (
        pl.Series([record.get(key) for record in records], dtype=pl.String) for key in _aside_keys(schema)
    )
    return Dataset(
        schema,
        frame,
        pl.Series("id", ids, pl.String),
        np.arange(len(ids)),
        group_cells=groups if schema.group else None,
        time_cells=times if schema.time else None,
    )


def _aside_keys(schema: Schema) -> tuple[str, str]:
    """For a row's group and time. No column's name begins with a space."""
    return f" group {schema.group}", f" time {schema.time}"
