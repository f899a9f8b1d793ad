"""`learn`: keep labelled rows as feedback. No model changes until `retrain` and `promote`."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from nextmove.base import progress
from nextmove.base.errors import InputError
from nextmove.base.names import DEFAULT_WORKSPACE, Location
from nextmove.base.phrases import counted
from nextmove.data.arrivals import Arrival, arrivals
from nextmove.data.labels import NO_LABEL
from nextmove.data.read import ReadOptions, Source, match_class
from nextmove.data.slicing import part_of
from nextmove.loop.feedback import lessons_of
from nextmove.loop.inputs import as_picked, with_own_header
from nextmove.loop.stored import find_live
from nextmove.workspace.feedback import Learned, Lesson, add_lessons
from nextmove.workspace.workspace import Workspace


def learn(
    data: Source,
    *,
    as_class: object = None,
    forget: bool = False,
    label: str | None = None,
    types: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    workspace: Location = DEFAULT_WORKSPACE,
) -> Learned:
    """Store all the rows or none. A row that was learned before counts once, with its latest label."""
    if sum((as_class is not None, forget, label is not None)) > 1:
        raise InputError("--as, --label and --forget each say what the rows are. Give one of them.")
    found = find_live(None, workspace, or_latest=True)
    found.announce()
    schema = found.model.parts.schema
    given = None if as_class is None else match_class(str(as_class), schema.classes)
    options = ReadOptions(label, kinds=types or {}, encoding=encoding, sheet=sheet)
    is_told = forget or given is not None
    lessons: list[Lesson] = []
    rows = 0
    data = with_own_header(data, schema, options)
    for arrival in arrivals(data, schema, options, labels=not is_told, to_learn=True):
        _check_readable(arrival)
        batch, rows = as_picked(arrival.data), rows + len(arrival.data)
        if is_told:
            lessons += lessons_of(batch, [given] * len(batch))
        elif len(labelled := np.flatnonzero(arrival.labels != NO_LABEL)):
            names = [schema.classes[code] for code in arrival.labels[labelled]]
            lessons += lessons_of(part_of(batch, labelled), names)
    if rows and not lessons:
        raise InputError(
            "No row has a label. Say what they are with --as CLASS, name their column with --label COL, "
            "or give a folder with one entry a class."
        )
    if rows > len(lessons):
        progress.notice(f"Left out {counted(rows - len(lessons), 'row')} with no label.")
    return add_lessons(Workspace(Path(workspace)), lessons)


def _check_readable(arrival: Arrival) -> None:
    if (errors := arrival.data.errors) is not None:
        row = int(errors.is_not_null().arg_true()[0])
        raise InputError(
            f"Input {arrival.data.ids[row]} cannot be read ({errors[row]}), so nothing was learned. "
            "Mend it or remove it."
        )
