"""Gather a run's rows: the data, what is added for training, and what it is tested on."""

import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from nextmove.base.arrays import Bools
from nextmove.base.choices import Choice
from nextmove.base.errors import InputError
from nextmove.base.phrases import percent
from nextmove.data.cells import Cells, Names, fold
from nextmove.data.combine import concat
from nextmove.data.dataset import Dataset, Schema
from nextmove.data.read import ReadOptions, Source, read_labelled, read_training, request_for
from nextmove.data.slicing import without_columns
from nextmove.data.sources import read_cells
from nextmove.data.training import NO_INPUTS
from nextmove.diagnose.checks.identifiers import is_named_identifier, set_aside_identifiers
from nextmove.diagnose.findings import Finding
from nextmove.report.predictions import escaped_names, unescaped
from nextmove.trials.identity import row_keys
from nextmove.trials.splits import Split, SplitOptions

MUCH_OVERLAP = 0.2  # of the test rows; fewer are often the repeats that any data has


@dataclass(frozen=True, eq=False)
class Inputs:
    own: Dataset
    rows: Dataset  # `own`, then the added ones
    testing: Dataset | None
    kept: set[str]  # the columns that --keep names
    identifiers: list[Finding]

    def split_choices(self, split: Split) -> list[Choice]:
        rows, testing, choices = self.rows, self.testing, list(split.choices)
        if added := len(rows) - len(self.own):
            choices.append(Choice("added", f"{added:,} rows only train", "--add DATA"))
        if testing is None:
            return choices
        message = f"{len(testing):,} given rows; nothing was chosen on them"
        if (seen := self._seen_in_test(testing, split)).any():
            message += (
                f", but {seen.sum():,} equal a training row or share its group, which may flatter the score"
            )
        others = [choice for choice in choices if choice.topic != "test"]
        return [*others, Choice("test", message, "--test DATA"), *testing.choices]

    def overlap(self, split: Split) -> Iterator[Finding]:
        if self.testing and (share := float(self._seen_in_test(self.testing, split).mean())) >= MUCH_OVERLAP:
            message = (
                f"{percent(share)} of the test rows equal a training row or share its group, which may "
                "flatter the test's score."
            )
            yield Finding("test_overlap", None, message, {"share": share})

    def _seen_in_test(self, testing: Dataset, split: Split) -> Bools:
        seen = np.isin(row_keys(testing), split.units.row_keys)
        if self.rows.groups is not None and testing.groups is not None:
            seen |= testing.groups.is_in(self.rows.groups.drop_nulls().implode()).fill_null(False).to_numpy()
        return seen


@dataclass(frozen=True, eq=False)
class Setup:
    """What a run was given, and how it was to be read and split."""

    data: Source
    test: Source | None
    add: Source | None
    reading: ReadOptions
    splitting: SplitOptions
    paths: dict[str, str]  # of those that are not in memory, as `paths_of` names them

    def to_plain(self) -> dict[str, Any]:
        given = {"test": _each(self.test), "add": _each(self.add)}
        in_memory = [name for name, sources in given.items() if not all(map(path_of, sources))]
        origin = {"inputs": self.paths, "reading": asdict(self.reading), "splitting": asdict(self.splitting)}
        return origin | ({"in_memory": in_memory} if in_memory else {})


def gather(setup: Setup, *, all_columns: bool = False, jobs: int | None = None) -> Inputs:
    data, test, add, reading, split = setup.data, setup.test, setup.add, setup.reading, setup.splitting.method
    by_time = split == "time" or (reading.time is not None and split is None)
    # An ignored patient number still says which rows belong together, so it is read, and set aside after.
    taken = {
        fold(name)
        for name in (reading.label, reading.id, reading.group, reading.time, "id", *reading.keep)
        if name
    }
    is_table = not all_columns and not ((path := path_of(data)) and path.is_dir())
    wanted = [
        name for name in reading.ignore if is_table and is_named_identifier(name) and fold(name) not in taken
    ]
    ignore = tuple(name for name in reading.ignore if name not in wanted)
    own = read_training(
        data,
        replace(reading, ignore=ignore, kinds={**reading.kinds, **dict.fromkeys(wanted, "category")}),
        jobs,
    )
    kept, ignored = (
        set(filter(None, map(Names(own.frame.columns).find, names))) for names in (reading.keep, wanted)
    )
    own, identifiers = (own, []) if all_columns else set_aside_identifiers(own, kept, ignored, by_time)
    if not own.schema.columns:
        raise InputError(NO_INPUTS)
    added = _read_more(add, own, reading, "added", jobs)
    for name, field in ((own.schema.group, "groups"), (own.schema.time, "times")):
        if name and any(getattr(part, field) is None for part in added):
            raise InputError(
                f"The added data has no column {name!r}, so its rows could not be kept from the rows that "
                "they would flatter. Add the column; leave a cell empty where a row has no value."
            )
    added = list(map(as_picked, added))
    testing = _read_more(test, own, reading, "test", jobs)
    rows = concat(own, *added)
    if own.schema.source == "mail":
        # Headers are named like columns, and the sender is both.
        headers = {"from" if fold(name) == "sender" else name for name in reading.ignore}
        rows, kept = without_columns(rows, headers), kept | set(reading.keep)
    return Inputs(own, rows, concat(*testing) if testing else None, kept, identifiers)


def path_of(source: object) -> Path | None:
    """The file or folder that a source names, if it is not standard input or already in memory."""
    return Path(source) if isinstance(source, str | os.PathLike) and source != "-" else None


def paths_of(**sources: object) -> dict[str, str]:
    """Absolute paths by name; the second of one name is "name 2"."""
    return {
        name + f" {place}" * (place > 1): str(path.resolve())
        for name, source in sources.items()
        for place, one in enumerate(_each(source), 1)
        if (path := path_of(one))
    }


def _each(source: Source | None) -> list[Source]:
    """A list of paths is several sources; any other list is the rows of one."""
    if isinstance(source, list | tuple) and all(isinstance(one, str | os.PathLike) for one in source):
        return list(source)
    return [] if source is None else [source]


def _read_more(
    source: Source | None, own: Dataset, reading: ReadOptions, topic: str, jobs: int | None
) -> list[Dataset]:
    parts = [
        read_labelled(with_own_header(one, own.schema, reading), own.schema, reading, jobs)
        for one in _each(source)
    ]
    return [replace(part, choices=tuple(replace(one, topic=topic) for one in part.choices)) for part in parts]


def with_own_header(source: Source, schema: Schema, reading: ReadOptions) -> Source:
    """A file whose header we escaped, as a table with the model's column names. Any other source as it is."""
    known = (schema.label, schema.id, schema.group, schema.time, *(column.name for column in schema.columns))
    names = escaped_names(filter(None, known))
    if not names or not (path := path_of(source)) or not path.is_file():
        return source
    frames = []
    for part in read_cells(path, request_for(reading, schema, 1, labelled=False)):
        header = part.frame.columns if isinstance(part, Cells) and part.errors is None else []
        own = {written: name for written, name in names.items() if written in header and name not in header}
        if not own or not isinstance(part, Cells):
            return source
        frames.append(part.frame.rename(own))
    return pl.concat(frames, how="diagonal_relaxed") if frames else source


def as_picked(data: Dataset) -> Dataset:
    """`pick` and `monitor` put an apostrophe before each cell that a spreadsheet would run as a formula."""
    groups, cells = (
        None if own is None else pl.select(unescaped(pl.lit(own))).to_series()
        for own in (data.groups, data.group_cells)
    )
    frame = data.frame.with_columns(unescaped(pl.col(pl.String)).name.keep())
    return replace(data, frame=frame, groups=groups, group_cells=cells)
