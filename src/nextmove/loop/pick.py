"""`pick`: from an unlabelled pool, the rows most worth labelling."""

import shlex
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from nextmove.base import progress
from nextmove.base.arrays import Doubles, Rows
from nextmove.base.errors import InputError
from nextmove.base.names import DEFAULT_WORKSPACE, Location
from nextmove.base.phrases import percent
from nextmove.base.writing import replacing
from nextmove.data.cells import Names
from nextmove.data.combine import concat
from nextmove.data.dataset import Dataset, Schema
from nextmove.data.labels import match_class
from nextmove.data.pool import pool_rows
from nextmove.data.read import ReadOptions, Source
from nextmove.data.slicing import part_of
from nextmove.loop.bench import stored_setup
from nextmove.loop.inputs import gather, path_of
from nextmove.loop.notes import category_keys
from nextmove.loop.stored import check_output, find_model
from nextmove.model.model import Model
from nextmove.moves.picking import RARE, RESEMBLES, Aim, chance_for, directions, varied
from nextmove.report.predictions import writer_for
from nextmove.trials.identity import row_keys
from nextmove.workspace.workspace import HELD_OUT, RECIPE, StoredRun, Workspace

MOST_PICKED = 20_000
CANDIDATES, FEWEST_CANDIDATES = 5, 3000  # kept from the pool for each row wanted, and in all
MOST_EXAMPLES = 300  # mistakes, of each group
AIMED, LEANING = 10.0, 0.5  # the weight of resembling the mistakes, where they were asked for and where not


class _Candidates(NamedTuple):
    data: Dataset
    cells: pl.DataFrame
    probabilities: Doubles

    def only(self, rows: Rows) -> "_Candidates":
        return _Candidates(part_of(self.data, rows), self.cells[rows], self.probabilities[rows])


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
    target, found = path_of(output), find_model(None, workspace, run)
    write, stored, classes = writer_for(target), Workspace(Path(workspace)).run(run), found.model.classes
    if target:
        check_output(target, filter(None, [path_of(pool)]), workspace)
        if target.is_file() and target.stat().st_size:
            raise InputError(f"{target} exists, and may hold labels that were typed in. Give a new name.")
    favoured = _rare_class(stored) if of_class is None else classes.index(match_class(str(of_class), classes))
    found.announce()
    known, aims = _known_rows(stored, found.model.parts.schema, (data, test, add), workspace, group, category)
    is_aimed, options = (
        group is not None or category is not None,
        ReadOptions(id=id, kinds=types or {}, encoding=encoding, sheet=sheet),
    )
    most = max(CANDIDATES * count, FEWEST_CANDIDATES) * (4 if is_aimed else 1)
    chance = 0 if is_aimed or of_class is not None else _chance(stored)
    aim = Aim(favoured, of_class is not None, chance)
    best = _candidates(found.model, pool, options, known, most, aim)
    values, size = aim.worth(best.probabilities, row_keys(best.data)), len(best.data)
    vectors = directions(found.model.parts, concat(best.data, *(own for _, own in aims)))
    ends = np.cumsum([size, *(len(own) for _, own in aims)])
    likeness = np.stack(
        [np.zeros(size), *((vectors[:size] @ own.T).max(axis=1) for own in np.split(vectors, ends)[1:-1])]
    )
    rows = varied(
        values * (1 + (AIMED if is_aimed else LEANING) * likeness.max(axis=0) ** 2),
        vectors[:size],
        count,
    )
    reasons = [
        _reason(
            classes,
            best.probabilities[row],
            favoured,
            [name for name, _ in aims],
            likeness[1:, row],
            is_aimed,
        )
        for row in rows
    ]
    table = _table(found.model, best.only(rows), reasons)
    if target:
        with replacing(target) as file:
            write([table], file)
    return table


def _chance(stored: StoredRun) -> float:
    summary = stored.summary()
    area = summary.get("roc_auc", {}).get("value")
    return chance_for(area, summary["accuracy"]["value"], summary["baselines"][0]["accuracy"])


def _rare_class(stored: StoredRun) -> int | None:
    sizes = np.array(list(stored.summary()["class_rows"].values()))
    return int(sizes.argmin()) if len(sizes) == 2 and sizes.min() < RARE * sizes.sum() else None


def _known_rows(
    stored: StoredRun,
    schema: Schema,
    given: tuple[Source | None, ...],
    workspace: Location,
    group: int | None,
    category: str | None,
) -> tuple[np.ndarray, list[tuple[str, Dataset]]]:
    """The keys of the rows that have labels already, and examples of each kind of mistake to aim at."""
    groups = dict(enumerate(stored.summary().get("error_groups", []), 1))
    if group is not None and group not in groups:
        raise InputError(
            f"Run {stored.number} has {len(groups)} error groups, so no group {group}. Leave --group out."
        )
    try:
        inputs = gather(stored_setup(stored, *given))
    except InputError as error:
        if any(one is not None for one in (*given, group, category)):
            raise
        progress.notice(f"Rows that the run has already may be picked. {error}")
        return np.empty(0, np.uint64), []
    own, aims = inputs.own, []
    if own.schema.columns != schema.columns:
        raise InputError(
            f"The data's columns have changed since run {stored.number}. Start again with `nextmove run`."
        )
    own = replace(own, schema=schema)
    if category is not None:
        tagged = np.isin(
            row_keys(own), np.array(category_keys(Workspace(Path(workspace)), category), np.uint64)
        )
        if not tagged.any():
            raise InputError(
                f"No row of the run's data has the tag {category!r}. Tag some with `nextmove review`."
            )
        aims.append((f"the rows tagged “{category}”", np.flatnonzero(tagged)))
    for number, one in groups.items():
        if number == group or (group is None and category is None):
            aims.append(
                (
                    f"the mistakes of group {number} ({one['description']})",
                    _rows_called(one["ids"], stored, own),
                )
            )
    examples = [
        (name, replace(part_of(own, rows[:MOST_EXAMPLES]), labels=None)) for name, rows in aims if len(rows)
    ]
    keys = np.concatenate([row_keys(part) for part in (inputs.rows, inputs.testing) if part is not None])
    return keys, examples


def _rows_called(ids: list[str], stored: StoredRun, data: Dataset) -> Rows:
    """By their content, since an id may be a row's number in a file that has changed."""
    held = pl.read_parquet(stored.folder / HELD_OUT, glob=False).filter(pl.col("id").is_in(ids))
    return np.flatnonzero(np.isin(row_keys(data), held["key"]) if "key" in held else data.ids.is_in(ids))


def _candidates(
    model: Model,
    pool: Source,
    options: ReadOptions,
    known: np.ndarray,
    most: int,
    aim: Aim,
) -> _Candidates:
    """The pool streams past, and only the best distinct rows stay."""
    best = None
    with progress.stage("Scoring the pool") as advance:
        for data, cells in pool_rows(pool, model.parts.schema, options):
            chances = np.concatenate([scored.probabilities for scored in model.stream([data])])
            is_new = ~np.isin(row_keys(data), known) & (
                True if data.errors is None else data.errors.is_null().to_numpy()
            )
            fresh = _Candidates(data, cells, chances).only(np.flatnonzero(is_new))
            if best is not None:
                cells = pl.concat([best.cells, fresh.cells], how="diagonal")
                fresh = _Candidates(
                    concat(best.data, fresh.data), cells, np.vstack([best.probabilities, fresh.probabilities])
                )
            keys, rows = np.unique(row_keys(fresh.data), return_index=True)
            best = fresh.only(
                rows[np.argsort(-aim.worth(fresh.probabilities[rows], keys), kind="stable")[:most]]
            )
            advance(len(data))
    if best is None or not len(best.data):
        raise InputError("The pool has no readable row that the run does not have already. Give new rows.")
    return best


def _reason(
    classes: tuple[str, ...],
    chances: Doubles,
    favoured: int | None,
    aims: list[str],
    likeness: Doubles,
    is_aimed: bool,
) -> str:
    first, second = np.argsort(-chances, kind="stable")[:2]
    if favoured is not None and chances[favoured] < 0.5:
        reason = f"may be {classes[favoured]} ({percent(chances[favoured])})"
    else:
        reason = (
            f"{classes[first]} ({percent(chances[first])}) or {classes[second]} ({percent(chances[second])})"
        )
        reason = "unsure: " * bool(chances[first] < 0.8) + reason
    if aims and likeness.max() > (RESEMBLES / 2 if is_aimed else RESEMBLES):
        return f"like {aims[likeness.argmax()]}; {reason}"
    return reason


def _table(model: Model, picked: _Candidates, reasons: list[str]) -> pl.DataFrame:
    """One of our columns gives way to an input of its name."""
    parts, names = model.parts, Names(picked.cells.columns)
    label = names.find(parts.schema.label or "label") or parts.schema.label or "label"
    taken, own = Names([*picked.cells.columns, label]), names.find("id")
    guesses = pl.Series(model.classes).gather(parts.decision.labels(picked.probabilities))
    ours = {
        "id" + " of the row" * (label == "id"): picked.cells[own]
        if own and own != label
        else picked.data.ids,
        "reason" + " picked" * bool(taken.find("reason")): pl.Series(reasons),
        label: picked.cells[label]
        if label in picked.cells
        else pl.Series([None] * len(reasons), dtype=pl.String),
        "guess" + " of the model" * bool(taken.find("guess")): guesses,
    }
    unread = ["headers", "html", "attachments"] * (
        parts.schema.source == "mail" and not {"routing", "body"} & set(parts.recipe.features)
    )
    return pl.DataFrame(ours).hstack(picked.cells.drop(own or "id", label, *unread, strict=False))


def command_to_add(output: Location, workspace: Location, run: int | None) -> str:
    """The run again, with its recipe, its earlier added rows and these."""
    stored = Workspace(Path(workspace)).run(run)
    paths = stored.summary()["inputs"]
    words = ["nextmove", "run", paths.get("data", "DATA"), "--recipe", str(stored.folder / RECIPE)]
    for name, path in [*paths.items(), ("add", str(output))]:
        words += [f"--{role}", path] if (role := name.split()[0]) in ("add", "test") else []
    return shlex.join(words + ["-w", str(workspace)] * (str(workspace) != DEFAULT_WORKSPACE))
