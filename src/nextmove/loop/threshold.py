"""`threshold`: a new goal for a stored run, from its held-out scores alone."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from nextmove.base import progress
from nextmove.base.errors import InputError
from nextmove.base.names import DEFAULT_WORKSPACE, Location
from nextmove.diagnose.diagnosis import diagnose
from nextmove.diagnose.skip import Skip
from nextmove.loop.advising import placed
from nextmove.loop.goals import REFERENCES, GoalOptions, Wish
from nextmove.loop.notes import LEVEL_DIGITS, among_held, human_of, recounted, with_level
from nextmove.loop.run_result import Run
from nextmove.loop.storing import store_run, trained_keys
from nextmove.loop.tracking import tracker
from nextmove.metrics.goal import Aim, Goal
from nextmove.model.model import Model, load
from nextmove.moves.data import forecast_moves, threshold_move
from nextmove.moves.measuring import best_first
from nextmove.workspace.grounds import GROUNDS_FILE
from nextmove.workspace.held_out import held_out
from nextmove.workspace.notebook import Notebook
from nextmove.workspace.workspace import GROUNDS, Workspace

NO_ROWS = Skip("That takes the data, which a run does not keep: give this goal to `nextmove run`.")


def threshold(
    *,
    mlflow: bool = False,
    workspace: Location = DEFAULT_WORKSPACE,
    run: int | None = None,
    **goal_options: Unpack[GoalOptions],
) -> Run:
    """Store the run's model with a new threshold as the latest run. Needs neither training nor the data.

    The positive class, the prevalence and the unsure share carry over unless they are given anew, as do the
    target and human level while the headline metric stays. So does the goal, if only those are given.
    """
    wish, store = Wish(goal_options), Workspace(Path(workspace))
    stored = store.run(run)
    summary = stored.summary()
    if len(summary.get("classes", ())) > 2:
        raise InputError(
            f"Run {stored.number} has {len(summary['classes'])} classes, and a threshold needs two."
        )
    logged = tracker(mlflow)
    facts, evidence, before = GROUNDS_FILE.read(stored.folder / GROUNDS)
    progress.notice(f"Using run {stored.number} in {workspace}.")
    if wish.positive is not None:
        facts = replace(
            facts, choices=tuple(choice for choice in facts.choices if choice.topic != "positive")
        )
    wish.positive = wish.positive or facts.classes[before.positive]
    goal, _ = wish.for_classes(facts.classes, facts.class_rows)
    parts = load(stored.model_path).parts if facts.recipe else None
    given = parts.goal.human_level if parts else _unless_blind(before.human_level, summary)
    goal, notes = _carried_over(goal, replace(before, human_level=given), wish), Notebook(store.folder).read()
    with held_out(stored) as held:
        places = among_held(notes.rows, held)
    truth = {note: facts.classes.index(held["truth"][at]) for note, at in places.items()}
    human = human_of(goal, facts.classes, truth)
    diagnosis = replace(diagnose(facts, evidence, with_level(goal, human)), groups=NO_ROWS)
    moves = [*forecast_moves(diagnosis), *threshold_move(diagnosis, evidence.main)]
    diagnosis = replace(diagnosis, moves=best_first(placed(moves, store)))
    # A blind level in the model's goal would pass for a given one, and later runs would ignore new answers.
    saved = replace(diagnosis.card.goal, human_level=goal.human_level)
    model = Model(replace(parts, goal=saved, decision=diagnosis.decision)) if parts else None
    with held_out(stored) as held:
        result = Run.of(diagnosis, evidence, model, held.select("id", "part", "^(key|unit)$"))
    is_wrong = result.held_out["truth"] != result.held_out["label"]
    result = recounted(result, notes, {note: is_wrong[at] for note, at in places.items()}, human)
    origin = {
        name: summary[name]
        for name in ("inputs", "reading", "splitting", "in_memory", "fingerprint", "feedback")
        if name in summary
    }
    return logged(
        store_run(store, result, evidence, origin | {"parent": stored.number}, trained_keys(stored))
    )


def _unless_blind(level: float | None, summary: dict[str, Any]) -> float | None:
    """For a run with no model to say which level was given."""
    blind = summary.get("blind", {})
    return None if blind.get("is_usable") and round(blind["level"]["value"], LEVEL_DIGITS) == level else level


def _carried_over(goal: Goal, before: Goal, wish: Wish) -> Goal:
    if goal.positive == before.positive:
        if (wish.numbers or wish.references) and goal.aim is Aim.BEST:
            goal = replace(before, metric=wish.metric or before.metric, prevalence=goal.prevalence)
        goal = replace(goal, prevalence=goal.prevalence or before.prevalence)
    if goal.aim is Aim.BEST and before.aim is not Aim.BEST:
        progress.notice("No goal was given, so that run's goal is dropped.")
    is_same = (goal.metric, goal.positive, goal.costs) == (before.metric, before.positive, before.costs)
    target, human_level = (
        wish.references.get(name, getattr(before, name) if is_same else None) for name in REFERENCES
    )
    return replace(
        goal, unsure=wish.numbers.get("unsure", before.unsure), target=target, human_level=human_level
    )
