from typing import Annotated

from typer import Argument

from nextmove.base import progress
from nextmove.base.names import DEFAULT_WORKSPACE
from nextmove.cli import flags
from nextmove.cli.display import print_json


def export(
    file: Annotated[str, Argument(metavar="FILE", help="Where to write it, such as spam.nextmove.")],
    run: flags.RunNumber = None,
    workspace: flags.Workspace = DEFAULT_WORKSPACE,
    as_json: flags.Json = False,
) -> None:
    """Write a run's model as one portable file."""
    from nextmove.loop.stored import export

    origin = export(file, workspace=workspace, run=run).origin
    progress.notice(f"Wrote {file}.")
    if as_json:
        print_json({"model": origin, "output": file})
