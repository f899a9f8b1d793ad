"""Whether old rows have become wrong: by how well the latest rows alone predict the feedback after them."""

import math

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


def rows_worth_keeping(
    runner: Runner, method: Method, calibration: Calibration, goal: Goal, newest: Rows, feedback: int
) -> int | None:
    """How many of the rows, given `newest` first, to keep; None for all. The first `feedback` are new.

    The newest feedback is cut into blocks. Each is predicted from the rows before it: from the latest 500,
    1,000, 2,000 and so on, and from all. Rows that are not among `newest` always train.
    """
    labels = runner.labels
    # The oldest feedback only trains, so that even the first block follows some.
    judges = newest[: min(feedback * FOLDS // (FOLDS + 1), MOST_JUDGES)]
    if len(judges) < FEWEST_JUDGES or _class_rows(runner, judges).min() < FEWEST_OF_A_CLASS:
        return None
    blocks = np.array_split(judges, FOLDS)
    earlier = [newest[stop:] for stop in np.cumsum([len(block) for block in blocks])]
    needed = np.minimum(_fewest_kept(goal), _class_rows(runner, newest))
    windows = [
        size
        for size in (SHORTEST << np.arange((len(earlier[-1]) // SHORTEST).bit_length())).tolist()
        if size < len(earlier[-1])
        and all((_class_rows(runner, own[:size]) >= needed).all() for own in (newest, *earlier))
    ]
    if not windows:
        return None
    added = np.setdiff1d(np.arange(len(labels)), newest)
    folds = [Fold(np.append(added, own), block) for own, block in zip(earlier, blocks, strict=True)]
    sizes = [[*(len(added) + size for size in windows), len(fold.training)] for fold in folds]
    with progress.stage("Testing whether old rows still help", int(np.sum(sizes))) as advance:
        trials = runner.submit(method, folds, sizes, advance)()
    *from_windows, from_all = (
        _said(
            runner, trial, calibration, [fold.training[:size] for fold, size in zip(folds, own, strict=True)]
        )
        for trial, own in zip(trials, zip(*sizes, strict=True), strict=True)
    )
    truth = labels[trials[-1].validation.rows]
    if Marks.of(truth, from_all, runner.classes).is_below_guessing:
        return None
    gains = [_balanced_gain(truth, from_all, said) for said in from_windows]
    best = int(np.argmax([gain for gain, _ in gains]))
    gain, noise = gains[best]
    return windows[best] if gain > max(CLEAR * noise, SMALLEST_GAIN) else None


def _class_rows(runner: Runner, rows: Rows) -> Rows:
    return np.bincount(runner.labels[rows], minlength=runner.classes)


def _fewest_kept(goal: Goal) -> float:
    if goal.aim not in PROMISES:
        return FEWEST_KEPT
    kept = 1 - goal.level if goal.aim is Aim.MAX_FPR else goal.level
    return max(FEWEST_KEPT, PROMISE_MARGIN * math.log(1 - goal.confidence) / math.log(kept))


def _said(runner: Runner, trial: Trial, calibration: Calibration, trainings: list[Rows]) -> Codes:
    """As if the classes were equally common: people choose what they report, so its shares prove nothing."""
    log_counts: Doubles = np.log([_class_rows(runner, rows) + 0.5 for rows in trainings])
    logits = calibration.logits(trial.validation.values) - log_counts[trial.validation.folds]
    return np.asarray(logits.argmax(axis=1), np.int32)


def _balanced_gain(truth: Codes, before: Codes, after: Codes) -> tuple[float, float]:
    """In the mean of the classes' recalls, with its standard error."""
    counts = np.bincount(truth)
    changes = ((after == truth).astype(np.float64) - (before == truth)) / (counts[truth] * len(counts))
    return float(changes.sum()), math.sqrt(changes @ changes)
