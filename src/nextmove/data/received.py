"""Inputs that a stranger sent. They never name a file, and one request's never change how another's read."""

import base64
import re
from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from nextmove.base.errors import InputError
from nextmove.base.phrases import listing
from nextmove.data import frames
from nextmove.data.cells import Cells, Names, numbered
from nextmove.data.combine import concat
from nextmove.data.dataset import Dataset, Kind, Schema
from nextmove.data.documents import Batch, Document
from nextmove.data.header import column_names
from nextmove.data.images import looks_like_image
from nextmove.data.message import stand_ins
from nextmove.data.read import typed

MOST_OTHER_KEYS = 1000  # of a request, beyond the model's columns
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d(?:[T ][\d:.+Z-]+)?")
_LARGEST = 1e308


class Received(NamedTuple):
    """The rows or documents of one request."""

    items: Sequence[Any]
    shape: Hashable | None  # requests with equal shapes can be read as one; None must be read alone
    lacking: tuple[str, ...] = ()  # the columns that row `lacking_at` lacks, for which it will be refused
    lacking_at: int = 0


class _Layout(NamedTuple):
    """How rows with one set of keys are read."""

    kinds: list[tuple[str, Kind]]  # by key; TEXT stands for every kind that is read from a string as it is
    sources: dict[str, str]  # the key of each column, and of the group and the time
    defaults: dict[str, str | None]
    lacking: tuple[str, ...]


def documents(contents: Sequence[bytes], source: str, schema: Schema) -> Received:
    """Raw messages, texts or images, by `source`: "mail", "text" or "image"."""
    if source == "image" and not schema.is_one(Kind.IMAGE):
        raise InputError("The model does not score a bare image. Send rows with its columns.")
    return Received([Document(f"input {at}", source, one) for at, one in enumerate(contents, 1)], source)


class Receiver:
    """Reads requests for one model."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._remembered = lru_cache(32)(self._resolved)

    def rows(self, rows: object) -> Received:
        """From JSON. An image is written in base64."""
        if not isinstance(rows, list) or not all(type(row) is dict and row for row in rows):
            raise InputError('"rows" must be a list of objects, each with a value for every column.')
        names = tuple(rows[0] if len(rows) == 1 else dict.fromkeys(name for row in rows for name in row))
        if len(names) > len(self._schema.columns) + MOST_OTHER_KEYS:
            raise InputError(f"The rows have {len(names):,} keys. Send only the model's columns.")
        if len(rows) > 1 and any(len(row) < len(names) for row in rows):
            return self._mixed(rows)
        kinds, _, _, lacking = self._layout(names)
        if lacking and rows:
            return Received(rows, None, lacking, 1)
        is_plain, tidy = True, []
        for row in rows:
            cells = {}
            for name, kind in kinds:
                value = row.get(name)
                if value is None or (type(value) is str and kind is Kind.TEXT):
                    pass
                elif kind is Kind.NUMBER:
                    if type(value) in (int, float) and not abs(value) > _LARGEST:
                        value = float(value)
                    else:
                        is_plain = False
                elif kind is Kind.TIME:
                    is_plain &= type(value) is str and _ISO_TIME.fullmatch(value) is not None
                elif kind is Kind.IMAGE:
                    value = _image(name, value)
                else:
                    value = frames.cell_text(value)
                cells[name] = value
            tidy.append(cells)
        # How 1,234 or 01/02/2024 is read depends on the rows beside it.
        return Received(tidy, names if is_plain else None)

    def read(self, requests: Sequence[Received], unwrap: bool = False) -> Dataset:
        """The rows of requests of one shape, in order. An unreadable row has `errors` set."""
        for request in requests:
            if request.lacking:
                raise InputError(
                    f"The model needs every column, but row {request.lacking_at} lacks "
                    f"{listing(request.lacking)}. Send null for a missing value."
                )
        items = [item for request in requests for item in request.items]
        if isinstance(items[0], Document):
            cells = Batch(items, None).cells(unwrap)
        else:
            cells = Cells(frames.from_rows(items), numbered("row"), is_file=False, folders=())
        return concat(*typed([cells], self._schema))

    def _mixed(self, rows: list[dict[str, Any]]) -> Received:
        """Rows whose keys differ are each given the model's names, as they would be alone."""
        layouts: dict[tuple[str, ...], _Layout] = {}
        named = []
        for at, row in enumerate(rows, 1):
            if (keys := tuple(row)) not in layouts:
                layouts[keys] = self._layout(keys)
            _, sources, defaults, lacking = layouts[keys]
            if lacking:
                return Received(rows, None, lacking, at)
            named.append(defaults | {name: row[key] for name, key in sources.items()})
        return self.rows(named)

    def _layout(self, keys: tuple[str, ...]) -> _Layout:
        is_short = sum(map(len, keys)) < 100_000
        return (self._remembered if is_short else self._resolved)(keys)

    def _resolved(self, keys: tuple[str, ...]) -> _Layout:
        columns, written = self._schema.columns, dict(zip(column_names(keys), keys, strict=True))
        names = Names(written)
        found = {column.name: name for column in columns if (name := names.find(column.name))}
        known = {written[found[column.name]]: column.kind for column in columns if column.name in found}
        taken, defaults = stand_ins(list(written), self._schema)
        found |= taken
        aside = [name for name in (self._schema.group, self._schema.time) if name and name not in found]
        found |= {name: key for name in aside if (key := names.find(name))}
        as_text = (Kind.CATEGORY, Kind.SOURCE, None)
        return _Layout(
            [(key, Kind.TEXT if known.get(key) in as_text else known[key]) for key in keys],
            {
                name: written[found[name]]
                for name in (*(one.name for one in columns), *aside)
                if name in found
            },
            {**dict.fromkeys(aside), **defaults},
            tuple(one.name for one in columns if one.name not in found and one.name not in defaults),
        )


def decoded(name: str, value: object) -> bytes:
    try:
        return base64.b64decode(value, validate=True)  # type: ignore[arg-type]
    except (ValueError, TypeError):
        raise InputError(f"{name!r} is not base64. Send the file's bytes in base64, not its name.") from None


def _image(name: str, value: object) -> bytes:
    if not looks_like_image(content := decoded(name, value)):
        raise InputError(f"{name!r} is not a PNG, JPEG, WebP, BMP, TIFF or GIF image. Send one, in base64.")
    return content
