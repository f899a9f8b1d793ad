"""Find the rows that notes are about, in data that may have been reordered or have other columns by now."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from nextmove.base.arrays import Bools, Rows
from nextmove.data.dataset import Dataset, Kind
from nextmove.diagnose.excerpts import excerpt
from nextmove.trials.identity import cell_keys
from nextmove.workspace.notebook import Identity, Note


class Finder:
    def __init__(self, data: Dataset) -> None:
        cells = cell_keys(data)
        self.data, self.keys = data, cells.sum(axis=0, dtype=np.uint64)
        # Mail programs rewrite headers, as when a message is marked as read.
        self._cells = {
            column.name.casefold(): own
            for column, own in zip(data.schema.columns, cells, strict=True)
            if column.kind is not Kind.SOURCE
        }

    def given(self, row: int) -> str | None:
        return None if self.data.labels is None else self.data.schema.classes[self.data.labels[row]]

    def identity(self, row: int) -> Identity:
        cells = {name: int(own[row]) for name, own in self._cells.items()}
        key, shown = self.keys[row], excerpt(self.data, row)
        has_twins = bool(np.count_nonzero(self.keys == key) > 1)
        return Identity(int(key), self.data.ids[row], self.given(row), cells, shown, has_twins)

    def equals(self, row: int) -> int:
        """How many rows have this one's content and label."""
        rows = np.arange(len(self.keys))
        for own in self._cells.values():
            rows = rows[own[rows] == own[row]]
        return int(self._has_label(rows, self.given(row)).sum())

    def rows(self, notes: Iterable[Note]) -> dict[Note, int]:
        """One row a note and one note a row, so that a correction never spreads to rows that look alike."""
        found: dict[Note, int] = {}
        taken: set[int] = set()
        offers = []
        for own, alike in self._alike(notes):
            made = self._made(own, alike)
            offers += [offer for note in own for offer in self._offers(note, alike, len(own), note in made)]
        for _, note, row in sorted(offers, key=lambda offer: -offer[0]):
            if note not in found and row not in taken:
                found[note] = row
                taken.add(row)
        return found

    def _alike(self, notes: Iterable[Note]) -> Iterator[tuple[list[Note], Rows]]:
        """Notes and rows that are equal in the columns that both have, if those are most of either's."""
        by_columns: dict[frozenset[str], dict[int, list[Note]]] = defaultdict(lambda: defaultdict(list))
        for note in notes:
            shared = frozenset(note.row.cells.keys() & self._cells.keys())
            if shared and 2 * len(shared) >= max(len(note.row.cells), len(self._cells)):
                by_columns[shared][sum(note.row.cells[name] for name in shared) % 2**64].append(note)
        for shared, by_key in by_columns.items():
            keys = np.stack([self._cells[name] for name in shared]).sum(axis=0, dtype=np.uint64)
            rows = defaultdict(list)
            for row in np.flatnonzero(np.isin(keys, np.array(list(by_key), np.uint64))).tolist():
                rows[int(keys[row])].append(row)
            yield from ((by_key[key], np.array(own)) for key, own in rows.items())

    def _made(self, notes: list[Note], rows: Rows) -> set[Note]:
        """The corrections that the data has by now: one for each equal row that has lost the label since."""

        def is_in_place(note: Note) -> bool:
            return bool((self._has_id(rows, note) & self._has_label(rows, note.label)).any())

        claims: dict[tuple[str | None, int], Note] = {}
        for note in sorted((note for note in notes if note.is_correction), key=is_in_place, reverse=True):
            lost = note.equals - int(self._has_label(rows, note.given).sum())
            # Losses are numbered back from the latest. Taking the earliest leaves later ones to later notes.
            free = (loss for loss in range(lost, 0, -1) if (note.given, loss) not in claims)
            if loss := next(free, None):
                claims[note.given, loss] = note
        return set(claims.values())

    def _offers(self, note: Note, rows: Rows, rivals: int, is_made: bool) -> list[tuple[int, Note, int]]:
        """The likeliest of the rows, each with its merit: enough that every rival note can have one."""
        has_id = self._has_id(rows, note)
        has_key = np.isin(self.keys[rows], np.array(note.keys, np.uint64))
        is_given, is_mended = (self._has_label(rows, name) for name in (note.given, note.label))
        merits = 8 * (has_id & (is_given | is_mended)) + 4 * is_given + 2 * has_key + has_id
        # Rows that differ in a new column: only the id or the whole content says which one was meant.
        may_be = has_id | has_key | (np.ptp(self.keys[rows]) == 0)
        if is_made:
            merits, may_be = merits + 4 * is_mended, may_be & ~is_given
        rows, merits = rows[may_be], merits[may_be]
        return [
            (int(merits[at]), note, int(rows[at])) for at in np.argsort(-merits, kind="stable")[: rivals + 1]
        ]

    def _has_id(self, rows: Rows, note: Note) -> Bools:
        return (self.data.ids.gather(rows) == note.row.id).to_numpy()

    def _has_label(self, rows: Rows, name: str | None) -> Bools:
        classes = self.data.schema.classes
        if self.data.labels is None or name not in classes:
            return np.zeros(len(rows), np.bool_)
        return np.asarray(self.data.labels[rows] == classes.index(name))
