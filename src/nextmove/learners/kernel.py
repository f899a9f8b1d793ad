"""Ridge regression on the class indicators under a Gaussian kernel, through landmarks (Nyström's method)."""

from dataclasses import dataclass

import numpy as np

from nextmove.base.arrays import Codes, Doubles, Singles
from nextmove.recipe.recipe import Kernel

NEIGHBOURS = 3  # a landmark is the mean of this many alike rows, so that a model stores no row itself
ROWS_AT_ONCE = 2048


@dataclass(frozen=True, eq=False)
class KernelMember:
    landmarks: Singles  # already times `scale`
    scale: float
    weights: Singles  # landmarks by classes
    offsets: Singles

    def scores(self, inputs: Singles) -> Doubles:
        scores = np.empty((len(inputs), len(self.offsets)))
        for start in range(0, len(inputs), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            scores[rows] = _likeness(inputs[rows] * np.float32(self.scale), self.landmarks) @ self.weights
        return scores + self.offsets


def fit_kernel(
    learner: Kernel, inputs: Singles, labels: Codes, classes: int, random: np.random.Generator
) -> KernelMember:
    """`inputs` are centred."""
    count = len(inputs)
    scale = float(
        np.sqrt(learner.sharpness / (2 * np.einsum("ij,ij->", inputs, inputs, dtype=float) / count + 1e-12))
    )
    seeds = inputs[random.permutation(count)[: learner.landmarks]] * np.float32(scale)
    landmarks = _smoothed(seeds)
    shares = np.bincount(labels, minlength=classes) / count
    products, pulls = np.zeros((len(landmarks),) * 2), np.zeros((len(landmarks), classes))
    # Likenesses are taken from about their mean, or single precision would lose their differences.
    usual, total = _likeness(seeds[:256], landmarks).mean(axis=0), np.zeros(len(landmarks))
    for start in range(0, count, ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        likeness = _likeness(inputs[rows] * np.float32(scale), landmarks)
        likeness -= usual
        products += likeness.T @ likeness
        pulls += likeness.T @ ((labels[rows, None] == np.arange(classes)) - shares).astype(np.float32)
        total += likeness.sum(axis=0)
    products -= np.outer(total, total / count)
    products += learner.ridge * _likeness(landmarks, landmarks)
    products[np.diag_indices(len(products))] += 1e-6 * products.diagonal().mean() * len(products) ** 0.5
    weights = np.linalg.solve(products, pulls)
    offsets = shares - (usual + total / count) @ weights
    return KernelMember(landmarks, scale, weights.astype(np.float32), offsets.astype(np.float32))


def _smoothed(seeds: Singles) -> Singles:
    likeness, total = _likeness(seeds, seeds), np.zeros_like(seeds)
    count = min(NEIGHBOURS, len(seeds))
    for _ in range(count):
        nearest = likeness.argmax(axis=1)
        # Copies of a row must not pass for its neighbours.
        likeness[likeness >= np.minimum(likeness[np.arange(len(seeds)), nearest], 0.999)[:, None]] = -1
        total += seeds[nearest]
    return total / np.float32(count)


def _likeness(rows: Singles, landmarks: Singles) -> Singles:
    values = rows @ landmarks.T
    values *= 2
    values -= np.einsum("ij,ij->i", rows, rows)[:, None]
    values -= np.einsum("ij,ij->i", landmarks, landmarks)
    return np.asarray(np.exp(np.maximum(values, -30, out=values), out=values))
