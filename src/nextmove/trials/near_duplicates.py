"""Texts with the same words, or most of the same word pairs, by one-permutation MinHash (Li et al., 2012)."""

import numpy as np
from numpy.typing import NDArray

from nextmove.base.arrays import Keys, Rows
from nextmove.base.compiled import kernel
from nextmove.features.hashing import START, chain, extend
from nextmove.features.texts import Texts

SLOTS = 48
BAND = 4  # slots that must all agree for two rows to be compared
SIMILAR = 0.75  # Jaccard similarity
FEWEST_SLOTS = 10  # in shorter texts one other word may be the whole point
FEWEST_WORDS = 5  # shorter texts repeat by chance
VARIED = 0.1  # distinct texts a row; with fewer, they are stock answers
EMPTY = 0xFFFFFFFF


def alike_texts(texts: Texts, context: Keys) -> tuple[Rows, Rows]:
    """Pairs of alike rows. For short texts and stock answers `context`, the other columns, must agree too."""
    signatures = np.full((len(context), SLOTS), EMPTY, np.uint32)
    wordings, lengths = np.empty(len(context), np.uint64), np.empty(len(context), np.int64)
    for rows, passage in texts.passages(texts.runs()):
        offsets = texts.row_offsets(passage.words)
        _sign(texts.keys(passage.words), offsets, wordings[rows], signatures[rows])
        lengths[rows] = np.diff(offsets)
    if len(np.unique(wordings)) >= VARIED * len(wordings):
        context = np.where(lengths >= FEWEST_WORDS, np.uint64(0), context)
    links = [equal_neighbours(np.arange(len(context)), chain(wordings, context))]
    long_enough = np.flatnonzero((signatures != EMPTY).sum(axis=1) >= FEWEST_SLOTS)
    for start in range(0, SLOTS, BAND):
        band = signatures[long_enough, start : start + BAND]
        filled = (band != EMPTY).any(axis=1)
        keys = chain(START, context[long_enough[filled]])
        for slot in band[filled].T:
            keys = chain(keys, slot.astype(np.uint64))
        pairs = equal_neighbours(long_enough[filled], keys)
        one, other = signatures[pairs]
        used = (one != EMPTY) | (other != EMPTY)
        links.append(pairs[:, ((one == other) & used).sum(axis=1) >= SIMILAR * used.sum(axis=1)])
    first, second = np.concatenate(links, axis=1)
    return first, second


def equal_neighbours(rows: Rows, keys: Keys) -> Rows:
    """Two by pairs: each row linked to the next with its key."""
    order = np.argsort(keys, kind="stable")
    same = np.flatnonzero(np.diff(keys[order]) == 0)
    return np.asarray(rows[order[np.stack([same, same + 1])]])


@kernel
def _sign(words: Keys, offsets: Rows, wordings: Keys, signatures: NDArray[np.uint32]) -> None:
    for row in range(len(signatures)):
        wording = before = START
        for word in words[offsets[row] : offsets[row + 1]]:
            pair = extend(before, word)
            slot = np.uint32(pair) % np.uint32(SLOTS)
            signatures[row, slot] = min(signatures[row, slot], np.uint32(pair >> np.uint64(32)))
            wording, before = extend(wording, word), extend(START, word)
        wordings[row] = wording
