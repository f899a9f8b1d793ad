"""Labelled characters from fonts, distorted as by a hand and a scanner."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.random import Generator

from nextmove.augmenting.fonts import glyphs
from nextmove.augmenting.images import altered
from nextmove.base.arrays import Doubles
from nextmove.data.images import Picture, squares

DISTORTIONS = ("rotate", "shear", "elastic", "elastic")


@dataclass(frozen=True)
class Style:
    size: tuple[int, int] = (32, 32)
    paper: tuple[float, ...] = (255.0, 255.0, 255.0)
    ink: tuple[float, ...] = (0.0, 0.0, 0.0)
    fill: float = 0.72  # of the image's side, by the character's longer one
    grain: float = 3.0  # the deviation of the paper

    @classmethod
    def like(cls, cells: Sequence[bytes]) -> Self:
        """That of some real images, whatever their labels."""
        shapes = [Picture.of(cell).pixels.shape[:2] for cell in cells]
        height, width = np.median(shapes, axis=0).astype(int).tolist()
        pixels = squares(cells, 32).astype(np.float64)
        border = np.concatenate([pixels[:, 0], pixels[:, -1], pixels[:, :, 0], pixels[:, :, -1]], axis=1)
        papers = np.median(border, axis=1)
        contrast = np.abs(pixels - papers[:, None, None]).sum(axis=3)
        inked = contrast >= contrast.max(axis=(1, 2), keepdims=True) / 2
        boldest = contrast.reshape(len(cells), -1).argmax(axis=1)
        inks = pixels.reshape(len(cells), -1, 3)[np.arange(len(cells)), boldest]
        spans = np.maximum(inked.any(axis=1).sum(axis=1), inked.any(axis=2).sum(axis=1))
        paper, ink = (tuple(np.median(own, axis=0).tolist()) for own in (papers, inks))
        fill, grain = float(np.median(spans)) / 32, float(np.median(border.std(axis=1)))
        return cls((width, height), paper, ink, fill, grain)


def synthetic_images(
    characters: Sequence[str], count: int, style: Style, seed: int, fonts: Iterable[Path] = ()
) -> Iterator[tuple[str, bytes]]:
    """`count` rounds of each character in turn, with its cell."""
    drawn = [[Picture.from_image(glyph).cell() for glyph in own] for own in glyphs(characters, fonts)]
    random = np.random.default_rng(seed)
    for _ in range(count):
        for character, own in zip(characters, drawn, strict=True):
            cover = _written(own[random.integers(len(own))], style, random)[..., None]
            grain = random.normal(0, style.grain, cover.shape)
            pixels = (1 - cover) * style.paper + cover * style.ink + grain
            picture = Picture(np.rint(pixels).clip(0, 255).astype(np.uint8), style.size)
            yield character, Picture.from_image(picture.image()).cell()


def _written(glyph: bytes, style: Style, random: Generator) -> Doubles:
    """How much of each pixel the ink covers."""
    from PIL import Image, ImageFilter

    bent = Picture.of(altered(glyph, DISTORTIONS, random)).image()
    # Blurring and cutting again rounds off serifs, and gives the stroke another weight.
    soft = np.asarray(bent.filter(ImageFilter.GaussianBlur(random.uniform(1, 2))), np.float32)
    over_cut = soft / max(soft.max(), 1) - random.uniform(0.25, 0.6)
    stroke = Image.fromarray((over_cut * 1000 + 128).clip(0, 255).astype(np.uint8))
    stroke = stroke.crop(stroke.getbbox())
    shape = np.array(stroke.size) * [np.exp(random.uniform(-0.25, 0.25)), 1]
    shape *= np.min(style.size / shape) * style.fill * random.uniform(0.92, 1.05)
    width, height = np.clip(np.rint(shape), 1, style.size).astype(int).tolist()
    corner = (np.array(style.size) - (width, height)) / 2 + random.normal(0, 0.025, 2) * style.size
    page = Image.new("L", style.size)
    left, top = np.rint(corner).astype(int).tolist()
    page.paste(stroke.resize((width, height), Image.Resampling.BICUBIC), (left, top))
    return np.asarray(page, np.float64) / 255
