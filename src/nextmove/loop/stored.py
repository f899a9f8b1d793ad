"""Find a stored model, export it, and keep outputs from replacing what it came from."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from nextmove.base import progress
from nextmove.base.errors import InputError
from nextmove.base.names import DEFAULT_WORKSPACE, WORKSPACE_MARKER, Location
from nextmove.base.phrases import listing
from nextmove.model.file import MODEL_FILE
from nextmove.model.model import Model, load
from nextmove.workspace.database import DATABASE
from nextmove.workspace.live import LIVE, live_run
from nextmove.workspace.workspace import Workspace


@dataclass(frozen=True)
class FoundModel:
    model: Model
    origin: str  # for the user: which model this is
    run: int | None = None

    def announce(self) -> None:
        progress.notice(f"Using {self.origin}.")
        if leaks := self.model.parts.leaks:
            progress.notice(
                f"Warning: it learned from a suspected leak, {listing(leaks)}. Run again with --ignore or "
                "--keep."
            )


def find_model(model: Model | Location | None, workspace: Location, run: int | None) -> FoundModel:
    """`model` if given, else that of run number `run`, else that of the latest run."""
    if model is not None and run is not None:
        raise InputError("--model and --run each name a model. Give one of them.")
    if isinstance(model, Model):
        return FoundModel(model, "the given model")
    if model is not None:
        return FoundModel(load(model), f"the model in {model}")
    stored = Workspace(Path(workspace)).run(run)
    return FoundModel(
        load(stored.model_path), f"the model of run {stored.number} in {workspace}", stored.number
    )


def find_live(
    model: Model | Location | None, workspace: Location, run: int | None = None, *, or_latest: bool = False
) -> FoundModel:
    """As `find_model`, but by default the promoted one: no experiment may change production."""
    if model is None and run is None:
        if live := live_run(Workspace(Path(workspace))):
            return FoundModel(
                load(live.model_path), f"the promoted model of run {live.number} in {workspace}", live.number
            )
        if not or_latest:
            raise InputError(
                f"No model is promoted in {workspace}. Make one live with `nextmove promote`, name another "
                "workspace with -w DIR, or give --model FILE."
            )
    return find_model(model, workspace, run)


def export(path: Location, *, workspace: Location = DEFAULT_WORKSPACE, run: int | None = None) -> FoundModel:
    """Write a run's model as one portable file. An existing file is replaced only if it is a model."""
    found, target = find_model(None, workspace, run), Path(path)
    if str(path) == "-":
        raise InputError("A model is written to a file. Give its name, such as model.nextmove.")
    check_output(target, [], workspace)
    if target.is_file() and target.stat().st_size and not MODEL_FILE.is_of(target):
        raise InputError(f"{target} exists and is not a model. Give another name, such as model.nextmove.")
    found.announce()
    found.model.save(target)
    return found


def check_output(output: Path, inputs: Iterable[Path], workspace: Location) -> None:
    """Refuse to write over an input, over what any run was trained on, or among the stored runs."""
    resolved = output.resolve()
    for folder in (folder for folder in resolved.parents if (folder / WORKSPACE_MARKER).exists()):
        if resolved.relative_to(folder).parts[0] in (WORKSPACE_MARKER, "runs"):
            raise InputError(
                f"{output} is part of a workspace's runs, which never change. Write somewhere else."
            )
        if resolved.name in (LIVE, DATABASE):
            raise InputError(f"{output} is one of a workspace's own files. Write somewhere else.")
    if not output.is_file():
        return
    for source in (*inputs, *_trained_on(Path(workspace))):
        if source.exists() and (output.samefile(source) or source.resolve() in resolved.parents):
            raise InputError(f"{output} is an input, and would be overwritten. Write to another file.")


def check_results(output: Path, inputs: Iterable[Path], workspace: Location) -> None:
    """As `check_output`, for what is no model and must not replace one."""
    check_output(output, inputs, workspace)
    if output.is_file() and MODEL_FILE.is_of(output):
        raise InputError(f"{output} is a model, and would be overwritten. Write to another file.")


def _trained_on(folder: Path) -> Iterator[Path]:
    for stored in Workspace(folder).runs() if (folder / WORKSPACE_MARKER).exists() else []:
        with suppress(InputError):
            yield from map(Path, stored.summary().get("inputs", {}).values())
