"""Which run's model is in production, and which ones were before it."""

import json
from datetime import UTC, datetime

from nextmove.base.errors import InputError
from nextmove.base.writing import replacing
from nextmove.workspace.workspace import StoredRun, Workspace, read_object

LIVE = "live.json"


def promoted(store: Workspace) -> list[int]:
    """The live run last; `rollback` goes to the one before. Reading takes no lock and writes nothing."""
    path = store.folder / LIVE
    if not path.exists():
        return []
    remedy = "Remove it, and promote a run again."
    runs = read_object(path, remedy).get("runs")
    if not isinstance(runs, list) or not all(type(number) is int for number in runs):
        raise InputError(f"{path} is damaged: it lists no runs. {remedy}")
    return runs


def highest_promoted(store: Workspace) -> int:
    """A new run that took the number of a promoted one, since deleted, would be live unasked."""
    try:
        return max(promoted(store), default=0)
    except InputError:
        return 0  # A damaged list makes nothing live, and must not cost a finished run.


def live_run(store: Workspace) -> StoredRun | None:
    runs = promoted(store)
    return store.run(runs[-1]) if runs else None


def set_promoted(store: Workspace, runs: list[int]) -> None:
    """Call it within a transaction, which keeps two commands from doing so at once."""
    with replacing(store.folder / LIVE) as file:
        file.write(json.dumps({"runs": runs, "since": datetime.now(UTC).isoformat()}).encode())
