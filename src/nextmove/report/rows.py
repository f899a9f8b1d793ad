"""A row as a page shows it: texts in pieces with their telling words apart, other cells, and images."""

import base64
import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from nextmove.base.phrases import shortened
from nextmove.data.dataset import Dataset, Kind
from nextmove.data.images import Picture
from nextmove.diagnose.telling import marked
from nextmove.report.layout import harmless

LONGEST_NAME, LONGEST_VALUE = 100, 200
SEARCHED = 20_000  # characters of a text, for telling words
CRISP_SIDE = 64  # smaller images are kept exact, and drawn with their pixels showing


@dataclass(frozen=True)
class Room:
    """The most that is shown of a row."""

    characters: int  # of a text
    cells: int  # of each sort
    image_side: int
    keeps_lines: bool


@dataclass(frozen=True)
class Image:
    name: str
    source: str  # a data: address
    is_tiny: bool


@dataclass(frozen=True)
class RowView:
    texts: tuple[tuple[str, list[str]], ...]  # a column's name, and pieces of which every second is telling
    values: tuple[tuple[str, str, bool], ...]  # a column's name, its value, and whether a group names it
    images: tuple[Image, ...]
    more: int  # cells left out

    @property
    def has_marks(self) -> bool:
        return any(len(pieces) > 1 for _, pieces in self.texts) or any(own[2] for own in self.values)


def row_view(
    data: Dataset,
    row: int,
    room: Room,
    telling: Callable[[str], list[str]] = lambda _: [],
    traits: Sequence[str] = (),
) -> RowView:
    """What the `traits` of an error group name, words or columns, comes first and is marked."""
    quoted = [word for trait in traits for word in re.findall("(?<!lacks )(?<!not )“(.+?)”", trait)]
    columns = [column for column in data.schema.columns if column.kind is not Kind.SOURCE]
    if data.schema.source == "mail":
        columns = sorted(
            (one for one in columns if one.kind is Kind.TEXT), key=lambda one: one.role == "body"
        )
    named = {one.name for one in columns for trait in traits if f" {one.name} " in f" {trait} "}
    columns.sort(key=lambda one: one.kind is not Kind.TEXT and one.name not in named)
    texts, images, values = (
        [(one.name, data.frame[one.name][row]) for one in columns if one.kind in kinds][: room.cells]
        for kinds in ((Kind.TEXT,), (Kind.IMAGE,), (Kind.NUMBER, Kind.CATEGORY, Kind.TIME))
    )
    texts, images = texts[: room.cells // 2], images[: room.cells // 8]
    words = quoted + telling(" ".join(text[:SEARCHED] for _, text in texts))
    return RowView(
        tuple((label(name), _pieces(text, words, room)) for name, text in texts),
        tuple((label(name), _value(value), name in named) for name, value in values),
        tuple(_image(label(name), cell, room.image_side) for name, cell in images),
        len(columns) - len(texts) - len(images) - len(values),
    )


def label(name: str) -> str:
    """A class, a column or an id: short, and with nothing invisible that reorders a page's text."""
    return harmless(shortened(name, LONGEST_NAME))


def _value(value: object) -> str:
    if value is None:
        return "empty"
    return harmless(shortened(f"{value:.10g}" if isinstance(value, float) else str(value), LONGEST_VALUE))


def _pieces(text: str, words: list[str], room: Room) -> list[str]:
    lines = text[: max(SEARCHED, room.characters + 1)].split("\n")
    tidy = [harmless(" ".join(line.split())) for line in lines]
    text = re.sub("\n{3,}", "\n\n", "\n".join(tidy)) if room.keeps_lines else " ".join(filter(None, tidy))
    if len(text) > room.characters and not room.keeps_lines:
        # A short excerpt starts near the word that tells most.
        firsts = (len(pieces[0]) for word in words if len(pieces := marked(text, [word])) > 1)
        if (first := next(firsts, 0)) > room.characters * 2 // 3:
            start = min(first - room.characters // 3, len(text) - room.characters)
            text = "…" + text[text.find(" ", start, first) + 1 or start :]
    return marked(shortened(text, room.characters), words)


def _image(name: str, cell: bytes, side: int) -> Image:
    image, file = Picture.of(cell).image(), io.BytesIO()
    image.thumbnail((side, side))
    kind = "png" if max(image.size) <= CRISP_SIDE else "jpeg"
    image.save(file, kind, quality=85)
    return Image(
        name, f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}", kind == "png"
    )
