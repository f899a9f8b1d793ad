"""`run`: from labelled data to a first model and its diagnosis."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from operator import sub
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import polars as pl

from nextmove.base.errors import InputError, unknown
from nextmove.base.names import DEFAULT_WORKSPACE, Location
from nextmove.base.workers import thread_count, threads
from nextmove.data.dataset import Dataset
from nextmove.data.options import Listed, names_of
from nextmove.data.read import ReadOptions, Source
from nextmove.diagnose.checks.probe import Probe
from nextmove.diagnose.diagnosis import Facts, diagnose
from nextmove.diagnose.groups.groups import error_groups
from nextmove.loop.checking import look_first, measured_findings, scores_without
from nextmove.loop.diagnosing import with_diagnostics
from nextmove.loop.evaluate import model_predictions
from nextmove.loop.goals import GoalOptions, Wish
from nextmove.loop.inputs import Inputs, gather, paths_of
from nextmove.loop.own_estimator import estimator_method, measure_estimator
from nextmove.loop.run_result import Run
from nextmove.loop.storing import store_run
from nextmove.loop.training import Outcome, measure_recipe, planned, prepare
from nextmove.metrics.goal import Goal
from nextmove.model.model import Model
from nextmove.recipe.recipe import Recipe
from nextmove.trials.cache import TrialCache
from nextmove.trials.methods import RecipeMethod
from nextmove.trials.runner import Runner
from nextmove.trials.splits import Split, SplitOptions, split_rows
from nextmove.trials.units import find_units
from nextmove.workspace.workspace import Workspace


def run(
    data: Source,
    *,
    label: str | None = None,
    ignore: Listed = (),
    keep: Listed = (),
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
    learner: Listed = (),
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
        names_of(ignore),
        names_of(keep),
        {str(name): kind for name, kind in (types or {}).items()},
        encoding,
        sheet,
    )
    splitting = _split_options(split, test_share, seed, test is not None)
    wish, kinds, jobs = Wish(goal_options), names_of(learner), thread_count(jobs)
    plan = planned(recipe, kinds)
    if estimator is not None and (kinds or any(given is not None for given in (recipe, test, add))):
        raise InputError(
            "estimator= cannot be combined with recipe=, learner=, test= or add=. Leave those out."
        )
    store = None if workspace is None else Workspace(Path(workspace))

    by_time = split == "time" or (time is not None and split is None)
    inputs = gather(data, test, add, reading, by_time=by_time, all_columns=estimator is not None, jobs=jobs)
    rows = inputs.rows
    goal, goal_choices = wish.for_classes(rows.schema.classes, inputs.own.class_rows)

    # A workspace is made only once the input has passed every check.
    open_store = store.create if store else lambda: None
    with threads(jobs) as executor:
        cache = TrialCache(store.cache if store and estimator is None else None)
        runner = Runner(rows.truth, len(rows.schema.classes), executor, cache)
        method: RecipeMethod | None
        if estimator is None:
            parts, method = prepare(rows, len(inputs.own), plan, splitting, kinds, executor)
            open_store()
            outcome, model = _train_and_check(runner, inputs, parts, method, goal, kinds, group is not None)
        else:
            parts, model, method = split_rows(rows, find_units(rows), len(rows), splitting), None, None
            tried = estimator_method(estimator, data, reading, rows)
            outcome = measure_estimator(runner, tried, inputs, parts, goal, seed)
            open_store()
        runner.cache.trim()

    facts = Facts(
        source=rows.schema.source,
        label=rows.schema.label,
        classes=rows.schema.classes,
        class_rows=rows.class_rows,
        unlabelled=rows.unlabelled,
        choices=(*rows.choices, *goal_choices, *inputs.split_choices(parts), *outcome.choices),
        findings=outcome.findings,
        validation="time" if parts.by_time else "random",
        test_is_sealed=inputs.testing is None,
        recipe=model.parts.recipe if model else None,
        added_rows=tuple(map(sub, rows.class_rows, inputs.own.class_rows)),
        suspects=outcome.suspects,
        comparison=outcome.comparison,
    )
    evidence = outcome.evidence
    if model:
        model = Model(replace(model.parts, leaks=facts.leaks))
        evidence = (
            replace(evidence, test=model_predictions(model, inputs.testing, jobs))
            if inputs.testing
            else evidence
        )
    diagnosis = diagnose(facts, evidence, goal)
    groups = error_groups(
        rows, parts.validated, evidence.main, diagnosis.main, method.features if method else None
    )
    result = Run.of(replace(diagnosis, groups=groups), evidence, model, _held_rows(rows, parts))
    origin = {
        "inputs": paths_of(data=data, test=test, add=add, recipe=recipe),
        "reading": asdict(reading),
        "splitting": asdict(splitting),
    }
    return store_run(store, result, evidence, origin) if store else result


def _train_and_check(
    runner: Runner,
    inputs: Inputs,
    split: Split,
    method: RecipeMethod,
    goal: Goal,
    kinds: tuple[str, ...],
    grouped_by_user: bool,
) -> tuple[Outcome, Model]:
    first = look_first(inputs.rows, split, inputs.kept, method.recipe.features)
    outcome, chosen, model = measure_recipe(runner, inputs.rows, split, method, goal, kinds)
    outcome = with_diagnostics(outcome, runner, inputs.rows, split, chosen, chosen, goal)
    probe = Probe(runner, inputs.rows, split, chosen, goal.positive)
    measured = measured_findings(probe, first, outcome, grouped_by_user)
    without_leaks = scores_without(probe, first.leaks, None if method.recipe.learners else kinds)
    findings = (*first.leaks, *measured, *inputs.identifiers, *first.others)
    return replace(
        outcome, evidence=replace(outcome.evidence, without_leaks=without_leaks), findings=findings
    ), model


def _name(column: object) -> str | None:
    """A frame's columns may be numbered."""
    return None if column is None else str(column)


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


def _held_rows(data: Dataset, split: Split) -> pl.DataFrame:
    parts = {"validation": split.validated} | (
        {"test": np.sort(split.sealed.validation)} if split.sealed else {}
    )
    return pl.concat(
        data.ids.gather(rows).alias("id").to_frame().with_columns(part=pl.lit(part))
        for part, rows in parts.items()
    )
