"""A run keeps no data, only where it was and how it was read. Read it again."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from nextmove.base.errors import InputError
from nextmove.data.dataset import Kind, Schema
from nextmove.data.read import ReadOptions, Source
from nextmove.loop.inputs import Inputs, Setup, gather, paths_of
from nextmove.trials.splits import SplitOptions
from nextmove.workspace.workspace import StoredRun


def stored_setup(
    stored: StoredRun, data: Source | None = None, test: Source | None = None, add: Source | None = None
) -> Setup:
    """What is given stands in for what has moved, or was in memory."""
    summary, given = stored.summary(), {"data": data, "test": test, "add": add}
    paths = {name: path for name, path in summary["inputs"].items() if given.get(name.split()[0]) is None}
    for role in (role for role, source in given.items() if source is None):
        own = [path for name, path in paths.items() if name.split()[0] == role]
        remedy = f"Give it again: --{role} DATA, or {role}=."
        if role in summary.get("in_memory", ()) or (role == "data" and not own):
            raise InputError(f"Run {stored.number} had its {role}= in memory, and did not keep it. {remedy}")
        if gone := [path for path in own if not Path(path).exists()]:
            raise InputError(f"Run {stored.number} read {gone[0]}, which is no longer there. {remedy}")
        given[role] = own[0] if role == "data" else own
    paths |= paths_of(data=data, test=test, add=add)
    reading: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value for name, value in summary["reading"].items()
    }
    return Setup(
        given["data"],
        given["test"],
        given["add"],
        ReadOptions(**reading),
        SplitOptions(**summary["splitting"]),
        paths,
    )


def read_as_before(setup: Setup, before: Schema, jobs: int | None = None) -> tuple[Setup, Inputs]:
    """A text stays a text and a category a category, or the run's recipe might have no block to read it.

    Kinds are guessed, and the guess moves as data grows. The setup that is returned states those that did.
    """
    inputs = gather(setup, jobs=jobs)
    now = {column.name: column.kind for column in inputs.own.schema.columns}
    changed = {
        column.name: column.kind.value
        for column in before.columns
        if column.kind in (Kind.TEXT, Kind.CATEGORY) and now.get(column.name, column.kind) is not column.kind
    }
    if not changed:
        return setup, inputs
    setup = replace(setup, reading=replace(setup.reading, kinds={**setup.reading.kinds, **changed}))
    return setup, gather(setup, jobs=jobs)


def changed_columns(before: Schema, now: Schema) -> list[str]:
    """Those that came, went, or are of another kind."""
    old, new = ({(column.name, column.kind) for column in schema.columns} for schema in (before, now))
    return sorted({name for name, _ in old ^ new})
