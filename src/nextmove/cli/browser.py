"""Open a page for a person who is there to see it."""

import os
import sys
from typing import Annotated

from typer import Option

Opens = Annotated[bool, Option(" /--no-open", show_default=False, help="Do not start a browser.")]


def open_page(address: str) -> None:
    # With no screen, `webbrowser` would start a text browser that takes the terminal over.
    has_screen = sys.platform in ("darwin", "win32") or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    if has_screen and sys.stdout.isatty():
        import webbrowser

        webbrowser.open(address)
