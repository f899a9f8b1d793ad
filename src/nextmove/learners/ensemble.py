"""A recipe's learners fitted on the same rows, with the encodings that they share."""

from dataclasses import dataclass, field

import numpy as np

from nextmove.base.arrays import Codes, Rows, Singles
from nextmove.features.table import Features
from nextmove.learners import members
from nextmove.learners.binning import Binning, learn_binning
from nextmove.learners.members import LinearMember, Member
from nextmove.learners.weighting import Weighting, learn_weighting
from nextmove.recipe.recipe import Boosting, ExtraTrees, Linear, NaiveBayes, Recipe


@dataclass(frozen=True, eq=False)
class Ensemble:
    classes: int
    members: tuple[Member, ...]
    weighting: Weighting | None  # there if a member is linear
    binning: Binning | None  # there if a member has trees

    def scores(self, features: Features, rows: Rows) -> Singles:
        """Members by rows by classes."""
        scores = np.empty((len(self.members), len(rows), self.classes), np.float32)
        if self.weighting:
            vectors = self.weighting.vectors(features, rows)
        if self.binning:
            bins = self.binning.bins(features, rows)
        for at, member in enumerate(self.members):
            if isinstance(member, LinearMember):
                scores[at] = member.scores(vectors, self.classes)
            else:
                scores[at] = member.scores(bins, self.classes)
        return scores


@dataclass
class Trainer:
    """Fits one recipe. Each fit starts from the one before, so its rows must extend that one's."""

    recipe: Recipe
    features: Features
    labels: Codes  # of every row of `features`
    classes: int
    seed: int
    _duals: dict[int, Singles] = field(default_factory=dict)

    def fit(self, rows: Rows) -> Ensemble:
        labels, classes, learners = self.labels[rows], self.classes, self.recipe.learners
        weighting = binning = duals = None
        if any(isinstance(learner, Linear | NaiveBayes) for learner in learners):
            weighting = learn_weighting(self.features, rows, labels, classes, self.recipe)
            vectors = weighting.vectors(self.features, rows)
        if any(isinstance(learner, Boosting | ExtraTrees) for learner in learners):
            binning, bins = learn_binning(self.features, rows, labels, classes)
        fitted: list[Member] = []
        for at, learner in enumerate(learners):
            random = np.random.default_rng(self.seed)
            match learner:
                case Linear() if weighting:
                    # From this learner's last fit, else from its neighbour with another cost.
                    start = self._duals.get(at, duals)
                    member, duals = members.fit_linear(
                        learner, vectors, weighting, labels, classes, random, start
                    )
                    self._duals[at] = duals
                    fitted.append(member)
                case NaiveBayes() if weighting:
                    fitted.append(members.fit_naive_bayes(learner, vectors, weighting, labels, classes))
                case Boosting():
                    fitted.append(members.fit_boosting(learner, bins, labels, classes, random))
                case ExtraTrees():
                    fitted.append(members.fit_extra_trees(learner, bins, labels, classes, random))
        return Ensemble(classes, tuple(fitted), weighting, binning)
