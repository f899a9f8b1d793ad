"""Typed rows as JSON texts, to keep in a database and to read back for a later model."""

import base64
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from nextmove.data import frames
from nextmove.data.convert import convert
from nextmove.data.dataset import Dataset, Kind, Schema


def to_records(frame: pl.DataFrame) -> list[str]:
    plain = frame.with_columns(pl.col(pl.Binary).bin.encode("base64"))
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
    return Dataset(schema, frame, pl.Series("id", ids, pl.String), np.arange(len(ids)))
