from typing import Annotated

from typer import Argument

from nextmove.base import progress
from nextmove.base.names import DEFAULT_WORKSPACE
from nextmove.cli import flags


def fetch(
    name: Annotated[str, Argument(metavar="NAME", help="Such as facebook/dinov2-small.")],
    workspace: flags.Workspace = DEFAULT_WORKSPACE,
) -> None:
    """Download a pretrained model that a recipe names."""
    from nextmove.networks.hub import download

    download(name)
    progress.notice(f"{name} is now on this machine.")
