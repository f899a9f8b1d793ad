"""Any picture to one form: upright, opaque, 8 bits, and no larger than the models look at it."""

from __future__ import annotations

import io
import re
import struct
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from nextmove.base.arrays import Bytes
from nextmove.base.errors import InputError
from nextmove.data.limits import MOST_PIXELS

if TYPE_CHECKING:
    from PIL.Image import Image

FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "TIFF", "GIF")
# The last line is of formats that are not read: such a file is an error, where a stray one is passed over.
IMAGE_SUFFIXES = {
    *(".png", ".jpg", ".jpeg", ".jfif", ".gif", ".bmp", ".tif", ".tiff", ".webp"),
    *(".heic", ".heif", ".avif", ".svg", ".dcm", ".pgm", ".ppm"),
}
LONGEST_SIDE = 224
_MAGIC = re.compile(
    rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|BM....\0\0\0\0|II\*\0|MM\0\*", re.DOTALL
)
_HEADER = struct.Struct("<IIHH")
_WHITE_INK = 200


class Picture(NamedTuple):
    """What a cell of an image column holds."""

    pixels: Bytes  # height by width by 1 (grey) or 3 (RGB)
    size: tuple[int, int]  # width and height before it was reduced

    @classmethod
    def of(cls, cell: bytes) -> Picture:
        *size, height, width = _HEADER.unpack_from(cell)
        pixels = np.frombuffer(cell, np.uint8, offset=_HEADER.size).reshape(height, width, -1)
        return cls(pixels, (size[0], size[1]))

    @classmethod
    def from_image(cls, image: Image, size: tuple[int, int] | None = None) -> Picture:
        """`image` is grey or RGB."""
        pixels = np.atleast_3d(np.asarray(image))
        return cls(pixels[..., :1] if (pixels == pixels[..., :1]).all() else pixels, size or image.size)

    def cell(self) -> bytes:
        return _HEADER.pack(*self.size, *self.pixels.shape[:2]) + self.pixels.tobytes()

    def image(self) -> Image:
        from PIL.Image import fromarray

        return fromarray(self.pixels[..., 0] if self.pixels.shape[2] == 1 else self.pixels)


BLANK = Picture(np.zeros((1, 1, 1), np.uint8), (1, 1)).cell()  # stands in a row that could not be read


def looks_like_image(head: bytes) -> bool:
    return _MAGIC.match(head) is not None


def is_image_object(value: object) -> bool:
    """A Pillow image, or an array of pixels."""
    return hasattr(value, "getbands") or (isinstance(value, np.ndarray) and value.ndim in (2, 3))


def read_image(source: bytes | Image | np.ndarray) -> bytes:
    """The cell of a file's bytes, a Pillow image or an array. Of several frames, the first is read."""
    from PIL import Image, ImageOps, UnidentifiedImageError

    try:
        with warnings.catch_warnings(action="ignore"):
            image = _opened(source)
            size = image.size
            if size[0] * size[1] > MOST_PIXELS:
                raise Image.DecompressionBombError
            if not min(size):
                raise ValueError("it has no pixels")
            if isinstance(source, bytes):
                image.draft(None, (2 * LONGEST_SIDE,) * 2)
            upright = ImageOps.exif_transpose(image) if image.getexif() else image
            size = size if upright.size == image.size else (size[1], size[0])
            image = _opaque(_eight_bits(upright))
            if (scale := LONGEST_SIDE / max(image.size)) < 1:
                width, height = (max(round(side * scale), 1) for side in image.size)
                image = image.resize((width, height), Image.Resampling.BICUBIC, reducing_gap=2)
            return Picture.from_image(image, size).cell()
    except Image.DecompressionBombError:
        raise InputError(f"over the limit of {MOST_PIXELS // 10**6} million pixels") from None
    except UnidentifiedImageError:
        raise InputError("not a PNG, JPEG, WebP, BMP, TIFF or GIF image") from None
    except (OSError, ValueError, SyntaxError, EOFError, TypeError, struct.error) as error:
        raise InputError(f"a damaged image ({error})") from error


def _opened(source: bytes | Image | np.ndarray) -> Image:
    from PIL import Image

    if isinstance(source, bytes):
        return Image.open(io.BytesIO(source), formats=FORMATS)
    if isinstance(source, np.ndarray):
        pixels = _scaled(source)
        return Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)
    return source


def _eight_bits(image: Image) -> Image:
    """Pillow's own conversion would turn everything above 255 white."""
    from PIL import Image

    return Image.fromarray(_scaled(np.asarray(image))) if image.mode[0] in "IF" else image


def _scaled(values: np.ndarray) -> Bytes:
    """Stretched over their own range, since a file does not say how many of its bits the sensor used."""
    if values.dtype == np.uint8:
        return values
    numbers = np.nan_to_num(values.astype(np.float32), posinf=0, neginf=0)
    low, high = min(numbers.min(), 0), numbers.max()
    top = max(high, 1 if values.dtype.kind in "fb" else 255)
    return np.asarray(np.rint((numbers - low) * (255 / (top - low))), np.uint8)


def _opaque(image: Image) -> Image:
    """On white, unless all that shows is white too."""
    from PIL import Image

    if not image.has_transparency_data:
        return image.convert("L" if image.mode in ("1", "L") else "RGB")
    image = image.convert("RGBA")
    on_white, on_black = (
        Image.alpha_composite(Image.new("RGBA", image.size, ground), image).convert("RGB")
        for ground in ("white", "black")
    )
    return on_black if np.asarray(on_white).min() > _WHITE_INK else on_white


def squares(cells: Sequence[bytes], side: int) -> Bytes:
    """Images by `side` by `side` by RGB. Each is stretched, so that none of it is cut off."""
    from PIL.Image import Resampling

    pixels = np.empty((len(cells), side, side, 3), np.uint8)
    for at, cell in enumerate(cells):
        pixels[at] = np.atleast_3d(
            np.asarray(Picture.of(cell).image().resize((side, side), Resampling.BICUBIC))
        )
    return pixels
