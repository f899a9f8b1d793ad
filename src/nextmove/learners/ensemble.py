"""A recipe's learners fitted on the same rows, with the encodings that they share."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

from nextmove.base.arrays import Codes, Rows, Singles
from nextmove.features.table import Features
from nextmove.learners import members
from nextmove.learners.binning import Binning, learn_binning
from nextmove.learners.forest import ROWS_A_BLOCK
from nextmove.learners.kernel import KernelMember, fit_kernel
from nextmove.learners.members import LinearMember, Member
from nextmove.learners.network import NetworkMember, fit_member
from nextmove.learners.weighting import Weighting, learn_weighting
from nextmove.networks.body import Body
from nextmove.recipe.recipe import (
    Boosting,
    Convnet,
    ExtraTrees,
    FineTune,
    Kernel,
    Learner,
    Linear,
    NaiveBayes,
    Recipe,
    window_of,
)

MOST_WEIGHT = 10  # of a row
ENTRIES_AT_ONCE = 2_000_000


@dataclass(frozen=True, eq=False)
class Ensemble:
    classes: int
    members: tuple[Member, ...]
    weighting: Weighting | None  # there if a member is linear or has a kernel
    binning: Binning | None  # there if a member has trees

    def scores(self, features: Features, rows: Rows) -> Singles:
        """Members by rows by classes."""
        size = max(ENTRIES_AT_ONCE // features.entries_a_row, ROWS_A_BLOCK)
        parts = [
            self._scores(features, rows[start : start + size]) for start in range(0, len(rows) or 1, size)
        ]
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)

    def _scores(self, features: Features, rows: Rows) -> Singles:
        scores = np.empty((len(self.members), len(rows), self.classes), np.float32)
        if self.weighting and any(isinstance(member, LinearMember) for member in self.members):
            vectors = self.weighting.vectors(features, rows)
        if self.binning:
            bins = self.binning.bins(features, rows)
        for at, member in enumerate(self.members):
            if isinstance(member, LinearMember):
                scores[at] = member.scores(vectors, self.classes)
            elif isinstance(member, NetworkMember):
                scores[at] = member.scores(features, rows)
            elif not isinstance(member, KernelMember):
                scores[at] = member.scores(bins, self.classes)
            elif self.weighting:
                scores[at] = member.scores(self.weighting.coordinates(features, rows))
        return scores


@dataclass
class Trainer:
    """Fits one recipe. Each fit starts from the one before, so its rows must extend that one's."""

    recipe: Recipe
    features: Features
    labels: Codes  # of every row of `features`
    classes: int
    seed: int
    starts: Mapping[Learner, Body] = field(default_factory=dict)  # the networks to fine-tune
    ages: Rows | None = None  # of the real rows, 0 for the newest; for learners of the latest rows
    _duals: dict[int, Singles] = field(default_factory=dict)

    def fit(self, real: Rows) -> Ensemble:
        """These rows are joined by their own copies, and by no other row's."""
        rows, kin = self._joined(real)
        labels, classes = self.labels[rows], self.classes
        learners, features = self.recipe.learners, self.features
        weighting = binning = duals = None
        within = cache(lambda window: self._within(window, real, kin))
        if any(isinstance(learner, Linear | NaiveBayes | Kernel) for learner in learners):
            weighting = learn_weighting(features, rows, labels, classes, self.recipe)
            vectors = cache(lambda own, window: own.training_vectors(features, rows[within(window)]))
        if any(isinstance(learner, Boosting | ExtraTrees) for learner in learners):
            binning, bins = learn_binning(features, rows, labels, classes, kin)
        fitted: list[Member] = []
        for at, learner in enumerate(learners):
            random, window = np.random.default_rng(self.seed), window_of(learner)
            own = within(window)
            match learner:
                case Linear() if weighting:
                    # Copies add no evidence, so they must not loosen the regularisation.
                    diluted = replace(learner, cost=max(learner.cost * (len(real) / len(rows)), 1e-4))
                    # From this learner's last fit, else from its neighbour with another cost. A window's
                    # rows extend neither's.
                    start = None if window else self._duals.get(at, duals)
                    member, found = members.fit_linear(
                        diluted, vectors(weighting, window), weighting, labels[own], classes, random, start
                    )
                    if not window:
                        self._duals[at] = duals = found
                    fitted.append(member)
                case NaiveBayes() if weighting:
                    terms = vectors(weighting, window)
                    fitted.append(members.fit_naive_bayes(learner, terms, weighting, labels[own], classes))
                case Kernel() if weighting:
                    points = weighting.coordinates(features, rows[own])
                    fitted.append(fit_kernel(learner, points, labels[own], classes, random))
                case Boosting():
                    fitted.append(members.fit_boosting(learner, bins[own], labels[own], classes, random))
                case ExtraTrees():
                    fitted.append(members.fit_extra_trees(learner, bins[own], labels[own], classes, random))
                case Convnet() | FineTune():
                    body = self.starts.get(learner)
                    fitted.append(fit_member(learner, body, features, real, self.labels, classes, self.seed))
        return Ensemble(classes, tuple(fitted), weighting, binning)

    def _within(self, window: int | None, real: Rows, kin: Rows) -> Rows | slice:
        """The places of the latest rows and their copies, and of the synthetic ones."""
        if window is None or self.ages is None or window >= len(real):
            return slice(None)
        ages = self.ages[real]
        return np.flatnonzero((kin < 0) | (ages[kin] < np.partition(ages, window)[window]))

    def _joined(self, real: Rows) -> tuple[Rows, Rows]:
        rows, kin = self.features.copies.with_copies(real)
        copies, repeats = self.features.copies, np.ones(len(rows), np.int64)
        # Repeating a row is a weight that every learner takes. The weights come from all rows, so that a
        # smaller training set stays the beginning of a larger one.
        if self.recipe.balance:
            sizes = np.maximum(np.bincount(self.labels), 1)
            by_class = np.rint((sizes.max() / sizes) ** self.recipe.balance).astype(np.int64)
            repeats = by_class[self.labels[rows]]
        if len(copies.synthetic):
            # A few real rows must not drown among them.
            repeats[kin >= 0] *= max(len(copies.synthetic) // (2 * copies.synthetic[0]), 1)
        repeats = np.minimum(repeats, MOST_WEIGHT)
        return np.repeat(rows, repeats), np.repeat(kin, repeats)
