"""What an image looks like, as numbers: the directions of its edges, its colours, or just its pixels."""

import math
from functools import cache

import numpy as np

from nextmove.base.arrays import Bytes, Singles
from nextmove.base.compiled import kernel

SIDE = 32
DIRECTIONS = 12


def gradients(pixels: Bytes) -> Singles:
    """Histograms of the edges' directions, and of how those change from place to place: corners, texture."""
    edges = _directions(pixels.astype(np.float32), DIRECTIONS, 2 * math.pi)
    half = DIRECTIONS // 2
    lines = _pooled(edges[:, :half] + edges[:, half:], SIDE // 2, 0.6).reshape(-1, SIDE // 2, SIDE // 2, 1)
    parts = _pooled(edges, 6), _pooled(_directions(lines, half, math.pi), 4)
    # The root keeps one strong edge from drowning the rest.
    flat = [part.reshape(len(pixels), -1) for part in parts]
    return np.hstack([np.sqrt(part / (2 * part.sum(axis=1, keepdims=True) + 1e-3)) for part in flat])


def colours(pixels: Bytes) -> Singles:
    """The share of each of 64 colours, and the mean colour of each part of a 4 by 4 grid."""
    cells = (pixels >> 6) @ np.array([16, 4, 1]) + 64 * np.arange(len(pixels))[:, None, None]
    shares = np.bincount(cells.ravel(), minlength=64 * len(pixels)).reshape(-1, 64) / SIDE**2
    red, green, blue = np.moveaxis(pixels / np.float32(255), 3, 0)
    opponents = np.stack([(red + green + blue) / 6, red - green, (red + green) / 2 - blue], axis=1)
    layout = _pooled(opponents, 4).reshape(len(pixels), -1)
    return np.hstack([0.22 * np.sqrt(shares), 0.15 * layout], dtype=np.float32)


def grey_pixels(pixels: Bytes) -> Singles:
    return np.asarray(
        pixels.mean(axis=3, dtype=np.float32).reshape(len(pixels), -1) * np.float32(3 / 255 / SIDE)
    )


def _pooled(maps: Singles, grid: int, blur: float = 0.5) -> Singles:
    """The last two axes become one, of the cells of a grid."""
    side = maps.shape[-1]
    return maps.reshape(-1, side * side) @ _bells(side, grid, blur)


@cache
def _bells(side: int, grid: int, blur: float) -> Singles:
    step = side / grid
    centres = (np.arange(grid) + 0.5) * step - 0.5
    bells = np.exp(-(((np.arange(side)[:, None] - centres) / (blur * step)) ** 2) / 2)
    bells /= bells.sum(axis=0)
    # Subnormal numbers would slow the products a hundredfold.
    weights = np.kron(bells, bells)
    return np.where(weights > 1e-9, weights, 0).astype(np.float32)


def _directions(images: Singles, bins: int, turn: float) -> Singles:
    maps = np.zeros((len(images), bins, *images.shape[1:3]), np.float32)
    _spread(images, bins / turn, maps)
    return maps


@kernel
def _spread(images: Singles, bins_a_radian: float, maps: Singles) -> None:
    """Share each pixel's slope, in its steepest channel, between the two nearest directions."""
    count, height, width, channels = images.shape
    bins = maps.shape[1]
    for at in range(count):
        image = images[at]
        for y in range(height):
            above, below = max(y - 1, 0), min(y + 1, height - 1)
            for x in range(width):
                left, right = max(x - 1, 0), min(x + 1, width - 1)
                across = down = steepest = np.float32(0)
                for channel in range(channels):
                    run = image[y, right, channel] - image[y, left, channel]
                    rise = image[below, x, channel] - image[above, x, channel]
                    if run * run + rise * rise > steepest:
                        across, down, steepest = run, rise, run * run + rise * rise
                if steepest > 1e-6:
                    place = math.atan2(down, across) * bins_a_radian + 2 * bins
                    first, slope = np.uint32(place), math.sqrt(steepest)
                    maps[at, first % np.uint32(bins), y, x] = slope * (first + 1 - place)
                    maps[at, (first + np.uint32(1)) % np.uint32(bins), y, x] = slope * (place - first)
