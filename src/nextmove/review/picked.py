"""Rows that `pick` chose, dealt to be labelled, and the same file with those labels filled in."""

from pathlib import Path

import polars as pl

from nextmove.base.errors import InputError
from nextmove.base.phrases import counted
from nextmove.data.cells import Cells, Names, Request
from nextmove.data.combine import concat
from nextmove.data.read import ReadOptions, stream_inputs
from nextmove.data.sources import read_cells
from nextmove.loop.inputs import with_own_header
from nextmove.model.file import read_parts
from nextmove.review.decks import Card, Deck, Mode
from nextmove.workspace.finding import Finder
from nextmove.workspace.notebook import Notes
from nextmove.workspace.workspace import StoredRun


def picked_deck(stored: StoredRun, path: Path) -> Deck:
    schema = read_parts(stored.model_path).schema
    source = with_own_header(path, schema, ReadOptions())
    table = source if isinstance(source, pl.DataFrame) else _table(path)
    data = concat(*stream_inputs(source, schema))
    if data.errors is not None and len(bad := data.errors.is_not_null().arg_true()):
        raise InputError(f"Cannot read {path} ({data.errors[bad[0]]}). Mend that row, or remove it.")
    # Where an input is called guess or reason, `pick` gives its own column a longer name.
    guesses, reasons = _cells(table, "guess of the model", "guess"), _cells(table, "reason picked", "reason")
    labels = _cells(table, schema.label or "label", "label")
    cards = [Card(row, guesses[row], why=reasons[row], typed=labels[row]) for row in range(len(data))]
    return Deck(
        f"{counted(len(cards), 'row')} of {path.name}, to label", Mode.LABEL, Finder(data), cards, table=table
    )


def labelled_table(deck: Deck, table: pl.DataFrame, notes: Notes) -> pl.DataFrame:
    """A label that is in the file already stays, unless the row was given another here."""
    labels = {row: note.label for note, row in deck.finder.rows(notes.rows).items()}
    given = pl.Series([labels.get(row) for row in range(len(table))], dtype=pl.String)
    find = Names(table.columns).find
    name = find(deck.finder.data.schema.label or "label") or find("label")
    return table.with_columns(
        pl.coalesce(given, *[table[name].cast(pl.String)] if name else []).alias(name or "label")
    )


def _table(path: Path) -> pl.DataFrame:
    parts = list(read_cells(path, Request(labelled=False, expected=frozenset({"id", "label"}))))
    frames = [part.frame for part in parts if isinstance(part, Cells)]
    if not sum(map(len, frames)):
        raise InputError(f"{path} is not a table of rows. Give --rows the file that `nextmove pick` wrote.")
    return pl.concat(frames, how="diagonal_relaxed")


def _cells(table: pl.DataFrame, *names: str) -> list[str | None]:
    name = next(filter(None, map(Names(table.columns).find, names)), None)
    if not name:
        return [None] * len(table)
    return [cell or None for cell in table[name].cast(pl.String).str.strip_chars()]
