"""Enough of a row to know it by."""

from collections.abc import Sequence

from nextmove.base.phrases import cell_words, shortened
from nextmove.data.dataset import Dataset, Kind
from nextmove.data.images import Picture

LONGEST = 120


def excerpt(data: Dataset, row: int, first: Sequence[str] = ()) -> str:
    """The columns named `first`, then the row's texts, then its other cells."""
    shown = [one for one in data.schema.columns if one.kind is not Kind.SOURCE]
    columns = sorted(shown, key=lambda one: (one.name not in first, one.kind is not Kind.TEXT))
    parts: list[str] = []
    for column in columns:
        if sum(map(len, parts)) > LONGEST:
            break
        value = data.frame[column.name][row]
        if column.kind is Kind.IMAGE:
            parts.append("an image of {} by {} pixels".format(*Picture.of(value).size))
        elif column.kind is Kind.TEXT:
            parts.append(" ".join(value[: 4 * LONGEST].split()))
        else:
            parts.append(cell_words(column.name, value))
    return shortened("; ".join(filter(None, parts)), LONGEST)
