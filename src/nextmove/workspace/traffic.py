"""The server's log: a summary for each hour, and the latest scores. It has a database of its own."""

import json
import math
import sqlite3
from collections.abc import Sequence
from contextlib import AbstractContextManager
from itertools import accumulate
from typing import NamedTuple

from nextmove.monitoring.summary import Summary
from nextmove.workspace.database import DATABASE, transaction
from nextmove.workspace.workspace import Workspace

FOLDER = "served"
HOUR, DAY = 3600, 86_400
MOST_SCORES, MOST_INPUT_BYTES = 200_000, 256 << 20
TABLES = """
CREATE TABLE IF NOT EXISTS hours (model TEXT, start INTEGER, summary TEXT, PRIMARY KEY (model, start));
CREATE TABLE IF NOT EXISTS scores (
    serial INTEGER PRIMARY KEY, model TEXT, time REAL, label TEXT, probability REAL, input TEXT, bytes INTEGER
);
"""


class Scores(NamedTuple):
    labels: list[str]
    probabilities: list[float]  # of those labels
    inputs: list[str] | None  # JSON, if inputs are logged


def _opened(store: Workspace) -> AbstractContextManager[sqlite3.Connection]:
    return transaction(store.folder / FOLDER, TABLES)


def has_log(store: Workspace) -> bool:
    return (store.folder / FOLDER / DATABASE).exists()


def record(
    store: Workspace, model: str, now: float, summary: Summary, scores: Scores, keep_days: float
) -> None:
    """Add to the log, and drop what is too old or too much."""
    (store.folder / FOLDER).mkdir(exist_ok=True)
    hour = (model, int(now) // HOUR * HOUR)
    with _opened(store) as database:
        for (before,) in database.execute("SELECT summary FROM hours WHERE model = ? AND start = ?", hour):
            summary += Summary.from_json(before)
        database.execute("INSERT OR REPLACE INTO hours VALUES (?, ?, ?)", (*hour, summary.to_json()))
        # `bytes` is a running total, so the excess is found without adding anything up.
        (total,) = database.execute("SELECT bytes FROM scores ORDER BY serial DESC LIMIT 1").fetchone() or [0]
        inputs: Sequence[str | None] = scores.inputs or [None] * len(scores.labels)
        totals = list(accumulate((len(one.encode()) if one else 0 for one in inputs), initial=total))
        # One statement: with one a row, this thread would queue for the GIL once for each.
        rows = json.dumps(list(zip(scores.labels, scores.probabilities, inputs, totals[1:], strict=True)))
        cells = ", ".join(f"json_extract(value, '$[{at}]')" for at in range(4))
        database.execute(
            f"INSERT INTO scores SELECT NULL, ?, ?, {cells} FROM json_each(?)", [model, now, rows]
        )
        _trim(database, now - keep_days * DAY, totals[-1])


def expire(store: Workspace, now: float, keep_days: float) -> None:
    if has_log(store):
        with _opened(store) as database:
            # With no days to keep, the hour under way goes too.
            _trim(database, now - keep_days * DAY if keep_days else math.inf, 0)


def _trim(database: sqlite3.Connection, oldest: float, total_bytes: int) -> None:
    database.execute("PRAGMA secure_delete = ON")
    database.execute("DELETE FROM hours WHERE start < ?", [oldest - HOUR])
    database.execute("DELETE FROM scores WHERE serial <= (SELECT max(serial) FROM scores) - ?", [MOST_SCORES])
    first_kept = "SELECT serial FROM scores WHERE time >= ? AND bytes > ? ORDER BY serial LIMIT 1"
    database.execute(
        f"DELETE FROM scores WHERE serial < coalesce(({first_kept}), 1e18)",
        [oldest, total_bytes - MOST_INPUT_BYTES],
    )


def logged_hours(store: Workspace, model: str) -> dict[int, Summary]:
    """By the time at which each starts, oldest first."""
    if not has_log(store):
        return {}
    with _opened(store) as database:
        found = database.execute("SELECT start, summary FROM hours WHERE model = ? ORDER BY start", [model])
        return {start: Summary.from_json(summary) for start, summary in found}


def logged_inputs(store: Workspace, model: str, since: float, most: int) -> dict[int, str]:
    """A random sample, by serial number."""
    with _opened(store) as database:
        chosen = (
            "SELECT serial FROM scores WHERE model = ? AND time >= ? AND input IS NOT NULL "
            "ORDER BY random() LIMIT ?"
        )
        query = f"SELECT serial, input FROM scores WHERE serial IN ({chosen}) ORDER BY random()"
        return dict(database.execute(query, [model, since, most]))
