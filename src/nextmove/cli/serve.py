import os
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option

from nextmove.base import progress
from nextmove.base.names import DEFAULT_WORKSPACE
from nextmove.cli import flags
from nextmove.cli.display import Terminal, print_json
from nextmove.cli.filter import Spam


def serve(
    context: Context,
    port: Annotated[int, Option(metavar="N", help="For HTTP. 0 takes a free one.")] = 8080,
    host: Annotated[str, Option(metavar="ADDRESS", help="For HTTP. Another needs a token.")] = "127.0.0.1",
    token_file: Annotated[
        str | None, Option(metavar="FILE", help="Holds the HTTP token. Default: NEXTMOVE_TOKEN.")
    ] = None,
    spamd_port: Annotated[int | None, Option(metavar="N", help="Also speak spamd, on this port.")] = None,
    spamd_host: Annotated[str, Option(metavar="ADDRESS", help="Another needs --allow.")] = "127.0.0.1",
    allow: Annotated[
        list[str] | None,
        Option(metavar="NETWORK", help="Who may use spamd, such as 10.0.0.0/24. Repeatable."),
    ] = None,
    spam: Spam = None,
    workers: Annotated[int, Option(metavar="N", help="Processes that answer.")] = 1,
    feedback: Annotated[bool, Option("--feedback", help="Accept POST /feedback and spamd's TELL.")] = False,
    log_inputs: Annotated[bool, Option("--log-inputs", help="Log raw inputs too, to sample from.")] = False,
    log_days: Annotated[float, Option(metavar="N", help="How long the log is kept. 0 logs nothing.")] = 30,
    max_bytes: Annotated[int, Option(metavar="N", help="The largest request.")] = 25 << 20,
    timeout: Annotated[float, Option(metavar="SECONDS", help="For a request to arrive whole.")] = 10,
    name: Annotated[str, Option("--name", metavar="NAME", help="The model's, in /v2/models.")] = "nextmove",
    model: flags.ModelFile = None,
    workspace: flags.Workspace = DEFAULT_WORKSPACE,
    as_json: flags.Json = False,
) -> None:
    """Serve the promoted model over HTTP and spamd, and follow promotions."""
    # Batches are small, so more cores are better spent on --workers.
    os.environ.setdefault("POLARS_MAX_THREADS", "1")
    from nextmove.serving.server import serve
    from nextmove.serving.settings import Settings

    def announce(facts: dict[str, Any]) -> None:
        spamd = f", and spamd on {facts['spamd']}" if facts["spamd"] else ""
        progress.notice(f"Serving on {facts['http']}{spamd}. Ctrl-C stops it.")
        if as_json:
            print_json(facts)
            sys.stdout.flush()

    token = Path(token_file).read_text(errors="replace") if token_file else os.environ.get("NEXTMOVE_TOKEN")
    given: dict[str, Any] = flags.keywords(context, "token_file") | {"allow": tuple(allow or ())}
    serve(Settings(**given, token=token and token.strip()), announce, Terminal)
