"""Ways to alter an image. Those that move pixels are composed, so that it is resampled only once."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.random import Generator

from nextmove.base.arrays import Bytes, Doubles, Singles
from nextmove.base.compiled import kernel
from nextmove.data.images import Picture


@dataclass(frozen=True)
class Warp:
    """From where each pixel is, to where it is taken from: x and y, in longer sides from the middle."""

    move: Callable[[Doubles, Generator], Doubles]


@dataclass(frozen=True)
class Retouch:
    change: Callable[[Singles, Generator], Singles]


def _rotated(places: Doubles, random: Generator) -> Doubles:
    angle = math.radians(random.uniform(-15, 15))
    return np.asarray(places @ [[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])


def _bent(places: Doubles, random: Generator) -> Doubles:
    """A smooth field, from random steps at a few knots."""
    down, across = (_knots(length) for length in places.shape[:2])
    return np.asarray(places + (down @ random.normal(0, 0.05, (2, 4, 4)) @ across.T).transpose(1, 2, 0))


@cache
def _knots(length: int) -> Doubles:
    bells = np.exp(-((np.linspace(0, 3, length)[:, None] - np.arange(4)) ** 2) * 1.5)
    return np.asarray(bells / bells.sum(axis=1, keepdims=True))


def _lit(pixels: Singles, random: Generator) -> Singles:
    contrast, brightness = np.exp(random.uniform(-0.35, 0.35, 2))
    return np.asarray(((pixels - pixels.mean()) * contrast + pixels.mean()) * brightness, np.float32)


def _blurred(pixels: Singles, random: Generator) -> Singles:
    reach = random.uniform(0.01, 0.03) * max(pixels.shape[:2])
    for _ in range(2):
        steps = np.arange(len(pixels))
        bells = np.exp(-np.minimum(((steps[:, None] - steps) / reach) ** 2 / 2, 20))
        pixels = np.tensordot(bells / bells.sum(axis=1, keepdims=True), pixels, 1).swapaxes(0, 1)
    return pixels.astype(np.float32)


ALTERATIONS: dict[str, Warp | Retouch] = {
    "rotate": Warp(_rotated),
    "scale": Warp(lambda places, random: places * math.exp(random.uniform(-0.15, 0.15))),
    "shift": Warp(lambda places, random: places + random.uniform(-0.07, 0.07, 2)),
    "shear": Warp(lambda places, random: places @ [[1, 0], [random.uniform(-0.3, 0.3), 1]]),
    "elastic": Warp(_bent),
    "flip": Warp(lambda places, random: places * [random.choice([-1, 1]), 1]),
    "lighting": Retouch(_lit),
    "blur": Retouch(_blurred),
    "noise": Retouch(lambda pixels, random: pixels + 25 * random.standard_normal(pixels.shape, np.float32)),
}


def altered(cell: bytes, names: Iterable[str], random: Generator) -> bytes:
    picture, ways = Picture.of(cell), [ALTERATIONS[name] for name in names]
    pixels, (height, width, _) = picture.pixels.astype(np.float32), picture.pixels.shape
    if warps := [way for way in ways if isinstance(way, Warp)]:
        places = _grid(height, width)
        for warp in warps:
            places = warp.move(places, random)
        _resample(picture.pixels, places * max(height, width) + [(width - 1) / 2, (height - 1) / 2], pixels)
    for way in ways:
        pixels = way.change(pixels, random) if isinstance(way, Retouch) else pixels
    return picture._replace(pixels=np.rint(pixels).clip(0, 255).astype(np.uint8)).cell()


def _grid(height: int, width: int) -> Doubles:
    places = np.empty((height, width, 2))
    places[..., 0] = np.arange(width) - (width - 1) / 2
    places[..., 1] = np.arange(height)[:, None] - (height - 1) / 2
    return places / max(height, width)


@kernel
def _resample(source: Bytes, places: Doubles, pixels: Singles) -> None:
    """Bilinear. Beyond the border, the border goes on."""
    height, width, channels = source.shape
    for row in range(height):
        for column in range(width):
            x = min(max(places[row, column, 0], 0.0), width - 1)
            y = min(max(places[row, column, 1], 0.0), height - 1)
            left, top = int(x), int(y)
            right, bottom, x, y = min(left + 1, width - 1), min(top + 1, height - 1), x - left, y - top
            for at in range(channels):
                above = source[top, left, at] * (1 - x) + source[top, right, at] * x
                below = source[bottom, left, at] * (1 - x) + source[bottom, right, at] * x
                pixels[row, column, at] = above * (1 - y) + below * y
