"""Dense ids for hashed keys."""

import numpy as np

from nextmove.base.arrays import Codes, Keys
from nextmove.base.compiled import inlined, kernel

UNKNOWN = -1


class Vocabulary:
    """An open-addressing table that numbers keys in the order in which they are first added."""

    def __init__(self, keys: Keys | None = None) -> None:
        self._keys = np.empty(0, np.uint64)
        self._slots = np.zeros(1, np.int32)  # id + 1, so that an empty slot is 0
        self._size = 0
        if keys is not None:
            self.add(keys)

    def __len__(self) -> int:
        return self._size

    @property
    def keys(self) -> Keys:
        return self._keys[: self._size]

    @property
    def slots(self) -> Codes:
        """With `keys`, what `find_one` takes."""
        return self._slots

    def add(self, keys: Keys) -> Codes:
        """The id of each key, giving new keys the next ids."""
        if self._size + len(keys) > len(self._keys):
            self._grow(self._size + len(keys))
        ids = np.empty(len(keys), np.int32)
        self._size = _probe(self._slots, self._keys, self._size, keys, ids, True)
        return ids

    def find(self, keys: Keys) -> Codes:
        """The id of each key, or UNKNOWN. Threads may share this."""
        ids = np.empty(len(keys), np.int32)
        _probe(self._slots, self._keys, self._size, keys, ids, False)
        return ids

    def _grow(self, needed: int) -> None:
        known, capacity = self.keys, 1 << needed.bit_length()
        self._keys, self._slots = np.empty(capacity, np.uint64), np.zeros(2 * capacity, np.int32)
        self._size = 0
        self.add(known)


@inlined
def _slot(slots: Codes, known: Keys, key: np.uint64) -> np.uint64:
    """The key's own, or the empty one that it would get."""
    mask = np.uint64(len(slots) - 1)
    slot = key & mask
    while slots[slot] != 0 and known[np.uint32(slots[slot] - 1)] != key:
        slot = (slot + np.uint64(1)) & mask
    return slot


@inlined
def find_one(slots: Codes, known: Keys, key: np.uint64) -> int:
    return slots[_slot(slots, known, key)] - 1  # type: ignore[no-any-return]


@kernel
def _probe(slots: Codes, known: Keys, size: int, keys: Keys, ids: Codes, add: bool) -> int:
    for at in range(len(keys)):
        key = keys[at]
        slot = _slot(slots, known, key)
        if add and slots[slot] == 0:
            known[size] = key
            size += 1
            slots[slot] = size
        ids[at] = slots[slot] - 1
    return size
