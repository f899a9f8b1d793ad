"""A run's next moves: the cheap ones measured, those of data forecast, the costly ones listed."""

from dataclasses import replace
from pathlib import Path

from nextmove.base.names import DEFAULT_WORKSPACE
from nextmove.base.phrases import flag
from nextmove.diagnose.advice import Advice
from nextmove.diagnose.diagnosis import Diagnosis
from nextmove.loop.bench import Bench
from nextmove.loop.training import Outcome
from nextmove.moves.data import class_move, forecast_moves, label_move, threshold_move
from nextmove.moves.lab import Lab
from nextmove.moves.measuring import affordable, best_first, measured, untried
from nextmove.moves.offers import offered
from nextmove.trials.methods import RecipeMethod
from nextmove.workspace.workspace import Workspace

# Seconds of one core for moves: this much, or the time of so many fits of the model, up to the most.
LEAST_ALLOWANCE, ALLOWED_FITS, MOST_ALLOWANCE = 1.2, 6, 15


def next_moves(
    bench: Bench, method: RecipeMethod | None, outcome: Outcome, result: Diagnosis, measures: bool
) -> tuple[Advice, ...]:
    moves = [*forecast_moves(result), *threshold_move(result, outcome.evidence.main)]
    if method is None:
        return best_first(placed(moves, bench.store))
    lab = Lab(bench.runner, bench.split, method)
    lab.keep(method.recipe, outcome.trials[-1], lab.all_folds)
    if outcome.rivals:
        lab.keep(method.with_learners(outcome.rivals.learners).recipe, outcome.rivals.trial, lab.enough_folds)
    changes, recipe = offered(method.recipe, method.features), method.recipe
    fit = lab.fit_seconds(recipe)
    allowance = 0.0
    if measures and not recipe.trains_networks:
        allowance = min(max(LEAST_ALLOWANCE, ALLOWED_FITS * fit), MOST_ALLOWANCE)
    # Each takes about one trial, and that for wrong labels is the last to be given up.
    if 4 * len(lab.enough_folds) * fit <= allowance:
        moves += [*class_move(lab, result), *label_move(lab, result)]
    elif len(lab.enough_folds) * fit <= allowance:
        moves += label_move(lab, result)
    chosen = affordable(lab, changes, lab.enough_folds, allowance)
    moves += measured(lab, bench.goal, chosen, lab.enough_folds)
    moves += [untried(lab, move) for move in changes if move not in chosen]
    return best_first(placed(moves, bench.store))


def placed(moves: list[Advice], store: Workspace | None) -> list[Advice]:
    """With commands that can be pasted."""
    if store is None or store.folder == Path(DEFAULT_WORKSPACE):
        return moves
    return [replace(move, command=f"{move.command} {flag('-w', str(store.folder))}") for move in moves]
