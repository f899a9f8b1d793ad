"""CSV and TSV. Polars parses sound blocks; the csv module takes any other, and names the line at fault."""

import csv
import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

import polars as pl

from nextmove.base.choices import Choice
from nextmove.base.errors import InputError
from nextmove.base.phrases import counted
from nextmove.data.cells import Cells, Request
from nextmove.data.decoding import Utf8Lines, occurrences, with_last
from nextmove.data.dialect import Dialect, find_dialect
from nextmove.data.files import Stream
from nextmove.data.header import column_names, data_rows
from nextmove.data.limits import MOST_CELL_BYTES
from nextmove.data.memory import CELL_BYTES, check_cells, fits

SAMPLE_BYTES = 1 << 16
SAMPLE_LINES = 12


@dataclass(frozen=True)
class _Parsed:
    frame: pl.DataFrame
    lines: Callable[[], pl.Series]  # the line on which each row starts; only errors need them
    rest: bytes = b""  # the start of a row that the next block completes
    choices: tuple[Choice, ...] = ()


def read_delimited(stream: Stream, request: Request) -> Iterator[Cells]:
    utf8 = Utf8Lines(stream.name, request.encoding)
    blocks = utf8.convert(stream.lines(at_once=request.labelled))
    parser, rest, line, is_open = None, b"", 1, False
    for block, last in with_last(blocks):
        choices: tuple[Choice, ...] = ()
        if parser is None:
            end = max(block.find(b"\n", SAMPLE_BYTES) + 1 or len(block), _after_lines(block, SAMPLE_LINES))
            dialect = find_dialect(stream.name, utf8.text(block[:end], 1), request.expected)
            parser, choices = _Parser(stream.name, dialect, utf8), utf8.choices + dialect.header.choices
            block, line = block[_after_lines(block, dialect.header_lines) :], dialect.header_lines + 1
        if is_open:
            unquoted = block.find(b'"') if b'"' in block else len(block)
            if len(rest) + unquoted > MOST_CELL_BYTES:
                raise parser.quote_error(line, is_long=True)
            if unquoted == len(block) and not last:
                rest += block
                continue
        block = rest + block
        parser.check_size(block)
        parsed = parser.quickly(block, line, last) or parser.carefully(block, line, last)
        yield parser.cells(parsed, choices)
        if not last:
            # A whole block inside one cell is not worth parsing again until a quote may close it.
            rest, is_open = parsed.rest, bool(parsed.rest) and parsed.frame.is_empty()
            line += occurrences(block, b"\n") - rest.count(b"\n")
    if parser is None:
        raise InputError(f"{stream.name} is empty. Give a file with a header and one row an example.")


def _after_lines(block: bytes, count: int) -> int:
    end = 0
    for _ in range(count):
        end = block.find(b"\n", end) + 1 or len(block)
    return end


class _Parser:
    def __init__(self, name: str, dialect: Dialect, utf8: Utf8Lines) -> None:
        self._name, self._dialect, self._utf8 = name, dialect, utf8
        self._schema = dict.fromkeys(column_names(dialect.header.cells), pl.String)

    def check_size(self, block: bytes) -> None:
        width = len(self._schema)
        if not fits(len(block) * width * CELL_BYTES):
            # Line ends and separators may be inside cells, so each count is only a bound.
            rows = occurrences(block, b"\n")
            if width > 1 and not fits(rows * width * CELL_BYTES):
                rows = min(rows, block.count(self._dialect.separator.encode()) // (width - 1))
            check_cells(rows, width)

    def cells(self, parsed: _Parsed, choices: tuple[Choice, ...]) -> Cells:
        keep = data_rows(parsed.frame, self._dialect.header.cells)
        lines = cache(lambda: parsed.lines().filter(keep))
        frame = parsed.frame if keep.all() else parsed.frame.filter(keep)
        if skipped := parsed.frame.height - frame.height:
            choices += (Choice("rows", f"skipped {counted(skipped, 'row')}: blank, or the header again"),)
        return Cells(frame, lambda row: f"line {lines()[row]}", choices=choices + parsed.choices)

    def quickly(self, block: bytes, line: int, last: bool) -> _Parsed | None:
        """None where the block holds anything that polars might read wrongly without a word."""
        separator = self._dialect.separator
        if self._dialect.spaced or not separator.isascii():
            return None
        end = len(block) if last else _end_of_rows(block)
        if end == 0:
            return None
        if last and block.endswith(b"\n\n"):
            block = block.rstrip(b"\n") + b"\n"
        try:
            frame = pl.read_csv(block[:end], has_header=False, separator=separator, schema=self._schema)
        except pl.exceptions.PolarsError:
            return None
        # Polars pads short rows, which leaves a null in the last column.
        if frame.to_series(-1).has_nulls() and frame.width > 1:
            inside = _count_in_cells(frame, separator).sum()
            if occurrences(block, separator.encode(), end) - inside != frame.height * (frame.width - 1):
                return None
        if separator == "\t" and b'"' in block and _count_in_cells(frame, "\t").sum():
            return None

        def lines() -> pl.Series:
            heights = _count_in_cells(frame, "\n") + 1
            return heights.cum_sum() - heights + line

        return _Parsed(frame, lines, block[end:])

    def carefully(self, block: bytes, line: int, last: bool) -> _Parsed:
        text = self._utf8.text(block, line)
        lines = io.StringIO(text.rstrip("\n") if last else text).readlines()
        width, separator = len(self._schema), self._dialect.separator
        rows, starts, short, done = [], [], [], 0
        try:
            for row, end in self._records(lines):
                if len(row) != width:
                    if any(cell.strip() for cell in row[width:]):
                        raise InputError(
                            f"{self._name}, line {line + done}: {len(row)} cells under a header of {width}. "
                            f"Put quotes around any cell that holds {separator!r}."
                        )
                    if len(row) < width and any(cell.strip() for cell in row):
                        short.append(line + done)
                    row = (row + [""] * width)[:width]
                rows.append(row)
                starts.append(line + done)
                done = end
        except csv.Error as error:
            if last or "end of data" not in str(error):
                raise self.quote_error(line + done, is_long="limit" in str(error)) from error
        frame = pl.DataFrame(rows, schema=self._schema, orient="row").select(pl.all().replace("", None))
        rest = "".join(lines[done:]).encode()
        return _Parsed(frame, lambda: pl.Series(starts, dtype=pl.Int64), rest, _short_rows(short))

    def _records(self, lines: list[str]) -> Iterator[tuple[list[str], int]]:
        """Each row, and the number of lines used so far."""
        separator, tabs = self._dialect.separator, len(self._schema) - 1
        # Many TSV files have no quoting at all: a quote that opens a text need not close.
        if separator == "\t" and all(line.count("\t") == tabs for line in lines if line.strip()):
            for end, line in enumerate(lines, 1):
                yield [_unquoted(cell) for cell in line.rstrip("\n").split("\t")], end
            return
        reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=self._dialect.spaced)
        for row in reader:
            yield row, reader.line_num

    def quote_error(self, line: int, is_long: bool) -> InputError:
        if is_long:
            cause = f"a cell is over the limit of {MOST_CELL_BYTES >> 20} MB, or a quote is never closed"
        else:
            cause = "a quote is never closed, or closes in the middle of a cell"
        return InputError(
            f'{self._name}, line {line}: {cause}. Quote the whole cell, and double ("") any quote in it.'
        )


def _unquoted(cell: str) -> str:
    quoted = len(cell) > 1 and cell[0] == cell[-1] == '"' and '"' not in cell[1:-1].replace('""', "")
    return cell[1:-1].replace('""', '"') if quoted else cell


def _end_of_rows(block: bytes) -> int:
    """The end of the last line that is outside quotes, or 0."""
    end, quotes = len(block), occurrences(block, b'"')
    while quotes % 2:
        start = block.rfind(b"\n", 0, block.rfind(b'"', 0, end)) + 1
        end, quotes = start, quotes - block.count(b'"', start, end)
    return end


def _count_in_cells(frame: pl.DataFrame, character: str) -> pl.Series:
    counts = pl.all().str.count_matches(character, literal=True)
    return frame.select(pl.sum_horizontal(counts).fill_null(0).cast(pl.Int64)).to_series()


def _short_rows(lines: list[int]) -> tuple[Choice, ...]:
    if not lines:
        return ()
    rows = counted(len(lines), "short row")
    return (Choice("rows", f"filled the end of {rows} with missing values (first: line {lines[0]})"),)
