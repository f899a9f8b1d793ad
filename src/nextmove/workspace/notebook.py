"""What people noted about rows in `review`: a log of changes, each saved before it is acknowledged.

Nothing is ever overwritten. A change names one row and one thing about it, so two tabs cannot lose each
other's work, and undoing marks a change as void.
"""

import json
import sqlite3
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path

from nextmove.workspace.database import DATABASE, transaction

# Keys are text, because SQLite's integers are signed.
_TABLES = """
CREATE TABLE IF NOT EXISTS noted_rows (
    number INTEGER PRIMARY KEY, key TEXT NOT NULL, id TEXT NOT NULL, given TEXT, cells TEXT NOT NULL,
    excerpt TEXT NOT NULL, has_twins INTEGER NOT NULL);
CREATE INDEX IF NOT EXISTS noted_keys ON noted_rows (key);
CREATE TABLE IF NOT EXISTS noted_changes (
    number INTEGER PRIMARY KEY, row INTEGER NOT NULL REFERENCES noted_rows, kind TEXT NOT NULL, value TEXT,
    given TEXT, wrong INTEGER NOT NULL, run INTEGER NOT NULL, tab TEXT NOT NULL, saved TEXT NOT NULL,
    undone INTEGER NOT NULL DEFAULT 0);
CREATE TABLE IF NOT EXISTS noted_aliases (
    row INTEGER NOT NULL REFERENCES noted_rows, key TEXT NOT NULL, PRIMARY KEY (row, key));
CREATE TABLE IF NOT EXISTS noted_equals (
    change INTEGER PRIMARY KEY REFERENCES noted_changes, equals INTEGER NOT NULL);
"""


class Act(StrEnum):
    TAG = "tag"
    UNTAG = "untag"
    LABEL = "label"  # with no value: back to the data's own
    READ = "read"
    ANSWER = "answer"  # in blind mode


@dataclass(frozen=True)
class Identity:
    """A row by its content. The id and the label only tell equal rows apart."""

    key: int
    id: str
    given: str | None  # its label in the data; None for a row of a pool
    cells: dict[str, int]  # each column's part of the key, which finds the row when columns come and go
    excerpt: str
    has_twins: bool  # other rows have its key


@dataclass(frozen=True)
class Change:
    act: Act
    value: str | None
    wrong: bool  # the run made a mistake on the row
    run: int
    tab: str  # which may undo it
    equals: int  # rows with this one's content and label, itself included


@dataclass(eq=False)
class Note:
    """What the changes to one row add up to."""

    number: int
    row: Identity
    given: str | None  # the label that `label` replaces
    keys: list[int]  # under every set of columns that a run has seen the row with
    tags: dict[str, bool] = field(default_factory=dict)  # whether the row was a mistake when it got each
    label: str | None = None
    equals: int = 0  # rows that had its content and `given` when it got `label`; 0 if unknown
    answer: str | None = None
    is_read: bool = False
    run: int = 0  # of the last change
    saved: str = ""

    @property
    def is_correction(self) -> bool:
        return self.label is not None and self.given not in (None, self.label)

    def corrects(self, label: str, classes: Collection[str]) -> str:
        """What a row with this label gets. Only the label that the correction was made on is replaced."""
        return self.label if self.label and self.label in classes and label == self.given else label


@dataclass(frozen=True)
class Notes:
    rows: tuple[Note, ...] = ()
    categories: tuple[str, ...] = ()  # in use, oldest first


class Notebook:
    def __init__(self, workspace: Path) -> None:
        self._workspace = workspace

    def read(self) -> Notes:
        if not (self._workspace / DATABASE).exists():
            return Notes()
        with transaction(self._workspace, _TABLES) as database:
            notes = {
                number: Note(
                    number, Identity(int(key), id, given, json.loads(cells), *rest), given, [int(key)]
                )
                for number, key, id, given, cells, *rest in database.execute("SELECT * FROM noted_rows")
            }
            for number, key in database.execute("SELECT row, key FROM noted_aliases"):
                notes[number].keys.append(int(key))
            changes = database.execute(
                "SELECT row, kind, value, given, wrong, run, saved, coalesce(equals, 0) FROM noted_changes "
                "LEFT JOIN noted_equals ON change = number WHERE NOT undone ORDER BY number"
            ).fetchall()
        for number, *change in changes:
            _replay(notes[number], *change)
        used = {name for note in notes.values() for name in note.tags}
        named = dict.fromkeys(value for _, act, value, *_ in changes if act == Act.TAG and value in used)
        return Notes(tuple(notes.values()), tuple(named))

    def save(self, row: Identity, change: Change, number: int | None = None) -> int:
        """`number` is that of the row's note, where it is known to have one. Returns it."""
        now = datetime.now(UTC).isoformat(timespec="seconds")
        with transaction(self._workspace, _TABLES) as database:
            number = number or _number_of(database, row)
            database.execute(
                "INSERT INTO noted_changes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, 0)",
                (number, change.act, change.value, row.given, change.wrong, change.run, change.tab, now),
            )
            database.execute("INSERT INTO noted_equals VALUES (last_insert_rowid(), ?)", [change.equals])
        return number

    def undo(self, tab: str) -> tuple[int, Act, str | None] | None:
        """Void the tab's last change. Returns its note's number, and what it was."""
        with transaction(self._workspace, _TABLES) as database:
            last = database.execute(
                "SELECT number, row, kind, value FROM noted_changes WHERE tab = ? AND NOT undone "
                "ORDER BY number DESC",
                (tab,),
            ).fetchone()
            if last is None:
                return None
            database.execute("UPDATE noted_changes SET undone = 1 WHERE number = ?", last[:1])
        return last[1], Act(last[2]), last[3]

    def add_keys(self, keys: Iterable[tuple[Note, int]]) -> None:
        if new := [(note.number, str(key)) for note, key in keys if key not in note.keys]:
            with transaction(self._workspace, _TABLES) as database:
                database.executemany("INSERT OR IGNORE INTO noted_aliases VALUES (?, ?)", new)


def _number_of(database: sqlite3.Connection, row: Identity) -> int:
    known = (str(row.key), row.id, row.given)
    find = "SELECT number FROM noted_rows WHERE key = ? AND id = ? AND given IS ?"
    add = "INSERT INTO noted_rows VALUES (NULL, ?, ?, ?, ?, ?, ?)"
    if found := database.execute(find, known).fetchone():
        return int(found[0])
    return database.execute(add, (*known, json.dumps(row.cells), row.excerpt, row.has_twins)).lastrowid or 0


def _replay(
    note: Note, act: str, value: str, given: str | None, wrong: int, run: int, saved: str, equals: int
) -> None:
    if act == Act.TAG:
        note.tags[value] = bool(wrong)
    elif act == Act.UNTAG:
        note.tags.pop(value, None)
    elif act == Act.LABEL:
        note.label, note.given, note.equals = value, given, equals
    elif act == Act.ANSWER:
        note.answer = value
    note.is_read |= act != Act.ANSWER and given is not None
    note.run, note.saved = run, saved
