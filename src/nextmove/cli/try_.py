from typing import Annotated

from typer import Argument, Context

from nextmove.base.names import DEFAULT_WORKSPACE
from nextmove.cli import flags
from nextmove.cli.display import print_json


def try_(
    context: Context,
    moves: Annotated[
        list[str] | None, Argument(metavar="[MOVE]...", help="Default: all that are quick.")
    ] = None,
    pretrained: flags.Pretrained = None,
    offline: flags.Offline = False,
    data: flags.MovedData = None,
    test: flags.MovedTest = None,
    add: flags.MovedAdd = None,
    run: flags.RunNumber = None,
    jobs: flags.Jobs = None,
    cluster: flags.Cluster = None,
    workspace: flags.Workspace = DEFAULT_WORKSPACE,
    as_json: flags.Json = False,
) -> None:
    """Measure moves, each alone. No run is made."""
    from nextmove.loop.trying import try_moves

    tried = try_moves(**flags.keywords(context))
    print_json(tried.to_dict()) if as_json else print(tried)
