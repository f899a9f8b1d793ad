from typing import Annotated

from typer import Context, Option

from nextmove.base.names import DEFAULT_WORKSPACE
from nextmove.cli import flags
from nextmove.cli.display import print_run


def retrain(
    context: Context,
    data: Annotated[
        str | None, Option("--data", metavar="DATA", help="The training data, if it has moved.")
    ] = None,
    recent: Annotated[
        int | None, Option(metavar="N", help="Train on the latest N rows only, of the data and the feedback.")
    ] = None,
    keep_all: Annotated[
        bool, Option("--keep-all", help="Keep every row and weigh all alike, even after drift.")
    ] = False,
    run: Annotated[int | None, Option(metavar="N", help="Start from this run, not the promoted one.")] = None,
    jobs: flags.Jobs = None,
    mlflow: flags.Mlflow = False,
    workspace: flags.Workspace = DEFAULT_WORKSPACE,
    as_json: flags.Json = False,
) -> None:
    """Make a candidate from the data plus the feedback."""
    from nextmove.loop.retrain import retrain

    print_run(retrain(**flags.keywords(context)), as_json)
    if not as_json:
        print("It is not live. Next: nextmove promote")
