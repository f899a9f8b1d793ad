"""Measure changes to a recipe, as many as there is time for, and say which to recommend."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from nextmove.base.phrases import duration
from nextmove.base.workers import threads
from nextmove.diagnose.advice import Advice, Basis
from nextmove.metrics.estimate import Gain
from nextmove.metrics.goal import Goal
from nextmove.metrics.judgement import Judgement, judge
from nextmove.metrics.paired import paired_gain, saved_loss, standard_error, survives
from nextmove.moves.lab import Folds, Lab
from nextmove.moves.move import Move
from nextmove.networks.body import TORCH_REMEDY, has_torch
from nextmove.trials.bodies import needs, needs_torch

CORES = 2  # for which times are stated
# The headline's loss falls this much for each share of the log loss that is saved, give or take so much.
FOLLOWS, LOOSELY = 0.6, 0.01
SCEPTICISM = 4  # a gain that is the root of this many standard errors counts half


@dataclass(frozen=True)
class Measurement:
    move: Move
    gain: Gain | None
    saved: tuple[float, float]  # of the log loss, with its standard error
    merit: float
    beats_guessing: bool


def measure(lab: Lab, goal: Goal, move: Move, folds: Folds, before: Judgement | None = None) -> Measurement:
    old, new = lab.held_out(lab.method.recipe, folds), lab.held_out(move.recipe, folds)
    before, after = before or judge(goal, old), judge(goal, new)
    gain, saved = paired_gain(goal, old, new, (before.predicted, after.predicted)), saved_loss(old, new)
    return Measurement(move, gain, saved, _merit(gain, saved, before), after.card.beats_guessing)


def _merit(gain: Gain | None, saved: tuple[float, float], before: Judgement) -> float:
    """The measured gain is noisy, so it is drawn towards what the log loss says."""
    room = before.card.room
    hint, doubt = FOLLOWS * room * saved[0], room * (LOOSELY + saved[1] + abs(saved[0]) / 3)
    if gain is None:
        return hint
    trust = doubt**2 / (doubt**2 + standard_error(gain) ** 2 + 1e-12)
    # Most moves gain next to nothing, so the best-looking of many is mostly lucky unless it stands clear.
    errors = abs(gain.value) / (standard_error(gain) + 1e-12), abs(saved[0]) / (saved[1] + 1e-12) / 1.5
    clarity = max(errors) ** 2
    merit = trust * gain.value + (1 - trust) * hint
    return merit * clarity / (clarity + SCEPTICISM) if merit > 0 else merit


def affordable(lab: Lab, moves: Sequence[Move], folds: Folds, allowance: float) -> list[Move]:
    """The most promising for their cost that fit into so many seconds of one core. None needs a network."""
    schema = lab.method.data.schema
    chosen: list[Move] = []
    costs = {move: sum(lab.seconds(move.recipe, folds)) for move in moves}
    control = next((move for move in moves if move.is_control), None)
    for move in sorted(moves, key=lambda move: -move.promise / costs[move]):
        if (
            move.is_control
            or move.recipe.trains_networks
            or needs(move.recipe, schema) != needs(lab.method.recipe, schema)
        ):
            continue
        wanted = with_control([*chosen, move], lab, control)
        if sum(map(costs.__getitem__, wanted)) <= allowance:
            chosen = wanted
    return chosen


def with_control(moves: list[Move], lab: Lab, control: Move | None) -> list[Move]:
    """An augmentation is never shown without it."""
    augments = any(set(move.recipe.augment) - set(lab.method.recipe.augment) for move in moves)
    return [*moves, control] if control and augments and control not in moves else moves


def measured(lab: Lab, goal: Goal, moves: Sequence[Move], folds: Folds) -> list[Advice]:
    if not moves:
        return []
    before = judge(goal, lab.held_out(lab.method.recipe, folds))
    seconds = [sum(lab.seconds(move.recipe, folds)) / CORES for move in moves]
    # While one move is judged, the cores fit the next.
    with threads(2 if max(seconds) < 2 else 1) as drivers:
        found = list(drivers.map(lambda move: measure(lab, goal, move, folds, before), moves))
    tried = sum(not move.is_control for move in moves)
    control = max((one.gain.value for one in found if one.move.is_control and one.gain), default=0.0)
    return [_advice(lab, one, own, tried, control) for one, own in zip(found, seconds, strict=True)]


def _advice(lab: Lab, found: Measurement, seconds: float, tried: int, control: float) -> Advice:
    move, gain = found.move, found.gain
    is_real = gain is not None and not move.is_control and survives(gain, tried) and found.beats_guessing
    note = None
    if is_real and gain and move.recipe.augment != lab.method.recipe.augment and gain.value <= control:
        is_real, note = False, "Noise gains as much."
    cost, command = duration(applying_seconds(lab, move)), f"nextmove apply {move.id}"
    advice = Advice(move.id, move.title, Basis.MEASURED, gain, is_real, cost, command)
    return replace(advice, expected=found.merit, seconds=round(seconds, 2), note=note)


def untried(lab: Lab, move: Move) -> Advice:
    schema, note = lab.method.data.schema, None
    folds = lab.enough_folds if move.recipe.trains_networks else lab.all_folds
    seconds = sum(lab.seconds(move.recipe, folds)) / CORES + 1
    if fresh := set(needs(move.recipe, schema)) - set(needs(lab.method.recipe, schema)):
        note = f"It downloads {min(fresh).name} once."
    if needs_torch(move.recipe, schema) and not has_torch():
        note = f"It needs torch: {TORCH_REMEDY}."
    command = f"nextmove try {move.id}"
    advice = Advice(move.id, move.title, Basis.UNTRIED, None, False, duration(seconds), command)
    return replace(advice, seconds=round(seconds, 2), note=note)


def applying_seconds(lab: Lab, move: Move) -> float:
    recipe = move.recipe
    fits = len(lab.enough_folds) + 2.5 if recipe.trains_networks else 15
    fitting = fits * lab.fit_seconds(recipe)
    return (lab.costs.features(recipe, lab.method.recipe) + fitting) / CORES + 2


def best_first(moves: Iterable[Advice]) -> tuple[Advice, ...]:
    """The untried come last, in the order given."""
    return tuple(
        sorted(moves, key=lambda one: (not one.recommended, one.expected is None, -(one.expected or 0)))
    )
