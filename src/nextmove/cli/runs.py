from nextmove.base.names import DEFAULT_WORKSPACE
from nextmove.cli import flags
from nextmove.cli.display import print_json


def runs(workspace: flags.Workspace = DEFAULT_WORKSPACE, as_json: flags.Json = False) -> None:
    """List the workspace's runs."""
    from nextmove.loop.history import runs
    from nextmove.report.history import history_text

    found = runs(workspace)
    if as_json:
        print_json({"runs": found})
    else:
        print(history_text(found) if found else "No runs yet. Start with `nextmove run DATA`.")
