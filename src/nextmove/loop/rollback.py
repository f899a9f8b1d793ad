"""`rollback`: make the run that was live before live again."""

from pathlib import Path

from nextmove.base.errors import InputError
from nextmove.base.names import DEFAULT_WORKSPACE, Location
from nextmove.workspace.feedback import locked
from nextmove.workspace.live import promoted, set_promoted
from nextmove.workspace.workspace import MODEL, Workspace


def rollback(*, workspace: Location = DEFAULT_WORKSPACE) -> tuple[int, int]:
    """The run that was live, and the one that is now. Nothing is loaded or measured."""
    store = Workspace(Path(workspace))
    kept = {run.number for run in store.runs() if (run.folder / MODEL).exists()}
    if promoted(store):
        with locked(store):
            *earlier, live = promoted(store)
            while earlier and (earlier[-1] not in kept or earlier[-1] == live):
                earlier.pop()
            if earlier:
                set_promoted(store, earlier)
                return live, earlier[-1]
    raise InputError(
        f"No earlier promoted run is left in {workspace}. Make another live with "
        "`nextmove promote --run N --force`."
    )
