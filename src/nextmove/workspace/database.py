"""The one SQLite file of a workspace, for what people typed or sent."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from nextmove.base.errors import InputError

DATABASE = "notes.sqlite"


@contextmanager
def transaction(workspace: Path, tables: str) -> Iterator[sqlite3.Connection]:
    """All of the block or none is saved. `tables` is a script of CREATE ... IF NOT EXISTS."""
    try:
        with closing(sqlite3.connect(workspace / DATABASE, timeout=30, isolation_level=None)) as connection:
            connection.executescript(f"BEGIN IMMEDIATE; {tables}")
            with connection:
                yield connection
    except sqlite3.DatabaseError as error:
        raise InputError(
            f"Cannot use {workspace / DATABASE} ({error}). Check it, or restore a copy."
        ) from error
