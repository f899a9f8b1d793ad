"""Turns cells into the typed values of known columns."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from nextmove.base.errors import unknown
from nextmove.data.cells import Names, as_text
from nextmove.data.dataset import TABLE_KINDS, Column, Kind
from nextmove.data.readings import SPELLINGS, read_values, stack
from nextmove.data.words import clean_categories, clean_texts

KIND_OF_SPELLING = {spelling: kind for kind, spellings in SPELLINGS.items() for spelling in spellings}
NO_CELLS = pl.DataFrame(
    schema={"name": pl.String, "row": pl.UInt32, "value": pl.String, "ambiguous": pl.Boolean}
)


@dataclass(frozen=True)
class Converted:
    columns: list[Column]  # with the spellings that the cells showed
    values: dict[str, pl.Series]
    unread: pl.DataFrame  # like NO_CELLS: the cells that are null because they could not be read


def stated_types(kinds: Mapping[str, str], names: Names) -> dict[str, Column]:
    """The columns that --type describes."""
    columns = {}
    for given, word in kinds.items():
        name, word = names.require(given), word.strip().lower()
        if word in KIND_OF_SPELLING:
            columns[name] = Column(name, KIND_OF_SPELLING[word], spelling=word)
        elif word in TABLE_KINDS:
            columns[name] = Column(name, Kind(word))
        else:
            raise unknown("column type", word, [*map(str, TABLE_KINDS), *KIND_OF_SPELLING])
    return columns


def convert(
    cells: Mapping[str, pl.Series],
    columns: Sequence[Column],
    stated: Mapping[str, Column],
    whole: Collection[str] = (),
) -> Converted:
    """Training had no fraction in the `whole` columns."""
    spellings = {name: column.spelling for name, column in stated.items() if column.spelling}
    values: dict[str, pl.Series] = {}
    shown: dict[str, str] = {}
    unread = [NO_CELLS]
    groups: dict[tuple[Kind, bool], list[Column]] = {}
    for column in columns:
        if column.kind is Kind.IMAGE:
            values[column.name] = cells[column.name].alias(column.name)
            continue
        is_number = column.kind is Kind.NUMBER and cells[column.name].dtype != pl.String
        groups.setdefault((column.kind, is_number), []).append(column)
    for (kind, is_number), group in groups.items():
        names = [column.name for column in group]
        parts = [cells[name].cast(pl.Float64) if is_number else as_text(cells[name]) for name in names]
        if not is_number:
            parts = [_without_words(part, column) for part, column in zip(parts, group, strict=True)]
        if is_number:
            typed = stack(parts)
        elif kind in SPELLINGS:
            read = read_values(parts, group, spellings, whole)
            typed, shown = read.values, shown | read.shown
            name = pl.lit(pl.Series(names)).gather(pl.col("column")).alias("name")
            unread.append(read.unread.with_columns(name).select(NO_CELLS.columns))
        elif kind is Kind.SOURCE:
            typed = stack(parts).fill_null("")
        else:
            typed = (clean_texts if kind is Kind.TEXT else clean_categories)(stack(parts))
        if kind is Kind.NUMBER and not (finite := typed.is_finite()).all():
            typed = typed.set(~finite.fill_null(True), None)
        # A slice walks every chunk before it, and each column has brought its own.
        height, typed = len(parts[0]), typed.rechunk()
        values |= {name: typed.slice(index * height, height).alias(name) for index, name in enumerate(names)}
    columns = [
        replace(column, spelling=shown[column.name]) if column.name in shown else column for column in columns
    ]
    return Converted(columns, values, pl.concat(unread))


def _without_words(cells: pl.Series, column: Column) -> pl.Series:
    if column.unit is not None:
        cells = cells.str.strip_chars().str.strip_suffix(column.unit).str.strip_chars()
    return cells if column.missing is None else cells.set(cells.str.strip_chars() == column.missing, None)


def complaint(column: Column, value: str, ambiguous: bool) -> str:
    """Why a cell could not be read."""
    cell = f"{value[:40]!r} in column {column.name!r}"
    if not ambiguous:
        return f"{cell} is not a {column.kind}"
    flags = " or ".join(
        f"--type {_quoted(f'{column.name}={spelling}')}" for spelling in SPELLINGS[column.kind]
    )
    return f"{cell} can be read in two ways. Say which with {flags}"


def _quoted(argument: str) -> str:
    return f'"{argument}"' if " " in argument else argument
