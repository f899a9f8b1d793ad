"""Labels that people gave to new rows, with those rows."""

import json
import sqlite3
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from nextmove.workspace.database import DATABASE, transaction
from nextmove.workspace.workspace import Workspace

TABLES = """
CREATE TABLE IF NOT EXISTS feedback (
    serial INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    label TEXT,
    row TEXT,
    withheld INTEGER NOT NULL,
    learned TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);
"""


class Lesson(NamedTuple):
    key: str  # of the row's content
    label: str | None  # None forgets the row
    row: str  # JSON
    withheld: bool  # from training, so that it can judge a promotion
    by_group: bool = False  # whether its group, and not its content, settled that


@dataclass
class Learned:
    new: int = 0
    repeated: int = 0
    corrected: int = 0
    forgotten: int = 0
    total: int = 0  # rows of feedback in the workspace


@contextmanager
def locked(store: Workspace) -> Iterator[sqlite3.Connection]:
    with transaction(store.folder, TABLES) as database:
        yield database


def add_lessons(store: Workspace, lessons: Iterable[Lesson]) -> Learned:
    """All are on disk when this returns, or none is."""
    tally = Learned()
    with locked(store) as database:
        database.execute("PRAGMA secure_delete = ON")
        for key, label, row, withheld, by_group in lessons:
            known = database.execute("SELECT label, row FROM feedback WHERE key = ?", [key]).fetchone()
            before, stored_row = known or (None, "")
            if stored_row and label is not None:
                row = _merged(stored_row, row)
                if by_group and row != stored_row:
                    # It may just have gained its group. `promote` knows the rows that have trained meanwhile.
                    database.execute("UPDATE feedback SET withheld = ? WHERE key = ?", [withheld, key])
            if label == before:
                tally.repeated += label is not None
                if label is not None and row != stored_row:
                    database.execute("UPDATE feedback SET row = ? WHERE key = ?", [row, key])
                continue
            tally.new += before is None
            tally.forgotten += label is None
            tally.corrected += None not in (label, before)
            # A forgotten row keeps its key, so that one which has trained is never withheld again.
            database.execute(
                "INSERT INTO feedback (key, label, row, withheld) VALUES (?, ?, ?, ?) "
                "ON CONFLICT (key) DO UPDATE SET label = excluded.label, row = excluded.row",
                [key, label, None if label is None else row, withheld],
            )
        (tally.total,) = database.execute("SELECT count(label) FROM feedback").fetchone()
    return tally


def _merged(stored: str, row: str) -> str:
    """A key ignores a row's group and time, and the case of the columns' names. A model may need any."""
    if row == stored:
        return stored
    old, new = json.loads(stored), json.loads(row)
    merged = new | old | {name: value for name, value in new.items() if value is not None}
    return stored if merged == old else json.dumps(merged)


def all_lessons(store: Workspace) -> list[Lesson]:
    """Oldest first."""
    if not (store.folder / DATABASE).exists():
        return []
    with locked(store) as database:
        query = "SELECT key, label, row, withheld FROM feedback WHERE label IS NOT NULL ORDER BY serial"
        return [Lesson(*found) for found in database.execute(query)]


@contextmanager
def feedback_copy(store: Workspace) -> Iterator[Workspace]:
    """For looking only: joining feedback to a run's rows releases some of it, which is then forgotten."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Workspace(Path(folder))
        add_lessons(copy, all_lessons(store))
        yield copy


def release(database: sqlite3.Connection, keys: Iterable[str]) -> None:
    """From now on these rows may train, and never judge."""
    database.executemany("UPDATE feedback SET withheld = 0 WHERE key = ?", ([key] for key in keys))
