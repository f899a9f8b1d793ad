"""Finished trials on disk, named by everything that decides their result."""

import hashlib
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from nextmove.base.arrays import Singles
from nextmove.base.writing import replacing

MOST_BYTES = 500_000_000
_TRAINING_CODE = ("features", "learners", "recipe", "trials")


def digest(*parts: object) -> str:
    """A name for arrays and plain values, which also changes whenever the training code does."""
    hashed = hashlib.sha256(_code_digest())
    for part in parts:
        content = part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode()
        hashed.update(len(content).to_bytes(8) + content)
    return hashed.hexdigest()[:32]


@cache
def _code_digest() -> bytes:
    package = Path(__file__).parent.parent
    sources = sorted(path for layer in _TRAINING_CODE for path in (package / layer).glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).digest()


@dataclass(frozen=True)
class TrialCache:
    """With no folder nothing is kept. An entry that cannot be read counts as absent."""

    folder: Path | None = None

    def get(self, name: str) -> list[Singles] | None:
        if self.folder:
            path = self.folder / f"{name}.npz"
            with suppress(OSError, ValueError, EOFError, zipfile.BadZipFile), path.open("rb") as file:
                arrays = list(np.load(file).values())
                path.touch()
                return arrays
        return None

    def put(self, name: str, arrays: list[Singles]) -> None:
        if self.folder:
            self.folder.mkdir(exist_ok=True)
            with replacing(self.folder / f"{name}.npz", durable=False) as file:
                np.savez(file, *arrays)

    def trim(self) -> None:
        """Drop the entries used longest ago, down to MOST_BYTES."""
        # Another command may be trimming too.
        with suppress(FileNotFoundError):
            entries = [(path.stat(), path) for path in self.folder.iterdir()] if self.folder else []
            total = 0
            for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
                total += status.st_size
                if total > MOST_BYTES:
                    path.unlink()
