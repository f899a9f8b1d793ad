"""Write a finished run into its workspace."""

import json
import os
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path

from nextmove.base.writing import replacing
from nextmove.data.read import ReadOptions
from nextmove.loop.results import Run
from nextmove.recipe.forms import to_toml
from nextmove.trials.splits import SplitOptions
from nextmove.workspace.workspace import HELD_OUT, MODEL, RECIPE, SUMMARY, Workspace


def store_run(
    store: Workspace, result: Run, sources: dict[str, object], reading: ReadOptions, splitting: SplitOptions
) -> Run:
    summary = result.to_dict() | {
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "inputs": {name: str(path.resolve()) for name, one in sources.items() if (path := path_of(one))},
        "reading": asdict(reading) | {"kinds": dict(reading.kinds)},
        "splitting": asdict(splitting),
    }
    with store.new_run() as draft:
        with replacing(draft.folder / SUMMARY) as file:
            file.write(json.dumps(summary, allow_nan=False).encode())
        with replacing(draft.folder / HELD_OUT) as file:
            result.held_out.write_parquet(file, compression="lz4")
        if result.model:
            result.model.save(draft.folder / MODEL)
            with replacing(draft.folder / RECIPE) as file:
                file.write(to_toml(result.model.parts.recipe).encode())
    return replace(result, number=draft.stored.number, folder=draft.stored.folder)


def path_of(source: object) -> Path | None:
    """The file or folder that a source names, if it is not standard input or already in memory."""
    return Path(source) if isinstance(source, str | os.PathLike) and source != "-" else None
