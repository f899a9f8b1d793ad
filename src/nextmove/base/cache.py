"""Arrays on disk that can be made again: finished trials, and embeddings."""

import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nextmove.base.writing import replacing

MOST_BYTES = 1_000_000_000
Arrays = list[np.ndarray]


@dataclass(frozen=True)
class Cache:
    """With no folder nothing is kept. An entry that cannot be read counts as absent."""

    folder: Path | None = None

    def get(self, name: str) -> Arrays | None:
        if self.folder:
            path = self.folder / f"{name}.npz"
            with suppress(OSError, ValueError, EOFError, zipfile.BadZipFile), path.open("rb") as file:
                arrays = list(np.load(file).values())
                path.touch()
                return arrays
        return None

    def has(self, name: str | None) -> bool:
        return bool(self.folder and (self.folder / f"{name}.npz").exists())

    def starting_with(self, prefix: str) -> Iterator[Arrays]:
        paths = sorted(self.folder.glob(f"{prefix}*.npz")) if self.folder else []
        return filter(None, (self.get(path.stem) for path in paths))

    def put(self, name: str, arrays: Arrays) -> None:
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


NO_CACHE = Cache()
