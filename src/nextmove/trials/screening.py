"""Try the usual learners on a subsample, and keep those that earn their place in a blend."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nextmove.base.arrays import Codes, Singles
from nextmove.base.errors import InputError
from nextmove.data.dataset import Kind
from nextmove.features.table import Features
from nextmove.model.calibration import calibrate
from nextmove.networks.body import require_torch
from nextmove.recipe.recipe import (
    Boosting,
    Convnet,
    ExtraTrees,
    FineTune,
    Kernel,
    Learner,
    Linear,
    NaiveBayes,
    Windowed,
)
from nextmove.trials.methods import RecipeMethod
from nextmove.trials.runner import Runner
from nextmove.trials.splits import Fold

TABLE_ROWS, TEXT_ROWS = 6000, 2500  # that a fold trains on
ENOUGH_VALIDATION, ENOUGH_MINORITY = 3000, 400  # rows; with these, further folds are left out
TABLE_GAIN, TEXT_GAIN = 0.002, 0.01  # in log loss, relative, for which a table's or a text's blend grows
LARGE_GAIN = 0.005  # at least, where another learner costs seconds
DEEP = Boosting()
GENTLE = Boosting(rate=0.05, growth=0.1, ridge=2.0, column_share=0.35)
GENTLE_ROWS = 100_000  # on more, its trees are hardly shallower, and a subsample would flatter it


@dataclass(frozen=True)
class Screening:
    kept: list[Learner]
    tried: list[Learner]
    rows: int


def candidates(features: Features, kinds: tuple[str, ...], training_rows: int) -> list[Learner]:
    """The learners that suit the features; if `kinds` are named, those of them."""
    # Weak regularisation comes last, where it can start from its neighbour's solution.
    costs = (0.1, 0.4, 1.5) if features.bags else (0.3, 3.0) if features.dense else (0.03, 0.3, 3.0, 30.0)
    found: list[Learner] = [
        *map(Linear, costs),
        NaiveBayes(),
        *[GENTLE] * (training_rows <= GENTLE_ROWS),
        DEEP,
        ExtraTrees(),
        Kernel(),
        Convnet(),
        FineTune(),
    ]
    return [
        one for one in found if usable(one.kind, features) and one.kind in (kinds or _usual_kinds(features))
    ]


def lacking_kinds(features: Features, own: Sequence[Learner]) -> list[Learner]:
    """One learner of each kind that suits the features, and that is not among the `own`."""
    usual: list[Learner] = [Linear(0.4 if features.bags else 0.3), NaiveBayes(), DEEP, ExtraTrees(), Kernel()]
    kinds = _usual_kinds(features) - {mine.kind for mine in own}
    return [one for one in usual if usable(one.kind, features) and one.kind in kinds]


def stand_in(features: Features) -> list[Learner]:
    """Quick enough for the data checks' trials, where the model's own learners are not."""
    return [DEEP if features.has_table else Linear(0.4)]


def _usual_kinds(features: Features) -> set[str]:
    """The others are too slow to try unasked."""
    quick = {Linear.kind, NaiveBayes.kind, Boosting.kind, ExtraTrees.kind}
    return quick | {Kernel.kind} if features.dense and not features.bags else quick


def learner_name(learner: Learner) -> str:
    if isinstance(learner, Windowed) and learner.latest:
        return f"{learner_name(replace(learner, latest=None))} of the latest {learner.latest:,}"
    return f"shallow {learner.kind}" if learner == GENTLE else learner.kind


def usable(kind: str, features: Features) -> bool:
    return not _lacks(kind, features)


def _lacks(kind: str, features: Features) -> str | None:
    needs = {
        Linear.kind: (True, ""),
        NaiveBayes.kind: (features.bags, "text features"),
        Kernel.kind: (features.has_table or features.dense, "images, embeddings, numbers or categories"),
        Convnet.kind: (features.has(Kind.IMAGE), "images"),
        FineTune.kind: (features.has(Kind.IMAGE) or features.has(Kind.TEXT), "images or texts"),
    }
    has, what = needs.get(kind, (features.has_table, "numbers or categories"))
    return None if has else what


def check_usable(kinds: tuple[str, ...], features: Features) -> None:
    for kind in kinds:
        if lacking := _lacks(kind, features):
            raise InputError(f"{kind} has nothing to read: there are no {lacking}. Use linear.")
        if kind in (Convnet.kind, FineTune.kind):
            require_torch(f"The learner {kind}")


def screen(
    runner: Runner, method: RecipeMethod, folds: tuple[Fold, ...], kinds: tuple[str, ...]
) -> Screening:
    is_wide = method.features.bags or method.features.dense
    most = TEXT_ROWS if is_wide else TABLE_ROWS
    used = enough_folds(folds, runner.labels)
    tried = candidates(method.features, kinds, len(used[0].training))
    trial = runner.trial(method.with_learners(tried), used, "Screening learners", most)
    scores, truth = trial.validation.values, runner.labels[trial.validation.rows]
    kept: list[int] = []
    gain = TEXT_GAIN if is_wide else TABLE_GAIN
    if len(used[0].training) > 1.5 * most:
        # These gain most from the rows that a subsample lacks, so a subsample cannot rule them out.
        kept, gain = [at for at, learner in enumerate(tried) if learner == DEEP], max(gain, LARGE_GAIN)
        if method.features.bags:
            linear = [at for at, learner in enumerate(tried) if isinstance(learner, Linear)]
            kept += [_best_addition(scores, truth, [], linear)[1]] if linear else []
    kept = _select(scores, truth, tried, kept, gain)
    return Screening([tried[at] for at in sorted(kept)], tried, round(trial.training_rows))


def enough_folds(
    folds: tuple[Fold, ...], labels: Codes, rows: int = ENOUGH_VALIDATION, minority: int = ENOUGH_MINORITY
) -> tuple[Fold, ...]:
    """The last folds, which are the latest where time matters."""
    for count in range(2, len(folds)):
        sizes = np.bincount(np.concatenate([labels[fold.validation] for fold in folds[-count:]]))
        if sizes.sum() >= rows and sizes.sum() - sizes.max() >= minority:
            return folds[-count:]
    return folds


def _select(scores: Singles, truth: Codes, tried: list[Learner], kept: list[int], gain: float) -> list[int]:
    """Forward selection on the blend's log loss. Of the linear costs, at most one is taken."""
    best = calibrate(scores[kept], truth).loss if kept else np.inf
    linear = {at for at, learner in enumerate(tried) if isinstance(learner, Linear)}
    while others := sorted(set(range(len(tried))) - set(kept) - (linear if linear & set(kept) else set())):
        lowest, choice = _best_addition(scores, truth, kept, others)
        if lowest >= best * (1 - gain):
            break
        best, kept = lowest, [*kept, choice]
    return kept


def _best_addition(scores: Singles, truth: Codes, kept: list[int], others: list[int]) -> tuple[float, int]:
    return min((calibrate(scores[[*kept, at]], truth).loss, at) for at in others)
