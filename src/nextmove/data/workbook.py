"""Spreadsheets."""

from collections.abc import Iterator
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import fastexcel
import polars as pl

from nextmove.base.choices import Choice
from nextmove.base.errors import InputError, unknown
from nextmove.data.cells import Cells, Names, Request, as_text, fold
from nextmove.data.files import Stream
from nextmove.data.header import MOST_TITLE_ROWS, SAMPLE_ROWS, column_names, data_rows, find_header
from nextmove.data.sheet_sizes import SheetSizes


def read_workbook(stream: Stream, request: Request) -> Iterator[Cells]:
    data = stream.whole()
    try:
        sizes = SheetSizes(stream.name, data) if data.startswith(b"PK") else None
        book = fastexcel.read_excel(data)
        sheet, grid = _choose_sheet(book, request, sizes)
        grid = _with_all_digits(grid, book, sheet)
    except (fastexcel.FastExcelError, BadZipFile, ParseError) as error:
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
        read = Choice("sheet", f"read {sheet!r}, of {len(book.sheet_names)} sheets", "--sheet NAME")
        choices = (read, *choices)
    frame = pl.DataFrame([_as_numbers(column) for column in frame.filter(keep)])
    yield Cells(frame, lambda row: f"row {rows[row]}", choices=choices)


def _choose_sheet(
    book: fastexcel.ExcelReader, request: Request, sizes: SheetSizes | None
) -> tuple[str, pl.DataFrame]:
    """The sheet asked for, else the first visible one with a known column name, else the largest."""
    names = book.sheet_names
    if request.sheet is not None:
        if (name := Names(names).find(request.sheet)) is None:
            raise unknown("sheet", request.sheet, names)
        names = [name]
    grids = {}
    for name in names:
        if sizes:
            sizes.check(name)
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
