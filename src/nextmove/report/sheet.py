"""A contact sheet: images in a grid, under their columns' names."""

from collections.abc import Sequence
from pathlib import Path

from nextmove.data.images import Picture

CELL, GAP, HEADING, MOST_ROWS = 84, 6, 22, 24


def write_sheet(path: Path, headings: Sequence[str], rows: Sequence[Sequence[bytes]]) -> None:
    from PIL import Image, ImageDraw, ImageFont, ImageOps

    step, rows = CELL + GAP, rows[:MOST_ROWS]
    sheet = Image.new("RGB", (GAP + step * len(headings), HEADING + step * len(rows)), "#d8d8d8")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(13)
    for column, heading in enumerate(headings):
        middle = GAP + column * step + CELL // 2
        pen.text((middle, HEADING // 2), heading, "black", font, "mm")
        for row, cells in enumerate(rows):
            image = ImageOps.contain(Picture.of(cells[column]).image(), (CELL, CELL))
            sheet.paste(image, (middle - image.width // 2, HEADING + row * step + (CELL - image.height) // 2))
    sheet.save(path)
