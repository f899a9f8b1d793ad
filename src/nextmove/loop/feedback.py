"""Labelled rows to stored feedback, and back."""

import json
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from nextmove.base import progress
from nextmove.base.phrases import counted
from nextmove.data.dataset import Dataset, Schema
from nextmove.data.records import from_records, to_records
from nextmove.data.words import clean_categories, without_thousands
from nextmove.features.hashing import START, chain, hash_strings
from nextmove.trials.identity import content_keys
from nextmove.workspace.feedback import Lesson

WITHHELD_PERCENT = 30


def lessons_of(data: Dataset, labels: Sequence[str | None]) -> list[Lesson]:
    keys = content_keys(data)
    units, has_group = keys, np.zeros(len(keys), np.bool_)
    if (groups := _groups(data)) is not None:
        # A group's other rows would give the withheld ones away.
        has_group = groups.is_not_null().to_numpy()
        units = np.where(has_group, hash_strings(groups), keys)
    # Hashed once more, so that being withheld has nothing to do with being sealed.
    withheld = chain(START, units) % np.uint64(100) < WITHHELD_PERCENT
    names = (f"{key:016x}" for key in keys.tolist())
    return list(map(Lesson, names, labels, to_records(data), withheld.tolist(), has_group.tolist()))


def lesson_rows(lessons: Sequence[Lesson], schema: Schema) -> tuple[list[Lesson], Dataset | None]:
    """Those that have the columns and a class of `schema`, and their rows."""
    names, codes = {column.name for column in schema.columns}, {c: at for at, c in enumerate(schema.classes)}
    parsed = [(lesson, json.loads(lesson.row)) for lesson in lessons]
    usable = [(lesson, row) for lesson, row in parsed if lesson.label in codes and row.keys() >= names]
    if unusable := len(lessons) - len(usable):
        progress.notice(
            f"Left out {counted(unusable, 'row')} of feedback that a model with other columns or classes "
            "was given. Learn them again to use them."
        )
    if not usable:
        return [], None
    kept, records = zip(*usable, strict=True)
    data = from_records(records, [f"feedback {lesson.key}" for lesson in kept], schema)
    labels = np.array([codes[lesson.label] for lesson in kept], np.int32)
    return list(kept), replace(data, labels=labels, groups=_groups(data))


def _groups(data: Dataset) -> pl.Series | None:
    cells = data.group_cells
    return None if cells is None else without_thousands(clean_categories(cells)).alias("group")
