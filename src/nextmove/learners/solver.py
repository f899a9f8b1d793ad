"""A linear support vector machine with squared hinge loss, every class against the rest in one pass.

Dual coordinate descent (Hsieh et al., ICML 2008). Its state is one number a row and class, which stays
meaningful when features are rescaled or rows are added, so a related fit can start from it.
"""

import numpy as np

from nextmove.base.arrays import Bools, Codes, Doubles, Rows, Singles
from nextmove.base.compiled import kernel
from nextmove.features.bags import TermIds
from nextmove.learners.lanes import AHEAD, prefetch
from nextmove.learners.sparse import Vectors, add_row, add_rows, row_product, zero_weights

TOLERANCE = 0.15  # on the root mean square of the rows' steps, in units of the margin
THRESHOLD_TOLERANCE = 0.04  # a threshold also needs the intercept, which settles last
MOST_PASSES = 40
HIGH_COST, ROWS_A_FEATURE = 1.5, 50
SETTLED = 0.1  # a row this far beyond every margin rests until the last pass


def solve(
    rows: Vectors,
    features: int,
    targets: Codes,
    outputs: int,
    cost: float,
    random: np.random.Generator,
    start: Singles | None = None,
    tolerance: float | None = None,
) -> tuple[Singles, Singles]:
    """Return the weights, and the signed duals from which the next fit can `start`.

    A row is a positive example of the output `targets` names, and a negative one of the others.
    `start` may cover only the first rows.
    """
    tolerance = tolerance or (THRESHOLD_TOLERANCE if outputs == 1 else TOLERANCE)
    weights = zero_weights(features, outputs)
    duals = np.zeros((len(targets), weights.shape[1]), np.float32)
    if start is not None:
        duals[: len(start)] = start
        for own, part in rows.parts(np.flatnonzero(start.any(axis=1))):
            add_rows(part, duals[own], weights)
    lengths = np.full(len(targets), -1.0)
    scratch = np.zeros((2, weights.shape[1]), np.float32)
    restless = everyone = np.arange(len(targets))
    for passes in range(1, MOST_PASSES + 1):
        order = random.permutation(restless)
        moves, squared_error, moving = np.zeros(len(targets), np.bool_), 0.0, 0
        for own, part in rows.parts(order):
            found = _descend(
                *part, own, targets, outputs, 0.5 / cost, lengths, duals, weights, scratch, moves
            )
            squared_error, moving = squared_error + found[0], moving + found[1]
        if (squared_error / max(moving, 1)) ** 0.5 >= tolerance:
            restless = order[moves[order]] if passes < MOST_PASSES - 1 else everyone
        elif len(order) < (1 - tolerance / 3) * len(everyone):
            # More rows rested than the tolerance allows for: check them all.
            restless = everyone
        else:
            return weights, duals
    if cost > HIGH_COST and len(targets) > ROWS_A_FEATURE * features:
        # Noisy rows settle too slowly under it, and with so many of them a lower one has the same optimum.
        return solve(rows, features, targets, outputs, max(cost / 10, HIGH_COST), random, None, tolerance)
    return weights, duals


@kernel
def _descend(
    starts: Rows,
    ends: Rows,
    all_ids: TermIds,
    all_values: Singles,
    order: Rows,
    targets: Codes,
    outputs: int,
    ridge: float,
    lengths: Doubles,
    duals: Singles,
    weights: Singles,
    scratch: Singles,
    moves: Bools,
) -> tuple[float, int]:
    """One pass over the rows of `order`, noting which still move. Returns their squared steps and count."""
    scores, steps = scratch[0], scratch[1]
    squared_error, moving = 0.0, 0
    for at, row in enumerate(order):
        ahead = min(at + AHEAD, len(order) - 1)
        prefetch(all_ids, starts[ahead])
        prefetch(all_values, starts[ahead])
        prefetch(duals, order[ahead] * duals.shape[1])
        prefetch(lengths, order[ahead])
        prefetch(targets, order[ahead])
        ids, values = all_ids[starts[at] : ends[at]], all_values[starts[at] : ends[at]]
        row_product(ids, values, weights, scores)
        restless, worst = False, 0.0
        for output in range(outputs):
            sign = 1.0 if targets[row] == output else -1.0
            dual = sign * duals[row, output]
            slope = sign * scores[output] - 1 + ridge * dual
            steps[output] = 0
            restless |= dual > 0 or slope < SETTLED
            if dual > 0 or slope < 0:
                if lengths[row] < 0:
                    length = 0.0
                    for value in values:
                        length += value * value
                    lengths[row] = length
                curvature = lengths[row] + ridge
                step = max(-slope / curvature, -dual)
                steps[output] = sign * step
                duals[row, output] = sign * (dual + step)
                worst = max(worst, abs(step) * curvature)
        add_row(ids, values, steps, weights)
        squared_error += worst * worst
        moving += worst > 0
        moves[row] = restless
    return squared_error, moving
