"""Parquet and JSON Lines."""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import polars as pl

from nextmove.base.errors import InputError
from nextmove.data.cells import Cells, Request, error_column, numbered
from nextmove.data.decoding import Utf8Lines
from nextmove.data.files import Stream
from nextmove.data.frames import from_polars, from_rows
from nextmove.data.header import check_width
from nextmove.data.limits import BATCH_BYTES, BATCH_CELLS, BATCH_ROWS
from nextmove.data.memory import READ_COPIES, TYPED_CELL_BYTES, check_cells, check_fits

FIRST_LINES = 20


def read_parquet(stream: Stream, request: Request) -> Iterator[Cells]:
    source = Path(stream.name).absolute() if stream.is_plain_file else stream.whole()
    try:
        scan = pl.scan_parquet(source, glob=False, hive_partitioning=False)
        height = scan.select(pl.len()).collect().item()
        width = len(scan.collect_schema())
        size = source.stat().st_size if isinstance(source, Path) else len(source)
        step = max(height if request.labelled else _batch_rows(height, width, size), 1)
        check_width(width)
        check_cells(step, width, TYPED_CELL_BYTES)
        check_fits(f"Reading {stream.name} at once", size * step / max(height, 1) * READ_COPIES)
        for start in range(0, max(height, 1), step):
            yield Cells(from_polars(scan.slice(start, step).collect()), numbered("row", start + 1))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{stream.name} is not a sound Parquet file ({cause}). Export it again.") from error


def _batch_rows(height: int, width: int, size: int) -> int:
    """Fewer where rows are wide or long."""
    return min(BATCH_ROWS, BATCH_CELLS // max(width, 1), 2 * BATCH_BYTES * height // size)


def read_json_lines(stream: Stream, request: Request) -> Iterator[Cells]:
    utf8 = Utf8Lines(stream.name, request.encoding)
    is_array = stream.head.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"[")
    line = 1
    for block in utf8.convert([stream.whole()] if is_array else stream.lines(at_once=request.labelled)):
        if is_array:
            yield _array(stream.name, utf8.text(block, line))
        elif not block.isspace():
            yield _lines(block, line, utf8)
        line += block.count(b"\n")


def _lines(block: bytes, first_line: int, utf8: Utf8Lines) -> Cells:
    @cache
    def lines() -> list[tuple[int, str]]:
        text = utf8.text(block, first_line)
        return [(number, line) for number, line in enumerate(text.split("\n"), first_line) if line.strip()]

    frame, errors = _flat_objects(block), None
    if frame is None:
        rows = [_object(line) for _, line in lines()]
        frame = from_rows([row or {} for row in rows])
        errors = error_column("not a JSON object" if row is None else None for row in rows)
    return Cells(frame, lambda row: f"line {lines()[row][0]}", errors=errors, choices=utf8.choices)


def _flat_objects(block: bytes) -> pl.DataFrame | None:
    """Polars is quick, but fills out nested values to match their neighbours, and names no line at fault."""
    try:
        few, more = (len(_schema(block, lines)) for lines in (FIRST_LINES, 2 * FIRST_LINES))
        check_width(more)
        # Where line after line brings a new key, polars takes quadratic time to gather them.
        if more - few > FIRST_LINES / 2:
            return None
        schema = _schema(block, None)
        if any(dtype.is_nested() for dtype in schema.dtypes()):
            return None
        check_cells(block.count(b"\n"), len(schema))
        return from_polars(pl.read_ndjson(block, schema=schema))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        return None


def _schema(block: bytes, lines: int | None) -> pl.Schema:
    return pl.scan_ndjson(block, infer_schema_length=lines).collect_schema()


def _object(line: str) -> dict[str, Any] | None:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return row if isinstance(row, dict) else None


def _array(name: str, text: str) -> Cells:
    try:
        rows = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not JSON ({error}). Write one JSON object a line.") from error
    if not all(isinstance(row, dict) for row in rows):
        raise InputError(f"{name} is a list of other things than objects. Write one JSON object a line.")
    return Cells(from_rows(rows), numbered("item"))
