"""`run`: from labelled data to a first model and its diagnosis."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import polars as pl

from nextmove.base.choices import Choice
from nextmove.base.errors import InputError, unknown
from nextmove.base.names import DEFAULT_WORKSPACE, Location
from nextmove.base.workers import thread_count, threads
from nextmove.data.cells import Names as ColumnNames
from nextmove.data.combine import concat
from nextmove.data.dataset import Dataset
from nextmove.data.read import ReadOptions, Source, read_labelled, read_training
from nextmove.diagnose.checks.identifiers import set_aside_identifiers
from nextmove.diagnose.checks.probe import Probe
from nextmove.diagnose.diagnosis import Facts, diagnose
from nextmove.diagnose.findings import Finding
from nextmove.loop.checking import look_first, measured_findings, scores_without
from nextmove.loop.evaluate import model_predictions
from nextmove.loop.goals import GoalOptions, Wish
from nextmove.loop.own_estimator import measure_estimator
from nextmove.loop.results import Run
from nextmove.loop.storing import path_of, store_run
from nextmove.loop.training import measure_recipe, planned, prepare
from nextmove.model.model import Model
from nextmove.recipe.recipe import Recipe
from nextmove.trials.cache import TrialCache
from nextmove.trials.identity import cell_keys
from nextmove.trials.runner import Runner
from nextmove.trials.splits import Split, SplitOptions, split_rows
from nextmove.trials.units import find_units
from nextmove.workspace.workspace import Workspace

Names = str | Iterable[str]


def run(
    data: Source,
    *,
    label: str | None = None,
    ignore: Names = (),
    keep: Names = (),
    id: str | None = None,
    group: str | None = None,
    time: str | None = None,
    types: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    test: Source | None = None,
    add: Source | None = None,
    split: str | None = None,
    test_share: float | None = None,
    learner: Names = (),
    recipe: Recipe | Location | None = None,
    estimator: Any = None,
    seed: int = 0,
    jobs: int | None = None,
    workspace: Location | None = DEFAULT_WORKSPACE,
    **goal_options: Unpack[GoalOptions],
) -> Run:
    """Train a first model on a path or a frame, and measure it.

    The keywords are the flags of `nextmove run`. With `estimator`, a scikit-learn classifier or pipeline is
    measured in place of our learners, and no model is kept. With `workspace=None` nothing is stored.
    Bad input raises InputError before any training.
    """
    reading = ReadOptions(
        _name(label),
        _name(id),
        _name(group),
        _name(time),
        _names(ignore),
        _names(keep),
        {str(name): kind for name, kind in (types or {}).items()},
        encoding,
        sheet,
    )
    splitting = _split_options(split, test_share, seed, test is not None)
    wish, kinds, jobs = Wish(goal_options), _names(learner), thread_count(jobs)
    plan = planned(recipe, kinds)
    if estimator is not None and (kinds or any(given is not None for given in (recipe, test, add))):
        raise InputError(
            "estimator= cannot be combined with recipe=, learner=, test= or add=. Leave those out."
        )
    store = None if workspace is None else Workspace(Path(workspace))

    own = read_training(data, reading)
    kept = {name for name in map(ColumnNames(own.frame.columns).find, reading.keep) if name}
    identifiers: list[Finding] = []
    measured: tuple[Finding, ...] = ()
    if estimator is None:
        own, identifiers = set_aside_identifiers(
            own, kept, split == "time" or (time is not None and split is None)
        )
    rows = own if add is None else concat(own, _read_more(add, own, reading, "added"))
    testing = None if test is None else _read_more(test, own, reading, "test")
    schema = rows.schema
    goal, goal_choices = wish.for_classes(schema.classes, own.class_rows)

    with threads(jobs) as executor:
        runner = Runner(rows.truth, len(schema.classes), executor, TrialCache(store.cache if store else None))
        if estimator is None:
            parts, method = prepare(rows, len(own), plan, splitting, kinds, executor)
        else:
            parts = split_rows(rows, find_units(rows), len(own), splitting)
            outcome, model = measure_estimator(runner, estimator, data, reading, rows, parts), None
        # A workspace is made only once the input has passed every check.
        if store:
            store.create()
        first = look_first(rows, parts, kept)
        if estimator is None:
            outcome, method, model = measure_recipe(runner, rows, parts, method, goal, kinds)
            probe = Probe(runner, rows, parts, method, goal.positive)
            measured = measured_findings(probe, first, outcome, group is not None)
            without_leaks = scores_without(probe, first.leaks, None if plan.learners else kinds)
            tested = outcome.evidence.test if testing is None else model_predictions(model, testing, jobs)
            outcome = replace(
                outcome, evidence=replace(outcome.evidence, test=tested, without_leaks=without_leaks)
            )
        runner.cache.trim()

    facts = Facts(
        schema.source,
        schema.label,
        schema.classes,
        rows.class_rows,
        rows.unlabelled,
        (
            *rows.choices,
            *goal_choices,
            *_split_choices(parts, rows, len(own), testing),
            *outcome.choices,
        ),
        (*first.leaks, *measured, *identifiers, *first.others),
        "time" if parts.by_time else "random",
        testing is None,
        model.parts.recipe if model else None,
    )
    model = model and Model(replace(model.parts, leaks=facts.leaks))
    result = Run.of(diagnose(facts, outcome.evidence, goal), outcome.evidence, model, _held_rows(rows, parts))
    if store is None:
        return result
    sources = {"data": data, "recipe": recipe}
    sources |= {
        f"{name} {at}": one
        for name, more in (("test", test), ("add", add))
        for at, one in enumerate(_each(more), 1)
    }
    origin = {
        "inputs": {
            name: str(path.resolve()) for name, source in sources.items() if (path := path_of(source))
        },
        "reading": asdict(replace(reading, kinds=dict(reading.kinds))),
        "splitting": asdict(splitting),
    }
    return store_run(store, result, outcome.evidence, origin)


def _name(column: object) -> str | None:
    """A frame's columns may be numbered."""
    return None if column is None else str(column)


def _names(names: Names | None) -> tuple[str, ...]:
    return tuple(map(str, [] if names is None else [names] if isinstance(names, str | int) else names))


def _each(source: Source) -> list[Source]:
    """A list of paths is several sources; any other list is the rows of one."""
    return (
        list(source)
        if isinstance(source, list | tuple) and source and all(map(path_of, source))
        else [source]
    )


def _read_more(source: Source, own: Dataset, reading: ReadOptions, topic: str) -> Dataset:
    parts = [read_labelled(one, own.schema, reading) for one in _each(source)]
    for name, lacking in ((reading.group, "groups"), (reading.time, "times")):
        if name and topic == "added" and any(getattr(part, lacking) is None for part in parts):
            raise InputError(
                f"The added data has no column {name!r}, so its rows could not be kept from the rows that "
                "they would flatter. Add the column; leave a cell empty where a row has no value."
            )
    more = concat(*parts)
    return replace(more, choices=tuple(replace(choice, topic=topic) for choice in more.choices))


def _split_options(method: str | None, test_share: float | None, seed: int, has_test: bool) -> SplitOptions:
    if method not in (None, "random", "time"):
        raise unknown("split", str(method), ["random", "time"])
    if test_share is not None and has_test:
        raise InputError("--test and --test-share each name the test rows. Give one of them.")
    if test_share is not None and not 0 <= test_share <= 0.5:
        raise InputError(f"--test-share is {test_share}. Give a share from 0 to 0.5.")
    if not 0 <= seed < 2**63:
        raise InputError(f"--seed is {seed}. Give a whole number from 0 to 2**63 - 1.")
    return SplitOptions(method, 0.0 if has_test else test_share, int(seed))


def _split_choices(split: Split, rows: Dataset, own_rows: int, testing: Dataset | None) -> list[Choice]:
    choices = list(split.choices)
    if added := len(rows) - own_rows:
        choices.append(Choice("added", f"{added:,} rows only train", "--add DATA"))
    if testing is None:
        return choices
    message = f"{len(testing):,} given rows; nothing was chosen on them"
    seen = np.isin(cell_keys(testing).sum(axis=0), split.units.row_keys)
    if rows.groups is not None and testing.groups is not None:
        seen |= testing.groups.is_in(rows.groups.drop_nulls().implode()).fill_null(False).to_numpy()
    if seen.any():
        message += (
            f", but {seen.sum():,} equal a training row or share its group, which may flatter the score"
        )
    return [
        *(one for one in choices if one.topic != "test"),
        Choice("test", message, "--test DATA"),
        *testing.choices,
    ]


def _held_rows(data: Dataset, split: Split) -> pl.DataFrame:
    parts = {"validation": split.folds, "test": (split.sealed,) if split.sealed else ()}
    return pl.concat(
        data.ids.gather(np.sort(np.concatenate([fold.validation for fold in folds])))
        .alias("id")
        .to_frame()
        .with_columns(part=pl.lit(part))
        for part, folds in parts.items()
        if folds
    )
