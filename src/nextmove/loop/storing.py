"""Write a finished run into its workspace."""

import json
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import numpy as np
import polars as pl

from nextmove.base.arrays import Keys
from nextmove.base.errors import InputError
from nextmove.base.writing import replacing
from nextmove.diagnose.diagnosis import Evidence
from nextmove.loop.run_result import Run
from nextmove.recipe.forms import to_toml
from nextmove.report.html import report_html
from nextmove.workspace.grounds import GROUNDS_FILE
from nextmove.workspace.live import highest_promoted
from nextmove.workspace.reports import REPORT, title_of, write_page
from nextmove.workspace.workspace import (
    GROUNDS,
    HELD_OUT,
    MODEL,
    RECIPE,
    SUMMARY,
    TRAINED,
    StoredRun,
    Workspace,
)


def store_run(
    store: Workspace, result: Run, evidence: Evidence, origin: dict[str, Any], trained: Keys | None
) -> Run:
    """`origin` says what the run was made from: its inputs and options. `trained` has its rows' keys."""
    summary: dict[str, Any] = (
        result.to_dict() | origin | {"created": datetime.now(UTC).isoformat(timespec="seconds")}
    )
    if "parent" in origin and not store.run(origin["parent"]).summary().get("examples", True):
        summary["examples"] = False
    exhibits = result.exhibits if summary.get("examples", True) else result.exhibits.fewer(0)
    result = replace(result, exhibits=replace(exhibits, title=title_of(summary["inputs"].get("data"))))
    page = report_html(summary, result.exhibits)
    with store.new_run(after=highest_promoted(store)) as draft:
        with replacing(draft.folder / SUMMARY) as file:
            file.write(json.dumps(summary, allow_nan=False).encode())
        write_page(draft.folder / REPORT, page)
        with replacing(draft.folder / HELD_OUT) as file:
            result.held_out.write_parquet(file, compression="lz4")
        if trained is not None:
            with replacing(draft.folder / TRAINED) as file:
                pl.DataFrame({"key": np.unique(trained)}).write_parquet(file, compression="uncompressed")
        if result.positive is not None:
            GROUNDS_FILE.write(
                (result.details.facts, evidence, result.details.card.goal), draft.folder / GROUNDS
            )
        if result.model:
            result.model.save(draft.folder / MODEL)
            with replacing(draft.folder / RECIPE) as file:
                file.write(to_toml(result.model.parts.recipe).encode())
    return replace(result, number=draft.stored.number, folder=draft.stored.folder)


def trained_keys(stored: StoredRun) -> Keys | None:
    """The content keys of all a run's rows. None for a run of a release that did not store them."""
    if not (path := stored.folder / TRAINED).exists():
        return None
    try:
        return pl.read_parquet(path, glob=False)["key"].to_numpy()
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{path} is damaged. Make a new run with `nextmove run`.") from error
