"""The words of the training texts, as far as repairing a disguised one needs them. It sees no labels.

A word's outline is its letters with look-alikes made the same, and none more than twice running:
"m0rtgage" and "mortgage" have one outline. Only hashes are kept.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nextmove.base.arrays import Bytes, Codes, Keys
from nextmove.base.compiled import inlined, kernel
from nextmove.features.bags import FEWEST_ROWS, BagBuilder
from nextmove.features.hashing import START, Points, extend
from nextmove.features.lookalikes import INVISIBLE, KINDS, LETTERS, MARK, SIZE
from nextmove.features.terms import Passage
from nextmove.features.vocabulary import Vocabulary

LONGEST, SHORTEST, SHORTEST_NEAR = 20, 3, 5  # letters
COMMON_TEXTS, COMMON_SHARE, MOST_COMMON = 4, 0.0005, 30_000
# What `targets` holds for a word itself. For an outline it holds the key of its commonest word.
KNOWN, COMMON = np.uint64(1), np.uint64(2)
# These start the hash of an outline, and of one less a letter. SHORTENED + n is for one less its letter n.
WHOLE, SHORTENED = 0x5A17, 0xDE1E7E


@dataclass(frozen=True, eq=False)
class Lexicon:
    keys: Keys
    targets: Keys

    @cached_property
    def table(self) -> Vocabulary:
        return Vocabulary(self.keys)

    @cached_property
    def standings(self) -> Keys:
        """`targets`, with 0 at the end for an unknown word."""
        return np.append(self.targets, np.uint64(0))


def learn_lexicon(passages: Iterable[Passage]) -> Lexicon:
    builder, spellings = BagBuilder(None), []
    for passage in passages:
        words, before = passage.words, len(builder.vocabulary)
        builder.take(words.keys, words.offsets)
        spelt = np.zeros((len(builder.vocabulary) - before, LONGEST), np.uint32)
        _spell(passage.points, words.starts, words.ends, builder.vocabulary.find(words.keys) - before, spelt)
        spellings.append(spelt)
    keys, bag, letters = builder.vocabulary.keys, builder.finish(), np.concatenate(spellings)
    texts = len(bag.offsets) - 1
    counts = bag.rows_holding(np.arange(texts), np.zeros(texts, np.int32), 1)[:, 0]
    # A disguise that recurs must not pass for a word.
    points = np.minimum(letters, SIZE - 1)
    is_mixed = ((points > 96) & (points < 123)).any(axis=1) & (KINDS[points] % MARK > 0).any(axis=1)
    known = np.flatnonzero((counts >= FEWEST_ROWS) & ~is_mixed)
    known = known[np.lexsort((keys[known], -counts[known]))]
    common = known[counts[known] >= max(COMMON_TEXTS, COMMON_SHARE * texts)][:MOST_COMMON]
    targets = common[(letters[common] > 0).sum(axis=1) >= SHORTEST]
    targets = targets[~((letters[targets] > 47) & (letters[targets] < 58)).any(axis=1)]
    outlines = np.zeros((len(targets), 2 * LONGEST), np.uint64)
    _outlines(letters[targets], LETTERS, KINDS, np.empty(LONGEST + 1, np.uint32), outlines)
    all_keys = np.concatenate([keys[known], outlines[outlines > 0]])
    marks = np.where(np.arange(len(known)) < len(common), COMMON, KNOWN)
    values = np.concatenate([marks, np.repeat(keys[targets], (outlines > 0).sum(axis=1))])
    _, firsts = np.unique(all_keys, return_index=True)
    return Lexicon(all_keys[firsts], values[firsts])


@inlined
def add_letter(point: int, letters: Points, kinds: Bytes, outline: Points, length: int) -> int:
    """Extend an outline, which has room for one letter more than LONGEST, and return its length."""
    if point < SIZE:
        if kinds[point] == INVISIBLE or kinds[point] == MARK:
            return length
        point = letters[point]
    if length > LONGEST or (length > 1 and outline[length - 2] == outline[length - 1] == point):
        return length
    outline[length] = point
    return length + 1


@inlined
def outline_key(start: int, outline: Points, length: int, without: int) -> np.uint64:
    key = extend(START, np.uint64(start))
    for at in range(length):
        if at != without:
            key = extend(key, np.uint64(outline[at]))
    return key  # type: ignore[no-any-return]


@kernel
def _spell(points: Points, starts: Codes, ends: Codes, places: Codes, spelt: Points) -> None:
    for word in range(len(places)):
        if places[word] >= 0 and ends[word] - starts[word] <= LONGEST:
            for at in range(ends[word] - starts[word]):
                spelt[places[word], at] = points[starts[word] + at]


@kernel
def _outlines(words: Points, letters: Points, kinds: Bytes, outline: Points, keys: Keys) -> None:
    """For each word its outline's key, then those of the outline less each letter but the first."""
    for word in range(len(words)):
        length = 0
        for point in words[word]:
            if point:
                length = add_letter(point, letters, kinds, outline, length)
        keys[word, 0] = outline_key(WHOLE, outline, length, -1)
        for without in range(1, length if length >= SHORTEST_NEAR else 0):
            keys[word, 2 * without] = outline_key(SHORTENED, outline, length, without)
            keys[word, 2 * without + 1] = outline_key(SHORTENED + without, outline, length, without)
