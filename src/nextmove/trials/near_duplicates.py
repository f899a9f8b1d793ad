"""Texts that share most of their word pairs, found by one-permutation MinHash (Li et al., 2012)."""

import numpy as np
from numpy.typing import NDArray

from nextmove.base.arrays import Keys, Rows
from nextmove.base.compiled import kernel
from nextmove.features.hashing import START, chain
from nextmove.features.texts import Texts

SLOTS = 48
BAND = 4  # slots that must all agree for two rows to be compared
SIMILAR = 0.75  # Jaccard similarity
FEWEST_SLOTS = 10  # in shorter texts one other word may be the whole point
EMPTY = 0xFFFFFFFF


def near_duplicates(texts: Texts, context: Keys) -> tuple[Rows, Rows]:
    """Pairs of similar rows, among those whose `context` (their other columns) is equal."""
    signatures = np.full((len(context), SLOTS), EMPTY, np.uint32)
    for rows, passage in texts.passages(texts.runs()):
        _sign(passage.pairs.keys, texts.row_offsets(passage.pairs), signatures[rows])
    long_enough = np.flatnonzero((signatures != EMPTY).sum(axis=1) >= FEWEST_SLOTS)
    links = []
    for start in range(0, SLOTS, BAND):
        band = signatures[long_enough, start : start + BAND]
        filled = (band != EMPTY).any(axis=1)
        candidates = long_enough[filled]
        keys = chain(START, context[candidates])
        for slot in band[filled].T:
            keys = chain(keys, slot.astype(np.uint64))
        order = np.argsort(keys, kind="stable")
        same = np.flatnonzero(np.diff(keys[order]) == 0)
        pairs = candidates[order[np.stack([same, same + 1])]]
        one, other = signatures[pairs]
        used = (one != EMPTY) | (other != EMPTY)
        links.append(pairs[:, ((one == other) & used).sum(axis=1) >= SIMILAR * used.sum(axis=1)])
    first, second = np.concatenate(links, axis=1)
    return first, second


@kernel
def _sign(keys: Keys, offsets: Rows, signatures: NDArray[np.uint32]) -> None:
    for row in range(len(signatures)):
        for key in keys[offsets[row] : offsets[row + 1]]:
            slot = np.uint32(key) % np.uint32(SLOTS)
            signatures[row, slot] = min(signatures[row, slot], np.uint32(key >> np.uint64(32)))
