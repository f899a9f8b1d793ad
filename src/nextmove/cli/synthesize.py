from typing import Annotated

from typer import Context, Option

from nextmove.base.names import DEFAULT_WORKSPACE
from nextmove.cli import flags
from nextmove.cli.display import print_json


def synthesize(
    context: Context,
    output: flags.NewFolder,
    characters: Annotated[
        str | None, Option(metavar="TEXT", help="Those to draw. Default: the classes of --like, else 0 to 9.")
    ] = None,
    count: Annotated[int, Option("--count", "-n", metavar="N", help="Images of each character.")] = 200,
    like: Annotated[
        str | None, Option(metavar="DATA", help="Take the size, ink and paper from these labelled images.")
    ] = None,
    fonts: Annotated[
        list[str] | None,
        Option(
            "--font", metavar="PATH", help="A font, or a folder of them. Repeatable. Default: all installed."
        ),
    ] = None,
    seed: flags.Seed = 0,
    workspace: flags.Workspace = DEFAULT_WORKSPACE,
    as_json: flags.Json = False,
) -> None:
    """Draw labelled characters from fonts, for OCR."""
    from nextmove.loop.examples import synthesize

    written = synthesize(**flags.keywords(context, "workspace"))
    print_json(vars(written)) if as_json else print(written)
