"""`retrain`: a candidate from a run's data plus the feedback. It goes live only through `promote`."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from nextmove.base import progress
from nextmove.base.errors import InputError
from nextmove.base.names import DEFAULT_WORKSPACE, Location
from nextmove.data.dataset import Dataset
from nextmove.data.read import Source
from nextmove.data.slicing import newest_first, part_of
from nextmove.loop.bench import Bench, reopened
from nextmove.loop.blending import blended, on_latest, unblended
from nextmove.loop.concluding import concluded
from nextmove.loop.inputs import Inputs
from nextmove.loop.run_result import Run
from nextmove.loop.storing import trained_keys
from nextmove.loop.teaching import only_latest, with_feedback
from nextmove.loop.tracking import tracker
from nextmove.loop.training import prepare
from nextmove.model.model import Model, load
from nextmove.monitoring.forgetting import FEWEST_JUDGES, Drift, drift_in
from nextmove.monitoring.marks import Marks
from nextmove.recipe.recipe import window_of
from nextmove.trials.identity import content_keys
from nextmove.trials.methods import RecipeMethod
from nextmove.workspace.live import live_run
from nextmove.workspace.workspace import StoredRun, Workspace

FEWEST_TO_OVERRULE = 100  # reported mistakes; fewer are a small part of any window, and undo no earlier drift
VALIDATED_SHARE = 0.6  # of a window


def retrain(
    *,
    data: Source | None = None,
    recent: int | None = None,
    keep_all: bool = False,
    jobs: int | None = None,
    mlflow: bool = False,
    workspace: Location = DEFAULT_WORKSPACE,
    run: int | None = None,
) -> Run:
    """With the recipe, goal and options of the promoted run, else of the latest, or of run number `run`.

    Where it predicts the newest feedback clearly better, old rows are left out, or learners of the latest
    are blended in. `recent` says how many of the latest to keep instead, and `keep_all` weighs all alike.
    """
    if recent is not None and recent < 1:
        raise InputError(f"--recent is {recent}. Give a number of rows, or --keep-all.")
    if recent and keep_all:
        raise InputError("--recent and --keep-all each say which rows train. Give one of them.")
    store = Workspace(Path(workspace))
    parent = (live_run(store) if run is None else None) or store.run(run)
    ignored, data_rows = parent.summary()["reading"]["ignore"], 0

    def amend(inputs: Inputs) -> Inputs:
        nonlocal data_rows
        data_rows = len(inputs.own)
        return with_feedback(inputs, store, ignored, recent)

    logged = tracker(mlflow)
    with reopened(workspace, parent.number, data, jobs, amend) as (bench, method):
        feedback = _later_rows(bench.inputs.own, data_rows)
        had_drifted = bench.setup.splitting.newest is not None
        was_blended = had_drifted and any(map(window_of, method.recipe.learners))
        if had_drifted:
            bench, method = unblended(bench, method)
        if not (recent or keep_all):
            bench, method, recent = _adapted(bench, method, parent, feedback, had_drifted, was_blended)
            if was_blended and not recent and bench.setup.splitting.newest is None:
                progress.notice("The newest feedback cannot set a blend, so all rows count alike again.")
        lineage = bench.lineage | {"feedback": {"recent": recent}}
        return logged(concluded(replace(bench, lineage=lineage), method, advise=False))


def _later_rows(rows: Dataset, data_rows: int) -> int:
    """How much of the feedback is later than all the data. Late labels of old rows show no drift."""
    return int(np.cumprod(newest_first(rows) >= data_rows).sum())


def _adapted(
    bench: Bench, method: RecipeMethod, parent: StoredRun, feedback: int, had_drifted: bool, was_blended: bool
) -> tuple[Bench, RecipeMethod, int | None]:
    """To drift, if there is any. Last comes how many of the latest rows are kept, if not all."""
    recipe, model, runner = method.recipe, load(parent.model_path), bench.runner
    is_fixed = recipe.trains_networks or any(map(window_of, recipe.learners))
    fewest = FEWEST_TO_OVERRULE if had_drifted else 1
    if is_fixed or feedback < FEWEST_JUDGES or _is_mostly_mistakes(bench, model, parent, feedback, fewest):
        return bench, method, None
    # Drift comes and goes, and a test lags it. So a blend stays, and its weights say what the latest count.
    if was_blended:
        drift = Drift(blends=True)
    else:
        newest = newest_first(bench.inputs.own)
        drift = drift_in(runner, method, model.parts.calibration, bench.goal, newest, feedback)
    if drift.blends and (both := blended(bench, method, feedback)):
        return *both, None
    return *(_shortened(bench, method, drift.window) if drift.window else (bench, method)), drift.window


def _is_mostly_mistakes(bench: Bench, model: Model, parent: StoredRun, feedback: int, fewest: int) -> bool:
    """A model of reported mistakes alone predicts more of them well, and nothing else."""
    unseen = part_of(bench.inputs.own, newest_first(bench.inputs.own)[:feedback])
    if (trained := trained_keys(parent)) is not None:
        unseen = part_of(unseen, np.flatnonzero(~np.isin(content_keys(unseen), trained)))
    if len(unseen) < fewest or unseen.schema.columns != model.parts.schema.columns:
        return False
    said = np.concatenate([own.predicted for own in model.stream([unseen], jobs=bench.jobs)])
    return Marks.of(unseen.truth, said, len(model.classes)).is_below_guessing


def _shortened(bench: Bench, method: RecipeMethod, count: int) -> tuple[Bench, RecipeMethod]:
    why = f" of {len(bench.inputs.own):,}: alone they predict the newest feedback better"
    progress.notice(f"Keeping the latest {count:,} rows{why}. --keep-all keeps the rest too.")
    inputs, runner = only_latest(bench.inputs, count, why), bench.runner
    split, method = prepare(
        inputs.rows, len(inputs.own), method.recipe, bench.setup.splitting, (), runner.executor, runner.cache
    )
    runner = replace(runner, labels=inputs.rows.truth)
    bench = replace(bench, inputs=inputs, split=split, runner=runner)
    # The data drifts, so random folds would flatter it.
    return on_latest(bench, method, round(VALIDATED_SHARE * count)) or bench, method
