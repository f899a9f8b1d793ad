"""The rows that a review deals, in order."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import polars as pl

from nextmove.base.arrays import Rows
from nextmove.base.errors import InputError
from nextmove.base.phrases import counted
from nextmove.features.hashing import chain
from nextmove.loop.exhibits import rows_named
from nextmove.loop.notes import known_category
from nextmove.review.past import GONE, PastRun
from nextmove.trials.identity import occurrence
from nextmove.workspace.finding import Finder
from nextmove.workspace.notebook import Notes


class Mode(StrEnum):
    SORT = "sort"  # tag rows, and correct their labels
    LABEL = "label"  # rows that have no label yet
    BLIND = "blind"


@dataclass(frozen=True)
class Card:
    row: int  # of the deck's data
    said: str | None = None
    chance: float | None = None  # of what was said
    is_wrong: bool = False  # a mistake of the run
    why: str | None = None  # it was dealt
    typed: str | None = None  # the label that a picked row has in its file


@dataclass(frozen=True, eq=False)
class Deck:
    title: str
    mode: Mode
    finder: Finder
    cards: list[Card]
    past: PastRun | None = None
    # Where the cards are the first of some mistakes in random order: all of those, among the validated rows.
    population: Rows | None = None
    traits: tuple[str, ...] = ()
    table: pl.DataFrame | None = None  # the file that the rows came from, if they are picked


def mistakes_deck(past: PastRun, count: int, seed: int) -> Deck:
    if not len(dealt := _shuffled(past, past.mistakes, seed)):
        raise InputError(
            "The run made no mistakes. Check its labels with --suspects, or yourself with --blind."
        )
    return Deck(_title(count, dealt), Mode.SORT, past.finder, _cards(past, dealt[:count]), past, dealt)


def group_deck(past: PastRun, number: int, count: int, seed: int) -> Deck:
    groups = past.summary.get("error_groups", [])
    if not 1 <= number <= len(groups):
        why = past.summary.get("skipped", {}).get("error_groups", "Give one of them, or leave --group out.")
        raise InputError(f"--group is {number}, and the run has {counted(len(groups), 'error group')}. {why}")
    group, wrong = groups[number - 1], past.mistakes
    members = wrong[past.ids.gather(wrong).is_in(pl.Series(group["ids"]).implode()).to_numpy()]
    if not len(dealt := _shuffled(past, members, seed)):
        raise InputError(f"The data no longer has the rows of group {number}. Run again.")
    title, cards = f"{_title(count, dealt)}: {group['description']}", _cards(past, dealt[:count])
    return Deck(title, Mode.SORT, past.finder, cards, past, dealt, (*group["traits"], group["description"]))


def suspects_deck(past: PastRun, count: int) -> Deck:
    data, ids = past.finder.data, past.summary.get("suspect_labels", [])
    found = past.summary.get("suspects", {"given": []})
    if past.kept_its_ids:
        codes = {name: code for code, name in enumerate(data.schema.classes)}
        rows = rows_named(data, ids, [codes[name] for name in found["given"]])
    else:
        # The ids may name other rows by now, so only those whose content the run knows are dealt.
        known = dict(zip(past.ids, past.rows.tolist(), strict=True))
        rows = {at: known[own] for at, own in enumerate(ids) if known.get(own, GONE) != GONE}
    wrong = set(past.rows[past.mistakes].tolist())
    # Correcting the sealed labels that the model disputes would flatter the sealed figure.
    cards = {
        row: Card(row, found["suggested"][at], None, row in wrong)
        for at, row in rows.items()
        if row not in past.sealed
    }
    instead = "Leave --suspects out to read its mistakes."
    if rows and not cards:
        raise InputError(f"The run's suspect labels are all on sealed rows. {instead}")
    if not cards:
        why = past.summary.get("skipped", {}).get("suspect_labels", instead)
        raise InputError(f"The run has no suspect labels. {why}")
    dealt = list(cards.values())[:count]
    return Deck(
        f"{counted(len(dealt), 'suspect label')}, most suspect first", Mode.SORT, past.finder, dealt, past
    )


def noted_deck(past: PastRun, notes: Notes, category: str | None) -> Deck:
    name = category and known_category(category, notes.categories)
    rows = [
        row
        for note, row in sorted(past.finder.rows(notes.rows).items(), key=lambda found: found[0].number)
        if (name in note.tags if name else note.tags or note.label)
    ]
    if not rows:
        raise InputError("No row of this run's data has such a note. Start with `nextmove review`.")
    scored = {card.row: card for card in _cards(past, np.flatnonzero(np.isin(past.rows, rows)))}
    title = counted(len(rows), "row") + (f" tagged “{name}”" if name else " with tags or corrections")
    return Deck(title, Mode.SORT, past.finder, [scored.get(row, Card(row)) for row in rows], past)


def blind_deck(past: PastRun, count: int, seed: int) -> Deck:
    # Another order than that of the mistakes, so that the two decks share no more rows than chance gives.
    dealt = _shuffled(past, np.flatnonzero(past.rows != GONE), ~seed)[:count]
    cards = [Card(row) for row in past.rows[dealt].tolist()]
    return Deck(f"{counted(len(cards), 'random row')}, to label blind", Mode.BLIND, past.finder, cards, past)


def _shuffled(past: PastRun, among: Rows, seed: int) -> Rows:
    """By content, so that a restart, a reordered file and a later run all deal much the same rows."""
    keys = past.finder.keys[past.rows[among]]
    order = chain(chain(keys, occurrence(keys).astype(np.uint64)), np.uint64(seed % 2**64))
    return among[np.argsort(chain(order, keys), kind="stable")]


def _cards(past: PastRun, places: Rows) -> list[Card]:
    classes, scores, truth = past.finder.data.schema.classes, past.predictions.scores, past.predictions.truth
    return [
        Card(int(past.rows[at]), classes[said], float(scores[at, said]), bool(said != truth[at]))
        for at, said in zip(places.tolist(), past.said[places].tolist(), strict=True)
    ]


def _title(count: int, mistakes: Rows) -> str:
    whole = counted(len(mistakes), "mistake")
    return f"{count:,} of {whole}, at random" if count < len(mistakes) else f"All {whole}"
