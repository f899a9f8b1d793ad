"""Files that appear whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from nextmove.base.errors import InputError


def unfinished_beside(path: Path) -> Path:
    """A hidden, unused name on the same file system, from which a rename to `path` is atomic."""
    return path.with_name(f".unfinished-{secrets.token_hex(8)}")


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[BinaryIO]:
    """Open a file that takes `path`'s place only if the block succeeds."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file to write.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}. Create it first.")
    # /dev/stdout may lead to a file that the shell is appending to.
    if path.exists() and (not path.is_file() or path.parent in (Path("/dev"), Path("/dev/fd"))):
        with path.open("ab") as device:
            yield device
        return
    path = path.resolve()
    draft = unfinished_beside(path)
    try:
        with draft.open("xb") as file:
            if path.exists():
                draft.chmod(path.stat().st_mode)
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """A folder to fill, which takes `path`'s name only if the block succeeds."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError(f"{path} is not an empty folder, and nothing is overwritten. Give a new name.")
    path = path.resolve()
    draft = unfinished_beside(path)
    draft.mkdir(parents=True)
    try:
        yield draft
        # The folder itself stays, since it may be where the user stands.
        path.mkdir(exist_ok=True)
        for entry in draft.iterdir():
            entry.rename(path / entry.name)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
