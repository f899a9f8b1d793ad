"""Images that are one picture saved twice: in another size, format or quality."""

import numpy as np
import polars as pl

from nextmove.base.arrays import Rows
from nextmove.data.images import squares
from nextmove.trials.near_duplicates import equal_neighbours

SIDE, BANDS, BITS = 12, 6, 24
NEAR = 0.06  # the distance between two thumbnails, in their own deviations


def alike_images(cells: pl.Series) -> tuple[Rows, Rows]:
    """Pairs of rows. Candidates lie on the same sides of some random planes."""
    thumbnails = squares(cells.to_list(), SIDE).reshape(len(cells), -1).astype(np.float32)
    shapes = thumbnails - thumbnails.mean(axis=1, keepdims=True)
    spreads = np.linalg.norm(shapes, axis=1)
    planes = np.random.default_rng(0).standard_normal((BANDS, shapes.shape[1], BITS), np.float32)
    links = []
    for band in planes:
        keys = (shapes @ band > 0) @ (np.uint64(1) << np.arange(BITS, dtype=np.uint64))
        pairs = equal_neighbours(np.arange(len(cells)), keys)
        distances = np.linalg.norm(thumbnails[pairs[0]] - thumbnails[pairs[1]], axis=1)
        links.append(pairs[:, distances < NEAR * spreads[pairs].min(axis=0)])
    first, second = np.concatenate(links, axis=1)
    return first, second
