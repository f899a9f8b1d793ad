"""The installed fonts that can draw some characters."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from nextmove.base.errors import InputError
from nextmove.base.phrases import listing

if TYPE_CHECKING:
    from PIL.Image import Image
    from PIL.ImageFont import FreeTypeFont

FOLDERS = (
    *("/usr/share/fonts", "/usr/local/share/fonts", "~/.local/share/fonts", "~/.fonts"),
    *("/System/Library/Fonts", "/Library/Fonts", "~/Library/Fonts"),
    *("$WINDIR/Fonts", "$LOCALAPPDATA/Microsoft/Windows/Fonts"),
)
POINTS, MOST_FONTS = 48, 150
# These draw pictures, or other letters, in the places of the usual ones.
_PICTORIAL = re.compile(
    r"ding|symbol|emoji|icon|awesome|ornament|barcode|marlett|d050000|mtextra", re.IGNORECASE
)
_NO_CHARACTER = "\U0010fffd"


def glyphs(characters: Sequence[str], places: Iterable[Path] = ()) -> list[list[Image]]:
    """Each character, white on black, in each font that has it. `places` replace the installed fonts."""
    from PIL import ImageFont

    fonts = [font for path in _files(list(places)) if (font := _opened(path))]
    # Pillow brings one font of its own, for a machine that has none.
    fonts += [] if places else [ImageFont.load_default(POINTS)]  # type: ignore[list-item]
    stand_ins = [_drawn(font, _NO_CHARACTER) for font in fonts]
    found = [
        [
            glyph
            for font, stand_in in zip(fonts, stand_ins, strict=True)
            if (glyph := _drawn(font, character)).getbbox() and glyph != stand_in
        ]
        for character in characters
    ]
    if lacking := [character for character, own in zip(characters, found, strict=True) if not own]:
        raise InputError(f"No font draws {listing(lacking)}. Install one that does, or name it with --font.")
    return found


def _files(places: list[Path]) -> list[Path]:
    for place in places:
        if not place.exists():
            raise InputError(f"There is no font file or folder {place}. Check --font.")
    folders = places or [Path(os.path.expandvars(folder)).expanduser() for folder in FOLDERS]
    files = sorted(
        path
        for folder in folders
        for path in ([folder] if folder.is_file() else folder.rglob("*"))
        if path.suffix.lower() in (".ttf", ".otf", ".ttc") and (places or not _PICTORIAL.search(path.name))
    )
    return files[:: len(files) // MOST_FONTS + 1]


def _opened(path: Path) -> FreeTypeFont | None:
    from PIL import ImageFont

    try:
        return ImageFont.truetype(path, POINTS)
    except OSError:
        return None


def _drawn(font: FreeTypeFont, character: str) -> Image:
    from PIL import Image, ImageDraw

    canvas = Image.new("L", (2 * POINTS, 2 * POINTS))
    ImageDraw.Draw(canvas).text((POINTS, POINTS), character, 255, font, "mm")
    return canvas
