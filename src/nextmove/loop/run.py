"""`run`: from labelled data to a first model and its diagnosis."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from nextmove.base.arrays import Keys
from nextmove.base.choices import Choice
from nextmove.base.errors import InputError, unknown
from nextmove.base.names import DEFAULT_WORKSPACE, Location
from nextmove.base.workers import thread_count, threads
from nextmove.data.combine import concat
from nextmove.data.dataset import Dataset
from nextmove.data.read import ReadOptions, Source, read_labelled, read_training
from nextmove.diagnose.diagnosis import Diagnosis
from nextmove.diagnose.findings import check_data
from nextmove.loop.evaluate import judge_model
from nextmove.loop.goals import decision_choice, metric_named, settle_goal
from nextmove.loop.own_estimator import measure_estimator
from nextmove.loop.results import Run
from nextmove.loop.storing import store_run
from nextmove.loop.training import Outcome, measure_recipe, planned, prepare
from nextmove.model.model import verdict_columns
from nextmove.recipe.recipe import Recipe
from nextmove.trials.cache import TrialCache
from nextmove.trials.runner import Runner
from nextmove.trials.splits import SplitOptions, split_rows
from nextmove.trials.units import find_units
from nextmove.workspace.workspace import Workspace

Names = str | Iterable[str]


def run(
    data: Source,
    *,
    label: str | None = None,
    positive: object = None,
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
    metric: str | None = None,
    threshold: float | None = None,
    learner: Names = (),
    recipe: Recipe | Location | None = None,
    estimator: Any = None,
    seed: int = 0,
    jobs: int | None = None,
    workspace: Location | None = DEFAULT_WORKSPACE,
) -> Run:
    """Train a first model on a path or a frame, and measure it.

    The keywords are the flags of `nextmove run`. With `estimator`, a scikit-learn classifier or pipeline is
    measured in place of our learners, and no model is kept. With `workspace=None` nothing is stored.
    Bad input raises InputError before any training.
    """
    reading = ReadOptions(label, id, group, time, _names(ignore), _names(keep), types or {}, encoding, sheet)
    splitting = _split_options(split, test_share, seed, test is not None)
    wanted_metric, kinds, jobs = metric_named(metric), _names(learner), thread_count(jobs)
    plan = planned(recipe, kinds)
    if threshold is not None and not 0 <= threshold <= 1:
        raise InputError(f"--threshold is {threshold}. Give a probability from 0 to 1.")
    if estimator is not None and (recipe is not None or kinds):
        raise InputError("estimator= replaces the recipe and its learners. Give one or the other.")
    if estimator is not None and (test is not None or add is not None):
        raise InputError("estimator= cannot be combined with test= or add=. Join the rows into one frame.")
    store = None if workspace is None else Workspace(Path(workspace))

    own = read_training(data, reading)
    goal, choices = settle_goal(own, wanted_metric, None if positive is None else str(positive), threshold)
    testing = None if test is None else read_labelled(test, own.schema, reading)
    rows = own if add is None else concat(own, read_labelled(add, own.schema, reading))

    with threads(jobs) as executor:
        cache = TrialCache(store.cache if store else None)
        runner = Runner(rows.truth, len(rows.schema.classes), executor, cache)
        # A workspace is made only once the input has passed every check.
        open_store = store.create if store else lambda: None
        if estimator is None:
            parts, method = prepare(rows, len(own), plan, splitting, kinds, executor)
            open_store()
            outcome, model = measure_recipe(runner, rows, parts, method, goal, kinds)
        else:
            parts, model = split_rows(rows, find_units(rows), len(own), splitting), None
            outcome = measure_estimator(runner, estimator, data, rows, parts, goal)
            open_store()
        cache.trim()

    test_card = outcome.sealed.card if outcome.sealed else None
    splitting_choices = list(parts.choices)
    if testing is not None and model:
        test_card = judge_model(model, testing, goal, jobs)
        splitting_choices[-1] = _test_choice(testing, parts.units.row_keys)
    if add is not None:
        splitting_choices.append(Choice("added", f"{len(rows) - len(own):,} rows only train", "--add DATA"))
    decision, schema = outcome.assessment.decision, rows.schema
    diagnosis = Diagnosis(
        source=schema.source,
        classes=schema.classes,
        class_rows=tuple(np.bincount(rows.truth, minlength=len(schema.classes)).tolist()),
        unlabelled=rows.unlabelled,
        card=outcome.assessment.verdicts.card,
        decision=decision,
        choices=(
            *own.choices,
            *choices,
            *splitting_choices,
            *outcome.choices,
            decision_choice(goal, decision, schema.classes),
        ),
        test=test_card,
        test_is_sealed=testing is None,
        by_time=parts.by_time,
        curve=outcome.curve,
        findings=check_data(rows),
        recipe=model.parts.recipe if model else None,
    )
    result = Run(diagnosis, model, _held_out(rows, outcome))
    if store is None:
        return result
    sources = {"data": data, "test": test, "add": add, "recipe": recipe}
    return store_run(store, result, sources, reading, splitting)


def _names(names: Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _split_options(method: str | None, test_share: float | None, seed: int, has_test: bool) -> SplitOptions:
    if method not in (None, "random", "time"):
        raise unknown("split", str(method), ["random", "time"])
    if test_share is not None and has_test:
        raise InputError("--test and --test-share each name the test rows. Give one of them.")
    if test_share is not None and not 0 <= test_share <= 0.5:
        raise InputError(f"--test-share is {test_share}. Give a share from 0 to 0.5.")
    if not 0 <= seed < 2**63:
        raise InputError(f"--seed is {seed}. Give a whole number from 0 to 2**63 - 1.")
    return SplitOptions(method, 0.0 if has_test else test_share, seed)


def _test_choice(testing: Dataset, training_keys: Keys) -> Choice:
    message = f"{len(testing):,} given rows; nothing was chosen on them"
    if seen := np.isin(find_units(testing).row_keys, training_keys).sum():
        message += f", but {seen:,} equal a training row, which may flatter the score"
    return Choice("test", message, "--test DATA")


def _held_out(data: Dataset, outcome: Outcome) -> pl.DataFrame:
    classes = data.schema.classes
    tables = [
        verdict_columns(classes, verdicts.predicted, verdicts.probabilities).select(
            pl.Series("row", verdicts.rows),
            data.ids.gather(verdicts.rows).alias("id"),
            pl.lit(part).alias("part"),
            pl.Series("truth", classes).gather(data.truth[verdicts.rows]),
            pl.all(),
        )
        for part, verdicts in (("validation", outcome.assessment.verdicts), ("test", outcome.sealed))
        if verdicts
    ]
    return pl.concat(tables).sort("row").drop("row")
