from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from nextmove.base.errors import InputError
from nextmove.base.names import DEFAULT_WORKSPACE
from nextmove.cli import flags
from nextmove.cli.display import print_json, print_run

if TYPE_CHECKING:
    from nextmove.loop.run_result import Run


def compare(
    before: Annotated[int, Argument(metavar="A", help="A run's number.")],
    after: Annotated[int, Argument(metavar="B", help="The run to set against it.")],
    workspace: flags.Workspace = DEFAULT_WORKSPACE,
    as_json: flags.Json = False,
) -> None:
    """Compare two runs on the same rows."""
    from nextmove.loop.compare import compare

    contrast = compare(before, after, workspace=workspace)
    print_json(contrast.to_dict()) if as_json else print(contrast)


def print_change(run: "Run", workspace: str, as_json: bool) -> None:
    """A run, and how it compares with the one that it was made from."""
    from nextmove.loop.compare import compare
    from nextmove.loop.history import runs
    from nextmove.report.layout import paragraph

    (facts,) = (one for one in runs(workspace) if one["run"] == run.number)
    contrast = None
    # With very few rows there is no comparison, and the run stands all the same.
    with suppress(InputError):
        contrast = compare(facts["parent"], facts["run"], workspace=workspace)
    if as_json:
        gain = contrast and contrast.to_dict()["gain"]
        print_json(run.to_dict() | {"parent": facts["parent"], "applied": facts["applied"], "gain": gain})
        return
    print_run(run, False)
    print(*paragraph(contrast.headline if contrast else ""), sep="\n")
