"""A trial is a recipe on fixed folds, giving out-of-fold scores. Nothing is measured any other way."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Protocol

import numpy as np

from nextmove.base import progress
from nextmove.base.arrays import Codes, Rows, Singles
from nextmove.base.cache import Cache
from nextmove.base.errors import InputError
from nextmove.base.progress import Advance
from nextmove.base.workers import IN_PLACE, then
from nextmove.trials.digest import digest
from nextmove.trials.splits import Fold

if TYPE_CHECKING:
    from nextmove.base.cluster import Cluster

TRAINING_SAMPLE = 1000  # rows a fold on which training error is measured
MOST_CURVE_ROWS, MOST_CURVE_CELLS = 20_000, 1_000_000  # cells are rows times classes

Scorer = Callable[[Rows], Singles]  # rows to scores: members by rows by classes


class CannotFit(InputError):
    """A method failed on these rows. Below the largest size, that only costs the curve a point."""


class Method(Protocol):
    """Something to try: a recipe, or a user's own estimator."""

    @property
    def name(self) -> str | None:
        """A digest of the method and its data, or None where results cannot be cached."""

    def start(self) -> Callable[[Rows], Scorer]:
        """A function that fits on rows. Each call to it gets rows that extend the last call's."""


@dataclass(frozen=True, eq=False)
class Scores:
    """Members' scores for some rows, in the data's order, and the fold whose model gave each."""

    rows: Rows
    folds: Rows
    values: Singles

    @classmethod
    def gathered(cls, rows: list[Rows], values: list[Singles]) -> "Scores":
        """From each fold's rows, and the scores of the first of them."""
        counts = [own.shape[1] for own in values]
        scored = np.concatenate([own[:count] for own, count in zip(rows, counts, strict=True)])
        order, folds = np.argsort(scored, kind="stable"), np.repeat(np.arange(len(rows)), counts)
        return cls(scored[order], folds[order], np.concatenate(values, axis=1).take(order, axis=1))


@dataclass(frozen=True, eq=False)
class Trial:
    """The outcome at one training size."""

    training_rows: float  # the mean over the folds
    validation: Scores
    training: Scores  # on a sample of the rows that each fold's model was fitted on


@dataclass(frozen=True, eq=False)
class Runner:
    labels: Codes
    classes: int
    executor: Executor  # on this machine
    cache: Cache
    cluster: "Cluster | None" = None

    @property
    def fitter(self) -> Executor:
        """For work that fits a model, and reads no file."""
        return self.cluster or self.executor

    def submit(
        self, method: Method, folds: Sequence[Fold], sizes: Sequence[Sequence[int]], advance: Advance
    ) -> Callable[[], list[Trial]]:
        """Start each fold on its growing `sizes`. The returned function waits, and gives one trial a size."""
        most = curve_rows(self.classes)
        run_fold = partial(
            _run_fold, method, most, self.cluster.relayed(advance) if self.cluster else advance
        )

        def started(fold: Fold, own_sizes: Sequence[int]) -> Future[list[Singles]]:
            name = _name(method, fold, own_sizes)
            if name and (kept := self.cache.get(name)):
                advance(sum(own_sizes))
                return IN_PLACE.submit(lambda: kept)
            future = self.fitter.submit(run_fold, fold, own_sizes)
            return then(future, partial(self.cache.put, name)) if name else future

        futures = [started(fold, own_sizes) for fold, own_sizes in zip(folds, sizes, strict=True)]

        def collect() -> list[Trial]:
            results = [future.result() for future in futures]
            return [
                Trial(
                    float(np.mean([own[step] for own in sizes])),
                    Scores.gathered([fold.validation for fold in folds], [own[2 * step] for own in results]),
                    Scores.gathered(
                        [fold.training for fold in folds], [own[2 * step + 1] for own in results]
                    ),
                )
                for step in range(len(sizes[0]))
                if all(own[2 * step].size for own in results)
            ]

        return collect

    def has(self, method: Method, folds: Sequence[Fold], sizes: Sequence[Sequence[int]]) -> bool:
        """Whether `submit` would find it all in the cache."""
        return all(self.cache.has(_name(method, fold, own)) for fold, own in zip(folds, sizes, strict=True))

    def trial(self, method: Method, folds: Sequence[Fold], title: str, most: int | None = None) -> Trial:
        """At one size, of at `most` that many rows a fold, under a progress bar of its own."""
        sizes = [[len(fold.training[:most])] for fold in folds]
        with progress.stage(title, int(np.sum(sizes))) as advance:
            (trial,) = self.submit(method, folds, sizes, advance)()
        return trial


def curve_rows(classes: int) -> int:
    """How many of a fold's rows are validated below the largest size."""
    return min(MOST_CURVE_ROWS, MOST_CURVE_CELLS // classes)


def _name(method: Method, fold: Fold, sizes: Sequence[int]) -> str | None:
    return method.name and digest(method.name, fold.training, fold.validation, list(sizes))


def _run_fold(method: Method, most: int, advance: Advance, fold: Fold, sizes: Sequence[int]) -> list[Singles]:
    """Validation scores, then training scores, for each size in turn."""
    results: list[Singles] = []
    fit = method.start()
    for step, size in enumerate(sizes, 1):
        validation = fold.validation if step == len(sizes) else fold.validation[:most]
        try:
            scores = fit(fold.training[:size])(
                np.concatenate([validation, fold.training[: min(size, TRAINING_SAMPLE)]])
            )
        except CannotFit:
            if step == len(sizes):
                raise
            scores = np.empty((0, 0, 0), np.float32)
        results += np.split(scores, [len(validation)], axis=1)
        advance(size)
    return results
