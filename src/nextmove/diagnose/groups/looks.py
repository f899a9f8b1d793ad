"""Traits of images: brightness, contrast, blur, size, colour, and clusters of those that look alike."""

import math
from collections.abc import Iterator

import numpy as np
import polars as pl

from nextmove.base.arrays import Singles
from nextmove.base.phrases import shortened
from nextmove.data.images import Picture, squares
from nextmove.diagnose.groups.family import Coded
from nextmove.diagnose.groups.ranges import ranges
from nextmove.features.pictures import SIDE, colours, gradients

HUES = ("red", "yellow", "green", "cyan", "blue", "magenta")
COLOURFUL = 0.08  # of the scale, between the mean colour's strongest and weakest channel
MOST_CLUSTERS, ROUNDS, MOST_ROWS = 16, 10, 4000


def image_families(cells: pl.Series, ids: pl.Series, vectors: Singles | None, named: bool) -> Iterator[Coded]:
    """`vectors` are the model's, if it has any. Traits are `named` by their column, of several."""
    of = f" of {cells.name}" * named
    pictures = [Picture.of(cell) for cell in cells]
    measures = np.array([_measures(picture) for picture in pictures])
    names = ("brightness", "contrast", "sharpness", "colourfulness")
    for name, values in zip(names, measures.T, strict=False):
        yield ranges(name + of, values.round(3))
    widths, heights = np.array([picture.size for picture in pictures], np.float64).T
    yield ranges(f"width{of}", widths)
    yield ranges(f"height{of}", heights)
    yield ranges(f"width over height{of}", (widths / heights).round(2))
    red, green, blue = measures[:, 4:].T
    hues = np.rint(np.arctan2(3**0.5 * (green - blue), 2 * red - green - blue) * 3 / math.pi) % 6
    codes = np.where(np.ptp(measures[:, 4:], axis=1) < COLOURFUL, len(HUES), hues).astype(np.uint8)
    yield Coded(
        None, codes, [(hue, hue) for hue in range(len(HUES))], lambda hue, _: f"mostly {HUES[hue]}{of}"
    )
    if (count := min(round(math.sqrt(len(cells) / 15)), MOST_CLUSTERS)) >= 2:
        yield _clusters(_looks(cells) if vectors is None else vectors, count, ids)


def _measures(picture: Picture) -> tuple[float, ...]:
    """From 0 to 1. Sharpness is the share of the edges' strength that lies in the finest detail."""
    pixels = picture.pixels.reshape(-1, picture.pixels.shape[2]).T.astype(np.float32, order="C") / 255
    grey = (pixels.sum(axis=0) / len(pixels)).reshape(picture.pixels.shape[:2])
    slopes = [own[1:] - own[:-1] for own in (grey, grey.T)]
    bends = sum(np.abs(own[1:] - own[:-1]).sum() for own in slopes)
    sharpness = bends / (2 * sum(np.abs(own).sum() for own in slopes) + 1e-6)
    means = pixels.sum(axis=1) / grey.size
    spread = (pixels.max(axis=0) - pixels.min(axis=0)).sum() / grey.size
    return means.sum() / len(means), 2 * grey.std(), sharpness, spread, *np.resize(means, 3)


def _looks(cells: pl.Series) -> Singles:
    parts = (squares(part.to_series().to_list(), SIDE) for part in cells.to_frame().iter_slices(200))
    return np.vstack([np.hstack([gradients(pixels), colours(pixels)]) for pixels in parts])


def _clusters(vectors: Singles, count: int, ids: pl.Series) -> Coded:
    """By k-means. Neither labels nor mistakes play a part."""
    sample = vectors[np.random.default_rng(0).permutation(len(vectors))[:MOST_ROWS]]
    centres = sample[:count]
    for _ in range(ROUNDS):
        nearest = _nearness(sample, centres).argmax(axis=1)
        members = (nearest == np.arange(count)[:, None]).astype(np.float32)
        centres = members @ sample / np.maximum(members.sum(axis=1, keepdims=True), 1)
    nearness = _nearness(vectors, centres)

    def describe(cluster: int, _: int) -> str:
        typical = np.argmax(2 * nearness[:, cluster] - np.einsum("ij,ij->i", vectors, vectors))
        return f"images that look like {shortened(ids[int(typical)])}"

    return Coded(None, nearness.argmax(axis=1).astype(np.uint8), [(at, at) for at in range(count)], describe)


def _nearness(vectors: Singles, centres: Singles) -> Singles:
    return np.asarray(vectors @ centres.T - np.einsum("ij,ij->i", centres, centres) / 2)
