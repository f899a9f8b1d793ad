"""Decides what each column of a training table is for: label, id, group, time, input or nothing."""

from dataclasses import dataclass

import polars as pl

from nextmove.base.choices import Choice
from nextmove.base.errors import InputError
from nextmove.base.phrases import listing
from nextmove.data.cells import Names, fold
from nextmove.data.dataset import Kind
from nextmove.data.guessing import guess_columns
from nextmove.data.header import UNNAMED
from nextmove.data.options import ReadOptions

LABEL_NAMES = {"label", "labels", "class", "target"}
# Often the label, but an input beside any of the names above.
WEAK_LABEL_NAMES = {"y", "outcome"}
MOST_CANDIDATES = 5


@dataclass(frozen=True)
class Roles:
    label: str
    id: str | None
    group: str | None
    time: str | None
    inputs: list[str]
    choices: list[Choice]


def assign_roles(frame: pl.DataFrame, options: ReadOptions) -> Roles:
    names = Names(frame.columns)
    label, row_id, group, time = (
        name if name is None else names.require(name)
        for name in (options.label, options.id, options.group, options.time)
    )
    ignore = set(map(names.require, options.ignore))
    keep = set(map(names.require, options.keep + options.outputs))
    if both := ignore & keep:
        raise InputError(f"Both --ignore and --keep name {listing(sorted(both))}. Drop one of them.")
    choices = []
    if row_id is None and names.find("id") != label and (row_id := names.find("id")):
        choices.append(Choice("id", f"rows are named by column {row_id!r}", "--id COL"))
    unnamed = [name for name in frame.columns if UNNAMED.fullmatch(name) and name not in keep | ignore]
    aside = ({row_id, group, time} - keep) | ignore | set(unnamed)
    inputs = [name for name in frame.columns if name not in aside]
    if label is None:
        label = _find_label(frame, [name for name in inputs if name not in keep])
        choices.insert(0, Choice("label", f"the label is column {label!r}", "--label COL"))
    if label in {row_id, group, time} | keep | ignore:
        raise InputError(f"Column {label!r} is the label, so no other flag can name it. Drop that flag.")
    if f"{label}.1" in inputs and f"{label}.1" not in keep:
        raise InputError(f"Two columns are called {label!r}. Remove one, or add --ignore {label}.1.")
    roles = (label, row_id, group, time)
    if filled := [name for name in unnamed if name not in roles and frame[name].count()]:
        choices.append(Choice("columns", f"left out {listing(filled)}: no name in the header", "--keep COL"))
    return Roles(label, row_id, group, time, [name for name in inputs if name != label], choices)


def _find_label(frame: pl.DataFrame, names: list[str]) -> str:
    if frame.width == 1:
        raise InputError(
            f"The data has only the column {frame.columns[0]!r}, and training needs a label and an input. "
            "Separate the columns with commas, semicolons, tabs or bars."
        )
    strong = [name for name in names if fold(name) in LABEL_NAMES]
    candidates = strong or [name for name in names if fold(name) in WEAK_LABEL_NAMES]
    if len(candidates) == 1:
        return candidates[0]
    if not candidates:
        filled = {name: frame[name] for name in names if frame[name].count()}
        guesses = guess_columns(filled, len(filled) + 1)
        candidates = [name for name, column in guesses.items() if column.kind is not Kind.TEXT]
        if len(candidates) == 1 and len(filled) > 1:
            return candidates[0]
        # A label has few values, and is usually the last column or the first.
        levels = {name: frame[name].drop_nulls().n_unique() for name in reversed(candidates or list(filled))}
        candidates = sorted(
            (name for name, count in levels.items() if count > 1),
            key=lambda name: (levels[name] > 20 or name != names[-1], levels[name]),
        )
    likely = f" Likely: {listing(candidates[:MOST_CANDIDATES])}." if candidates else ""
    raise InputError(
        f"Cannot tell which column is the label. Name it with --label COL.{likely} "
        f"The columns are {listing(frame.columns)}."
    )
