"""Number and time cells. A value can have two readings (1,234 or 01/02/2024); its neighbours settle which."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import polars as pl

from nextmove.data.dataset import Column, Kind
from nextmove.data.numbers import number_readings
from nextmove.data.times import time_parts, time_readings
from nextmove.data.words import folded

SPELLINGS = {Kind.NUMBER: ("decimal-point", "decimal-comma"), Kind.TIME: ("day-first", "month-first")}
MISSING = [
    *("", "?", "-", "--", "–", "—", ".", "unknown", "missing"),
    *("na", "n/a", "n.a.", "nan", "nat", "<na>", "null", "none", "nil", "\\n"),
    *("inf", "+inf", "-inf", "infinity", "+infinity", "-infinity", "∞", "-∞"),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
    *("0000-00-00", "0000-00-00 00:00:00"),
]
LONGEST_VALUE = 64
SLIPS = 0.02  # of the values that have two readings
FIRST, SECOND = pl.col("first"), pl.col("second")


@dataclass(frozen=True)
class Read:
    """Columns of one kind, end to end."""

    values: pl.Series
    unread: pl.DataFrame  # column (index), row, value, ambiguous: the cells that are null but not missing
    shown: dict[str, str]  # the spelling that each column, or its neighbours, showed


def stack(columns: list[pl.Series]) -> pl.Series:
    """Columns end to end, so that 5,000 of them cost one query and not 5,000."""
    return pl.concat(columns, rechunk=False).alias("value")


def readings(values: pl.Series, kind: Kind) -> pl.DataFrame:
    """Each value with its `first` and `second` reading, in the order of SPELLINGS, and `missing`."""
    value = pl.col("value")
    frame = values.rename("value").to_frame().lazy().with_columns(key=folded(value.str.head(LONGEST_VALUE)))
    if kind is Kind.NUMBER:
        first, second = number_readings(pl.col("key"))
    else:
        frame, (first, second) = frame.with_columns(time_parts(pl.col("key"))), time_readings()
    return frame.select(value, first=first, second=second, missing=pl.col("key").is_in(MISSING)).collect()


def read_values(
    cells: list[pl.Series], columns: list[Column], stated: Mapping[str, str], whole: Collection[str]
) -> Read:
    """Read text columns of one kind. `stated` spellings hold whatever the other values show.

    Training had no fraction in the `whole` columns.
    """
    kind, height = columns[0].kind, len(cells[0])
    first_spelling, second_spelling = SPELLINGS[kind]
    text = stack(cells)
    values, table = _read_plain(text, kind)
    spellings = {stated.get(column.name, column.spelling) for column in columns}
    places = [at for at, column in enumerate(columns) if column.name in whole]
    doubted = _with_doubtful_fractions(text, values, height, places)
    if kind is Kind.NUMBER and (doubted or second_spelling in spellings or _may_be_second(table)):
        # Now a plain 1.234 is in doubt as well, and a plain 1.5 is evidence.
        table = _look_up(text, text.is_not_null().arg_true(), kind)
    table = table.with_columns(column=pl.col("index") // height, row=pl.col("index") % height)
    shown = _shown(table, columns) | {
        column.name: stated[column.name] for column in columns if column.name in stated
    }
    settled = pl.Series([shown.get(column.name, column.spelling) for column in columns], dtype=pl.String)
    spelling = pl.lit(settled).gather(pl.col("column"))
    is_plain = pl.col("value").cast(pl.Float64, strict=False).is_not_null()
    table = table.with_columns(
        read=pl.when((FIRST != SECOND).fill_null(False).not_())
        .then(pl.coalesce(FIRST, SECOND))
        .when(spelling == second_spelling)
        .then(SECOND)
        # With nothing to say otherwise, 1.234 is what it is to every program.
        .when((spelling == first_spelling) | (is_plain & ~pl.col("column").is_in(doubted)))
        .then(FIRST)
    )
    if table.height:
        values = values.scatter(table["index"], table["read"])
    unread = table.filter(pl.col("read").is_null() & ~pl.col("missing"))
    return Read(values, unread.select("column", "row", "value", ambiguous=FIRST.is_not_null()), shown)


def _with_doubtful_fractions(text: pl.Series, values: pl.Series, height: int, whole: list[int]) -> list[int]:
    """Those of the `whole` columns that hold a value like 108.322. An export may write 5 as 5.000."""
    if not whole:
        return []
    numbers = stack([values.slice(at * height, height) for at in whole])
    places = (numbers != numbers.floor()).arg_true()
    index = pl.Series(whole, dtype=places.dtype).gather(places // height) * height + places % height
    two_ways = _look_up(text, index, Kind.NUMBER).filter(FIRST != SECOND)
    return (two_ways["index"] // height).unique().to_list()


def _read_plain(text: pl.Series, kind: Kind) -> tuple[pl.Series, pl.DataFrame]:
    """What polars' own parser makes of the cells, and the readings of those that it cannot take."""
    value = pl.col("value")
    if kind is Kind.NUMBER:
        plain = value.cast(pl.Float64, strict=False)
    else:
        # %Y would take the 01 of 01-02-03 for a year.
        dashed = value.str.replace(r"^(\d{4})(\d\d)(\d\d)$", "${1}-${2}-${3}")
        iso = pl.when(dashed.str.contains(r"^\d{4}-")).then(dashed.str.replace("T", " ", literal=True))
        formats = ("%Y-%m-%d", "%Y-%m-%d %H:%M:%S%.f")
        plain = pl.coalesce(iso.str.to_datetime(form, time_unit="us", strict=False) for form in formats)
    values = text.to_frame().select(plain).to_series().rechunk()
    return values, _look_up(text, (values.is_null() & text.is_not_null()).arg_true(), kind)


def _look_up(text: pl.Series, index: pl.Series, kind: Kind) -> pl.DataFrame:
    cells = pl.DataFrame({"index": index, "value": text.gather(index)})
    if cells.is_empty():
        dtype = pl.Float64 if kind is Kind.NUMBER else pl.Datetime("us")
        return cells.with_columns(first=pl.lit(None, dtype), second=pl.lit(None, dtype), missing=False)
    return cells.join(readings(cells["value"].unique(), kind), on="value", maintain_order="left")


def _may_be_second(table: pl.DataFrame) -> bool:
    return bool(table.select((SECOND.is_not_null() & FIRST.ne_missing(SECOND)).any()).item())


def _shown(table: pl.DataFrame, columns: list[Column]) -> dict[str, str]:
    """A column shows a spelling if some value can only be read that way, and none only the other way."""
    counts = table.group_by("column").agg(
        first=(FIRST.is_not_null() & SECOND.is_null()).sum(),
        second=(FIRST.is_null() & SECOND.is_not_null()).sum(),
        either=(FIRST != SECOND).sum(),
    )
    # One slip must not overturn the spelling that a model was trained on.
    only = [
        (index, second)
        for index, *telling, either in counts.iter_rows()
        for second, count in enumerate(telling)
        if count > (SLIPS * either if columns[index].spelling else 0)
    ]
    own: dict[str, set[str]] = {}
    # Columns that training spelt differently say nothing about each other.
    neighbours: dict[str | None, set[str]] = {}
    for index, second in only:
        column = columns[index]
        spelling = SPELLINGS[column.kind][second]
        own.setdefault(column.name, set()).add(spelling)
        for stored in (column.spelling, None):
            neighbours.setdefault(stored, set()).add(spelling)
    seen = {column.name: own.get(column.name) or neighbours.get(column.spelling, set()) for column in columns}
    return {name: next(iter(spellings)) for name, spellings in seen.items() if len(spellings) == 1}
