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

DIMENSION = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>/]*>(?!</c>)')
SHEETS, LINKS = "xl/workbook.xml", "xl/_rels/workbook.xml.rels"


class SheetSizes:
    def __init__(self, name: str, data: bytes) -> None:
        self._name, self._archive = name, ZipFile(io.BytesIO(data))
        check_expansion(name, len(data), sum(part.file_size for part in self._archive.infolist()))

    def check(self, sheet: str) -> None:
        """A sheet is read as a full grid, so one stray cell in its far corner can take terabytes."""
        for part in self._parts(sheet):
            rows, columns = self._extent_of(part)
            check_fits(
                f"Sheet {sheet!r} of {self._name}, with {rows:,} rows by {columns:,} columns,",
                rows * columns * CELL_BYTES,
                "Delete any stray cell beyond the table, name another sheet with --sheet NAME",
            )

    def _parts(self, sheet: str) -> list[str]:
        """Where the archive keeps the sheet."""
        ids = [
            value
            for entry in self._elements(SHEETS)
            for key, value in entry.items()
            if entry.get("name") == sheet and key.endswith("}id")
        ]
        targets = tuple(link.attrib["Target"] for link in self._elements(LINKS) if link.get("Id") in ids)
        return [part for part in self._archive.namelist() if f"/{part}".endswith(targets)]

    def _elements(self, part: str) -> Iterator[ElementTree.Element]:
        """None in an xlsb or ods file, which has other parts."""
        if part in self._archive.namelist():
            yield from ElementTree.fromstring(self._archive.read(part)).iter()

    def _extent_of(self, part: str) -> tuple[int, int]:
        with self._archive.open(part) as sheet:
            rows, columns = _extent(DIMENSION.findall(head := sheet.read(HEAD_BYTES)))
            if fits(rows * columns * CELL_BYTES):
                return rows, columns
            # The stated extent also counts cells that are only formatted.
            blocks = chain([head], iter(partial(sheet.read, BATCH_BYTES), b""))
            extents = [_extent(FILLED_CELL.findall(block)) for block in blocks]
        return max(rows for rows, _ in extents), max(columns for _, columns in extents)


def _extent(cells: list[tuple[bytes, bytes]]) -> tuple[int, int]:
    """The last row and column among cells such as (b"AB", b"12")."""
    letters = max((column for column, _ in cells), key=lambda column: (len(column), column), default=b"")
    columns = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
    return max((int(row) for _, row in cells), default=0), columns
