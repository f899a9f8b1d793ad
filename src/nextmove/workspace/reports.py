"""Where reports are kept: a run's in its folder, an audit's in a numbered folder of its own."""

import os
from contextlib import suppress
from itertools import count
from pathlib import Path

from nextmove.base.writing import replacing
from nextmove.workspace.workspace import Workspace

REPORT = "report.html"
USUAL_NAMES = ("train", "training", "data", "test")


def write_page(path: Path, page: str) -> Path:
    with replacing(path) as file:
        # A file's name may hold bytes that are no text.
        file.write(page.encode(errors="backslashreplace"))
    return path


def keep_audit(store: Workspace, page: str) -> Path:
    store.create()
    for number in count(1):
        with suppress(FileExistsError):
            (folder := store.folder / "audits" / str(number)).mkdir(parents=True)
            break
    return write_page(folder / REPORT, page)


def title_of(source: object) -> str | None:
    """A file's name, with its folder's where that says more. A whole path is private."""
    if not isinstance(source, str | os.PathLike) or source == "-":
        return None
    path = Path(source).resolve()
    return f"{path.parent.name}/{path.name}" if path.stem.lower() in USUAL_NAMES else path.name
