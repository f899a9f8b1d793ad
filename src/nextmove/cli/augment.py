from typing import Annotated

from typer import Context, Option

from nextmove.base.names import DEFAULT_WORKSPACE
from nextmove.cli import flags
from nextmove.cli.display import print_json


def augment(
    context: Context,
    data: flags.LabelledData,
    output: flags.NewFolder,
    ways: Annotated[
        list[str] | None,
        Option("--with", metavar="NAME", help="Such as rotate or typos. Repeatable. Default: all that fit."),
    ] = None,
    count: Annotated[int, Option("--count", "-n", metavar="N", help="Rows to alter.")] = 12,
    label: flags.Label = None,
    types: flags.Types = None,
    encoding: flags.Encoding = None,
    sheet: flags.Sheet = None,
    seed: flags.Seed = 0,
    workspace: flags.Workspace = DEFAULT_WORKSPACE,
    as_json: flags.Json = False,
) -> None:
    """Write examples of each augmentation, to look at."""
    from nextmove.loop.examples import augment

    written = augment(**flags.keywords(context, "workspace"))
    print_json(vars(written)) if as_json else print(written)
