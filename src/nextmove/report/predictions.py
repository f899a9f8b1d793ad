"""Write tables of predictions, part by part, as CSV, TSV, JSON Lines or Parquet."""

import gzip
import io
import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import BinaryIO, cast

import polars as pl

from nextmove.base.errors import InputError

Writer = Callable[[Iterable[pl.DataFrame], BinaryIO], None]

_FORMULA = r"^(?:\s*[=+\-@＝＋－＠]|[\t\r])"
_PLAIN_NUMBER = r"^[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?$"
_LONE_SIGNS = ["+", "-"]


def writer_for(path: Path | None) -> Writer:
    """By the file's ending. Any other, or none, gets CSV."""
    ending = path.suffix.lower() if path else ""
    if path and ending == ".gz":
        return partial(_write_gzipped, writer_for(path.with_suffix("")))
    if ending in (".xlsx", ".xls", ".json"):
        raise InputError(f"Tables are not written as {ending}. End -o in .csv, .tsv, .jsonl or .parquet.")
    by_ending: dict[str, Writer] = {
        ".tsv": partial(_write_delimited, "\t"),
        ".jsonl": _write_json_lines,
        ".ndjson": _write_json_lines,
        ".parquet": _write_parquet,
    }
    return by_ending.get(ending, partial(_write_delimited, ","))


def _write_delimited(separator: str, tables: Iterable[pl.DataFrame], file: BinaryIO) -> None:
    def write(table: pl.DataFrame) -> None:
        safe = table.with_columns(_escaped(pl.col(pl.String)).name.keep())
        safe.write_csv(text := io.BytesIO(), include_header=False, separator=separator)
        file.write(text.getbuffer())

    for at, table in enumerate(tables):
        if at == 0:
            # A spreadsheet runs a column's name like any other cell.
            write(pl.DataFrame([table.columns], orient="row"))
        write(table)


def _escaped(cells: pl.Expr) -> pl.Expr:
    would_run = cells.str.contains(_FORMULA) & ~cells.str.contains(_PLAIN_NUMBER) & ~cells.is_in(_LONE_SIGNS)
    return pl.when(would_run).then("'" + cells).otherwise(cells)


def escaped_names(names: Iterable[str]) -> dict[str, str]:
    """The column names that a CSV or TSV header changes, by what it makes of them."""
    table = pl.DataFrame({"name": list(names)}, {"name": pl.String})
    pairs = table.select(_escaped(pl.col("name")).alias("written"), "name").rows()
    return {written: name for written, name in pairs if written != name}


def unescaped(cells: pl.Expr) -> pl.Expr:
    """Texts as they were before they were written for a spreadsheet."""
    rest = cells.str.strip_prefix("'")
    return (
        pl.when((rest != cells) & rest.str.contains(_FORMULA)).then(rest.str.strip_chars()).otherwise(cells)
    )


def _write_json_lines(tables: Iterable[pl.DataFrame], file: BinaryIO) -> None:
    for table in tables:
        file.write(table.write_ndjson().encode())


def _write_parquet(tables: Iterable[pl.DataFrame], file: BinaryIO) -> None:
    # polars cannot append to a Parquet file, but it can stream several files into one.
    with tempfile.TemporaryDirectory() as folder:
        parts = []
        for at, table in enumerate(tables):
            parts.append(Path(folder, f"{at}.parquet"))
            table.write_parquet(parts[-1], compression="lz4")
        pl.scan_parquet(parts, glob=False).sink_parquet(file)


def _write_gzipped(write: Writer, tables: Iterable[pl.DataFrame], file: BinaryIO) -> None:
    with gzip.GzipFile("", "wb", 6, file) as packed:
        write(tables, cast(BinaryIO, packed))
