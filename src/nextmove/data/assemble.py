"""The parts of a Dataset that training data, test data and inputs build alike."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nextmove.base import progress
from nextmove.base.choices import Choice
from nextmove.base.errors import InputError
from nextmove.base.phrases import MOST_NAMES_LISTED, counted, listing
from nextmove.data.cells import Cells, as_text
from nextmove.data.convert import Converted, complaint, convert
from nextmove.data.dataset import Column, Kind
from nextmove.data.guessing import guess_columns
from nextmove.data.kinds import MOST_JUNK_SHARE
from nextmove.data.labels import NO_LABEL, Labels
from nextmove.data.words import clean_categories


def row_ids(cells: Cells, column: str | None, positions: NDArray[np.int64]) -> pl.Series:
    if cells.ids is not None:
        return cells.ids.alias("id")
    if column is not None:
        return as_text(cells.frame[column]).fill_null("").alias("id")
    return pl.Series("id", positions + 1).cast(pl.String)


def row_groups(cells: Cells, column: str | None) -> pl.Series | None:
    return None if column is None else clean_categories(as_text(cells.frame[column])).alias("group")


def row_times(
    cells: Cells, name: str | None, stated: Mapping[str, Column], spelling: str | None = None
) -> tuple[NDArray[np.float64] | None, str | None]:
    """Each row's time (dates as seconds since 1970, numbers as they are), and the column's spelling."""
    if name is None:
        return cells.times, None
    series = {name: cells.frame[name]}
    kind = stated[name].kind if name in stated else guess_columns(series, 1)[name].kind
    column = Column(name, Kind.TIME if kind is Kind.TIME else Kind.NUMBER, spelling=spelling)
    converted = convert(series, [column], stated)
    values = converted.values[name]
    if converted.unread.height > MOST_JUNK_SHARE * values.count():
        worst_first = converted.unread.sort("ambiguous", descending=True, maintain_order=True)
        _, row, value, ambiguous = worst_first.row(0)
        fix = "" if ambiguous else ". --time takes a column of dates or of numbers"
        cause = complaint(replace(column, kind=column.kind if ambiguous else Kind.TIME), value, ambiguous)
        raise InputError(f"{cells.place(row).capitalize()}: {cause}{fix}.")
    unread_choices(cells, converted)
    seconds = values.dt.epoch("us") / 1e6 if column.kind is Kind.TIME else values
    return seconds.to_numpy(), converted.columns[0].spelling


def time_cells(
    cells: Cells, name: str, stated: Mapping[str, Column], spelling: str | None
) -> tuple[pl.Series, str | None]:
    """As written, and the spelling. But 05/01/2021 becomes ISO, while its file or --type can settle it."""
    written = as_text(cells.frame[name])
    is_doubtful = written.str.contains(r"^\s*\d\d?\D\d\d?\D\d").fill_null(False)
    if not is_doubtful.any():
        return written, spelling
    converted = convert({name: written}, [Column(name, Kind.TIME, spelling=spelling)], stated)
    iso = converted.values[name].dt.to_string("iso")
    return iso.zip_with(is_doubtful & iso.is_not_null(), written), converted.columns[0].spelling


def labelled_rows(cells: Cells, labels: Labels) -> tuple[Cells, NDArray[np.int64], int]:
    """The rows that have a label and could be read, their positions, and the count of those with no label."""
    unlabelled = labels.codes == NO_LABEL
    choices = [*cells.choices, *labels.choices]
    keep = ~unlabelled
    if cells.errors is not None:
        keep &= cells.errors.is_null().to_numpy()
        unlabelled &= cells.errors.is_null().to_numpy()
        bad = cells.errors.is_not_null().arg_true()
        named = [f"{cells.place(row)} ({cells.errors[row]})" for row in bad[:MOST_NAMES_LISTED]]
        files = ", ".join(named) + f" and {len(bad) - len(named):,} more" * (len(bad) > len(named))
        choices.append(Choice("files", f"left out {counted(len(bad), 'unreadable file')}: {files}"))
        progress.notice(f"Note: {choices[-1].message}.")
    if count := int(unlabelled.sum()):
        first = cells.place(int(unlabelled.argmax()))
        choices.append(
            Choice("unlabelled", f"left out {counted(count, 'row')} with no label (first: {first})")
        )
    positions = np.flatnonzero(keep)
    if not len(positions):
        raise InputError("No row has a label and can be read. Fill in the labels, or check --label.")
    if keep.all():
        return replace(cells, choices=tuple(choices)), positions, count
    return replace(cells_at(cells, positions), errors=None, choices=tuple(choices)), positions, count


def cells_at(cells: Cells, rows: NDArray[np.int64]) -> Cells:
    by_row = {name: getattr(cells, name) for name in ("frame", "ids", "labels", "times", "errors")}
    taken = {name: held[rows] for name, held in by_row.items() if held is not None}
    return replace(cells, place=lambda row: cells.place(int(rows[row])), **taken)


def unread_choices(cells: Cells, converted: Converted) -> list[Choice]:
    """In labelled data an unreadable cell is missing, unless it is ambiguous or its whole column is off."""
    if converted.unread.is_empty():
        return []
    columns = {column.name: column for column in converted.columns}
    failed = [
        name
        for name, count in converted.unread["name"].value_counts().rows()
        if count > converted.values[name].count() and columns[name].missing is None
    ]
    worst = converted.unread.sort(~pl.col("ambiguous"), ~pl.col("name").is_in(failed), "row", "name")
    name, row, value, ambiguous = worst.row(0)
    cause = complaint(columns[name], value, ambiguous)
    if ambiguous or failed:
        fix = ", like most of that column. Correct the column, or its kind with --type COL=KIND"
        raise InputError(f"{cells.place(row).capitalize()}: {cause}{'' if ambiguous else fix}.")
    message = f"read {counted(converted.unread.height, 'cell')} as missing ({cells.place(row)}: {cause})"
    return [Choice("cells", message, "--type COL=KIND")]


def row_errors(cells: Cells, converted: Converted) -> pl.Series | None:
    """Why each row cannot be scored, or None if all can."""
    if converted.unread.is_empty():
        return cells.errors
    columns = {column.name: column for column in converted.columns}
    errors = cells.reasons()
    for name, row, value, ambiguous in converted.unread.iter_rows():
        errors[row] = errors[row] or f"{cells.place(row)}: {complaint(columns[name], value, ambiguous)}"
    return pl.Series("error", errors, pl.String)


def of_readable(labels: pl.Series, cells: Cells) -> pl.Series:
    """A label that only unreadable files have must not become a class without rows."""
    if cells.errors is None:
        return labels
    if cells.errors.null_count() == 0:
        raise InputError(
            f"No file can be read. The first, {cells.place(0)}, is {cells.errors[0]}. Mend or convert them."
        )
    is_lost = ~labels.is_in(labels.filter(cells.errors.is_null()).implode()).fill_null(True)
    if is_lost.any():
        progress.notice(
            f"Warning: no file of {listing(labels.filter(is_lost).unique().sort())} can be read, so that "
            "class is left out."
        )
    return labels.set(is_lost, None)
