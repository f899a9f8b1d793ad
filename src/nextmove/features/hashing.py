"""Our own 64-bit hashes. Stored models and sealed rows depend on them, so they must never change."""

import hashlib
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nextmove.base.arrays import Codes, Keys, Rows
from nextmove.base.compiled import inlined, kernel

Points = NDArray[np.uint32]

START = np.uint64(0xCBF29CE484222325)
MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
HALF = np.uint64(32)


def chain(key: Any, value: Any) -> Any:
    """Extend a hash by one unsigned value. Works on arrays, and as `extend` inside kernels."""
    mixed = (key ^ value) * MULTIPLIER
    return mixed ^ (mixed >> HALF)


extend = inlined(chain)


def code_points(texts: pl.Series) -> tuple[Points, Rows]:
    """All texts end to end as code points, and the offset at which each starts (plus the end)."""
    offsets = np.zeros(len(texts) + 1, np.int64)
    np.cumsum(texts.str.len_chars().to_numpy(), out=offsets[1:])
    joined: str = texts.str.join("").item() if len(texts) else ""
    return np.frombuffer(joined.encode("utf-32-le"), np.uint32), offsets


def hash_strings(strings: pl.Series) -> Keys:
    """One key a string; a missing one hashes as the empty string."""
    strings = strings.fill_null("")
    keys = np.empty(len(strings), np.uint64)
    for rows in chunks(strings.to_frame()):
        points, offsets = code_points(strings[rows])
        keys[rows] = hash_spans(points, offsets[:-1], offsets[1:])
    return keys


def hash_spans(points: Points, starts: Rows | Codes, ends: Rows | Codes) -> Keys:
    keys = np.empty(len(starts), np.uint64)
    _hash_each(points, starts.astype(np.int64, copy=False), ends.astype(np.int64, copy=False), keys)
    return keys


def hash_cells(cells: pl.Series) -> Keys:
    """Of texts, or of images."""
    if cells.dtype != pl.Binary:
        return hash_strings(cells)
    return np.frombuffer(b"".join(hashlib.sha256(cell).digest()[:8] for cell in cells), "<u8")


def chunks(texts: pl.DataFrame, size: int = 1 << 18) -> list[slice]:
    """Runs of rows of about `size` bytes, so that what is derived from a run stays in the cache."""
    lengths = pl.concat(texts.get_columns()).str.len_bytes().to_numpy().reshape(texts.width, len(texts))
    ends = np.cumsum(lengths.sum(axis=0, dtype=np.int64)) // size
    cuts = [0, *(np.flatnonzero(np.diff(ends)) + 1).tolist(), len(texts)]
    return [slice(cuts[i], cuts[i + 1]) for i in range(len(cuts) - 1)]


@kernel
def _hash_each(points: Points, starts: Rows, ends: Rows, keys: Keys) -> None:
    for row in range(len(keys)):
        key = START
        for at in range(starts[row], ends[row]):
            key = extend(key, np.uint64(points[at]))
        keys[row] = key
