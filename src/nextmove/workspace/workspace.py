"""A workspace: numbered runs, each written whole and then renamed into place, and a cache of trials."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nextmove.base.errors import InputError
from nextmove.base.names import WORKSPACE_MARKER
from nextmove.base.writing import replacing, unfinished_beside

FORMAT = 1
SUMMARY, MODEL, RECIPE = "run.json", "model.nextmove", "recipe.toml"
HELD_OUT, GROUNDS, TRAINED = "held-out.parquet", "grounds.zip", "trained.parquet"


@dataclass(frozen=True)
class StoredRun:
    number: int
    folder: Path

    def summary(self) -> dict[str, Any]:
        return read_object(self.folder / SUMMARY, "Remove that run's folder, or restore it from a copy.")

    @property
    def model_path(self) -> Path:
        if not (self.folder / MODEL).exists():
            if self.summary().get("recipe"):
                raise InputError(
                    f"{self.folder / MODEL} is missing. Choose another run with --run N, or run again."
                )
            raise InputError(
                f"Run {self.number} diagnosed your own estimator, so it stored no model. "
                "Choose another with --run N, or run again without estimator=."
            )
        return self.folder / MODEL


@dataclass
class Draft:
    """A run being written. It has a number once it is in place."""

    folder: Path
    stored: StoredRun = field(init=False)


class Workspace:
    def __init__(self, folder: Path) -> None:
        """Check that `folder` is a workspace or can become one, and change nothing."""
        self.folder = folder
        self._runs = folder / "runs"
        self.cache = folder / "cache"
        marker = folder / WORKSPACE_MARKER
        if marker.exists():
            version = read_object(marker, f'Restore it: it should hold {{"format": {FORMAT}}}.').get("format")
            if version != FORMAT:
                raise InputError(
                    f"The workspace {folder} has format {version}, from a newer nextmove; "
                    f"this one reads up to {FORMAT}. Upgrade nextmove, or choose another folder with -w DIR."
                )
        elif folder.exists() and not self._is_unused():
            raise InputError(
                f"{folder} holds other things, and is not a workspace. Give -w a new or empty folder."
            )

    def create(self) -> None:
        marker = self.folder / WORKSPACE_MARKER
        if not marker.exists():
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.folder.chmod(0o700)
            with replacing(marker) as file:
                file.write(json.dumps({"format": FORMAT}).encode())
        if not (ignore := self.folder / ".gitignore").exists():
            ignore.write_text("*\n")
        self._runs.mkdir(exist_ok=True)

    def runs(self) -> list[StoredRun]:
        found = [StoredRun(int(path.name), path) for path in self._runs.glob("*") if path.name.isdecimal()]
        return sorted(found, key=lambda run: run.number)

    def run(self, number: int | None) -> StoredRun:
        """The run with that number, or the latest."""
        runs = self.runs()
        if not runs:
            raise InputError(
                f"There is no run in {self.folder}. Start with `nextmove run DATA`, "
                "or name the workspace with -w DIR."
            )
        for run in reversed(runs):
            if number in (None, run.number):
                return run
        raise InputError(f"There is no run {number} in {self.folder}. `nextmove runs` lists them.")

    @contextmanager
    def new_run(self, after: int = 0) -> Iterator[Draft]:
        """Its number follows `after`, and that of every run there is."""
        draft = Draft(unfinished_beside(self._runs / "run"))
        draft.folder.mkdir()
        try:
            yield draft
            draft.stored = self._claim_number(draft.folder, after)
        finally:
            shutil.rmtree(draft.folder, ignore_errors=True)

    def _claim_number(self, draft: Path, after: int) -> StoredRun:
        while True:
            number = max([after, *(run.number for run in self.runs())]) + 1
            target = self._runs / str(number)
            try:
                return StoredRun(number, draft.rename(target))
            except OSError:
                # Another command may have taken the number first.
                if not target.exists():
                    raise

    def _is_unused(self) -> bool:
        if not self.folder.is_dir():
            return False
        names = [path.name for path in self.folder.iterdir()]
        # Another command may be making it a workspace right now.
        return WORKSPACE_MARKER in names or all(
            name.startswith((".unfinished-", ".DS_Store")) for name in names
        )


def read_object(path: Path, remedy: str) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (FileNotFoundError, ValueError, TypeError) as error:
        raise InputError(f"{path} is damaged or missing ({error}). {remedy}") from error
