"""The training sizes of a learning curve."""

import numpy as np

from nextmove.trials.splits import Fold

SIZES = 6
FEWEST_ROWS = 10


def curve_sizes(folds: tuple[Fold, ...], classes: int) -> list[list[int]]:
    """For each fold, sizes that halve down from all its rows, or fall more gently where rows are few."""
    fewest = min(len(fold.training) for fold in folds)
    smallest = min(max(fewest / 2 ** (SIZES - 1), FEWEST_ROWS, 2 * classes), max(fewest / 2, 2))
    steps = np.unique(np.round(np.geomspace(smallest, fewest, SIZES)))
    return [[round(step * len(fold.training) / fewest) for step in steps] for fold in folds]
