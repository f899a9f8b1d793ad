"""Find the traits, alone or in pairs, under which a class has more mistakes than chance explains.

A candidate's evidence is its log likelihood ratio against its class's own error rate. Its weight is its
share of all the candidates that could have been tried. Evidence plus log weight must pass -log(FALSE_ALARMS),
which bounds the chance that noise gives any group at all (Chernoff's bound under a weighted Bonferroni's).
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from nextmove.base.arrays import Doubles, Keys, Rows, Singles
from nextmove.diagnose.groups.family import Family, Trait
from nextmove.diagnose.groups.sample import Sample

FALSE_ALARMS = 0.05
FEWEST_MISTAKES = 4
LEAST_LIFT, USUAL_SHARE = 1.5, 0.5  # of its class's rate and rows
STARK_LIFT, LARGEST_SHARE = 4.0, 0.75  # a group with this many times the other rows' rate may be larger
MOST_A_CLASS = 4
COMPANIONS, COMPANION_LIFT, TYPICAL = 3, 4.0, 3.0
ANCHORS, ANCHORS_A_COLUMN, PARTNERS = 24, 3, 6
MOST_WORDS_AT_ONCE = 1 << 20


@dataclass(frozen=True)
class Pattern:
    label: int | None  # None for every class
    traits: tuple[tuple[Family, Trait], ...]
    companions: tuple[tuple[Family, Trait], ...]  # other traits that most of its mistakes have


def search(families: Sequence[Family], sample: Sample, pooled: bool) -> Iterator[Pattern]:
    """Within each class and, if `pooled`, across all of them, each against its own rate."""
    offers = [family.offer(sample) for family in families]
    owners = np.repeat(np.arange(len(offers)), [len(offer.traits) for offer in offers])
    traits, bits, weights = (
        np.concatenate([getattr(offer, name) for offer in offers]) for name in ("traits", "bits", "weights")
    )
    total = sum(max(offer.weights.sum(), 1) for offer in offers)
    # Words are unlike each other, whereas a column's best ranges are all much the same.
    rooms = np.array([ANCHORS if offer.weights.sum() > 1.01 else ANCHORS_A_COLUMN for offer in offers])

    def named(at: int) -> tuple[Family, Trait]:
        return families[owners[at]], (int(traits[at, 0]), int(traits[at, 1]))

    labels = np.unique(sample.labels).tolist()
    strata = [(label, 1 / len(labels) / (1 + pooled)) for label in labels] + [(None, 0.5)] * pooled
    for label, share in strata:
        ends = (
            (0, len(sample.labels)) if label is None else np.searchsorted(sample.labels, [label, label + 1])
        )
        span = slice(*ends)
        left = sample.present[span].copy()
        for _ in range(MOST_A_CLASS):
            tally = _Tally(sample, span, left)
            live = np.flatnonzero(tally.mistakes(bits[:, span]) >= FEWEST_MISTAKES)
            own = bits[live, span] & left
            merit, best = _best(tally, own, np.log(weights[live] / total), owners[live], rooms)
            if merit + math.log(share) < -math.log(FALSE_ALARMS):
                break
            found = [named(at) for at in live[best]]
            members = _sharpen(tally, sample, span, found, list(own[best]))
            others = np.flatnonzero(
                ~np.isin(owners[live], owners[live[best]]) | (rooms[owners[live]] == ANCHORS)
            )
            others = np.setdiff1d(others, best)
            merits = tally.typicality(own[others], members) + np.log(weights[live[others]] / total)
            typical = _varied(
                np.where(merits > TYPICAL, merits, -np.inf),
                owners[live[others]],
                rooms.clip(max=1),
                COMPANIONS,
            )
            yield Pattern(label, tuple(found), tuple(map(named, live[others[typical]])))
            left &= ~members


class _Tally:
    """Judges sets of rows, among those of one stratum that no group has taken yet."""

    def __init__(self, sample: Sample, span: slice, left: Keys) -> None:
        labels, self._wrong = sample.labels[span], sample.wrong[span]
        self.left, counts, columns = left, np.bitwise_count(left), []
        # Evidence comes from the rows of the sample; the size of an effect from those that they stand for.
        for weights in (np.ones(len(labels)), sample.weights[span]):
            rows = np.bincount(labels, counts * weights)
            rates = np.bincount(labels, counts * weights * self._wrong) / np.maximum(rows, 1)
            columns += [weights, weights * self._wrong, weights * rates[labels]]
        self._columns: Singles = np.stack(columns, axis=1, dtype=np.float32)
        self._totals = counts @ self._columns

    def mistakes(self, bits: Keys) -> Rows:
        return np.asarray(np.bitwise_count(bits[:, self._wrong] & self.left[self._wrong]).sum(axis=1))

    def typicality(self, bits: Keys, members: Keys) -> Doubles:
        """The evidence that most of a group's mistakes have a trait, and that few of the class's rows do."""
        count = float(self.mistakes(members[None])[0])
        having = self.mistakes(bits & members).astype(np.float64)
        usual = count * (np.bitwise_count(bits) @ self._columns[:, 3]) / self._totals[3]
        is_typical = (having > count / 2) & (having > COMPANION_LIFT * usual)
        return np.where(is_typical, _surprise(np.full(len(bits), count), having, usual), -np.inf)

    def evidence(self, bits: Keys, as_group: bool = True) -> Doubles:
        """-inf for a set with no excess and, `as_group`, for one too small, too large or too mild to name."""
        sums = (np.bitwise_count(bits).astype(np.float32) @ self._columns).T
        rows, mistakes, usual, all_rows, all_mistakes, all_usual = sums
        counts = (mistakes > usual) & (mistakes >= FEWEST_MISTAKES)
        if as_group:
            share, part = all_rows / max(self._totals[3], 1), all_mistakes / max(self._totals[4], 1)
            is_raised = all_mistakes >= np.minimum(LEAST_LIFT * all_usual, (all_rows + all_usual) / 2)
            is_stark = (part * (1 - share) >= STARK_LIFT * (1 - part) * share) & (share <= LARGEST_SHARE)
            counts &= (is_raised & (share <= USUAL_SHARE)) | is_stark
        inside = sums[:3, counts].astype(np.float64)
        evidence = np.full(len(rows), -np.inf)
        evidence[counts] = _surprise(*inside) + _surprise(*(self._totals[:3, None] - inside))
        return evidence


def _surprise(rows: Doubles, mistakes: Doubles, usual: Doubles) -> Doubles:
    seen, expected = (np.maximum([count, rows - count], 1e-9) for count in (mistakes, usual))
    return np.asarray(np.sum(seen * np.log(seen / expected), axis=0))


def _best(tally: _Tally, bits: Keys, priors: Doubles, owners: Rows, rooms: Rows) -> tuple[float, list[int]]:
    """Singles have half of the weight and pairs the other half. Pairs start from the best singles."""
    if not len(bits):
        return -np.inf, []
    singles = tally.evidence(bits) + priors - math.log(2)
    merit, best = singles.max(), [int(singles.argmax())]
    anchors = _varied(tally.evidence(bits, as_group=False) + priors, owners, rooms, ANCHORS)
    for _ in range(2):
        if not anchors:
            break
        batches = np.array_split(
            anchors, min(len(anchors) * bits.size // MOST_WORDS_AT_ONCE + 1, len(anchors))
        )
        pairs = np.concatenate(
            [tally.evidence((bits[batch, None] & bits).reshape(-1, bits.shape[1])) for batch in batches]
        )
        pairs = pairs.reshape(len(anchors), -1) + priors + priors[anchors, None]
        if pairs.max() > merit:
            anchor, partner = np.unravel_index(pairs.argmax(), pairs.shape)
            merit, best = pairs.max(), [anchors[anchor], int(partner)]
        anchors = [one for one in _varied(pairs.max(axis=0), owners, rooms, PARTNERS) if one not in anchors]
    return float(merit), best


def _varied(merits: Doubles, owners: Rows, rooms: Rows, count: int) -> list[int]:
    """The best `count`, with no family taking more than its room."""
    chosen: list[int] = []
    rooms = rooms.copy()
    for at in np.argsort(-merits, kind="stable").tolist():
        if len(chosen) == count or merits[at] == -np.inf:
            break
        rooms[owners[at]] -= 1
        chosen += [at] * bool(rooms[owners[at]] >= 0)
    return chosen


def _sharpen(
    tally: _Tally, sample: Sample, span: slice, found: list[tuple[Family, Trait]], bits: list[Keys]
) -> Keys:
    """Move the ends of each range in `found` to where they fit best, and return the group's rows."""
    finer = [family.finer(sample, trait) for family, trait in found]
    for _ in found:
        for at, offer in enumerate(finer):
            if offer is not None:
                others = np.bitwise_and.reduce([tally.left, *bits[:at], *bits[at + 1 :]])
                best = np.argmax(tally.evidence(offer.bits[:, span] & others) + 2 * np.log(offer.weights))
                first, last = offer.traits[best].tolist()
                found[at], bits[at] = (found[at][0], (first, last)), offer.bits[best, span]
    return np.asarray(np.bitwise_and.reduce(bits))
