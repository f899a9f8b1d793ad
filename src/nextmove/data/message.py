"""The columns of a message, and how messages, text files and one-column tables stand in for each other."""

import math
from contextlib import suppress
from dataclasses import replace
from email.utils import mktime_tz, parsedate_tz
from typing import NamedTuple

import polars as pl

from nextmove.base.errors import InputError
from nextmove.base.phrases import listing
from nextmove.data.cells import Cells, Names
from nextmove.data.dataset import Column, Kind, Schema


class Message(NamedTuple):
    subject: str = ""
    body: str = ""
    sender: str = ""
    malformed: str = "no"
    headers: str = ""
    html: str = ""
    attachments: str = ""
    stamps: tuple[str, ...] = ()  # of its time, the most trusted first

    @property
    def time(self) -> float:
        """In seconds since 1970; NaN where no stamp can be read."""
        for stamp in self.stamps:
            with suppress(ValueError, OverflowError, IndexError):
                if parsed := parsedate_tz(stamp.partition("(")[0]):
                    return float(mktime_tz((*parsed[:9], parsed[9] or 0)))
        return math.nan


MAIL_COLUMNS = (
    Column("subject", Kind.TEXT, "subject"),
    Column("body", Kind.TEXT, "body"),
    Column("sender", Kind.TEXT, "sender"),
    Column("malformed", Kind.CATEGORY, "malformed"),
    Column("headers", Kind.SOURCE, "headers"),
    Column("html", Kind.SOURCE, "html"),
    Column("attachments", Kind.SOURCE, "attachments"),
)
TEXT_COLUMN = Column("text", Kind.TEXT)
IMAGE_COLUMN = Column("image", Kind.IMAGE, "image")
PATH_NAMES = ("path", "file", "filename")  # of a table's column that stands in for the image


def takes_text(schema: Schema) -> bool:
    return schema.source == "mail" or schema.is_one(Kind.TEXT)


def as_one_text(messages: pl.DataFrame, name: str) -> pl.DataFrame:
    subject = pl.col("subject")
    joined = pl.when(subject == "").then("body").otherwise(subject + "\n" + pl.col("body"))
    return messages.select(joined.alias(name))


def fit_to_model(cells: Cells, schema: Schema) -> Cells:
    """Give the cells the model's columns where it is plain which text goes where."""
    if cells.source != "table":
        return replace(cells, frame=_fit_messages(cells, schema))
    taken, defaults = stand_ins(cells.frame.columns, schema)
    if not taken:
        return cells
    return replace(
        cells,
        frame=cells.frame.with_columns(
            *(pl.lit(value).alias(name) for name, value in defaults.items()),
            *(cells.frame[found].alias(name) for name, found in taken.items()),
        ),
    )


def stand_ins(given: list[str], schema: Schema) -> tuple[dict[str, str], dict[str, str]]:
    """For a model of files: which given column is its main one, and the values of those that are lacking."""
    if schema.source == "table":
        return {}, {}
    names = Names(given)
    main = {"mail": "body"}.get(schema.source, schema.source)
    others = [name for name in given if name not in (names.find("id"), names.find("label"))]
    usual = PATH_NAMES if main == "image" else ("text", "body")
    found = next(filter(None, map(names.find, (main, *usual))), None)
    if found is None and len(others) == 1 and others[0] not in map(names.find, Message._fields):
        found = others[0]
    if found is None:
        return {}, {}
    lacking = [column.name for column in schema.columns if not names.find(column.name)]
    return {main: found}, {name: Message._field_defaults[name] for name in lacking if name != main}


def _fit_messages(cells: Cells, schema: Schema) -> pl.DataFrame:
    names = [column.name for column in schema.columns]
    if schema.is_one(Kind.IMAGE):
        if cells.source != "image":
            raise InputError(
                f"The model needs images, but {cells.place(0)} is {cells.source}. Give it images."
            )
        return cells.frame.rename({IMAGE_COLUMN.name: names[0]})
    if cells.source == "image":
        raise InputError(
            f"{cells.place(0)} is an image, but the model reads {listing(names)}. Give it those."
        )
    if schema.source == "mail":
        return cells.frame
    if schema.is_one(Kind.TEXT):
        return as_one_text(cells.frame, names[0])
    if cells.source == "mail" and all(map(Names(cells.frame.columns).find, names)):
        return cells.frame
    raise InputError(
        f"The model needs a table with the columns {listing(names)}, but this is {cells.source}. "
        "Give it a table file, or rows with those names."
    )
