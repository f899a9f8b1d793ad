from typing import Annotated

from typer import Option

from nextmove.base.names import DEFAULT_WORKSPACE
from nextmove.cli import flags
from nextmove.cli.browser import Opens, open_page
from nextmove.cli.display import Examples, print_json


def report(
    output: Annotated[
        str | None, Option("--output", "-o", metavar="FILE", help="Write it here, and do not open it.")
    ] = None,
    examples: Examples = True,
    opens: Opens = True,
    run: flags.RunNumber = None,
    workspace: flags.Workspace = DEFAULT_WORKSPACE,
    as_json: flags.Json = False,
) -> None:
    """Open a run's report, or write a copy to send."""
    from nextmove.loop.reporting import report
    from nextmove.report.layout import harmless

    path = report(output, examples=examples, workspace=workspace, run=run)
    if as_json:
        print_json({"report": str(path)})
        return
    print(harmless(str(path)))
    if opens and output is None:
        open_page(path.resolve().as_uri())
