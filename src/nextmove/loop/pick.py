"""`pick`: from an unlabelled pool, the rows most worth labelling."""

import shlex
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import polars as pl

from nextmove.base.errors import InputError
from nextmove.base.names import DEFAULT_WORKSPACE, Location
from nextmove.base.writing import replacing
from nextmove.data.labels import match_class
from nextmove.data.pool import pool_rows
from nextmove.data.read import ReadOptions, Source
from nextmove.loop.inputs import path_of
from nextmove.loop.known import known_rows
from nextmove.loop.stored import check_output, find_model
from nextmove.moves.candidates import best_candidates, chosen
from nextmove.moves.picking import RARE, Aim, chance_for
from nextmove.report.picked import picked_table
from nextmove.report.predictions import writer_for
from nextmove.workspace.workspace import RECIPE, StoredRun, Workspace

MOST_PICKED = 20_000


def pick(
    pool: Source,
    count: int = 100,
    output: Location | None = None,
    *,
    of_class: str | None = None,
    group: int | None = None,
    category: str | None = None,
    id: str | None = None,
    types: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    data: Source | None = None,
    test: Source | None = None,
    add: Source | None = None,
    workspace: Location = DEFAULT_WORKSPACE,
    run: int | None = None,
) -> pl.DataFrame:
    """id, reason, an empty label, the model's guess and the row's cells, best first.

    With the labels filled in, the table is ready for `run(add=...)`.
    """
    if not 1 <= count <= MOST_PICKED:
        raise InputError(f"-n is {count}. Give a number from 1 to {MOST_PICKED:,}.")
    target, found, store = path_of(output), find_model(None, workspace, run), Workspace(Path(workspace))
    write, stored, model = writer_for(target), store.run(found.run), found.model
    if target:
        check_output(target, filter(None, [path_of(pool)]), workspace)
        if target.is_file() and target.stat().st_size:
            raise InputError(f"{target} exists, and may hold labels that were typed in. Give a new name.")
    aim = _aim(stored, model.classes, of_class, at_mistakes=group is not None or category is not None)
    found.announce()
    known = known_rows(store, stored, model.parts, (data, test, add), group, category)
    options = ReadOptions(id=id, kinds=types or {}, encoding=encoding, sheet=sheet)
    best = best_candidates(model, pool_rows(pool, model.parts.schema, options), known, aim, count)
    picked, likeness = chosen(model, best, known, aim, count)
    table = picked_table(model.parts, picked, aim, list(known.mistakes), likeness)
    if target:
        with replacing(target) as file:
            write([table], file)
    return table


def _aim(stored: StoredRun, classes: tuple[str, ...], of_class: str | None, at_mistakes: bool) -> Aim:
    if of_class is not None:
        return Aim(classes.index(match_class(str(of_class), classes)), True, at_mistakes, 0)
    summary = stored.summary()
    sizes = np.array(list(summary["class_rows"].values()))
    rare = int(sizes.argmin()) if len(sizes) == 2 and sizes.min() < RARE * sizes.sum() else None
    if at_mistakes:
        return Aim(rare, False, True, 0)
    area, guessing = summary.get("roc_auc", {}).get("value"), summary["baselines"][0]["accuracy"]
    accuracy = summary["accuracy"]["value"]
    # Of two classes, a model may rank well and still be right less often than guessing.
    is_blind = len(classes) > 2 and accuracy <= guessing
    return Aim(rare, False, False, chance_for(area, accuracy, guessing), is_blind)


def command_to_add(output: Location, workspace: Location, run: int | None) -> str:
    """The run again, with its recipe, its earlier added rows and these. `run` would drop any feedback."""
    stored = Workspace(Path(workspace)).run(run)
    place = ["-w", str(workspace)] * (str(workspace) != DEFAULT_WORKSPACE)
    if stored.summary().get("feedback"):
        steps = ["learn", str(output)], ["retrain", "--run", str(stored.number)]
        return " && ".join(shlex.join(["nextmove", *words, *place]) for words in steps)
    paths = stored.summary()["inputs"]
    words = ["nextmove", "run", paths.get("data", "DATA"), "--recipe", str(stored.folder / RECIPE)]
    for name, path in [*paths.items(), ("add", str(output))]:
        words += [f"--{role}", path] if (role := name.split()[0]) in ("add", "test") else []
    return shlex.join(words + place)
