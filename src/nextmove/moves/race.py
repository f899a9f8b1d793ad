"""Make move after move against the clock. Each starts on two folds, and a loser goes no further."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from nextmove.base import progress
from nextmove.metrics.goal import Goal
from nextmove.metrics.judgement import judge
from nextmove.metrics.paired import saved_loss
from nextmove.moves.lab import Folds, Lab
from nextmove.moves.measuring import Measurement, measure
from nextmove.moves.move import Move
from nextmove.moves.offers import offered
from nextmove.recipe.recipe import Recipe

# For a move to be kept: the share of the log loss that it must save, and by how many standard errors.
BAR, SAFE_BAR = (0.001, 1.3), (0.0001, 0.3)
SAFETY = 1.25  # on the time that a move is expected to take
# Storing a run fits the sealed part and all rows side by side, and the small end of a curve.
FITS_TO_FINISH, SECONDS_TO_FINISH, CHECKS_A_CELL = 5.5, 0.6, 2.5e-6


@dataclass
class Race:
    lab: Lab
    goal: Goal
    deadline: float  # on the monotonic clock, by which the run is to be stored
    cores: int
    is_possible: Callable[[Recipe], bool]
    make_ready: Callable[[Recipe], bool]
    kept: list[Measurement] = field(default_factory=list)
    tried: list[Measurement] = field(default_factory=list)
    ran_out: bool = False  # of time, with moves left
    # By a move's id, how many moves had been kept when it was tried.
    _seen: dict[str, int] = field(default_factory=dict)
    # Seconds taken and seconds expected, for making features and for fitting. They start at one to one.
    _paces: tuple[list[float], list[float]] = field(default_factory=lambda: ([2.0, 2.0], [0.5, 0.5]))

    def run(self) -> None:
        self._timed(self.lab.method.recipe, self.lab.all_folds)
        while not self._is_perfect and (move := self._next()):
            self._seen[move.id] = len(self.kept)
            if self.make_ready(move.recipe) and (found := self._raced(move)):
                self.lab.adopt(move.recipe)
                self.kept.append(found)
                progress.notice(f"Kept: {move.title} ({found.saved[0]:.1%} less log loss).")

    @property
    def _is_perfect(self) -> bool:
        held_out = self.lab.held_out(self.lab.method.recipe, self.lab.all_folds)
        return judge(self.goal, held_out).card.mistakes == 0

    def _next(self) -> Move | None:
        """The most promise for its time. A move that lost gets another turn only after much has changed."""
        method, options = self.lab.method, []
        self.ran_out = False
        for move in offered(method.recipe, method.features):
            since, won = len(self.kept) - self._seen.get(move.id, -99), [one.move.id for one in self.kept]
            won_last_time = since > 0 and move.id in won and won[self._seen[move.id]] == move.id
            if (since > 2 or won_last_time) and not move.is_control and self.is_possible(move.recipe):
                if not self._has_time(move.recipe):
                    self.ran_out = True
                    continue
                promise = move.promise * (0.2 if move.id in self._seen and move.id not in won else 1)
                # The root, since one large gain is worth waiting for.
                options.append((promise / self._seconds(move.recipe, self.lab.all_folds) ** 0.5, move))
        return max(options, key=lambda option: option[0], default=(0, None))[1]

    def _raced(self, move: Move) -> Measurement | None:
        lab, opening = self.lab, self.lab.all_folds[-max(2, min(self.cores, 5)) :]
        self._timed(move.recipe, opening)
        saved, noise = saved_loss(
            lab.held_out(lab.method.recipe, opening), lab.held_out(move.recipe, opening)
        )
        least, errors = SAFE_BAR if move.is_safe else BAR
        goes_on = saved + noise / 2 > least and self._has_time(move.recipe)
        if goes_on:
            self._timed(move.recipe, lab.all_folds)
        self.tried.append(found := measure(lab, self.goal, move, lab.all_folds if goes_on else opening))
        saved, noise = found.saved
        is_better = (
            saved > max(least, errors * noise) and (move.is_safe or found.merit > 0) and found.beats_guessing
        )
        return found if goes_on and is_better and self._has_time(move.recipe) else None

    def _timed(self, recipe: Recipe, folds: Folds) -> None:
        """Learn how this machine compares with the costs' guesses."""
        steps: list[Callable[[], object]] = [
            lambda: self.lab.method_for(recipe),
            lambda: self.lab.trial(recipe, folds),
        ]
        for pace, expected, step in zip(self._paces, self._expected(recipe, folds), steps, strict=True):
            start = time.monotonic()
            step()
            # Much less means that the cache had it.
            if (taken := time.monotonic() - start) > expected / 8:
                pace[:] = 0.8 * pace[0] + taken, 0.8 * pace[1] + expected

    def _expected(self, recipe: Recipe, folds: Folds) -> tuple[float, float]:
        making, fitting = self.lab.seconds(recipe, folds)
        return making / self.cores, fitting / min(self.cores, len(folds))

    def _seconds(self, recipe: Recipe, folds: Folds) -> float:
        return sum(
            own * taken / guess
            for own, (taken, guess) in zip(self._expected(recipe, folds), self._paces, strict=True)
        )

    def _has_time(self, recipe: Recipe) -> bool:
        """To measure the recipe, and then to store it or today's."""
        finishing = max(self.seconds_to_finish(own) for own in (recipe, self.lab.method.recipe))
        return (
            time.monotonic() + SAFETY * self._seconds(recipe, self.lab.all_folds) + finishing < self.deadline
        )

    def seconds_to_finish(self, recipe: Recipe) -> float:
        lab, (taken, guess) = self.lab, self._paces[1]
        fitting = FITS_TO_FINISH * lab.fit_seconds(recipe) / min(self.cores, 2) * taken / guess
        cells = len(lab.method.data) * (len(lab.method.data.schema.columns) + lab.runner.classes)
        return fitting + SECONDS_TO_FINISH + CHECKS_A_CELL * cells
