from typing import Annotated

from typer import Argument, Context

from nextmove.base.names import DEFAULT_WORKSPACE
from nextmove.cli import flags
from nextmove.cli.compare import print_change


def apply(
    context: Context,
    moves: Annotated[list[str], Argument(metavar="MOVE...", help="As `run` and `try` name them.")],
    pretrained: flags.Pretrained = None,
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
    """Make a new run with some moves."""
    from nextmove.loop.trying import apply

    print_change(apply(**flags.keywords(context)), workspace, as_json)
