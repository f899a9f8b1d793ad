"""Works out how a delimited file is laid out, from its first lines."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice

from nextmove.base.errors import InputError
from nextmove.data.cells import fold
from nextmove.data.header import MOST_TITLE_ROWS, SAMPLE_ROWS, Header, find_header
from nextmove.data.limits import MOST_CELL_BYTES

SEPARATORS = ",\t;|"
# A character that no text holds, so that the commas in a file of one column stay in its cells.
NO_SEPARATOR = "\x1f"
SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)

csv.field_size_limit(max(csv.field_size_limit(), MOST_CELL_BYTES))


@dataclass(frozen=True)
class Dialect:
    separator: str
    spaced: bool  # a space comes between a separator and an opening quote
    header: Header
    header_lines: int  # lines up to and including the header


def find_dialect(name: str, sample: str, expected: frozenset[str]) -> Dialect:
    if "\0" in sample.partition("\n")[0][:-1]:
        raise InputError(
            f"{name} is not a table of text. Give CSV, TSV, xlsx, Parquet or JSON Lines; "
            "if it is UTF-16 with no byte-order mark, add --encoding utf-16-le."
        )
    if stated := SEPARATOR_LINE.match(sample):
        separator, sample = stated[1], "\n" + sample[stated.end() :]
    else:
        separator = _find_separator(sample, expected)
    rows, _ = _first_rows(sample, separator)
    spaced = any(cell.startswith(' "') for row in rows for cell in row[1:])
    rows, ends = _first_rows(sample, separator, spaced)
    header = find_header(name, rows, expected)
    if any(cell.count("\n") > 2 for cell in header.cells):
        raise InputError(f"{name}: a quote in the header is never closed. Close it or remove it.")
    return Dialect(separator, spaced, header, ends[header.row])


def _first_rows(sample: str, separator: str, spaced: bool = False) -> tuple[list[list[str]], list[int]]:
    """Rows read leniently, and the line on which each ends."""
    reader = csv.reader(io.StringIO(sample), delimiter=separator, skipinitialspace=spaced)
    rows = [(row, reader.line_num) for row in islice(reader, SAMPLE_ROWS)]
    return [row for row, _ in rows], [end for _, end in rows]


def _find_separator(sample: str, expected: frozenset[str]) -> str:
    def fit(separator: str) -> tuple[bool, int, int]:
        """Whether it reveals a known column name, how many rows it gives one width, and that width."""
        rows = [row for row in _first_rows(sample, separator, spaced=True)[0] if len(row) > 1]
        width, count = max(Counter(map(len, rows)).items(), key=lambda pair: pair[::-1], default=(0, 0))
        named = any(not expected.isdisjoint(map(fold, row)) for row in rows[:MOST_TITLE_ROWS])
        return named, count, width

    fits = {separator: fit(separator) for separator in SEPARATORS if separator in sample}
    best = max(fits, key=fits.__getitem__, default=NO_SEPARATOR)
    named, count, _ = fits.get(best, (False, 0, 0))
    lines = [row[0] for row in _first_rows(sample, NO_SEPARATOR)[0] if row]
    if not lines or fold(lines[0]) in expected:
        return NO_SEPARATOR
    if named or best in lines[0]:
        return best
    alone = not expected.isdisjoint(map(fold, lines[:MOST_TITLE_ROWS]))
    return NO_SEPARATOR if alone or 2 * count <= len(lines) else best
