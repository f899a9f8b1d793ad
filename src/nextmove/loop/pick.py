"""`pick`: from an unlabelled pool, the rows most worth labelling."""

import shlex
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from nextmove.base import progress
from nextmove.base.arrays import Doubles, Keys, Rows, Singles
from nextmove.base.errors import InputError
from nextmove.base.names import DEFAULT_WORKSPACE, Location
from nextmove.base.phrases import percent
from nextmove.base.writing import replacing
from nextmove.data.cells import Names
from nextmove.data.combine import concat
from nextmove.data.dataset import Dataset, Kind
from nextmove.data.labels import match_class
from nextmove.data.pool import pool_rows
from nextmove.data.read import ReadOptions, Source
from nextmove.data.slicing import part_of
from nextmove.loop.bench import stored_setup
from nextmove.loop.inputs import gather, path_of
from nextmove.loop.notes import category_keys
from nextmove.loop.stored import check_output, find_model
from nextmove.model.model import Model
from nextmove.moves.picking import RARE, RESEMBLES, Aim, Picks, chance_for, directions, informative, varied
from nextmove.report.predictions import writer_for
from nextmove.trials.identity import row_keys
from nextmove.workspace.workspace import HELD_OUT, RECIPE, StoredRun, Workspace

MOST_PICKED = 20_000
CANDIDATES, FEWEST_CANDIDATES = 5, 3000  # kept from the pool for each row wanted, and in all
MOST_EXAMPLES = 300  # mistakes, of each group
FEWEST_LABELLED = 600  # that stand for all labelled rows; more would drown the picks' effect on each other
AIMED, LEANING = 10.0, 0.5  # the weight of resembling the mistakes, where they were asked for and where not


class _Candidates(NamedTuple):
    data: Dataset
    cells: pl.DataFrame
    probabilities: Doubles

    def only(self, rows: Rows) -> "_Candidates":
        return _Candidates(part_of(self.data, rows), self.cells[rows], self.probabilities[rows])


class _Known(NamedTuple):
    keys: Keys  # of the rows that have labels already
    labelled: Dataset  # those of them that train, in a random order
    aims: list[tuple[str, Dataset]]  # examples of each kind of mistake to aim at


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
    known = _known_rows(stored, found.model, (data, test, add), workspace, group, category)
    is_aimed, options = (
        group is not None or category is not None,
        ReadOptions(id=id, kinds=types or {}, encoding=encoding, sheet=sheet),
    )
    most = max(CANDIDATES * count, FEWEST_CANDIDATES) * (4 if is_aimed else 1)
    chance = 0 if is_aimed or of_class is not None else _chance(stored)
    aim = Aim(favoured, of_class is not None, chance)
    best = _candidates(found.model, pool, options, known.keys, most, aim)
    rows, likeness = _chosen(found.model, best, known, aim, is_aimed, count)
    names = [name for name, _ in known.aims]
    reasons = [
        _reason(classes, best.probabilities[row], favoured, names, likeness[:, row], is_aimed) for row in rows
    ]
    table = _table(found.model, best.only(rows), reasons)
    if target:
        with replacing(target) as file:
            write([table], file)
    return table


def _chosen(
    model: Model, best: _Candidates, known: _Known, aim: Aim, is_aimed: bool, count: int
) -> tuple[Rows, Singles]:
    """The picked candidates, best first, and how like each kind of mistake every candidate is."""
    labelled, size = part_of(known.labelled, slice(max(FEWEST_LABELLED, 2 * count))), len(best.data)
    parts = [best.data, labelled, *(own for _, own in known.aims)]
    vectors, ends = directions(model.parts, concat(*parts)), np.cumsum([len(part) for part in parts])
    examples = np.split(vectors, ends)[2:-1]
    likeness = np.array([(vectors[:size] @ own.T).max(axis=1) for own in examples]).reshape(-1, size)
    values = aim.worth(best.probabilities, row_keys(best.data))
    values *= 1 + (AIMED if is_aimed else LEANING) * likeness.max(axis=0, initial=0) ** 2
    picks = Picks(
        vectors[:size], not any(one.kind in (Kind.TEXT, Kind.IMAGE) for one in best.data.schema.columns)
    )
    if is_aimed or aim.insists or len(model.classes) > 2:
        return varied(values, picks, count), likeness
    chances = np.concatenate([best.probabilities, model.score(labelled).probabilities])[:, 1]
    return informative(values, picks, vectors[size : ends[1]], chances, count), likeness


def _chance(stored: StoredRun) -> float:
    summary = stored.summary()
    area = summary.get("roc_auc", {}).get("value")
    return chance_for(area, summary["accuracy"]["value"], summary["baselines"][0]["accuracy"])


def _rare_class(stored: StoredRun) -> int | None:
    sizes = np.array(list(stored.summary()["class_rows"].values()))
    return int(sizes.argmin()) if len(sizes) == 2 and sizes.min() < RARE * sizes.sum() else None


def _known_rows(
    stored: StoredRun,
    model: Model,
    given: tuple[Source | None, ...],
    workspace: Location,
    group: int | None,
    category: str | None,
) -> _Known:
    schema = model.parts.schema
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
        return _Known(np.empty(0, np.uint64), model.parts.no_rows(), [])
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
    keys = [row_keys(part) for part in (inputs.rows, inputs.testing) if part is not None]
    labelled = part_of(inputs.rows, np.argsort(keys[0])[: 2 * MOST_PICKED])
    return _Known(np.concatenate(keys), replace(labelled, schema=schema, labels=None), examples)


def _rows_called(ids: list[str], stored: StoredRun, data: Dataset) -> Rows:
    """By their content, since an id may be a row's number in a file that has changed."""
    held = pl.read_parquet(stored.folder / HELD_OUT, glob=False).filter(pl.col("id").is_in(ids))
    return np.flatnonzero(np.isin(row_keys(data), held["key"]) if "key" in held else data.ids.is_in(ids))


def _candidates(
    model: Model,
    pool: Source,
    options: ReadOptions,
    known: Keys,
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
    likeness: Singles,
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
