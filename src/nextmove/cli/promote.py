from typing import Annotated

from typer import Context, Exit, Option

from nextmove.base.names import DEFAULT_WORKSPACE
from nextmove.cli import flags
from nextmove.cli.display import print_json


def promote(
    context: Context,
    force: Annotated[bool, Option("--force", help="Promote it whatever speaks against it.")] = False,
    run: flags.RunNumber = None,
    jobs: flags.Jobs = None,
    workspace: flags.Workspace = DEFAULT_WORKSPACE,
    as_json: flags.Json = False,
) -> None:
    """Make a run live for `serve` and `filter`. Exits 1 if it is refused."""
    from dataclasses import asdict

    from nextmove.loop.promote import promote
    from nextmove.report.promotion import promotion_text

    result = promote(**flags.keywords(context))
    if as_json:
        print_json(asdict(result))
    else:
        print(promotion_text(result))
    if not result.promoted:
        raise Exit(1)
