"""By how much one set of predictions beats another on the same rows."""

import math

import numpy as np

from nextmove.metrics.confusion import confusion_matrix
from nextmove.metrics.estimate import Gain
from nextmove.metrics.goal import Goal
from nextmove.metrics.judgement import judge
from nextmove.metrics.predictions import Predictions
from nextmove.metrics.scorecard import TRAINING_VARIANCE, headline

BLOCKS, STUDENT = 20, 2.093  # Student's 97.5% point for one degree of freedom less


def paired_gain(goal: Goal, before: Predictions, after: Predictions) -> Gain | None:
    """In the headline metric. The interval is a jackknife's, over blocks of whole units."""
    blocks = np.random.default_rng(0).permutation(before.units.max() + 1)[before.units] % BLOCKS
    figures = []
    for own in (before, after):
        predicted = judge(goal, own).predicted
        # No row is in the last block, so leaving it out gives the figure itself.
        for kept in (blocks != block for block in range(BLOCKS + 1)):
            matrix = confusion_matrix(own.truth[kept], predicted[kept], own.classes)
            figures.append(headline(goal, matrix, own, 1.0, kept).value)
    if None in figures:
        return None
    *others, gain = goal.metric.sign * np.diff(np.array(figures).reshape(2, -1), axis=0)[0]
    reach = STUDENT * math.sqrt((BLOCKS - 1) * np.var(others) * (TRAINING_VARIANCE if after.stand_in else 1))
    return Gain(float(gain), float(gain - reach), float(gain + reach))
