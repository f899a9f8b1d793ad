from nextmove.base.names import DEFAULT_WORKSPACE
from nextmove.cli import flags
from nextmove.cli.display import print_json


def rollback(workspace: flags.Workspace = DEFAULT_WORKSPACE, as_json: flags.Json = False) -> None:
    """Make the run that was live before live again."""
    from nextmove.loop.rollback import rollback

    previous, run = rollback(workspace=workspace)
    if as_json:
        print_json({"run": run, "previous": previous})
    else:
        print(f"Run {run} is live again, in place of run {previous}.")
