"""Small trials that ask what the score would be without a column, or on other folds."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import polars as pl

from nextmove.base.arrays import Doubles, Rows
from nextmove.base.errors import InputError
from nextmove.data.dataset import Dataset
from nextmove.data.slicing import part_of, without_columns
from nextmove.metrics.goal import Goal, Metric
from nextmove.metrics.judgement import judge
from nextmove.metrics.predictions import Predictions
from nextmove.metrics.scorecard import Scorecard
from nextmove.trials.assessment import assess
from nextmove.trials.methods import RecipeMethod, recipe_method
from nextmove.trials.runner import Runner
from nextmove.trials.screening import usable
from nextmove.trials.splits import Fold, Split, SplitOptions, split_rows
from nextmove.trials.units import find_units

MOST_ROWS = 6000  # that a fold trains on
LEAST_GAP = 0.02


@dataclass(frozen=True, eq=False)
class Probe:
    runner: Runner
    data: Dataset
    split: Split
    method: RecipeMethod
    positive: int | None

    @property
    def metric(self) -> Metric:
        """Effects are stated in the default metric, which does not hang on a goal."""
        return Metric.MACRO_F1 if self.positive is None else Metric.F1

    def card(self, predictions: Predictions) -> Scorecard:
        return judge(Goal(self.metric, self.positive), predictions).card

    def trial(self, method: RecipeMethod, folds: Sequence[Fold], most: int = MOST_ROWS) -> Predictions:
        trial = self.runner.trial(method, folds, "Checking the data", most)
        return assess(trial.validation, self.runner.labels, self.split.units.numbers)[1]

    def without(self, names: Collection[str]) -> RecipeMethod | None:
        """The method on the other columns, less any learner left with nothing. None without features."""
        data = without_columns(self.data, names)
        try:
            method = recipe_method(
                data,
                replace(self.method.recipe, crossed=(), augment=()),
                self.method.seed,
                self.runner.executor,
                self.runner.cache,
            )
        except InputError:
            return None
        return replace(method, own_rows=self.method.own_rows).with_learners(
            [one for one in method.recipe.learners if usable(one.kind, method.features)]
        )

    def refolded(self, rows: Rows, groups: pl.Series | None, times: Doubles | None) -> Scorecard | None:
        """The score on `rows`, split afresh by these groups and times. None where they cannot be."""
        part = replace(part_of(self.data, rows), groups=groups, times=times)
        options = SplitOptions("random" if times is None else "time", 0.0, self.method.seed)
        try:
            split = split_rows(part, find_units(part), len(part), options)
        except InputError:
            return None
        return self.card(
            self.trial(self.method, [Fold(rows[one.training], rows[one.validation]) for one in split.folds])
        )


def flatters(easy: Scorecard, hard: Scorecard) -> bool:
    """Whether `easy` is a real score, and above `hard` by a gap that matters and is not luck."""
    higher, lower = easy.metric, hard.metric
    if higher.value is None or lower.value is None or not easy.beats_guessing:
        return False
    reach = math.hypot(higher.value - (higher.low or 0), (lower.high or 1) - lower.value)
    return higher.value - lower.value > max(LEAST_GAP, reach)
