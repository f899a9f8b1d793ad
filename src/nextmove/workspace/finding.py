"""Find the rows that notes are about, in data that may have been reordered or have other columns by now."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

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

    def rows(self, notes: Iterable[Note]) -> dict[Note, int]:
        """One row a note and one note a row, so that a correction never spreads to rows that look alike."""
        offers = []
        for note, alike in self._alike(notes).items():
            offers += [(rank, note, row) for row in alike if (rank := self._rank(note, row, alike))]
        found: dict[Note, int] = {}
        taken: set[int] = set()
        for _, note, row in sorted(offers, key=lambda offer: offer[0], reverse=True):
            if note not in found and row not in taken:
                found[note] = row
                taken.add(row)
        return found

    def _alike(self, notes: Iterable[Note]) -> dict[Note, list[int]]:
        """The rows that equal each note's in the columns that both have, if those are most of either's."""
        by_columns = defaultdict(list)
        for note in notes:
            shared = frozenset(note.row.cells.keys() & self._cells.keys())
            if shared and 2 * len(shared) >= max(len(note.row.cells), len(self._cells)):
                by_columns[shared].append(note)
        alike = {}
        for shared, own in by_columns.items():
            keys = np.stack([self._cells[name] for name in shared]).sum(axis=0, dtype=np.uint64)
            wanted = [sum(note.row.cells[name] for name in shared) % 2**64 for note in own]
            rows = defaultdict(list)
            for row in np.flatnonzero(np.isin(keys, np.array(wanted, np.uint64))).tolist():
                rows[int(keys[row])].append(row)
            for note, key in zip(own, wanted, strict=True):
                alike[note] = self._likeliest(note, rows[key], wanted.count(key))
        return alike

    def _likeliest(self, note: Note, rows: list[int], rivals: int) -> list[int]:
        """A table of a few categories has thousands of equal rows: keep enough for every note on them."""
        if len(rows) <= rivals + 1:
            return rows
        places = np.array(rows)
        merits = 2 * (self.data.ids.gather(places) == note.row.id).to_numpy() + (
            self.keys[places] == note.row.key
        )
        if self.data.labels is not None and note.given in self.data.schema.classes:
            merits += self.data.labels[places] == self.data.schema.classes.index(note.given)
        return list(map(int, places[np.argsort(-merits, kind="stable")[: rivals + 1]]))

    def _rank(self, note: Note, row: int, alike: list[int]) -> tuple[bool, ...] | None:
        label, has_id = self.given(row), self.data.ids[row] == note.row.id
        has_key = int(self.keys[row]) in note.keys
        if not (has_id or has_key) and len(set(self.keys[alike].tolist())) > 1:
            # They differ in a new column, and nothing says which one was meant.
            return None
        return has_id and label in (note.given, note.label), label == note.given, has_key, has_id
