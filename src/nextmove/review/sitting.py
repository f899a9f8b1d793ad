"""`review`: choose the deck, then serve it or write its table."""

import secrets
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import polars as pl

from nextmove.base import progress
from nextmove.base.errors import InputError
from nextmove.base.names import DEFAULT_WORKSPACE, Location
from nextmove.base.writing import replacing
from nextmove.data.read import Source
from nextmove.loop.stored import check_output
from nextmove.report.predictions import writer_for
from nextmove.review import decks
from nextmove.review.desk import Desk
from nextmove.review.past import past_run
from nextmove.review.picked import picked_deck
from nextmove.workspace.notebook import Notebook
from nextmove.workspace.workspace import Workspace

USUAL_COUNT = 100


def open_desk(
    *,
    count: int = USUAL_COUNT,
    group: int | None = None,
    suspects: bool = False,
    noted: bool = False,
    category: str | None = None,
    rows: Location | None = None,
    blind: bool = False,
    seed: int = 0,
    data: Source | None = None,
    workspace: Location = DEFAULT_WORKSPACE,
    run: int | None = None,
) -> Desk:
    asked = {
        "group": group,
        "suspects": suspects,
        "noted": noted,
        "category": category,
        "rows": rows,
        "blind": blind,
    }
    if len(given := [f"--{name}" for name, own in asked.items() if own is not None and own is not False]) > 1:
        raise InputError(f"{' and '.join(given)} each choose the rows. Give one of them.")
    if count < 1:
        raise InputError(f"-n is {count}. Give 1 or more.")
    store = Workspace(Path(workspace))
    stored, notebook = store.run(run), Notebook(store.folder)
    progress.notice(f"Using run {stored.number} in {workspace}.")
    if rows is not None:
        return Desk(picked_deck(stored, Path(rows)), notebook, stored.number)
    past = past_run(store, stored, data)
    if blind:
        deck = decks.blind_deck(past, count, seed)
    elif suspects:
        deck = decks.suspects_deck(past, count)
    elif noted or category is not None:
        deck = decks.noted_deck(past, notebook.read(), category)
    elif group is not None:
        deck = decks.group_deck(past, group, count, seed)
    else:
        deck = decks.mistakes_deck(past, count, seed)
    return Desk(deck, notebook, stored.number)


def serve(desk: Desk, port: int, announce: Callable[[str], None]) -> None:
    """Until interrupted. `announce` gets the page's address once it can be opened."""
    import uvicorn

    from nextmove.review.app import review_app

    try:
        listener = socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on port {port} ({error}). Give another --port, or none.") from error
    token = secrets.token_urlsafe(24)
    settings = uvicorn.Config(
        review_app(desk, token), log_level="error", lifespan="off", ws="none", timeout_graceful_shutdown=2
    )
    with listener, suppress(KeyboardInterrupt):
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # A browser sends nobody what follows the #, so the token is in no log and no referrer.
        announce(f"http://127.0.0.1:{listener.getsockname()[1]}/#{token}")
        uvicorn.Server(settings).run([listener])


def write_table(table: pl.DataFrame, output: Path, inputs: list[Path], workspace: Location) -> None:
    check_output(output, inputs, workspace)
    if output.suffix.lower() in (".xlsx", ".xls", ".json", ".nextmove"):
        raise InputError(f"Cannot write {output.suffix}. End --export in .csv, .tsv, .jsonl or .parquet.")
    with replacing(output) as file:
        writer_for(output)([table], file)
