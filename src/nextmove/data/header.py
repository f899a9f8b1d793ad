"""Finds the header among a table's first rows, and names the columns."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from unicodedata import normalize

import polars as pl

from nextmove.base.choices import Choice
from nextmove.base.errors import InputError
from nextmove.base.phrases import counted, listing
from nextmove.data.cells import fold
from nextmove.data.limits import MOST_COLUMNS

Row = Sequence[str]

SAMPLE_ROWS = 200
MOST_TITLE_ROWS = 30
MOST_WIDE_TITLES = 8
NUMBER = re.compile(r"[-+]?\d*[.,]?\d+([eE][-+]?\d+)?")
# What pandas calls a column without a name, and so do we.
UNNAMED = re.compile(r"Unnamed: \d+")

# Polars takes such a name for a pattern wherever it is used.
PATTERN = re.compile(r"\*|\^.*\$", re.DOTALL)


@dataclass(frozen=True)
class Header:
    row: int  # from 0
    cells: list[str]
    choices: tuple[Choice, ...]


def check_width(columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise InputError(f"The data has {columns:,} columns; the limit is {MOST_COLUMNS:,}. Leave some out.")


def column_names(cells: Sequence[str]) -> list[str]:
    """Distinct names. Like pandas, this calls the second `age` `age.1`, so that frames and files agree."""
    check_width(len(cells))
    names: dict[str, None] = {}
    copies: Counter[str] = Counter()
    for index, cell in enumerate(cells):
        name = base = normalize("NFC", cell).strip() or f"Unnamed: {index}"
        if PATTERN.fullmatch(name):
            name = base = f"({name})"
        while name in names:
            copies[base] += 1
            name = f"{base}.{copies[base]}"
        names[name] = None
    return list(names)


def find_header(name: str, rows: Sequence[Row], expected: frozenset[str]) -> Header:
    rows = [[cell.strip() for cell in row] for row in rows]
    filled = {index: count for index, row in enumerate(rows) if (count := sum(map(bool, row)))}
    if not filled:
        raise InputError(f"{name} is empty. Give a file with a header and one row an example.")
    top = list(filled)[:MOST_TITLE_ROWS]
    hits = {index: len(expected.intersection(map(fold, rows[index]))) for index in top}
    # Titles and export details are narrower than the table under them.
    usual = sorted(filled.values())[len(filled) * 2 // 3]
    wide = [index for index in top if filled[index] + _has_index_column(rows[index]) >= usual] or top
    wide = [index for index in wide if not rows[index][0].endswith(":")] or wide
    named = [index for index in top if hits[index] and (index in wide or 2 * filled[index] >= usual)]
    row = max(named, key=hits.__getitem__, default=wide[0])
    if row > wide[0] and _is_like_data(rows[row], rows[wide[0] + 1 : row] + rows[row + 1 :]):
        row = wide[0]
    if not hits[row]:
        row = _below_title_block(rows, wide) or row
        if _is_like_data(rows[row], rows[row + 1 :]):
            raise InputError(
                f"{name} seems to have no header: its first row ({listing(rows[row][:4])}) looks like data. "
                "Add a first line that names the columns."
            )
    titles = sum(index < row for index in filled)
    skipped = Choice("header", f"skipped {counted(titles, 'row')} above the header in row {row + 1}")
    return Header(row, list(rows[row]), (skipped,) if titles else ())


def _has_index_column(row: Row) -> bool:
    return len(row) > 2 and not row[0] and all(row[1:])


def _below_title_block(rows: Sequence[Row], wide: list[int]) -> int | None:
    """A title as wide as the table still shows by the blank row under it, and the names after that."""
    for row in wide[1:MOST_WIDE_TITLES]:
        if _is_like_data(rows[row], rows[row + 1 :]):
            break
        numbers, others = _likeness(rows[row], rows[row + 1 :])
        if not any(rows[row - 1]) and len(numbers + others) > 1 and not any(numbers + others):
            return row
    return None


def _is_like_data(first: Row, rows: Sequence[Row]) -> bool:
    numbers, others = _likeness(first, rows)
    # Years and wavelengths make good column names, so numbers count only where no other cell objects.
    if (others and not any(others)) or list(first) == [str(index) for index in range(len(first))]:
        return False
    return sum(numbers + others) > 0.7 * len(numbers + others)


def _likeness(first: Row, rows: Sequence[Row]) -> tuple[list[bool], list[bool]]:
    """Whether each cell is like the values below it: for number columns, and for the others that can tell."""
    rows = [row for row in rows if row != first]
    numbers, others = [], []
    for index, cell in enumerate(first[:SAMPLE_ROWS]):
        values = [row[index] for row in rows if index < len(row) and row[index]]
        if not cell or not values:
            continue
        if 2 * sum(bool(NUMBER.fullmatch(value)) for value in values) > len(values):
            numbers.append(bool(NUMBER.fullmatch(cell)) or cell in values)
        elif 2 * len(set(values)) <= len(values) or cell in values:
            others.append(cell in values)
        elif " " not in cell and all(" " in value for value in values[:5]):
            others.append(False)
    return numbers, others


def data_rows(frame: pl.DataFrame, header: Row) -> pl.Series:
    """Which rows are data: not blank, and not the header again, as in files that were joined."""
    named = [(index, cell) for index, cell in enumerate(header) if cell]
    keep = pl.repeat(True, frame.height, eager=True)
    if len(named) == 1:
        # In a table of one column a blank row is an empty text, and a text may equal the header.
        return keep
    blank = _rows_equal_to(frame, [(index, "") for index in range(frame.width)])
    return keep.scatter(pl.concat([blank, _rows_equal_to(frame, named)]).sort(), False)


def _rows_equal_to(frame: pl.DataFrame, wanted: list[tuple[int, str]]) -> pl.Series:
    rows = pl.int_range(frame.height, dtype=pl.UInt32, eager=True)
    # Shortest cells first: nearly always one cheap column rules out every row.
    probe = frame.head(1).row(0) if frame.height else [None] * frame.width
    for index, cell in sorted(wanted, key=lambda pair: len(probe[pair[0]] or "")):
        cells = frame.to_series(index).gather(rows).fill_null("")
        rows = rows.filter(cells.str.strip_chars(" \t\xa0\ufeff") == cell)
        if rows.is_empty():
            break
    return rows
