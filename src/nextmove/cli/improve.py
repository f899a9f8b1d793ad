import time
from typing import Annotated

from typer import Context, Option

from nextmove.base.names import DEFAULT_WORKSPACE
from nextmove.cli import flags
from nextmove.cli.compare import print_change


def improve(
    context: Context,
    budget: Annotated[float, Option(metavar="SECONDS", help="The time to spend.")] = 60,
    offline: flags.Offline = False,
    data: flags.MovedData = None,
    test: flags.MovedTest = None,
    add: flags.MovedAdd = None,
    run: flags.RunNumber = None,
    jobs: flags.Jobs = None,
    cluster: flags.Cluster = None,
    mlflow: flags.Mlflow = False,
    workspace: flags.Workspace = DEFAULT_WORKSPACE,
    as_json: flags.Json = False,
) -> None:
    """Try and apply moves until the time is spent."""
    start = time.monotonic()
    from nextmove.loop.improve import improve

    print_change(improve(**flags.keywords(context), spent=time.monotonic() - start), workspace, as_json)
