"""Every family of traits that a dataset offers, apart from its words."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from nextmove.base.arrays import Doubles
from nextmove.base.phrases import shortened
from nextmove.data.dataset import Column, Dataset, Kind
from nextmove.diagnose.groups.family import Coded
from nextmove.diagnose.groups.ranges import ranges
from nextmove.features.scripts import SCRIPTS

MOST_LEVELS, FEWEST_ROWS = 100, 5
OPENING = 1000  # characters in which a script is looked for
DAY, ENOUGH_DAYS = 86_400, 10  # with fewer days, a range may end within one
TIMESTAMPS = (1e8, 1e10)  # seconds; a time column outside these holds plain numbers
WEEKDAYS = ("Thursday", "Friday", "Saturday", "Sunday", "Monday", "Tuesday", "Wednesday")  # from 1970-01-01


def column_families(data: Dataset) -> Iterator[Coded]:
    schema = data.schema
    for column in schema.columns:
        values = data.frame[column.name]
        if column.kind is Kind.NUMBER:
            yield ranges(column.name, values.to_numpy(), column.name)
        elif column.kind is Kind.CATEGORY:
            yield _categories(column.name, values, column.name)
        elif column.kind is Kind.TIME:
            yield from _times(column.name, (values.dt.epoch("us") / 1e6).to_numpy(), column.name)
        elif column.kind is not Kind.IMAGE:
            yield from _text_shapes(values) if column.kind is Kind.TEXT else ()
            yield from _mail_facts(column, values)
    if data.groups is not None and schema.group not in data.frame.columns:
        yield _categories(schema.group or "group", data.groups, None)
    if data.times is not None and schema.time not in data.frame.columns and not np.isnan(data.times).all():
        if TIMESTAMPS[0] < np.nanmedian(data.times) < TIMESTAMPS[1]:
            yield from _times(schema.time or "date", data.times, None)
        else:
            yield ranges(schema.time or "date", data.times)


def _categories(name: str, values: pl.Series, column: str | None) -> Coded:
    """Code 0 is for missing. The values follow, commonest first, and then all the rare ones as one."""
    counts = values.drop_nulls().alias("value").value_counts().filter(pl.col("count") >= FEWEST_ROWS)
    levels = counts.sort("count", "value", descending=[True, False])["value"].head(MOST_LEVELS)
    rare = len(levels) + 1
    places = values.cast(pl.Enum(levels), strict=False).to_physical().fill_null(rare - 1).to_numpy() + 1
    codes = np.where(values.is_null().to_numpy(), 0, places).astype(np.uint8)

    def describe(first: int, last: int) -> str:
        if first < last:
            return f"{name} is filled in" if first == 1 else f"{name} ≠ {shortened(levels[0])}"
        if first in (0, rare):
            return f"{name} is empty" if first == 0 else f"{name} has a rare value"
        return f"{name} = {shortened(levels[first - 1])}"

    seen = np.flatnonzero(np.bincount(codes)).tolist()
    runs = [(code, code) for code in seen] + [(first, rare) for first in (1, 2) if seen[0] < first < seen[-1]]
    return Coded(column, codes, runs, describe)


def _times(name: str, seconds: Doubles, column: str | None) -> Iterator[Coded]:
    days = np.clip(seconds / DAY, -700_000, 2_900_000)  # the years that a date can have

    def date(day: float) -> str:
        return (datetime(1970, 1, 1) + timedelta(day)).isoformat(" ", "minutes").removesuffix(" 00:00")

    by_day = len(np.unique(days // 1)) >= ENOUGH_DAYS
    yield ranges(name, days // 1 if by_day else days, column, date)
    yield _filled(ranges(f"hour of {name}", seconds % DAY // 3600, column))
    weekdays = pl.Series(WEEKDAYS).gather(pl.Series(days // 1 % 7, nan_to_null=True).cast(pl.UInt32))
    yield _filled(_categories(f"weekday of {name}", weekdays, column))
    yield _flag(weekdays.is_in(WEEKDAYS[2:4]), f"{name} is at a weekend")


def _filled(family: Coded) -> Coded:
    """Without the traits of being empty or not, which the column itself has."""
    runs = [run for run in family.runs if run[0] > 0 and not (run[0] == 1 and run[1] >= family.codes.max())]
    return replace(family, runs=runs)


def _text_shapes(texts: pl.Series) -> Iterator[Coded]:
    lengths = texts.str.len_chars()
    yield ranges(f"characters in {texts.name}", lengths.cast(pl.Float64).to_numpy())
    yield _flag(lengths == 0, f"{texts.name} is empty", f"{texts.name} is filled in")
    wide = (lengths != texts.str.len_bytes()).arg_true()
    openings = texts.gather(wide).str.head(OPENING)
    for script, pattern in SCRIPTS.items():
        if len(found := wide.filter(openings.str.contains(pattern))) >= FEWEST_ROWS:
            holds = pl.repeat(False, len(texts), eager=True).scatter(found, True)
            yield _flag(holds, f"{texts.name} has {script}", f"{texts.name} has no {script}")


def _mail_facts(column: Column, texts: pl.Series) -> Iterator[Coded]:
    if column.role == "subject":
        yield _flag(texts.str.contains(r"(?i)^(\[.*?\] *)?(re|aw|sv) *:"), "a reply", "not a reply")
        yield _flag(texts.str.contains(r"(?i)^(\[.*?\] *)?fwd? *:"), "forwarded")
    elif column.role == "html":
        yield _flag(texts != "", "is HTML", "is plain text")
    elif column.role == "sender":
        yield _categories("sender's domain", texts.str.extract(r"@([\w.-]+)").str.to_lowercase(), None)


def _flag(holds: pl.Series, *names: str) -> Coded:
    """`names` describes the rows where it holds and, if they are worth a name, the others."""
    codes = (~holds.fill_null(False)).to_numpy().astype(np.uint8)
    return Coded(None, codes, [(code, code) for code in range(len(names))], lambda code, _: names[code])
