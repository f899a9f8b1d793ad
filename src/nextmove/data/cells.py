"""What passes between the format readers and column typing."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from unicodedata import normalize

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nextmove.base.choices import Choice
from nextmove.base.errors import unknown


@dataclass(frozen=True)
class Request:
    """What a format reader is asked for."""

    labelled: bool  # labelled data comes as one batch; other data streams
    expected: frozenset[str] = frozenset()  # folded column names, which help to find the header
    takes_text: bool = False  # the model can score a bare text
    takes_mail: bool = False  # it learned from mail
    takes_images: bool = False  # it can score a bare image
    encoding: str | None = None
    sheet: str | None = None
    jobs: int | None = None


def numbered(noun: str, first: int = 1) -> Callable[[int], str]:
    return lambda row: f"{noun} {first + row}"


@dataclass(frozen=True, eq=False)
class Cells:
    """A batch of untyped rows. Columns hold text, or numbers where the source stores real numbers."""

    frame: pl.DataFrame
    place: Callable[[int], str]  # where a user finds a row, such as "line 12"
    source: str = "table"  # or "mail", "text" or "image", which bring their own ids and labels
    ids: pl.Series | None = None
    labels: pl.Series | None = None
    times: NDArray[np.float64] | None = None
    errors: pl.Series | None = None
    choices: tuple[Choice, ...] = ()
    is_file: bool = True  # one program wrote it all, so a row's spelling says something about the others
    folders: tuple[str, ...] = (".",)  # where to look for the files that cells name

    def reasons(self) -> list[str | None]:
        """Why each row cannot be read."""
        return [None] * self.frame.height if self.errors is None else self.errors.to_list()


def error_column(reasons: Iterable[str | None]) -> pl.Series | None:
    """For `Cells.errors`: None where no row has a reason."""
    errors = pl.Series(list(reasons), dtype=pl.String)
    return errors if errors.count() else None


def fold(name: str) -> str:
    """A column name without the differences that people do not mean."""
    return " ".join(normalize("NFKC", name).split()).casefold()


class Names:
    """Finds columns by name: exactly, else ignoring case and spacing."""

    def __init__(self, names: Iterable[str]) -> None:
        self._exact = dict.fromkeys(names)

    @cached_property
    def _folded(self) -> dict[str, str]:
        return {fold(name): name for name in reversed(self._exact)}

    def find(self, name: str | None) -> str | None:
        if name is None or name in self._exact:
            return name
        return self._folded.get(fold(name))

    def require(self, name: str) -> str:
        found = self.find(name)
        if found is None:
            raise unknown("column", name, self._exact)
        return found


def as_text(cells: pl.Series) -> pl.Series:
    """Numbers as a person writes them: 1, not 1.0."""
    text = cells if cells.dtype == pl.String else cells.cast(pl.String)
    return text.str.strip_suffix(".0") if cells.dtype.is_float() else text
