"""Fitted learners, and how each kind of recipe entry becomes one.

A member's scores have one column a class and rise with its log odds. Calibration sets their scale.
"""

import math
from dataclasses import dataclass

import numpy as np

from nextmove.base.arrays import Bytes, Codes, Doubles, Rows, Singles
from nextmove.learners.boosting import boost
from nextmove.learners.extra_trees import grow_extra_trees
from nextmove.learners.forest import Forest
from nextmove.learners.kernel import KernelMember
from nextmove.learners.naive_bayes import naive_bayes
from nextmove.learners.network import NetworkMember
from nextmove.learners.solver import solve
from nextmove.learners.sparse import SparseRows, Vectors, multiply
from nextmove.learners.weighting import Weighting
from nextmove.recipe.recipe import Boosting, ExtraTrees, Linear, NaiveBayes

FEWEST_LEAVES, MOST_LEAVES = 4, 96
VOTE_FLOOR = 0.02  # shared among the classes, so that a class with no votes has a finite logarithm


@dataclass(frozen=True, eq=False)
class LinearMember:
    weights: Singles  # features by outputs, padded to whole vectors

    def scores(self, vectors: SparseRows, classes: int) -> Doubles:
        return _by_class(multiply(vectors, self.weights).astype(np.float64), classes)

    def class_weights(self, features: Rows, labels: Rows) -> Singles:
        """Each feature's weight for the label beside it. Two classes have opposite weights."""
        if self.weights.shape[1] == 1:
            return np.asarray(self.weights[features, 0] * (2 * labels - 1), np.float32)
        return np.asarray(self.weights[features, labels])


@dataclass(frozen=True, eq=False)
class BoostedMember:
    forest: Forest
    start: Doubles

    def scores(self, bins: Bytes, classes: int) -> Doubles:
        return _by_class(self.forest.totals(bins, len(self.start)) + self.start, classes)

    def credits(self, bins: Bytes, label: int, classes: int) -> Doubles:
        if classes == 2:
            return self.forest.credits(bins, 0) * (2 * label - 1)
        return self.forest.credits(bins, label)


@dataclass(frozen=True, eq=False)
class VotingMember:
    forest: Forest

    def scores(self, bins: Bytes, classes: int) -> Doubles:
        return np.log(self.forest.totals(bins, classes) + VOTE_FLOOR / classes)

    def credits(self, bins: Bytes, label: int, classes: int) -> Doubles:
        # The trees' credits are shares of the vote: restate them at the slope of the log odds midway.
        credits = self.forest.credits(bins, label)
        midway = self.forest.totals(bins, classes)[:, [label]] - credits.sum(axis=1, keepdims=True) / 2
        return np.asarray(credits / (midway * (1 - midway) + VOTE_FLOOR))


TreeMember = BoostedMember | VotingMember
Member = LinearMember | TreeMember | KernelMember | NetworkMember


def fit_linear(
    learner: Linear,
    vectors: Vectors,
    weighting: Weighting,
    labels: Codes,
    classes: int,
    random: np.random.Generator,
    start: Singles | None,
) -> tuple[LinearMember, Singles]:
    weights, duals = solve(vectors, weighting.size, *_targets(labels, classes), learner.cost, random, start)
    return LinearMember(weights), duals


def fit_naive_bayes(
    learner: NaiveBayes, vectors: Vectors, weighting: Weighting, labels: Codes, classes: int
) -> LinearMember:
    return LinearMember(naive_bayes(vectors, weighting, labels, classes, learner.smoothing))


def fit_boosting(
    learner: Boosting, bins: Bytes, labels: Codes, classes: int, random: np.random.Generator
) -> BoostedMember:
    log_counts = np.log(np.bincount(labels, minlength=classes) + 0.5)
    start = log_counts[1:] - log_counts[0] if classes == 2 else log_counts - log_counts.max()
    leaves = int(np.clip(learner.growth * math.sqrt(len(labels)), FEWEST_LEAVES, MOST_LEAVES))
    return BoostedMember(boost(bins, _targets(labels, classes)[0], start, leaves, learner, random), start)


def fit_extra_trees(
    learner: ExtraTrees, bins: Bytes, labels: Codes, classes: int, random: np.random.Generator
) -> VotingMember:
    return VotingMember(grow_extra_trees(bins, labels, classes, learner, random))


def _targets(labels: Codes, classes: int) -> tuple[Codes, int]:
    """Each row's output, and how many there are: two classes need only one, for the second."""
    return (labels - 1, 1) if classes == 2 else (labels, classes)


def _by_class(outputs: Doubles, classes: int) -> Doubles:
    return np.concatenate([np.zeros_like(outputs), outputs], axis=1) if classes == 2 else outputs[:, :classes]
