"""Try the usual learners on a subsample, and keep those that earn their place in a blend."""

from dataclasses import dataclass

import numpy as np

from nextmove.base import progress
from nextmove.base.arrays import Codes
from nextmove.base.errors import InputError
from nextmove.data.dataset import Kind, Schema
from nextmove.features.table import Features
from nextmove.model.calibration import calibrate
from nextmove.recipe.recipe import Boosting, ExtraTrees, Learner, Linear, NaiveBayes
from nextmove.trials.methods import RecipeMethod
from nextmove.trials.runner import Runner, Scores
from nextmove.trials.splits import Fold

TABLE_ROWS, TEXT_ROWS = 6000, 2500  # that a fold trains on
ENOUGH_VALIDATION, ENOUGH_MINORITY = 3000, 400  # rows; with these, further folds are left out
TREE_GAIN, LINEAR_GAIN = 0.002, 0.01  # in log loss, relative, for which a table's or a text's blend grows
DEEP = Boosting()
GENTLE = Boosting(rate=0.05, growth=0.1, ridge=2.0, column_share=0.35)


@dataclass(frozen=True)
class Screening:
    kept: list[Learner]
    tried: list[Learner]
    rows: int


def candidates(schema: Schema, features: Features, kinds: tuple[str, ...]) -> list[Learner]:
    """The learners that suit the columns, or those of the named `kinds`."""
    # Weak regularisation comes last, where it can start from its neighbour's solution.
    found: list[Learner] = [Linear(cost) for cost in ((0.1, 0.4, 1.5) if features.bags else (0.03, 0.3))]
    if features.bags:
        found.append(NaiveBayes())
    is_table = any(column.kind is not Kind.TEXT and column.role is None for column in schema.columns)
    if len(features.sources) and (is_table or kinds):
        found += [GENTLE, DEEP, ExtraTrees()]
    return [learner for learner in found if not kinds or learner.kind in kinds]


def check_usable(kinds: tuple[str, ...], features: Features) -> None:
    for kind in kinds:
        if kind == NaiveBayes.kind and not features.bags:
            raise InputError(f"{kind} reads words, and there are no text features. Use linear or boosting.")
        if kind in (Boosting.kind, ExtraTrees.kind) and not len(features.sources):
            raise InputError(f"{kind} reads numbers and categories, and there are none. Use linear.")


def screen(runner: Runner, method: RecipeMethod, folds: tuple[Fold, ...], tried: list[Learner]) -> Screening:
    most = TEXT_ROWS if method.features.bags else TABLE_ROWS
    used = _enough(folds, runner.labels)
    sizes = [[min(len(fold.training), most)] for fold in used]
    with progress.stage("Screening learners", int(np.sum(sizes))) as advance:
        (trial,) = runner.submit(method.with_learners(tried), used, sizes, advance)()
    # Deep boosting gains most from the rows that a subsample lacks, so a subsample cannot rule it out.
    subsampled = len(used[0].training) > 1.5 * most
    kept = [tried.index(DEEP)] if subsampled and DEEP in tried else []
    gain = LINEAR_GAIN if method.features.bags else TREE_GAIN
    kept = _select(trial.validation, runner.labels[trial.validation.rows], tried, kept, gain)
    return Screening([tried[at] for at in sorted(kept)], tried, round(trial.training_rows))


def _enough(folds: tuple[Fold, ...], labels: Codes) -> tuple[Fold, ...]:
    """The last folds, which are the latest where time matters."""
    for count in range(2, len(folds)):
        sizes = np.bincount(np.concatenate([labels[fold.validation] for fold in folds[-count:]]))
        if sizes.sum() >= ENOUGH_VALIDATION and sizes.sum() - sizes.max() >= ENOUGH_MINORITY:
            return folds[-count:]
    return folds


def _select(scores: Scores, truth: Codes, tried: list[Learner], kept: list[int], gain: float) -> list[int]:
    """Forward selection on the blend's log loss. Of the linear costs, at most one is taken."""

    def loss(members: list[int]) -> float:
        return calibrate(scores.values[members], truth).loss

    best = loss(kept) if kept else np.inf
    while True:
        has_linear = any(isinstance(tried[at], Linear) for at in kept)
        others = [
            at
            for at, one in enumerate(tried)
            if at not in kept and not (has_linear and isinstance(one, Linear))
        ]
        lowest, choice = min(((loss([*kept, at]), at) for at in others), default=(np.inf, 0))
        if lowest >= best * (1 - gain):
            return kept
        best, kept = lowest, [*kept, choice]
