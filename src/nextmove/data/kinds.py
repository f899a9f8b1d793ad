"""Decides what kind each column of a training table is."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from nextmove.data.cells import fold
from nextmove.data.convert import Converted, convert
from nextmove.data.dataset import Column, Kind
from nextmove.data.readings import LONGEST_VALUE, MISSING, readings
from nextmove.data.words import folded

MOST_SAMPLED, FEWEST_SAMPLED, SAMPLED_IN_ALL = 1_000, 50, 200_000
GOLDEN_RATIO = (5**0.5 - 1) / 2
TEXT_NAMES = {"text", "message", "body", "subject", "content", "comment", "review", "tweet", "sentence"}
# Scripts written without spaces, where about two characters make a word.
UNSPACED = r"\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
WORD = rf"[{UNSPACED}]{{1,2}}|[^ -/:-@{UNSPACED}][^ {UNSPACED}]*"
CODE = r"^\s*[A-Za-z]{1,3}-?\d[\w.]*\s*$|^\s*\d+[A-Za-z]\d*\s*$"
LETTERED = r"^[A-HJKMNP-Z]\d{2,}(?:\.\d+)?$"  # I, L and O are slips for 1 and 0
FEWEST_PEAKS = 3
UNIT = r"^ *-?[0-9][0-9.,]* ?([a-zA-Zµ°][a-zA-Z/²³]{0,9}) *$"
ADDRESS = (
    r"://|^www\.|^\S+@\S+\.\S+$|^[\w-]+(?:\.[a-z][\w-]+)+(?:/\S*)?$"  # its parts tell, as a text's words do
)
MOST_JUNK_SHARE = 0.05
FEW_LEVELS = 10
ROWS_A_NAME = 20  # values of about two words that recur so often are names, such as those of towns


def infer(cells: Mapping[str, pl.Series], stated: Mapping[str, Column]) -> Converted:
    """Guess from a sample, convert every cell, then take back any guess that too many cells contradict."""
    guesses = guess_columns(
        {name: series for name, series in cells.items() if name not in stated}, len(cells)
    )
    first = convert(cells, [stated.get(name) or guesses[name] for name in cells], stated)
    junk = {
        str(name): part["value"].str.strip_chars()
        for (name,), part in first.unread.filter(~pl.col("ambiguous")).group_by("name")
    }
    wrong = {
        name: cells[name]
        for name in junk
        if name not in stated and not _is_only_junk(junk[name], first.values[name])
    }
    second = convert(wrong, list(guess_columns(wrong, len(cells), parse=False).values()), {})
    revised = {column.name: column for column in second.columns}
    values = first.values | second.values
    columns = [
        revised.get(column.name)
        or _with_missing(
            _with_spelling(column, values[column.name]), junk.get(column.name), values[column.name]
        )
        for column in first.columns
    ]
    return Converted(columns, values, first.unread.filter(~pl.col("name").is_in(list(wrong))))


def _with_missing(column: Column, junk: pl.Series | None, values: pl.Series) -> Column:
    """A word that training has again and again will be in new data too, and must not be an error there."""
    if junk is None or junk.n_unique() == len(junk) or not values.count():
        return column
    return replace(column, missing=min(junk.mode()))


def _with_spelling(column: Column, values: pl.Series) -> Column:
    """Plain fractions are never looked at one by one, but they show a spelling too."""
    if column.kind is Kind.NUMBER and column.spelling is None:
        numbers = values.to_numpy()
        if (numbers > np.floor(numbers)).any():
            return replace(column, spelling="decimal-point")
    return column


def _is_only_junk(junk: pl.Series, values: pl.Series) -> bool:
    """Whether unreadable cells are slips in a column of numbers or times, rather than values of their own."""
    share = len(junk) / (len(junk) + values.count())
    codes = junk.filter(junk.str.contains(CODE))
    if codes.n_unique() > 2 or len(codes) > 0.01 * len(values):
        return False
    if codes.str.contains(LETTERED).any() and _are_codes(values):
        return False
    if len(junk) == 1:
        return values.count() >= 3
    if junk.n_unique() == 1 and values.n_unique() > 2 * FEW_LEVELS:
        return True
    # In 0, 1, 2, "3+" the last is one more level.
    has_few_levels = values.n_unique() <= FEW_LEVELS and junk.n_unique() < len(junk)
    return share <= (MOST_JUNK_SHARE / 10 if has_few_levels else MOST_JUNK_SHARE)


def _are_codes(values: pl.Series) -> bool:
    """A quantity is about as common as its neighbours, unless it is round. A code need not be."""
    if not values.dtype.is_numeric():
        return False
    numbers, counts = np.unique(values.drop_nulls().to_numpy(), return_counts=True)
    peaks = numbers[1:-1][counts[1:-1] > 2 * np.maximum(counts[:-2], counts[2:]) + 1]
    uneven = np.count_nonzero((peaks > 100) & (peaks % 5 != 0) & (peaks % 1 == 0) & (peaks % 10 != 9))
    return bool(uneven >= FEWEST_PEAKS and 2 * uneven > len(peaks))


def guess_columns(cells: Mapping[str, pl.Series], inputs: int, parse: bool = True) -> dict[str, Column]:
    """`inputs` is the number of input columns in all. Without `parse`, each is a category or text."""
    columns = {name: Column(name, Kind.NUMBER) for name in cells}
    names = [name for name, series in cells.items() if series.dtype == pl.String]
    if not names:
        return columns
    size = max(FEWEST_SAMPLED, min(MOST_SAMPLED, SAMPLED_IN_ALL // len(names)))
    for profile in _profile(_samples([cells[name] for name in names], size)).iter_rows(named=True):
        name = names[profile["column"]]
        is_padded_code = profile["padded"] >= 0.01 and profile["whole"] > 0.9
        has_one_unit = len(profile["units"]) == 1 and profile["measures"] > 0.5
        if parse and has_one_unit and profile["distinct"] > FEW_LEVELS:
            columns[name] = Column(name, Kind.NUMBER, unit=profile["units"][0])
        elif parse and profile["numbers"] > 0.5 and not is_padded_code:
            continue
        elif parse and profile["times"] > 0.5:
            columns[name] = Column(name, Kind.TIME)
        else:
            is_likely = inputs == 1 or fold(name) in TEXT_NAMES
            columns[name] = Column(
                name, Kind.TEXT if _is_text(profile, is_likely, cells[name]) else Kind.CATEGORY
            )
    return columns


def _is_text(column: Mapping[str, float], is_likely: bool, cells: pl.Series) -> bool:
    words, distinct = column["words"], column["distinct"]
    varied = distinct > 0.5 * column["rows"] or distinct > 150
    if is_likely:
        return words >= 1.5 or (varied and distinct > FEW_LEVELS)
    if words >= 6:
        return True
    if words >= 3 or column["addresses"] > 0.5 or column["length"] >= 40:
        return varied
    return varied and words >= 1.8 and distinct > 50 and cells.count() < ROWS_A_NAME * cells.n_unique()


def _samples(columns: list[pl.Series], size: int) -> list[pl.Series]:
    """The same rows of every column, except that a mostly empty column is sampled among its values."""
    rows = _scattered(pl.DataFrame(columns), size)
    return [
        sample
        if 2 * column.null_count() <= len(column)
        else _scattered(column.drop_nulls().to_frame(), size).to_series()
        for column, sample in zip(columns, rows, strict=True)
    ]


def _scattered(frame: pl.DataFrame, size: int) -> pl.DataFrame:
    if frame.height <= size:
        return frame
    # Even steps could fall in with a pattern in the rows.
    return frame[(pl.int_range(size, eager=True) * GOLDEN_RATIO % 1 * frame.height).cast(pl.UInt32)]


def _profile(samples: list[pl.Series]) -> pl.DataFrame:
    """A row for each column that has any value: its counts, and the share of its cells of each shape."""
    value, key, rows = pl.col("value"), pl.col("key"), pl.col("len")
    owners = np.repeat(np.arange(len(samples)), [len(sample) for sample in samples])
    cells = pl.DataFrame({"column": owners, "value": pl.concat(samples)})
    cells = cells.with_columns(value.str.head(2 * LONGEST_VALUE)).group_by("column", "value").len()
    is_plain = value.cast(pl.Float64, strict=False).is_finite().fill_null(False)
    cells = cells.with_columns(plain=is_plain).with_columns(
        key=pl.when("plain").then(value).otherwise(folded(pl.when(~pl.col("plain")).then(value)))
    )
    cells = cells.filter(~key.is_in(MISSING)).with_columns(unit=value.str.extract(UNIT))
    others = cells.filter(~pl.col("plain"), value.str.len_chars() <= LONGEST_VALUE)["key"].unique()
    numbers = _readable(others.filter(others.str.contains(r"^\D{0,5}\d[\d.,' ’]*.{0,5}$")), Kind.NUMBER)
    times = _readable(others.filter(others.str.contains(r"\d\D{1,12}\d\d|\d\d\D+\d")), Kind.TIME)

    def share(condition: pl.Expr) -> pl.Expr:
        return (rows * condition).sum() / rows.sum()

    return cells.group_by("column").agg(
        rows=rows.sum(),
        distinct=key.n_unique(),
        numbers=share(pl.col("plain") | key.is_in(numbers)),
        times=share(key.is_in(times)),
        measures=share(pl.col("unit").is_not_null()),
        units=pl.col("unit").drop_nulls().unique(),
        padded=share(key.str.contains(r"^0\d+$")),
        whole=share(key.str.contains(r"^\d+$")),
        addresses=share(key.str.contains(ADDRESS)),
        words=key.str.count_matches(WORD).mean(),
        length=key.str.len_chars().mean(),
    )


def _readable(values: pl.Series, kind: Kind) -> list[str]:
    if values.is_empty():
        return []
    return readings(values, kind).filter(pl.coalesce("first", "second").is_not_null())["value"].to_list()
