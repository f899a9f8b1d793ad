"""The notes of a workspace as a table."""

from pathlib import Path

import polars as pl

from nextmove.base.names import DEFAULT_WORKSPACE, Location
from nextmove.loop.notes import known_category
from nextmove.workspace.notebook import Notebook, Notes
from nextmove.workspace.workspace import Workspace

_TEXTS = ("id", "given", "corrected", "categories", "blind", "excerpt", "saved")


def notes(workspace: Location = DEFAULT_WORKSPACE, *, category: str | None = None) -> pl.DataFrame:
    """A line for each row that got a tag, a label or a blind answer in `review`, or that has this tag."""
    store = Workspace(Path(workspace))
    store.run(None)
    noted = Notebook(store.folder).read()
    if category is not None:
        name = known_category(category, noted.categories)
        noted = Notes(tuple(note for note in noted.rows if name in note.tags))
    return notes_table(noted)


def notes_table(noted: Notes) -> pl.DataFrame:
    lines = [
        (
            note.row.id,
            note.given,
            note.label,
            "; ".join(note.tags) or None,
            note.answer,
            note.row.excerpt,
            note.saved,
            note.run,
        )
        for note in noted.rows
        if note.tags or note.label or note.answer
    ]
    return pl.DataFrame(lines, {**dict.fromkeys(_TEXTS, pl.String), "run": pl.Int64}, orient="row")
