"""Learners of the latest rows beside those of all, blended by how they do on the feedback that follows."""

from dataclasses import replace

import numpy as np

from nextmove.base import progress
from nextmove.data.slicing import newest_first
from nextmove.loop.bench import Bench
from nextmove.loop.training import with_folds_for
from nextmove.monitoring.forgetting import FEWEST_JUDGES, FEWEST_KEPT, SHORTEST, class_rows, fewest_kept
from nextmove.recipe.recipe import Windowed, window_of
from nextmove.trials.methods import RecipeMethod
from nextmove.trials.splits import split_rows

WIDENING = 4  # times the rows, from one window to the next
MOST_VALIDATED = 3000  # rows; on fewer, the calibration chases swings that are over when the model goes live


def blended(bench: Bench, method: RecipeMethod, feedback: int) -> tuple[Bench, RecipeMethod] | None:
    """None where the feedback could not set the blend and the threshold by itself."""
    # A window that still held older rows would be calibrated for a bias that the final one has lost.
    validated = min(max(feedback - SHORTEST, FEWEST_JUDGES), MOST_VALIDATED)
    if not (later := on_latest(bench, method, validated)):
        return None
    bench = later
    if not (windows := _windows(bench, feedback - validated)):
        return None
    progress.notice(
        f"The data drifts, so learners of the latest {' and '.join(f'{size:,}' for size in windows)} rows "
        f"are blended with those of all {len(bench.inputs.rows):,}. --keep-all does without them."
    )
    own = [one for one in method.recipe.learners if isinstance(one, Windowed)]
    return bench, method.with_learners(replace(one, latest=size) for size in (None, *windows) for one in own)


def on_latest(bench: Bench, method: RecipeMethod, count: int) -> Bench | None:
    """Validated on so many of the latest rows, in their order. None where they lack the classes for it."""
    bench = _validated_on(bench, method, count := min(count, MOST_VALIDATED))
    in_blocks = np.array([class_rows(bench.runner, fold.validation) for fold in bench.split.folds])
    is_mixed = (np.count_nonzero(in_blocks, axis=1) > 1).all()
    if in_blocks.sum() > count or not is_mixed or in_blocks.sum(axis=0).min() < fewest_kept(bench.goal):
        return None
    return bench


def unblended(bench: Bench, method: RecipeMethod) -> tuple[Bench, RecipeMethod]:
    """As before any drift was found."""
    plain = method.with_learners(one for one in method.recipe.learners if not window_of(one))
    return _validated_on(bench, method, None), plain


def _validated_on(bench: Bench, method: RecipeMethod, newest: int | None) -> Bench:
    options, rows = replace(bench.setup.splitting, newest=newest), bench.inputs.rows
    split = split_rows(rows, bench.split.units, len(bench.inputs.own), options)
    setup = replace(bench.setup, splitting=options)
    return replace(bench, setup=setup, split=with_folds_for(method.recipe, split, rows))


def _windows(bench: Bench, earlier_feedback: int) -> list[int]:
    """The shortest with enough of each class in every fold, and wider ones while feedback fills them."""
    newest, size = newest_first(bench.inputs.rows, len(bench.inputs.own)), SHORTEST
    pasts = [newest, *(newest[np.isin(newest, fold.training)] for fold in bench.split.folds)]
    most = min(map(len, pasts))
    while size < most and any(class_rows(bench.runner, own[:size]).min() < FEWEST_KEPT for own in pasts):
        size *= 2
    windows = [size] * (size < most)
    while windows and (size := size * WIDENING) <= min(earlier_feedback, most // 2):
        windows.append(size)
    return windows
