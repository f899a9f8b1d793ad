"""One table of typed columns: what every reader produces and everything above consumes."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nextmove.base.choices import Choice


class Kind(StrEnum):
    NUMBER = "number"  # Float64, finite or null
    CATEGORY = "category"  # String in one canonical spelling, or null
    TEXT = "text"  # String with LF line ends and no space at either end, never null
    TIME = "time"  # Datetime("us") in UTC without a zone, or null
    SOURCE = "source"  # String, never null; a message's headers or HTML, for the blocks that know its role
    IMAGE = "image"  # Binary, never null; a Picture's cell


TABLE_KINDS = (Kind.NUMBER, Kind.CATEGORY, Kind.TEXT, Kind.TIME, Kind.IMAGE)


@dataclass(frozen=True)
class Column:
    """An input column. Every field is plain JSON, because model files store it."""

    name: str
    kind: Kind
    # What the column is in a message ("subject", "body", ...); feature blocks ask for roles, not for mail.
    role: str | None = None
    # How training spelt values that could be read two ways (1,234 or 01/02/2024), where it showed that.
    spelling: str | None = None
    unit: str | None = None  # what training wrote after each number, such as "kg"
    missing: str | None = None  # training's own word for no value, such as "refused"


@dataclass(frozen=True)
class Schema:
    """What a model must know to read new data as it read its training data. Plain JSON too."""

    columns: tuple[Column, ...]
    classes: tuple[str, ...]  # sorted
    source: str  # "table", "mail", or a folder of "text" or "image" files
    label: str | None = None  # the label's column in a table
    id: str | None = None
    group: str | None = None
    time: str | None = None
    time_spelling: str | None = None  # as Column.spelling, for the time column

    def is_one(self, kind: Kind) -> bool:
        """Whether the only input is a column of this kind."""
        return [column.kind for column in self.columns] == [kind]


@dataclass(frozen=True, eq=False)
class Dataset:
    """Typed rows. Every series and array has one entry a row."""

    schema: Schema
    frame: pl.DataFrame  # exactly schema.columns, in that order
    ids: pl.Series  # String
    positions: NDArray[np.int64]  # each row's place, from 0, among the source's rows
    labels: NDArray[np.int32] | None = None  # indexes into schema.classes
    groups: pl.Series | None = None  # String; null where a row has no group
    times: NDArray[np.float64] | None = None  # larger is later; NaN where undated
    errors: pl.Series | None = None  # String; why a row could not be read, else null
    choices: tuple[Choice, ...] = ()  # what the reader decided or left out
    unlabelled: int = 0  # rows left out for having no label
    unreadable: int = 0  # of rows read for a model: left out, or with a cell taken as missing
    # Of rows to score, which may become feedback: the schema's group and time columns, as unread Strings.
    group_cells: pl.Series | None = None
    time_cells: pl.Series | None = None

    @property
    def truth(self) -> NDArray[np.int32]:
        """The labels of a dataset that is known to have them."""
        if self.labels is None:
            raise ValueError("This dataset has no labels.")
        return self.labels

    @property
    def class_rows(self) -> tuple[int, ...]:
        return tuple(np.bincount(self.truth, minlength=len(self.schema.classes)).tolist())

    def __len__(self) -> int:
        return len(self.ids)
