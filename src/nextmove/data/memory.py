"""Refuses data that surely cannot fit in memory, before any time is spent on it.

The sizes are under measured peaks, so that data that fits is not refused. `base.memory.watch` stops the rest.
"""

import polars as pl

from nextmove.base.errors import InputError
from nextmove.base.memory import GB, memory_bytes, memory_words
from nextmove.base.phrases import counted
from nextmove.data.dataset import Dataset, Kind

READ_COPIES = 2  # a file's bytes, and the cells that are made of them
CELL_BYTES, TYPED_CELL_BYTES = 32, 16  # while a cell is read: from text, and from Parquet
TRAINING_CELL_BYTES, ROW_BYTES = 48, 300
TEXT_COPIES = 4  # a text, and its terms
SCORE_BYTES = 12  # for each row and class
SAMPLE_ROWS, SAMPLE_SCORE_BYTES = 10_000, 100  # screening and the curve score a sample many times over


def fits(needed: float) -> bool:
    return needed <= memory_bytes()


def check_fits(what: str, needed: float, remedy: str = "Give a sample of the rows") -> None:
    if not fits(needed):
        raise InputError(
            f"{what} would take at least {needed / GB:,.1f} GB of memory, more than {memory_words()}. "
            f"{remedy}, or use a larger machine."
        )


def check_cells(rows: int, columns: int, each: int = CELL_BYTES) -> None:
    check_fits(
        f"A table of {rows:,} rows by {columns:,} columns",
        rows * columns * each,
        "Give fewer rows or columns",
    )


def check_scores(data: Dataset) -> None:
    rows, classes = len(data), len(data.schema.classes)
    check_fits(f"Measuring {rows:,} rows of {classes:,} classes", rows * classes * SCORE_BYTES)


def check_training(data: Dataset) -> None:
    (rows, columns), classes = data.frame.shape, len(data.schema.classes)
    texts = [data.frame[column.name] for column in data.schema.columns if column.kind is Kind.TEXT]
    needed = (
        rows * (ROW_BYTES + columns * TRAINING_CELL_BYTES + classes * SCORE_BYTES)
        + pl.DataFrame(texts).estimated_size() * TEXT_COPIES
        + min(rows, SAMPLE_ROWS) * classes * SAMPLE_SCORE_BYTES
    )
    check_fits(
        f"Training on {rows:,} rows, {counted(columns, 'column')} and {classes:,} classes",
        needed,
        "Give a sample of the rows, leave out columns with --ignore COL, merge classes",
    )
