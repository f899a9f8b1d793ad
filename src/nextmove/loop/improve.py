"""`improve`: measure and apply moves until the time is spent."""

import math
import time
from dataclasses import replace

from nextmove.base import progress
from nextmove.base.choices import Choice
from nextmove.base.errors import InputError
from nextmove.base.names import DEFAULT_WORKSPACE, Location
from nextmove.base.phrases import counted
from nextmove.data.read import Source
from nextmove.loop.bench import Bench, reopened
from nextmove.loop.concluding import concluded
from nextmove.loop.readiness import can_be_ready, make_ready
from nextmove.loop.run_result import Run
from nextmove.loop.tracking import tracker
from nextmove.loop.trying import opened_lab
from nextmove.moves.race import Race
from nextmove.recipe.recipe import Recipe
from nextmove.report.layout import capital


def improve(
    budget: float,
    *,
    offline: bool = False,
    data: Source | None = None,
    test: Source | None = None,
    add: Source | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    mlflow: bool = False,
    workspace: Location = DEFAULT_WORKSPACE,
    run: int | None = None,
    spent: float = 0.0,
) -> Run:
    """Store the best recipe found in `budget` seconds, of which some may be `spent` already, as a new run.

    Only out-of-fold scores choose. When interrupted it stores the best so far; called again, it finds every
    finished trial in the cache.
    """
    if not 0 < budget < math.inf:
        raise InputError(f"--budget is {budget:g}. Give a number of seconds above 0.")
    deadline = time.monotonic() + budget - spent
    logged = tracker(mlflow)
    with reopened(workspace, run, data, jobs, test=test, add=add, cluster=cluster) as (bench, method):
        schema = method.data.schema

        def is_ready(recipe: Recipe) -> bool:
            try:
                make_ready(recipe, schema, offline)
            except InputError as error:
                progress.notice(f"Going on without that move. {error}")
                return False
            return True

        lab = opened_lab(bench, method)
        race = Race(
            lab, bench.goal, deadline, bench.jobs, lambda one: can_be_ready(one, schema, offline), is_ready
        )
        if time.monotonic() + race.seconds_to_finish(method.recipe) > deadline:
            needed = budget + time.monotonic() - deadline + race.seconds_to_finish(method.recipe)
            raise InputError(
                f"--budget {budget:g} is too short to try a move on this data. Give {math.ceil(2 * needed)} "
                "or more."
            )
        try:
            with progress.stage("Improving"):
                race.run()
        except KeyboardInterrupt:
            if race.kept:
                progress.notice("Storing the best so far. Interrupt again to give it up.")
                best = logged(_stored(bench, race))
                progress.notice(f"Stored as run {best.number}. Run `nextmove improve` to go on.")
            raise
        return logged(_stored(bench, race))


def _stored(bench: Bench, race: Race) -> Run:
    lab, kept = race.lab, [one.move.id for one in race.kept]
    message = f"tried {counted(len(race.tried), 'move')} and kept {', '.join(kept) or 'none'}"
    message += "; the rest would take too long" if race.ran_out else "; no move is left"
    if kept:
        is_tested = bench.split.sealed or bench.inputs.testing
        message += ". The folds chose them, so "
        message += (
            "only the test rows are unflattered" if is_tested else "they flatter them, and no rows test that"
        )
    progress.notice(f"{capital(message)}.")
    lineage = bench.lineage | {"applied": kept, "tried": [one.move.id for one in race.tried]}
    bench = replace(bench, goal_choices=(Choice("improve", message, "--budget SECONDS"),), lineage=lineage)
    return concluded(bench, lab.method, known=lab.trial(lab.method.recipe, lab.all_folds))
