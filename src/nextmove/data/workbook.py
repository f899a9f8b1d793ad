"""Spreadsheets."""

import io
import re
import zipfile
from collections.abc import Iterator
from functools import partial
from itertools import chain

import fastexcel
import polars as pl

from nextmove.base.choices import Choice
from nextmove.base.errors import InputError, unknown
from nextmove.data.cells import Cells, Names, Request, as_text, fold
from nextmove.data.files import HEAD_BYTES, Stream, check_expansion
from nextmove.data.header import MOST_TITLE_ROWS, SAMPLE_ROWS, column_names, data_rows, find_header
from nextmove.data.limits import BATCH_BYTES
from nextmove.data.memory import CELL_BYTES, check_fits, fits

SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
DIMENSION = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>/]*>')


def read_workbook(stream: Stream, request: Request) -> Iterator[Cells]:
    data = stream.whole()
    try:
        if data.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                check_expansion(stream.name, len(data), sum(part.file_size for part in archive.infolist()))
                for part in filter(SHEET.fullmatch, archive.namelist()):
                    _check_extent(stream.name, archive, part)
        book = fastexcel.read_excel(data)
        sheet, grid = _choose_sheet(book, request)
        grid = _with_all_digits(grid, book, sheet)
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{stream.name} is damaged, locked with a password or not a workbook. "
            "Save it again as xlsx or CSV; if it is a zip archive, unpack it."
        ) from error
    header = find_header(stream.name, grid.head(SAMPLE_ROWS).fill_null("").rows(), request.expected)
    frame = grid.slice(header.row + 1)
    frame.columns = column_names(header.cells)
    keep = data_rows(frame, header.cells)
    rows = keep.arg_true() + header.row + 2
    choices = header.choices
    if request.sheet is None and len(book.sheet_names) > 1:
        choices = (
            Choice("sheet", f"read {sheet!r}, of {len(book.sheet_names)} sheets", "--sheet NAME"),
            *choices,
        )
    frame = pl.DataFrame([_as_numbers(column) for column in frame.filter(keep)])
    yield Cells(frame, lambda row: f"row {rows[row]}", choices=choices)


def _check_extent(name: str, archive: zipfile.ZipFile, part: str) -> None:
    """A sheet is read as a full grid, so one stray cell in its far corner can take terabytes."""
    with archive.open(part) as sheet:
        rows, columns = _extent(DIMENSION.findall(head := sheet.read(HEAD_BYTES)))
        if fits(rows * columns * CELL_BYTES):
            return
        # The stated extent also counts cells that are only formatted.
        blocks = chain([head], iter(partial(sheet.read, BATCH_BYTES), b""))
        rows, columns = map(max, zip(*(_extent(FILLED_CELL.findall(block)) for block in blocks), strict=True))
    check_fits(
        f"{name} has a sheet of {rows:,} rows by {columns:,} columns, which",
        rows * columns * CELL_BYTES,
        "Delete any stray cell beyond the table, save the sheet as CSV",
    )


def _extent(cells: list[tuple[bytes, bytes]]) -> tuple[int, int]:
    """The last row and column among cells such as (b"AB", b"12")."""
    letters = max((column for column, _ in cells), key=lambda column: (len(column), column), default=b"")
    columns = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
    return max((int(row) for _, row in cells), default=0), columns


def _choose_sheet(book: fastexcel.ExcelReader, request: Request) -> tuple[str, pl.DataFrame]:
    """The sheet asked for, else the first visible one with a known column name, else the largest."""
    names = book.sheet_names
    if request.sheet is not None:
        if (name := Names(names).find(request.sheet)) is None:
            raise unknown("sheet", request.sheet, names)
        names = [name]
    grids = {}
    for name in names:
        sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
        if sheet.visible == "visible" or len(names) == 1:
            grid = grids[name] = sheet.to_polars()
            cells = (fold(cell) for row in grid.head(MOST_TITLE_ROWS).rows() for cell in row if cell)
            if not request.expected.isdisjoint(cells):
                return name, grid
    return max(grids.items(), key=lambda pair: pair[1].height, default=("", pl.DataFrame()))


def _with_all_digits(grid: pl.DataFrame, book: fastexcel.ExcelReader, sheet: str) -> pl.DataFrame:
    """As text, fastexcel rounds to nine decimals, which turns 1e-11 into 0."""
    rounded = grid.cast(pl.Float64, strict=False)
    if not any(column.count() for column in rounded):
        return grid
    exact = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="float").to_polars()
    return pl.DataFrame(
        [
            text.zip_with((near == number).fill_null(True), number.cast(pl.String))
            for text, near, number in zip(grid, rounded, exact, strict=True)
        ]
    )


def _as_numbers(cells: pl.Series) -> pl.Series:
    """A column of real numbers has no spelling: its 1.234 is never a thousand."""
    numbers = cells.cast(pl.Float64, strict=False)
    return numbers if numbers.is_finite().all() and as_text(numbers).equals(cells) else cells
