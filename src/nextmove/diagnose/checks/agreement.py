"""Whether pairs of rows agree more often than chance would have it."""

import math

import numpy as np

from nextmove.base.arrays import Codes


def agreement(first: Codes, second: Codes, everyone: Codes) -> tuple[float, float]:
    """The excess of equal pairs over random ones from `everyone`: as kappa, and in standard errors."""
    chance = float(np.sum((np.bincount(everyone) / len(everyone)) ** 2))
    if len(first) == 0 or chance == 1:
        return 0.0, 0.0
    excess = float(np.mean(first == second)) - chance
    return excess / (1 - chance), excess / math.sqrt(chance * (1 - chance) / len(first))
