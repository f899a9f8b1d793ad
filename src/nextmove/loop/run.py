"""`run`: from labelled data to a first model and its diagnosis."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Unpack

from nextmove.base.cache import Cache
from nextmove.base.errors import InputError, unknown
from nextmove.base.names import DEFAULT_WORKSPACE, Location
from nextmove.base.workers import cluster_at, thread_count, threads
from nextmove.data.options import Listed, names_of
from nextmove.data.read import ReadOptions, Source
from nextmove.features.blocks import fitted_to
from nextmove.loop.bench import Bench
from nextmove.loop.concluding import concluded, reported
from nextmove.loop.goals import GoalOptions, Wish
from nextmove.loop.inputs import Setup, gather, paths_of
from nextmove.loop.notes import corrected
from nextmove.loop.own_estimator import estimator_method, measure_estimator
from nextmove.loop.run_result import Run
from nextmove.loop.tracking import tracker
from nextmove.loop.training import planned, prepare
from nextmove.recipe.recipe import Recipe
from nextmove.trials.bodies import block_needs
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
    examples: bool = True,
    seed: int = 0,
    jobs: int | None = None,
    cluster: str | None = None,
    mlflow: bool = False,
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

    setup = Setup(data, test, add, reading, splitting, paths_of(data=data, test=test, add=add, recipe=recipe))
    lineage = {} if examples else {"examples": False}
    logged = tracker(mlflow, setup.to_plain() | lineage)
    with cluster_at(cluster) as remote, threads(jobs) as executor:
        inputs = gather(setup, all_columns=estimator is not None, jobs=jobs)
        inputs = corrected(inputs, store) if store else inputs
        rows = inputs.rows
        goal, goal_choices = wish.for_classes(rows.schema.classes, inputs.own.class_rows)
        cache = Cache(store.cache if store and estimator is None else None)
        runner = Runner(rows.truth, len(rows.schema.classes), executor, cache, remote)

        def bench(parts: Split) -> Bench:
            return Bench(setup, inputs, goal, tuple(goal_choices), parts, runner, store, jobs, lineage)

        if estimator is not None:
            parts = split_rows(rows, find_units(rows), len(rows), splitting)
            tried = estimator_method(estimator, data, reading, rows)
            outcome = measure_estimator(runner, tried, inputs, parts, goal, seed)
            return logged(reported(bench(parts), outcome))
        if store and block_needs(fitted_to(plan, rows.schema)):
            # Embeddings are cached as they are made.
            store.create()
        parts, method = prepare(rows, len(inputs.own), plan, splitting, kinds, executor, cache)
        return logged(concluded(bench(parts), method, kinds))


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
