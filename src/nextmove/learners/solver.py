"""A linear support vector machine with squared hinge loss, every class against the rest in one pass.

Dual coordinate descent (Hsieh et al., ICML 2008). Its state is one number a row and class, which stays
meaningful when features are rescaled or rows are added, so a related fit can start from it.
"""

import numpy as np

from nextmove.base.arrays import Codes, Doubles, Rows, Singles
from nextmove.base.compiled import kernel
from nextmove.features.bags import TermIds
from nextmove.learners.sparse import SparseRows, add_row, add_rows, row_product, zero_weights

TOLERANCE = 0.15  # on the root mean square of the rows' steps, in units of the margin
THRESHOLD_TOLERANCE = 0.04  # a threshold also needs the intercept, which settles last
MOST_PASSES = 40
HIGH_COST, ROWS_A_FEATURE = 1.5, 50
SETTLED = 0.1  # a row this far beyond every margin rests until the last pass


def solve(
    rows: SparseRows,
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
        add_rows(rows, duals, weights)
    lengths = np.full(len(targets), -1.0)
    scratch = np.zeros((2, weights.shape[1]), np.float32)
    restless = everyone = np.arange(len(targets))
    for passes in range(1, MOST_PASSES + 1):
        order = random.permutation(restless)
        error, kept = _descend(*rows, order, targets, outputs, 0.5 / cost, lengths, duals, weights, scratch)
        if error >= tolerance:
            restless = order[:kept] if passes < MOST_PASSES - 1 else everyone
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
) -> tuple[float, int]:
    """One pass over `order`, which is left with the rows that still move at its front."""
    scores, steps = scratch[0], scratch[1]
    squared_error, moving, kept = 0.0, 0, 0
    for row in order:
        ids, values = all_ids[starts[row] : ends[row]], all_values[starts[row] : ends[row]]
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
        if restless:
            order[kept] = row
            kept += 1
    return (squared_error / max(moving, 1)) ** 0.5, kept
