"""Blending and calibration in one step: a softmax over a weighted sum of the members' scores.

With one member and two classes this is Platt scaling; with many classes, temperature scaling.
"""

import math
from dataclasses import dataclass

import numpy as np

from nextmove.base.arrays import Codes, Doubles, Rows, Singles
from nextmove.base.compiled import kernel

MOST_CELLS = 150_000  # rows times classes: plenty for a handful of weights
FEW_CLASSES = 8  # up to here each class gets an offset of its own; beyond, offsets follow the class shares
LEAST_WEIGHT = 0.01  # positive, so that chance never turns a member's ranking upside down
RIDGE = 0.05  # keeps probabilities short of certainty where the classes separate
EVENNESS = 2.0  # pulls members towards equal weights where rows are too few to tell them apart


@dataclass(frozen=True, eq=False)
class Calibration:
    weights: Doubles  # one a member
    offsets: Doubles  # one a class

    def logits(self, scores: Singles) -> Doubles:
        # No matrix product: its rounding would depend on how many rows are scored together.
        logits = np.tile(self.offsets, (scores.shape[1], 1))
        for weight, own in zip(self.weights, scores, strict=True):
            logits += weight * own
        return logits

    def probabilities(self, scores: Singles) -> Doubles:
        _soften(values := self.logits(scores))
        return values


@dataclass(frozen=True, eq=False)
class Blend:
    """A fitted calibration, with what choosing members and refitting need."""

    calibration: Calibration
    loss: float  # mean log loss
    influence: Doubles  # each member's share of the blend
    solution: Doubles


def calibrate(scores: Singles, truth: Codes, near: Blend | None = None) -> Blend:
    """Maximum likelihood by Newton's method on held-out `scores`, from a `near` solution if there is one."""
    members, count, classes = scores.shape
    counts = np.bincount(truth, minlength=classes)
    kept, row_weights = _sample(truth, counts)
    log_shares = np.log((counts + 0.5) / count)
    basis = np.eye(classes)[1:] if classes <= FEW_CLASSES else (log_shares - log_shares.mean())[None]
    inputs = np.empty((len(kept), classes, members + len(basis)))
    inputs[:, :, members:] = basis.T
    own = np.moveaxis(scores[:, kept], 0, -1)
    own = own - own.mean(axis=1, keepdims=True)
    centres = own.mean(axis=0) if classes <= FEW_CLASSES else np.zeros((classes, members))
    own = own - centres
    spreads = np.maximum(2 * np.sqrt(np.mean(own * own, axis=(0, 1))), 1e-3)
    inputs[:, :, :members] = own / spreads
    solution = np.concatenate([np.full(members, 1 / members), np.zeros(len(basis))])
    solution, loss = _newton(inputs, truth[kept], row_weights, near.solution if near else solution, members)
    weights = solution[:members] / spreads
    offsets = solution[members:] @ basis - centres @ weights
    influence = solution[:members] / solution[:members].sum()
    return Blend(Calibration(weights, offsets), loss / count, influence, solution)


def _sample(truth: Codes, counts: Rows) -> tuple[Rows, Doubles]:
    """Evenly spaced rows of each class, and how many each stands for. A rare class keeps all of its rows."""
    steps = -(-counts // max(MOST_CELLS // len(counts) ** 2, 10))
    order = np.argsort(truth, kind="stable")
    ranks = np.arange(len(truth)) - np.repeat(np.cumsum(counts) - counts, counts)
    kept = order[ranks % np.repeat(steps, counts) == 0]
    return kept, (counts / np.maximum(np.bincount(truth[kept], minlength=len(counts)), 1))[truth[kept]]


def _newton(
    inputs: Doubles, truth: Codes, weights: Doubles, solution: Doubles, members: int
) -> tuple[Doubles, float]:
    size = len(solution)
    penalty = RIDGE * np.eye(size)
    penalty[:members, :members] += EVENNESS * (np.eye(members) - 1 / members)
    floor = np.where(np.arange(size) < members, LEAST_WEIGHT, -np.inf)

    scratch = np.empty(inputs.shape[:2]), np.empty(size)

    def measure(point: Doubles) -> tuple[float, Doubles, Doubles]:
        slope, curvature = penalty @ point, penalty.copy()
        loss = float(point @ slope) / 2 + _accumulate(
            inputs, truth, weights, point, *scratch, slope, curvature
        )
        return loss, slope, curvature

    loss, slope, curvature = measure(solution)
    for _ in range(50):
        free = (solution > floor) | (slope < 0)
        step = np.zeros(size)
        step[free] = -np.linalg.solve(curvature[np.ix_(free, free)], slope[free])
        if -step @ slope < 1e-3:
            break
        for shrink in 0.5 ** np.arange(20):
            tried = np.maximum(solution + shrink * step, floor)
            if (measured := measure(tried))[0] < loss:
                solution, (loss, slope, curvature) = tried, measured
                break
        else:
            break
    return solution, loss


@kernel
def _soften(logits: Doubles) -> None:
    for row in logits:
        highest, total = row[0], 0.0
        for logit in row:
            highest = max(highest, logit)
        for label in range(len(row)):
            row[label] = math.exp(row[label] - highest)
            total += row[label]
        for label in range(len(row)):
            row[label] /= total


@kernel
def _accumulate(
    inputs: Doubles,
    truth: Codes,
    weights: Doubles,
    point: Doubles,
    chances: Doubles,
    means: Doubles,
    slope: Doubles,
    curvature: Doubles,
) -> float:
    """Return the log loss at `point`, and add its first and second derivatives."""
    count, classes, size = inputs.shape
    for row in range(count):
        for label in range(classes):
            logit = 0.0
            for at in range(size):
                logit += inputs[row, label, at] * point[at]
            chances[row, label] = logit
    _soften(chances)
    loss = 0.0
    for row in range(count):
        own, weight = inputs[row], weights[row]
        loss -= weight * math.log(chances[row, truth[row]] + 1e-300)
        for at in range(size):
            mean = 0.0
            for label in range(classes):
                mean += chances[row, label] * own[label, at]
            means[at] = mean
            slope[at] += weight * (mean - own[truth[row], at])
            for other in range(at + 1):
                moment = -mean * means[other]
                for label in range(classes):
                    moment += chances[row, label] * own[label, at] * own[label, other]
                curvature[at, other] += weight * moment
                curvature[other, at] = curvature[at, other]
    return loss
