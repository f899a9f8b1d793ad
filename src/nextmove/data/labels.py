"""Labels to classes: one class for all spellings of a label."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nextmove.base.choices import Choice
from nextmove.base.errors import InputError, unknown
from nextmove.base.phrases import listing
from nextmove.data.limits import MOST_CLASSES
from nextmove.data.words import canonical

NO_LABEL = -1
FEW_CLASSES = 20


@dataclass(frozen=True)
class Labels:
    classes: tuple[str, ...]
    codes: NDArray[np.int32]  # NO_LABEL where a row has none
    choices: tuple[Choice, ...] = ()


def _spellings(cells: pl.Series) -> pl.DataFrame:
    """Each label as written (`value`), tidied (`name`) and as compared (`key`), with its count (`len`)."""
    value = pl.col("value")
    return (
        cells.rename("value")
        .to_frame()
        .group_by(value)
        .len()
        .with_columns(
            name=value.str.strip_chars().str.normalize("NFC"),
            key=canonical(value).str.replace(r"(\w)\.$", "${1}"),
        )
        .filter(~pl.col("key").is_in(["", "?"]))
    )


def _codes(cells: pl.Series, by_value: dict[str, int]) -> NDArray[np.int32]:
    if not by_value:
        return np.full(len(cells), NO_LABEL, np.int32)
    return cells.replace_strict(by_value, default=NO_LABEL, return_dtype=pl.Int32).to_numpy()


def find_classes(cells: pl.Series, column: str | None, merge: bool = True) -> Labels:
    """`column` is None where the labels are the names of folders."""
    table = _spellings(cells).with_columns(key="key" if merge else "name")
    _check_classes(table, column)
    names = table.group_by("key", "name").agg(pl.col("len").sum()).rows()
    by_key: dict[str, list[str]] = {}
    for key, name, _ in sorted(names, key=lambda row: (-row[2], len(row[1]), row[1])):
        by_key.setdefault(key, []).append(name)
    classes = tuple(sorted(names[0] for names in by_key.values()))
    index = {name: code for code, name in enumerate(classes)}
    codes = _codes(cells, {value: index[by_key[key][0]] for value, key in table["value", "key"].rows()})
    merged = sorted(f"{listing(names[1:])} as {names[0]!r}" for names in by_key.values() if len(names) > 1)
    if not merged:
        return Labels(classes, codes)
    message = "read " + "; ".join(merged[:3]) + (f"; and {len(merged) - 3} more" if len(merged) > 3 else "")
    return Labels(classes, codes, (Choice("labels", message, column and f"--type {column}=text"),))


def _check_classes(table: pl.DataFrame, column: str | None) -> None:
    where = "The folder" if column is None else f"The label column {column!r}"
    count, rows = table["key"].n_unique(), int(table["len"].sum())
    fix = "" if column is None else ", or name another column with --label COL"
    if count == 0:
        raise InputError(f"{where} is empty. Fill in the labels{fix}.")
    if count == 1:
        raise InputError(
            f"{where} has only one class, {min(table['name'])!r}. A classifier needs two or more: "
            f"add examples of another{fix}."
        )
    numbers = table["key"].str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    is_measured = not numbers.has_nulls() and (numbers % 1 != 0).any()
    if column is not None and is_measured and (count > FEW_CLASSES or rows == count > 4):
        raise InputError(
            f"{where} holds {count:,} different numbers, so it is a quantity, not a class. "
            f"Cut it into ranges{fix}."
        )
    if count > MOST_CLASSES or (count > FEW_CLASSES and 2 * count > rows) or rows == count > 4:
        limit = f" (the limit is {MOST_CLASSES:,})" if count > MOST_CLASSES else ""
        raise InputError(
            f"{where} has {count:,} classes{limit} in {rows:,} rows: too many distinct values to learn. "
            f"Merge them into fewer classes{fix}."
        )


def _class_codes(cells: pl.Series, classes: Sequence[str]) -> dict[str, int | None]:
    """The class of each label, by its exact spelling before its loose one."""
    exact = {name: code for code, name in enumerate(classes)}
    keys = _spellings(pl.Series(classes, dtype=pl.String))["value", "key"].sort("value", descending=True)
    loose = {key: exact[name] for name, key in keys.rows()}
    labels = _spellings(cells)["value", "name", "key"].rows()
    return {value: exact.get(name, loose.get(key)) for value, name, key in labels}


def match_labels(cells: pl.Series, classes: Sequence[str], place: Callable[[int], str]) -> Labels:
    codes = _class_codes(cells, classes)
    if strangers := [value for value, code in codes.items() if code is None]:
        row = int(cells.is_in(strangers).arg_true()[0])
        raise InputError(
            f"The model has no class {cells[row].strip()!r} ({place(row)}); it knows {listing(classes)}. "
            "Correct the label, remove its rows, or train on data that has it."
        )
    return Labels(
        tuple(classes), _codes(cells, {key: code for key, code in codes.items() if code is not None})
    )


def match_class(name: str, classes: Sequence[str]) -> str:
    """The class that a user means by `name`."""
    code = _class_codes(pl.Series([str(name)]), classes).get(str(name))
    if code is None:
        raise unknown("class", str(name), classes)
    return classes[code]


def extend_classes(
    classes: tuple[str, ...], truth: NDArray[np.int32], cells: pl.Series
) -> tuple[tuple[str, ...], NDArray[np.int32], NDArray[np.int32]]:
    """Read a second column of labels, which may name other classes too.

    Returns all the classes, and the codes of `truth` and of `cells` among them.
    """
    strangers = [value for value, code in _class_codes(cells, classes).items() if code is None]
    new = _spellings(pl.Series(strangers, dtype=pl.String)).group_by("key").agg(pl.col("name").min())["name"]
    if len(new) == _spellings(cells)["key"].n_unique() or len(new) > max(len(classes), FEW_CLASSES):
        raise InputError(
            f"Column {cells.name!r} holds {listing(sorted(new))}, but the labels are {listing(classes)}. "
            "Spell the classes alike in both, or use --score for scores."
        )
    everything = tuple(sorted([*classes, *new]))
    places = np.array([everything.index(name) for name in classes], np.int32)
    return everything, places[truth], match_labels(cells, everything, str).codes
