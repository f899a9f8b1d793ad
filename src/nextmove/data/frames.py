"""Data that is already in memory: polars and pandas frames, rows and columns of Python values."""

import io
import json
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from nextmove.base.errors import InputError
from nextmove.data.decoding import decode
from nextmove.data.header import check_width, column_names
from nextmove.data.images import Picture, looks_like_image, read_image
from nextmove.data.memory import check_cells

THREE_DECIMALS = re.compile(r"-?\d+\.\d{3}")


def is_pandas(source: object, kind: str) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(source, getattr(pandas, kind))


def from_polars(frame: pl.DataFrame) -> pl.DataFrame:
    return _named(frame.columns, [_from_series(series.alias("")) for series in frame])


def from_pandas(frame: Any) -> pl.DataFrame:
    return _named(frame.columns, [_from_values(column) for _, column in frame.items()])


def from_rows(rows: Sequence[Mapping[Any, Any]]) -> pl.DataFrame:
    names = list(dict.fromkeys(name for row in rows for name in row))
    check_width(len(names))
    check_cells(len(rows), len(names))
    return _named(names, [_from_values([row.get(name) for row in rows]) for name in names])


def from_mapping(mapping: Mapping[Any, Any]) -> pl.DataFrame:
    """Columns if every value is a collection, else one row."""
    if not all(_is_column(value) for value in mapping.values()):
        return from_rows([mapping])
    columns = [_from_values(values) for values in mapping.values()]
    if len(lengths := {len(column) for column in columns}) > 1:
        raise InputError(
            f"The columns have from {min(lengths):,} to {max(lengths):,} values. Give each one value a row."
        )
    return _named(mapping, columns)


def _is_column(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def _named(names: Iterable[object], columns: list[pl.Series]) -> pl.DataFrame:
    return pl.DataFrame(dict(zip(column_names([str(name) for name in names]), columns, strict=True)))


def _from_series(series: pl.Series) -> pl.Series:
    dtype = series.dtype
    if dtype == pl.String or dtype.is_integer():
        return series
    if dtype.is_numeric():
        # Through text, a 32-bit 0.1 becomes 0.1 and not 0.10000000149.
        return (series if dtype == pl.Float64 else series.cast(pl.String).cast(pl.Float64)).fill_nan(None)
    if isinstance(dtype, pl.Duration):
        return series.dt.total_microseconds() / 1e6
    if isinstance(dtype, pl.Datetime):
        return series.dt.convert_time_zone("UTC").dt.to_string("%Y-%m-%d %H:%M:%S%.f")
    if dtype.is_nested() or dtype in (pl.Object, pl.Binary):
        return _from_values(series.to_list())
    return series.cast(pl.String)


def _from_values(values: Any) -> pl.Series:
    if isinstance(values, pl.Series):
        return _from_series(values.alias(""))
    dtype = getattr(values, "dtype", None)
    if is_pandas(values, "Series") and getattr(dtype, "tz", None):
        return _from_values(values.dt.tz_convert(None))
    if isinstance(dtype, np.dtype) and dtype.kind in "iufbMm":
        array = np.asarray(values).ravel()
        return _from_series(pl.Series(array.astype(f"{dtype.kind}8[us]") if dtype.kind in "Mm" else array))
    if is_pandas(values, "Series"):
        values = values.astype(object).to_numpy(na_value=None, copy=True)
    values = list(values)
    types = set(map(type, values)) - {type(None)}
    if _is_image(next((value for value in values if value is not None), None)):
        return pl.Series([_image_file(value) for value in values], dtype=pl.Binary)
    # An integer can be beyond 64 bits, and a string can hold half a surrogate pair.
    with suppress(OverflowError, TypeError, UnicodeError):
        if types <= {str}:
            return pl.Series(values, dtype=pl.String)
        if types == {int}:
            return pl.Series(values, dtype=pl.Int64)
        if types <= {int, float}:
            return pl.Series(values, dtype=pl.Float64).fill_nan(None)
    return pl.Series([_unmistakable(value) for value in values], dtype=pl.String)


def _is_image(value: object) -> bool:
    """A file's bytes, a Pillow image, or `{"bytes": ...}` as the Hugging Face data sets hold one."""
    value = value.get("bytes") if isinstance(value, dict) else value
    return hasattr(value, "getbands") or (isinstance(value, bytes) and looks_like_image(value))


def _image_file(value: Any) -> bytes | None:
    value = value.get("bytes") if isinstance(value, dict) else value
    if hasattr(value, "getbands"):
        Picture.of(read_image(value)).image().save(file := io.BytesIO(), "BMP")
        return file.getvalue()
    return value if isinstance(value, bytes) else None


def _unmistakable(value: object) -> str | None:
    """Among text cells, a real 1.234 gets one more digit, so that it cannot pass for a thousand."""
    text = cell_text(value)
    return f"{text}0" if isinstance(value, Real | Decimal) and THREE_DECIMALS.fullmatch(text or "") else text


def cell_text(value: object) -> str | None:
    """A Python value as it would stand in a CSV file."""
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, float | np.floating):
        return None if np.isnan(value) else str(value).removesuffix(".0")
    if isinstance(value, timedelta):
        return str(value.total_seconds())
    if isinstance(value, bytes):
        return decode(value)
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, dict | list | tuple):
        value = json.dumps(value, default=str, ensure_ascii=False, skipkeys=True)
    elif isinstance(value, datetime) and value.tzinfo:
        value = value.astimezone(UTC).replace(tzinfo=None)
    return str(value).encode(errors="replace").decode()
