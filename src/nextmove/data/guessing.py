"""Guesses each column's kind from a sample of its cells."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from nextmove.data.cells import fold
from nextmove.data.dataset import Column, Kind
from nextmove.data.readings import LONGEST_VALUE, MISSING, readings
from nextmove.data.words import folded

MOST_SAMPLED, FEWEST_SAMPLED, SAMPLED_IN_ALL = 1_000, 50, 200_000
GOLDEN_RATIO = (5**0.5 - 1) / 2
TEXT_NAMES = {"text", "message", "body", "subject", "content", "comment", "review", "tweet", "sentence"}
# Scripts written without spaces, where about two characters make a word.
UNSPACED = r"\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
WORD = rf"[{UNSPACED}]{{1,2}}|[^ -/:-@{UNSPACED}][^ {UNSPACED}]*"
UNIT = r"^ *-?[0-9][0-9.,]* ?([a-zA-Zµ°][a-zA-Z/²³]{0,9}) *$"
# An address's parts tell, as a text's words do.
ADDRESS = r"://|^www\.|^\S+@\S+\.\S+$|^[\w-]+(?:\.[a-z][\w-]+)+(?:/\S*)?$"
FEW_LEVELS = 10
ROWS_A_NAME = 20  # values of about two words that recur so often are names, such as those of towns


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
            is_text = _is_text(profile, is_likely, cells[name])
            columns[name] = Column(name, Kind.TEXT if is_text else Kind.CATEGORY)
    return columns


def _is_text(profile: Mapping[str, float], is_likely: bool, cells: pl.Series) -> bool:
    words, distinct = profile["words"], profile["distinct"]
    varied = distinct > 0.5 * profile["rows"] or distinct > 150
    if is_likely:
        return words >= 1.5 or (varied and distinct > FEW_LEVELS)
    if words >= 6:
        return True
    if words >= 3 or profile["addresses"] > 0.5 or profile["length"] >= 40:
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
