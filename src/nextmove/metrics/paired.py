"""By how much one set of predictions beats another on the same rows."""

import math
from statistics import NormalDist

import numpy as np

from nextmove.base.arrays import Codes
from nextmove.metrics.confusion import confusion_matrix
from nextmove.metrics.estimate import Gain
from nextmove.metrics.goal import Goal
from nextmove.metrics.judgement import judge
from nextmove.metrics.predictions import Predictions
from nextmove.metrics.scorecard import TRAINING_VARIANCE, headline

BLOCKS, STUDENT = 20, 2.093  # Student's 97.5% point for one degree of freedom less


def paired_gain(
    goal: Goal, before: Predictions, after: Predictions, labelled: tuple[Codes, Codes] | None = None
) -> Gain | None:
    """In the headline metric. The interval is a jackknife's, over blocks of whole units.

    Each side is `labelled` as given, or else as suits the goal.
    """
    blocks = np.random.default_rng(0).permutation(before.units.max() + 1)[before.units] % BLOCKS
    figures = []
    for side, own in enumerate((before, after)):
        predicted = labelled[side] if labelled else judge(goal, own).predicted
        whole = confusion_matrix(own.truth, predicted, own.classes)
        # No row is in the last block, so leaving it out gives the figure itself.
        for left in (blocks == block for block in range(BLOCKS + 1)):
            matrix = whole - confusion_matrix(own.truth[left], predicted[left], own.classes)
            figures.append(headline(goal, matrix, own, 1.0, ~left).value)
    if None in figures:
        return None
    *others, gain = goal.metric.sign * np.diff(np.array(figures).reshape(2, -1), axis=0)[0]
    reach = STUDENT * math.sqrt((BLOCKS - 1) * np.var(others) * (TRAINING_VARIANCE if after.stand_in else 1))
    return Gain(float(gain), float(gain - reach), float(gain + reach))


def survives(gain: Gain, tried: int) -> bool:
    """Whether a gain is above 0 with its interval widened for the best of so many (Bonferroni)."""
    normal, freedom = NormalDist().inv_cdf(1 - 0.025 / tried), BLOCKS - 1
    # Student's point, by the Cornish-Fisher expansion.
    student = (
        normal
        + (normal**3 + normal) / (4 * freedom)
        + (5 * normal**5 + 16 * normal**3 + 3 * normal) / (96 * freedom**2)
    )
    return gain.value > student * standard_error(gain)


def standard_error(gain: Gain) -> float:
    return (gain.high - gain.low) / (2 * STUDENT)


def saved_loss(before: Predictions, after: Predictions) -> tuple[float, float]:
    """The share of the log loss that is saved, and its standard error. It is far steadier than any count."""
    rows = np.arange(len(before))
    old, new = (-np.log(own.scores[rows, own.truth] + 1e-4) + 1e-4 for own in (before, after))
    saved = old - new
    noise = math.sqrt(np.sum(np.bincount(before.units, saved - saved.mean()) ** 2))
    return float(saved.sum() / old.sum()), noise / float(old.sum())
