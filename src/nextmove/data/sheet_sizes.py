"""Refuses an xlsx file that is too large, before any sheet of it is parsed."""

import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from xml.etree import ElementTree
from zipfile import ZipFile

from nextmove.data.files import HEAD_BYTES, check_expansion
from nextmove.data.limits import BATCH_BYTES
from nextmove.data.memory import CELL_BYTES, check_fits, fits

SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
DIMENSION = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>/]*>(?!</c>)')
SHEETS, LINKS = "xl/workbook.xml", "xl/_rels/workbook.xml.rels"


class SheetSizes:
    def __init__(self, name: str, data: bytes) -> None:
        self._name, self._archive = name, ZipFile(io.BytesIO(data))
        check_expansion(name, len(data), sum(part.file_size for part in self._archive.infolist()))
        extents = {part: self._extent_of(part) for part in filter(SHEET.fullmatch, self._archive.namelist())}
        self._too_large = {part: extent for part, extent in extents.items() if not fits(_grid_bytes(*extent))}

    def check(self, sheet: str) -> None:
        """A sheet is read as a full grid, so one stray cell in its far corner can take terabytes."""
        for part, (rows, columns) in self._too_large.items():
            if f"/{part}".endswith(self._targets(sheet)):
                check_fits(
                    f"Sheet {sheet!r} of {self._name}, with {rows:,} rows by {columns:,} columns,",
                    _grid_bytes(rows, columns),
                    "Delete any stray cell beyond the table, name another sheet with --sheet NAME",
                )

    def _targets(self, sheet: str) -> tuple[str, ...]:
        """Where the archive keeps the sheet: a whole path, or its end."""
        entries = [entry for entry in self._elements(SHEETS) if entry.get("name") == sheet]
        ids = [value for entry in entries for key, value in entry.items() if key.endswith("}id")]
        return tuple(link.get("Target", "") for link in self._elements(LINKS) if link.get("Id") in ids)

    def _elements(self, part: str) -> Iterator[ElementTree.Element]:
        return ElementTree.fromstring(self._archive.read(part)).iter()

    def _extent_of(self, part: str) -> tuple[int, int]:
        with self._archive.open(part) as sheet:
            rows, columns = _extent(DIMENSION.findall(head := sheet.read(HEAD_BYTES)))
            if fits(_grid_bytes(rows, columns)):
                return rows, columns
            # The stated extent also counts cells that are only formatted.
            blocks = chain([head], iter(partial(sheet.read, BATCH_BYTES), b""))
            extents = [_extent(FILLED_CELL.findall(block)) for block in blocks]
        return max(rows for rows, _ in extents), max(columns for _, columns in extents)


def _grid_bytes(rows: int, columns: int) -> int:
    return rows * columns * CELL_BYTES


def _extent(cells: list[tuple[bytes, bytes]]) -> tuple[int, int]:
    """The last row and column among cells such as (b"AB", b"12")."""
    letters = max((column for column, _ in cells), key=lambda column: (len(column), column), default=b"")
    columns = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
    return max((int(row) for _, row in cells), default=0), columns
