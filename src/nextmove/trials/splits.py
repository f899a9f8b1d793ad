"""Which rows train, which validate, and which are sealed for the test."""

from dataclasses import dataclass, replace

import numpy as np

from nextmove.base.arrays import Bools, Codes, Keys, Rows
from nextmove.base.choices import Choice
from nextmove.base.errors import InputError
from nextmove.data.dataset import Dataset
from nextmove.data.slicing import newest_first
from nextmove.features.hashing import START, chain
from nextmove.trials.identity import occurrence
from nextmove.trials.timeline import cut_by_time
from nextmove.trials.units import Units

FOLDS = 5
TEST_SHARE = 0.15
FEWEST_TO_SEAL, FEWEST_RARE_TO_SEAL = 1000, 100
TRAINS_ONLY, SEALED = -1, FOLDS  # a row's part is one of these, or the fold that it validates


@dataclass(frozen=True)
class SplitOptions:
    method: str | None = None  # "random" or "time"; by default time where rows have times
    test_share: float | None = None  # by default TEST_SHARE where rows are enough
    seed: int = 0
    newest: int | None = None  # only so many of the latest rows validate, and none are sealed


@dataclass(frozen=True, eq=False)
class Fold:
    """Both are ordered so that any beginning of them is a random, stratified sample."""

    training: Rows
    validation: Rows


@dataclass(frozen=True, eq=False)
class Split:
    folds: tuple[Fold, ...]
    sealed: Fold | None
    everything: Rows  # ordered as in a fold
    units: Units
    by_time: bool
    choices: tuple[Choice, ...]

    @property
    def validated(self) -> Rows:
        """In the data's order, as out-of-fold scores are."""
        return np.sort(np.concatenate([fold.validation for fold in self.folds]))

    @property
    def unsealed(self) -> Rows:
        """The rows on which choices may be made, ordered as in a fold."""
        return self.sealed.training if self.sealed else self.everything


def split_rows(data: Dataset, units: Units, own_rows: int, options: SplitOptions) -> Split:
    """Rows from `own_rows` on were added for training, and never validate."""
    labels = data.truth
    own = np.arange(len(labels)) < own_rows
    if options.newest:
        order_in_time = newest_first(data, own_rows)
        newest = order_in_time[own[order_in_time]][: options.newest]
        parts = np.full(len(labels), TRAINS_ONLY)
        parts[newest[::-1]] = np.arange(len(newest)) * FOLDS // len(newest)
        blocks = f"blocks of the latest {len(newest):,} rows, each predicted from the rows before it"
        unsealed = _Splitter(labels, own, units, replace(options, test_share=0))
        if split := unsealed.split(parts, Choice("validation", blocks, "retrain --keep-all"), True):
            return split
    share = _test_share(labels[own], options.test_share)
    splitter = _Splitter(labels, own, units, options)
    insists_on_time = options.method == "time" or (options.method is None and data.schema.time is not None)
    how = f"stratified random folds, seed {options.seed}"
    times, order = data.times, ""
    if times is None and insists_on_time:
        if data.schema.source != "table":
            raise InputError("--split time needs times, and these files have none. Leave it out.")
        times, order = np.arange(len(labels), dtype=np.float64), " in the file"
    if times is not None and options.method != "random":
        html = next((column.name for column in data.schema.columns if column.role == "html"), None)
        is_html = (data.frame[html] != "").to_numpy() if html else None
        timeline = cut_by_time(times, own, labels, is_html, FOLDS, share)
        later = Choice(
            "validation", f"folds, each validated on later rows{order}{timeline.caveats}", "--split random"
        )
        if (timeline.mostly_dated or insists_on_time) and (
            split := splitter.split(timeline.parts, later, True)
        ):
            return split
        if insists_on_time and data.groups is not None:
            raise InputError(
                "Too few earlier rows are left to train on, once every group that also has later rows is "
                "taken out. Drop --group if the model will meet the same groups again; else drop --time."
            )
        if insists_on_time:
            raise InputError(
                "The times leave too little to validate on later rows: that takes several distinct times, "
                "with two classes among the earlier rows. Check --time, or use --split random."
            )
        how += "; too few dates to validate on later rows"
    parts = np.where(own, 0, TRAINS_ONLY)
    parts[own & _sealed(labels, units.keys, own, share)] = SEALED
    splitter.deal(parts)
    flags = "--seed N, --split time" if data.times is not None else "--seed N, --time COL, --group COL"
    if split := splitter.split(parts, Choice("validation", how, flags), False):
        return split
    raise InputError(
        "Too few distinct rows to validate on: two classes must each have two rows that are neither "
        "copies of each other nor in one group. Add more labelled rows."
    )


def _test_share(labels: Codes, asked: float | None) -> float:
    if asked is not None:
        return asked
    second_commonest = np.sort(np.bincount(labels))[-2]
    is_binary = len(np.unique(labels)) == 2
    enough = len(labels) >= FEWEST_TO_SEAL and (not is_binary or second_commonest >= FEWEST_RARE_TO_SEAL)
    return TEST_SHARE * enough


def _sealed(labels: Codes, keys: Keys, own: Bools, share: float) -> Bools:
    """By hash alone, so that a sealed row stays sealed under any seed and as the data grows."""
    sealed = keys < np.uint64(share * 2**64)
    # A few large groups can put far too much on either side.
    usable = sealed[own].mean() < 2 * share + 0.05 and len(np.unique(labels[own & sealed])) > 1
    return sealed & usable


class _Splitter:
    """Orders rows by seeded hashes of their content, so that their order in the file changes nothing."""

    def __init__(self, labels: Codes, own: Bools, units: Units, options: SplitOptions) -> None:
        self._labels, self._own, self._units, self._options = labels, own, units, options
        self._draws = chain(chain(START, np.full(1, options.seed, np.uint64)), units.keys)
        self._shuffled = np.lexsort((labels, units.row_keys, chain(self._draws, START)))

    def deal(self, parts: Rows) -> None:
        """Deal the units of part 0 to the folds like cards: class by class, large units first."""
        rows = np.flatnonzero(parts == 0)
        labels, numbers = self._labels[rows], self._units.numbers[rows]
        _, firsts, codes, sizes = np.unique(
            numbers, return_index=True, return_inverse=True, return_counts=True
        )
        rarity = np.argsort(np.argsort(np.bincount(labels), kind="stable"))
        rarest = np.full(len(firsts), len(rarity))
        np.minimum.at(rarest, codes, rarity[labels])
        order = np.lexsort((self._draws[rows[firsts]], -np.log2(sizes).astype(int), rarest))
        parts[rows] = np.argsort(order)[codes] % FOLDS

    def split(self, parts: Rows, how: Choice, by_time: bool) -> Split | None:
        """None where the parts do not give two folds with two classes between them."""
        *found, sealed = (self._fold(parts, part, by_time) for part in range(SEALED + 1))
        folds = tuple(fold for fold in found if fold)
        if len(folds) < 2 or np.ptp(self._labels[np.concatenate([fold.validation for fold in folds])]) == 0:
            return None
        if sealed:
            which = "the latest" if by_time else "by content hash"
            test = f"sealed {len(sealed.validation):,} rows ({which}); nothing was chosen on them"
        elif self._options.test_share == 0:
            test = "no rows sealed"
        else:
            test = "no rows sealed: too few rows or groups to spare"
        choices = (
            replace(how, message=f"{len(folds)} {how.message}"),
            *self._units.choices,
            Choice("test", test, "--test DATA, --test-share F"),
        )
        return Split(
            folds, sealed, self._ordered(np.ones(len(parts), np.bool_)), self._units, by_time, choices
        )

    def _fold(self, parts: Rows, part: int, by_time: bool) -> Fold | None:
        held = (parts == part) & self._own
        allowed = (parts < part if by_time else parts != SEALED) & self._units.apart_from(held)
        if not held.any() or np.count_nonzero(np.bincount(self._labels[allowed])) < 2:
            return None
        return Fold(self._ordered(allowed), self._ordered(held))

    def _ordered(self, chosen: Bools) -> Rows:
        """The chosen rows, shuffled, with the classes interleaved and one row of each first."""
        rows = self._shuffled[chosen[self._shuffled]]
        labels = self._labels[rows].astype(np.int64)
        return rows[np.argsort(occurrence(labels) / np.bincount(labels)[labels], kind="stable")]


def with_fewer_folds(split: Split, folds: tuple[Fold, ...], reason: str) -> Split:
    how, *others = split.choices
    if len(folds) < len(split.folds):
        how = replace(how, message=f"{len(folds)} of {how.message}: {reason}")
    return replace(split, folds=folds, choices=(how, *others))
