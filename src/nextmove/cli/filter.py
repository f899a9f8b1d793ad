import os
import sys
from typing import Annotated

from typer import Exit, Option

from nextmove.base.errors import InputError
from nextmove.base.names import DEFAULT_WORKSPACE
from nextmove.cli import flags
from nextmove.cli.display import complain

TRY_AGAIN = 75  # EX_TEMPFAIL: the mail system keeps the message
Spam = Annotated[
    str | None, Option(metavar="CLASS", help="The class that is spam, if its name does not say.")
]


def filter(
    spam: Spam = None, model: flags.ModelFile = None, workspace: flags.Workspace = DEFAULT_WORKSPACE
) -> None:
    """Add verdict headers to the message on standard input. Any failure exits 75, with no output."""
    try:
        from nextmove.loop.stored import find_live
        from nextmove.serving.pipe import filtered

        found = find_live(model, workspace)
        # Mail systems log or bounce what a filter says.
        if sys.stderr and sys.stderr.isatty():
            found.announce()
        rest = memoryview(filtered(sys.stdin.buffer.read(), found.model, spam))
        while rest:
            rest = rest[os.write(sys.stdout.fileno(), rest) :]
    except (Exception, KeyboardInterrupt) as error:
        complain(str(error) if isinstance(error, InputError) else f"The filter failed: {error!r}")
        raise Exit(TRY_AGAIN) from error
