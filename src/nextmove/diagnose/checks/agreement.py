"""Whether pairs of rows agree more often than chance would have it."""

import math

import numpy as np

from nextmove.base.arrays import Codes


def agreement(first: Codes, second: Codes, everyone: Codes) -> float:
    """The excess of equal pairs, in standard errors, over pairs drawn at random from `everyone`."""
    chance = float(np.sum((np.bincount(everyone) / len(everyone)) ** 2))
    if len(first) == 0 or chance == 1:
        return 0.0
    return float(np.sum(first == second) - chance * len(first)) / math.sqrt(
        len(first) * chance * (1 - chance)
    )
