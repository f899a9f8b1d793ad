"""One deck and the notes on it: all that the pages can see and do, as plain values."""

import threading
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from nextmove.base.errors import InputError, unknown
from nextmove.diagnose.telling import TellingWords
from nextmove.loop.noted import notes_table
from nextmove.loop.notes import category_named, measured_human, with_corrections
from nextmove.report.rows import Room, label, row_view
from nextmove.review.decks import Card, Deck, Mode
from nextmove.review.picked import labelled_table
from nextmove.review.tally import Tally
from nextmove.workspace.notebook import Act, Change, Note, Notebook, Notes

ROOM = Room(characters=20_000, cells=200, image_side=224, keeps_lines=True)
LONGEST_CATEGORY = 60
BLIND_STEP = 10  # answers between scores, since a score after each would give its label away
ACTS = {
    Mode.SORT: (Act.TAG, Act.UNTAG, Act.LABEL, Act.READ),
    Mode.LABEL: (Act.TAG, Act.UNTAG, Act.LABEL),
    Mode.BLIND: (Act.ANSWER,),
}


class Desk:
    """Its methods may be called from any thread. The notebook alone holds what was noted."""

    def __init__(self, deck: Deck, notebook: Notebook, run: int) -> None:
        self.deck, self._notebook, self._run = deck, notebook, run
        self._data, self._classes = deck.finder.data, deck.finder.data.schema.classes
        self._words, self._tally = TellingWords(self._data), Tally(deck)
        self._rows: dict[int, int | None] = {}  # by a note's number
        # Kept when their last tag goes, so that no digit key changes its meaning.
        self._categories: tuple[str, ...] = ()
        self._lock = threading.Lock()

    def about(self) -> dict[str, Any]:
        deck = self.deck
        return {
            "title": deck.title,
            "mode": deck.mode,
            "run": self._run,
            "cards": len(deck.cards),
            "classes": self._classes,
            "metric": deck.past.goal.metric.words if deck.past and deck.population is not None else None,
        }

    def card(self, place: int) -> dict[str, Any]:
        card, data = self._card(place), self._data
        if self.deck.mode is Mode.BLIND:
            # Not even the id: a file's path names its class.
            return {"view": asdict(row_view(data, card.row, ROOM))}
        own = 0 if data.labels is None else int(data.labels[card.row])
        said = self._classes.index(card.said) if card.said and data.labels is not None else own
        view = row_view(data, card.row, ROOM, partial(self._words.of, label=own, said=said), self.deck.traits)
        given = self.deck.finder.given(card.row)
        return asdict(card) | {"id": label(data.ids[card.row]), "given": given, "view": asdict(view)}

    def state(self) -> dict[str, Any]:
        notes, by_row = self._notes()
        cards = [self._noted(card, by_row.get(card.row)) for card in self.deck.cards]
        return {"cards": cards, "categories": () if self.deck.mode is Mode.BLIND else notes.categories}

    def tally(self) -> dict[str, Any]:
        if self.deck.mode is Mode.BLIND:
            return {"human": self._human()}
        state = self.state()
        # A picked row is done only once it has a label, but whoever tagged it has read it.
        is_read = np.array([card["read"] or bool(card["tags"]) for card in state["cards"]])

        def share(holds: list[bool]) -> dict[str, Any]:
            return asdict(self._tally.share(np.array(holds), is_read))

        shares = [
            {"name": name, **share([name in card["tags"] for card in state["cards"]])}
            for name in state["categories"]
        ]
        relabelled = share([card["label"] is not None for card in state["cards"]])
        return {"read": int(is_read.sum()), "categories": shares, "relabelled": relabelled}

    def change(self, place: int, act: str, value: str | None, tab: str) -> dict[str, Any]:
        card = self._card(place)
        if act not in ACTS[self.deck.mode]:
            raise InputError(f"These rows take {', '.join(ACTS[self.deck.mode])}, and not {act!r}.")
        notes, by_row = self._notes()
        value = self._checked(Act(act), value, card, notes)
        change = Change(Act(act), value, card.is_wrong, self._run, tab, self.deck.finder.equals(card.row))
        note = by_row.get(card.row)
        with self._lock:
            number = self._notebook.save(
                self.deck.finder.identity(card.row), change, note.number if note else None
            )
            self._rows[number] = card.row
        return self.state()

    def undo(self, tab: str) -> dict[str, Any]:
        if (last := self._notebook.undo(tab)) is None:
            return {"undone": None}
        state, (number, act, value) = self.state(), last
        places = (at for at, card in enumerate(self.deck.cards) if card.row == self._rows.get(number))
        return state | {"undone": {"place": next(places, None), "act": act, "value": value}}

    def table(self) -> pl.DataFrame:
        """For a spreadsheet: the picked rows with their labels, or else every note."""
        notes, picked = self._notebook.read(), self.deck.table
        return notes_table(notes) if picked is None else labelled_table(self.deck, picked, notes)

    def _card(self, place: int) -> Card:
        if not 0 <= place < len(self.deck.cards):
            raise InputError(f"There is no row {place + 1} in this review. Reload the page.")
        return self.deck.cards[place]

    def _notes(self) -> tuple[Notes, dict[int, Note]]:
        with self._lock:
            notes = self._notebook.read()
            self._categories = tuple(dict.fromkeys((*self._categories, *notes.categories)))
            notes = replace(notes, categories=self._categories)
            if any(note.number not in self._rows for note in notes.rows):
                found = self.deck.finder.rows(notes.rows)
                self._rows = {note.number: found.get(note) for note in notes.rows}
            return notes, {row: note for note in notes.rows if (row := self._rows[note.number]) is not None}

    def _noted(self, card: Card, note: Note | None) -> dict[str, Any]:
        if note is None:
            return {"tags": [], "label": card.typed, "read": card.typed is not None}
        if self.deck.mode is Mode.BLIND:
            return {"tags": [], "label": note.answer, "read": note.answer is not None}
        own = (note.label if note.given == self.deck.finder.given(card.row) else None) or card.typed
        is_read = note.is_read if self.deck.mode is Mode.SORT else own is not None
        return {"tags": list(note.tags), "label": own, "read": is_read}

    def _checked(self, act: Act, value: str | None, card: Card, notes: Notes) -> str | None:
        if act in (Act.TAG, Act.UNTAG):
            name = category_named(value or "", notes.categories)
            if not 0 < len(name) <= LONGEST_CATEGORY:
                raise InputError(f"Give the category a name of 1 to {LONGEST_CATEGORY} characters.")
            return name
        if act is Act.READ or (act is Act.LABEL and value in (None, self.deck.finder.given(card.row))):
            return None
        if value not in self._classes:
            raise unknown("class", value or "", self._classes)
        return value

    def _human(self) -> str | None:
        (_, by_row), past = self._notes(), self.deck.past
        found = {note: row for row, note in by_row.items()}
        answered = [row for card in self.deck.cards if (row := card.row) in by_row and by_row[row].answer]
        if len(answered) < len(self.deck.cards):
            answered = answered[: len(answered) // BLIND_STEP * BLIND_STEP]
        data = with_corrections(self._data, found)
        human = past and measured_human(past.goal, data, {by_row[row]: row for row in answered})
        return human.message if human else None
