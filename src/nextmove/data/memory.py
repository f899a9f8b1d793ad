"""Refuses data that cannot fit in memory, where the system would kill the process without a word.

The sizes are somewhat under measured peaks, so that data that fits is not refused.
"""

import math
import os
from functools import cache
from pathlib import Path

import polars as pl

from nextmove.base.errors import InputError
from nextmove.base.phrases import counted
from nextmove.data.dataset import Dataset, Kind

SETTING = "NEXTMOVE_MEMORY_GB"
GB = 1 << 30
READ_COPIES = 2  # a file's bytes, and the cells that are made of them
CELL_BYTES, TYPED_CELL_BYTES = 32, 16  # while a cell is read: from text, and from Parquet
TRAINING_CELL_BYTES, ROW_BYTES = 48, 300
TEXT_COPIES = 4  # a text, and its terms
SCORE_BYTES = 12  # for each row and class
SAMPLE_ROWS, SAMPLE_SCORE_BYTES = 10_000, 100  # screening and the curve score a sample many times over


def memory_bytes() -> float:
    stated = os.environ.get(SETTING)
    if not stated:
        return _machine_bytes()
    if not stated.replace(".", "", 1).isdecimal():
        raise InputError(f"{SETTING} is {stated!r}. Give a number of gigabytes, such as 16, or unset it.")
    return float(stated) * GB


@cache
def _machine_bytes() -> float:
    """The least of the machine's memory and the caps of its container or service."""
    if not hasattr(os, "sysconf"):
        return math.inf
    caps = [file.read_text().strip() for file in _cap_files() if os.access(file, os.R_OK)]
    physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min([physical, *(int(cap) for cap in caps if cap.isdecimal())])


def _cap_files(groups: Path = Path("/proc/self/cgroup"), root: Path = Path("/sys/fs/cgroup")) -> list[Path]:
    """Of this process's control group and those above it, in either version."""
    files = []
    for line in groups.read_text().splitlines() if groups.exists() else []:
        _, controller, path = line.split(":", 2)
        if name := {"": "memory.max", "memory": "memory.limit_in_bytes"}.get(controller):
            group = Path(path.lstrip("/"))
            files += [root / controller / folder / name for folder in (group, *group.parents)]
    return files


def fits(needed: float) -> bool:
    return needed <= memory_bytes()


def check_fits(what: str, needed: float, remedy: str = "Give a sample of the rows") -> None:
    if not fits(needed):
        raise InputError(
            f"{what} would take at least {needed / GB:,.1f} GB of memory, and there are "
            f"{memory_bytes() / GB:,.1f} GB. {remedy}, or use a larger machine."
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
