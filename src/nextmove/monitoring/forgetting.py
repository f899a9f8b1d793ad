"""Whether old rows have become wrong: by how well the latest rows alone predict the feedback after them."""

import math
from typing import NamedTuple

import numpy as np

from nextmove.base import progress
from nextmove.base.arrays import Codes, Doubles, Rows
from nextmove.metrics.goal import PROMISES, Aim, Goal
from nextmove.model.calibration import Calibration
from nextmove.monitoring.challenge import FEWEST_OF_A_CLASS
from nextmove.monitoring.marks import Marks
from nextmove.trials.runner import Method, Runner, Trial
from nextmove.trials.splits import FOLDS, Fold

SHORTEST = 500  # rows; fewer give no steady calibration or threshold
FEWEST_KEPT = 50  # of each class
FEWEST_JUDGES, MOST_JUDGES = 200, 1500
CLEAR = 2.0  # standard errors
SMALLEST_GAIN = 0.02  # two nearly equal models can differ clearly, by a trifle
PROMISE_MARGIN = 4  # only some of the kept rows validate, and the fewest that allow a promise make it timid


class Drift(NamedTuple):
    window: int | None = None  # so many of the latest rows alone clearly beat all the rows
    blends: bool = False  # the latest rows clearly help, and the old ones do no clear harm beside them


def drift_in(
    runner: Runner, method: Method, calibration: Calibration, goal: Goal, newest: Rows, feedback: int
) -> Drift:
    """Of the rows, given `newest` first. The first `feedback` are new.

    The newest feedback is cut into blocks. Each is predicted from the rows before it: from the latest 500,
    1,000, 2,000 and so on, and from all. Rows that are not among `newest` always train.
    """
    labels = runner.labels
    # The oldest feedback only trains, so that even the first block follows some.
    judges = newest[: min(feedback * FOLDS // (FOLDS + 1), MOST_JUDGES)]
    if len(judges) < FEWEST_JUDGES or class_rows(runner, judges).min() < FEWEST_OF_A_CLASS:
        return Drift()
    blocks = np.array_split(judges, FOLDS)
    earlier = [newest[stop:] for stop in np.cumsum([len(block) for block in blocks])]
    needed = np.minimum(fewest_kept(goal), class_rows(runner, newest))
    windows = [
        size
        for size in (SHORTEST << np.arange((len(earlier[-1]) // SHORTEST).bit_length())).tolist()
        if size < len(earlier[-1])
        and all((class_rows(runner, own[:size]) >= needed).all() for own in (newest, *earlier))
    ]
    if not windows:
        return Drift()
    added = np.setdiff1d(np.arange(len(labels)), newest)
    folds = [Fold(np.append(added, own), block) for own, block in zip(earlier, blocks, strict=True)]
    sizes = [[*(len(added) + size for size in windows), len(fold.training)] for fold in folds]
    with progress.stage("Testing whether old rows still help", int(np.sum(sizes))) as advance:
        trials = runner.submit(method, folds, sizes, advance)()
    *from_windows, from_all = (
        _logits(
            runner, trial, calibration, [fold.training[:size] for fold, size in zip(folds, own, strict=True)]
        )
        for trial, own in zip(trials, zip(*sizes, strict=True), strict=True)
    )
    truth = labels[trials[-1].validation.rows]
    before = _likeliest(from_all)
    if Marks.of(truth, before, runner.classes).is_below_guessing:
        return Drift()

    def best(rivals: list[Doubles]) -> tuple[int, Codes]:
        said = list(map(_likeliest, rivals))
        at = int(np.argmax([_balanced_gain(truth, before, own)[0] for own in said]))
        return windows[at], said[at]

    def beats(after: Codes, other: Codes) -> bool:
        gain, noise = _balanced_gain(truth, other, after)
        return gain > max(CLEAR * noise, SMALLEST_GAIN)

    (window, alone), (_, blend) = best(from_windows), best([own + from_all for own in from_windows])
    if beats(alone, before):
        # On a tie the blend is safer: the old ways may come back.
        return Drift(window, not beats(alone, blend))
    return Drift(None, beats(blend, before))


def class_rows(runner: Runner, rows: Rows) -> Rows:
    return np.bincount(runner.labels[rows], minlength=runner.classes)


def fewest_kept(goal: Goal) -> float:
    if goal.aim not in PROMISES:
        return FEWEST_KEPT
    kept = 1 - goal.level if goal.aim is Aim.MAX_FPR else goal.level
    return max(FEWEST_KEPT, PROMISE_MARGIN * math.log(1 - goal.confidence) / math.log(kept))


def _logits(runner: Runner, trial: Trial, calibration: Calibration, trainings: list[Rows]) -> Doubles:
    """As if the classes were equally common: people choose what they report, so its shares prove nothing."""
    log_counts: Doubles = np.log([class_rows(runner, rows) + 0.5 for rows in trainings])
    return calibration.logits(trial.validation.values) - log_counts[trial.validation.folds]


def _likeliest(logits: Doubles) -> Codes:
    return np.asarray(logits.argmax(axis=1), np.int32)


def _balanced_gain(truth: Codes, before: Codes, after: Codes) -> tuple[float, float]:
    """In the mean of the classes' recalls, with its standard error."""
    counts = np.bincount(truth)
    changes = ((after == truth).astype(np.float64) - (before == truth)) / (counts[truth] * len(counts))
    return float(changes.sum()), math.sqrt(changes @ changes)
