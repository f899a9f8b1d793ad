"""What `pick` knows of a stored run: the rows that have labels, and examples of its mistakes."""

from dataclasses import replace

import numpy as np
import polars as pl

from nextmove.base import progress
from nextmove.base.arrays import Keys, Rows
from nextmove.base.errors import InputError
from nextmove.data.read import Source
from nextmove.data.slicing import part_of
from nextmove.loop.feedback import lesson_rows
from nextmove.loop.notes import category_keys
from nextmove.loop.rereading import read_as_before, stored_setup
from nextmove.model.parts import Parts
from nextmove.moves.candidates import Known
from nextmove.trials.identity import content_keys, row_keys
from nextmove.workspace.feedback import all_lessons
from nextmove.workspace.held_out import held_out
from nextmove.workspace.workspace import StoredRun, Workspace

MOST_LABELLED = 40_000
MOST_EXAMPLES = 300  # mistakes, of each kind


def known_rows(
    store: Workspace,
    stored: StoredRun,
    parts: Parts,
    moved: tuple[Source | None, ...],
    group: int | None,
    category: str | None,
) -> Known:
    """`moved` stands in for the run's data, test and added rows. With no aim, every error group counts."""
    schema, groups = parts.schema, dict(enumerate(stored.summary().get("error_groups", []), 1))
    if group is not None and group not in groups:
        raise InputError(
            f"Run {stored.number} has {len(groups)} error groups, so no group {group}. Leave --group out."
        )
    try:
        _, inputs = read_as_before(stored_setup(stored, *moved), schema)
    except InputError as error:
        if any(one is not None for one in (*moved, group, category)):
            raise
        progress.notice(f"Rows that the run has already may be picked. {error}")
        return Known(np.empty(0, np.uint64), parts.no_rows(), {})
    if inputs.own.schema.columns != schema.columns:
        raise InputError(
            f"The data's columns have changed since run {stored.number}. Start again with `nextmove run`."
        )
    _, feedback = lesson_rows(all_lessons(store), schema)
    keys, own = row_keys(inputs.rows), replace(inputs.own, schema=schema, labels=None)
    own_keys, mistakes = keys[: len(own)], {}
    if category is not None:
        mistakes[f"the rows tagged “{category}”"] = _rows_tagged(category, store, own_keys)
    for number, one in groups.items():
        if number == group or (group is None and category is None):
            name = f"the mistakes of group {number} ({one['description']})"
            mistakes[name] = _rows_called(one["ids"], stored, own.ids, own_keys)
    labelled = part_of(inputs.rows, np.argsort(keys)[:MOST_LABELLED])
    return Known(
        np.concatenate([content_keys(one) for one in (inputs.rows, inputs.testing, feedback) if one]),
        replace(labelled, schema=schema, labels=None),
        {name: part_of(own, rows[:MOST_EXAMPLES]) for name, rows in mistakes.items() if len(rows)},
    )


def _rows_tagged(category: str, store: Workspace, keys: Keys) -> Rows:
    tagged = np.isin(keys, np.array(category_keys(store, category), np.uint64))
    if not tagged.any():
        raise InputError(
            f"No row of the run's data has the tag {category!r}. Tag some with `nextmove review`."
        )
    return np.flatnonzero(tagged)


def _rows_called(wanted: list[str], stored: StoredRun, ids: pl.Series, keys: Keys) -> Rows:
    """By their content, since an id may be a row's number in a file that has changed."""
    with held_out(stored) as rows:
        held = rows.filter(pl.col("id").is_in(wanted))
    return np.flatnonzero(np.isin(keys, held["key"]) if "key" in held else ids.is_in(wanted))
