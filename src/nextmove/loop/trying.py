"""`try` and `apply`: measure moves on a stored run, or make a new run with them."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from nextmove.base import progress
from nextmove.base.errors import InputError
from nextmove.base.names import DEFAULT_WORKSPACE, Location
from nextmove.base.phrases import flag
from nextmove.data.options import Listed, names_of
from nextmove.data.read import Source
from nextmove.diagnose.advice import Advice
from nextmove.loop.advising import placed
from nextmove.loop.bench import Bench, reopened
from nextmove.loop.concluding import concluded
from nextmove.loop.readiness import can_be_ready, make_ready, warn_if_related
from nextmove.loop.run_result import Run
from nextmove.loop.tracking import tracker
from nextmove.loop.training import with_folds_for
from nextmove.moves.lab import Lab
from nextmove.moves.measuring import best_first, measured, untried, with_control
from nextmove.moves.move import Move
from nextmove.moves.offers import BY_HAND, combined, named, offered
from nextmove.report.moves import move_fields, move_lines, moves_from
from nextmove.trials.methods import RecipeMethod
from nextmove.trials.sizes import curve_sizes
from nextmove.workspace.workspace import Workspace

TRANSFERS = ("transfer", "fine-tune")
PATIENCE = 60  # seconds; with no move named, one that takes longer is only listed


@dataclass(frozen=True, repr=False)
class Tried:
    """Prints as the command does."""

    run: int
    metric: str
    moves: tuple[Advice, ...]
    metric_words: str

    def __repr__(self) -> str:
        return "\n".join(move_lines(self.moves, self.metric_words))

    def to_dict(self) -> dict[str, Any]:
        return {"run": self.run, "metric": self.metric, "moves": move_fields(self.moves)}


def try_moves(
    moves: Listed = (),
    *,
    pretrained: str | None = None,
    offline: bool = False,
    data: Source | None = None,
    test: Source | None = None,
    add: Source | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    workspace: Location = DEFAULT_WORKSPACE,
    run: int | None = None,
) -> Tried:
    """Measure each move alone, paired with the run on its own folds. With none named, all the quick ones."""
    with reopened(workspace, run, data, jobs, test=test, add=add, cluster=cluster) as (bench, method):
        every, schema = offered(method.recipe, method.features, pretrained), method.data.schema
        wanted = [
            named(name, method.recipe, method.features, pretrained) for name in dict.fromkeys(names_of(moves))
        ]
        _check_pretrained(pretrained, names_of(moves))
        warn_if_related(pretrained, schema)
        lab = opened_lab(bench, method)
        listed = [] if wanted else [move for move in every if not _is_quick(lab, move, offline)]
        wanted = wanted or [move for move in every if move not in listed]
        wanted = with_control(wanted, lab, next((move for move in every if move.is_control), None))
        for move in wanted:
            make_ready(move.recipe, schema, offline)
        folds = lab.enough_folds if any(move.recipe.trains_networks for move in wanted) else lab.all_folds
        found = [*measured(lab, bench.goal, wanted, folds), *(untried(lab, move) for move in listed)]
        bench.runner.cache.trim()
    summary = Workspace(Path(workspace)).run(bench.lineage["parent"]).summary()
    found = [
        replace(one, command=f"{one.command} {flag('--pretrained', pretrained)}")
        if pretrained and one.id in TRANSFERS
        else one
        for one in placed(found, bench.store)
    ]
    # A forecast holds only for the rows that it was made on.
    if not moves and summary.get("fingerprint") == bench.fingerprint:
        found += [move for move in moves_from(summary.get("moves", [])) if move.id in BY_HAND]
    if run is not None:
        found = [replace(one, command=f"{one.command} --run {run}") for one in found]
    return Tried(bench.lineage["parent"], bench.goal.metric.value, best_first(found), bench.goal.metric.words)


def apply(
    moves: Listed,
    *,
    pretrained: str | None = None,
    offline: bool = False,
    data: Source | None = None,
    test: Source | None = None,
    add: Source | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    mlflow: bool = False,
    workspace: Location = DEFAULT_WORKSPACE,
    run: int | None = None,
) -> Run:
    """A new run on the same data, goal and folds, with all the moves made in turn."""
    if not (names := list(dict.fromkeys(names_of(moves)))):
        raise InputError("Name a move to apply. `nextmove try` lists them.")
    _check_pretrained(pretrained, tuple(names))
    logged = tracker(mlflow)
    with reopened(workspace, run, data, jobs, test=test, add=add, cluster=cluster) as (bench, method):
        recipe = combined(names, method.recipe, method.features, pretrained)
        warn_if_related(pretrained, method.data.schema)
        make_ready(recipe, method.data.schema, offline)
        split = with_folds_for(recipe, bench.split, bench.inputs.rows)
        bench = replace(bench, split=split, lineage=bench.lineage | {"applied": names})
        return logged(concluded(bench, method.with_recipe(recipe, bench.runner.executor)))


def _check_pretrained(pretrained: str | None, names: tuple[str, ...]) -> None:
    if pretrained and not set(names) & set(TRANSFERS):
        raise InputError("--pretrained belongs to the moves transfer and fine-tune. Name one of them.")


def opened_lab(bench: Bench, method: RecipeMethod) -> Lab:
    """With the run's own trial in it. That is the end of its curve, so the cache has it under those sizes."""
    lab, sizes = Lab(bench.runner, bench.split, method), curve_sizes(bench.split.folds, bench.runner.classes)
    sizes = [own[-1:] if method.recipe.trains_networks else own for own in sizes]
    if bench.runner.has(method, bench.split.folds, sizes):
        with progress.unseen() as advance:
            trials = bench.runner.submit(method, bench.split.folds, sizes, advance)()
        lab.keep(method.recipe, trials[-1], lab.all_folds)
    return lab


def _is_quick(lab: Lab, move: Move, offline: bool) -> bool:
    is_short = (untried(lab, move).seconds or 0) <= PATIENCE and not move.recipe.trains_networks
    return is_short and can_be_ready(move.recipe, lab.method.data.schema, offline)
