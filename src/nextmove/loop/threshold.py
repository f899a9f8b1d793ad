"""`threshold`: a new goal for a stored run, from its held-out scores alone."""

from dataclasses import replace
from pathlib import Path
from typing import Unpack

import polars as pl

from nextmove.base import progress
from nextmove.base.errors import InputError
from nextmove.base.names import DEFAULT_WORKSPACE, Location
from nextmove.diagnose.diagnosis import diagnose
from nextmove.loop.goals import GoalOptions, Wish
from nextmove.loop.results import Run
from nextmove.loop.storing import store_run
from nextmove.metrics.goal import Aim, Goal
from nextmove.model.model import Model, load
from nextmove.workspace.grounds import GROUNDS_FILE
from nextmove.workspace.workspace import GROUNDS, HELD_OUT, Workspace


def threshold(
    *, workspace: Location = DEFAULT_WORKSPACE, run: int | None = None, **goal_options: Unpack[GoalOptions]
) -> Run:
    """Store the run's model with a new threshold as the latest run. Needs neither training nor the data.

    The positive class, the prevalence and the unsure share carry over unless they are given anew. So does
    the goal, where only one of the last two is given.
    """
    wish, store = Wish(goal_options), Workspace(Path(workspace))
    stored = store.run(run)
    summary = stored.summary()
    if len(summary.get("classes", ())) > 2:
        raise InputError(
            f"Run {stored.number} has {len(summary['classes'])} classes, and a threshold needs two."
        )
    facts, evidence, before = GROUNDS_FILE.read(stored.folder / GROUNDS)
    progress.notice(f"Using run {stored.number} in {workspace}.")
    if wish.positive is not None:
        facts = replace(
            facts, choices=tuple(choice for choice in facts.choices if choice.topic != "positive")
        )
    wish.positive = wish.positive or facts.classes[before.positive]
    goal, _ = wish.for_classes(facts.classes, facts.class_rows)
    diagnosis = diagnose(facts, evidence, _carried_over(goal, before, wish))
    model = None
    if facts.recipe:
        model = Model(
            replace(load(stored.model_path).parts, goal=diagnosis.card.goal, decision=diagnosis.decision)
        )
    try:
        rows = pl.read_parquet(stored.folder / HELD_OUT, columns=["id", "part"], glob=False)
        result = Run.of(diagnosis, evidence, model, rows)
    except (pl.exceptions.PolarsError, FileNotFoundError) as error:
        raise InputError(
            f"{stored.folder / HELD_OUT} is damaged or missing. Make a new run with `nextmove run`."
        ) from error
    origin = {name: summary.get(name, {}) for name in ("inputs", "reading", "splitting")}
    return store_run(store, result, evidence, origin | {"parent": stored.number})


def _carried_over(goal: Goal, before: Goal, wish: Wish) -> Goal:
    if goal.positive == before.positive:
        if wish.numbers and goal.aim is Aim.BEST:
            # Only the prevalence or the band was given.
            goal = replace(before, metric=wish.metric or before.metric, prevalence=goal.prevalence)
        goal = replace(goal, prevalence=goal.prevalence or before.prevalence)
    if goal.aim is Aim.BEST and before.aim is not Aim.BEST:
        progress.notice("No goal was given, so that run's goal is dropped.")
    return replace(goal, unsure=wish.numbers.get("unsure", before.unsure))
