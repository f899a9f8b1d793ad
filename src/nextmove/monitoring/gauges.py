"""Read the gauges off some rows. Training rows and new rows go through the same code."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from nextmove.base.arrays import Bools, Codes, Doubles, Keys, Rows
from nextmove.data.dataset import Dataset
from nextmove.data.images import Picture
from nextmove.features.blocks import TermBlock, blocks_of
from nextmove.features.counting import WORDS
from nextmove.features.hashing import hash_strings
from nextmove.features.terms import Passage, Terms
from nextmove.features.texts import Texts
from nextmove.model.parts import Parts
from nextmove.model.reference import Gauge, Reading

OPENING = 600  # characters of each text whose words are counted
HAIR_AT_ZERO = 1e-300  # how far beyond a column's end its outer mark lies, where that end is 0
OF_IMAGES = (Reading.BRIGHTNESS, Reading.CONTRAST, Reading.PIXELS)
ORDERED = (Reading.NUMBER, Reading.LENGTH, Reading.NEW_WORDS, *OF_IMAGES)


def word_block(parts: Parts) -> str | None:
    return next((name for name in WORDS if name in parts.space.terms), None)


@dataclass(frozen=True, eq=False)
class Words:
    """The words of a run of rows, end to end."""

    passage: Passage
    terms: Terms
    rows: Rows
    ids: Codes  # negative where the model lacks the word


class Readings:
    def __init__(self, parts: Parts, data: Dataset, unknown_words: Bools | None = None) -> None:
        """`unknown_words` marks words of the vocabulary that are to count as new."""
        self._parts, self._data, self._unknown_words = parts, data, unknown_words
        self._looks: dict[str, Doubles] = {}
        self._keys: dict[str, Keys] = {}

    def counts(self, gauge: Gauge) -> tuple[Rows, int]:
        """The hits, and the rows that they are out of."""
        if gauge.reading is Reading.WORDS:
            return self._holding(gauge.size), len(self._data)
        bins = self.bins(gauge)
        counts = np.bincount(bins[bins >= 0], minlength=gauge.size + 1)
        hits = np.cumsum(counts[::-1])[::-1][1:] if gauge.reading in ORDERED else counts[1:]
        return hits, int(counts.sum())

    def bins(self, gauge: Gauge) -> Rows:
        """For each row, its mark's number from 1; 0 for none of them; -1 where the gauge does not apply."""
        if gauge.reading in ORDERED:
            values = self.values(gauge.reading, gauge.column)
            return np.where(np.isnan(values), -1, np.searchsorted(gauge.marks, values))
        cells = self._data.frame[gauge.column or ""]
        if gauge.reading is Reading.MISSING:
            empty = cells.fill_null("") == "" if cells.dtype == pl.String else cells.is_null()
            return np.asarray(empty.to_numpy(), np.int64)
        keys, marks = self.keys(cells.name), np.array(gauge.marks, np.uint64)
        order = np.argsort(marks)
        places = order[np.searchsorted(marks[order], keys) % len(marks)]
        is_known = marks[places] == keys
        bins = (places + 1) * is_known if gauge.reading is Reading.CATEGORY else ~is_known
        return np.where(cells.is_null().to_numpy(), -1, bins)

    def keys(self, column: str) -> Keys:
        if column not in self._keys:
            self._keys[column] = hash_strings(self._data.frame[column])
        return self._keys[column]

    def values(self, reading: Reading, column: str | None) -> Doubles:
        """For an ordered reading; NaN where a row has none."""
        if reading is Reading.NEW_WORDS:
            new, total = np.zeros((2, len(self._data)))
            for words in self.words:
                new += np.bincount(words.rows[words.ids < 0], minlength=len(new))
                total += np.bincount(words.rows, minlength=len(new))
            return np.asarray(new / np.where(total > 0, total, np.nan))
        cells = self._data.frame[column or ""]
        if reading in OF_IMAGES:
            if cells.name not in self._looks:
                self._looks[cells.name] = np.array([_looks(cell) for cell in cells]).reshape(-1, 3)
            return self._looks[cells.name][:, OF_IMAGES.index(reading)]
        return np.asarray((cells.str.len_chars() if reading is Reading.LENGTH else cells).to_numpy(), float)

    @cached_property
    def words(self) -> list[Words]:
        parts, name = self._parts, word_block(self._parts)
        if name is None or not len(self._data):
            return []
        texts = Texts(self._data, parts.space.lexicon, min(parts.recipe.reach or OPENING, OPENING))
        found = []
        for run, passage in texts.passages(texts.runs()):
            terms = blocks_of((name,), TermBlock)[name].cut(passage, parts.recipe)
            ids = parts.space.term_ids[name].find(texts.keys(terms))
            if self._unknown_words is not None:
                ids[np.append(self._unknown_words, True)[ids]] = -1
            rows = np.repeat(np.arange(run.start, run.stop), np.diff(texts.row_offsets(terms)))
            found.append(Words(passage, terms, rows, ids))
        return found

    def _holding(self, commonest: int) -> Rows:
        """A vocabulary has its commonest words first."""
        holds = np.zeros((len(self._data), commonest), np.bool_)
        for words in self.words:
            is_common = (words.ids >= 0) & (words.ids < commonest)
            holds[words.rows[is_common], words.ids[is_common]] = True
        return np.asarray(holds.sum(axis=0))


def _looks(cell: bytes) -> tuple[float, float, float]:
    pixels, (width, height) = Picture.of(cell)
    step = max(pixels.shape) // 32 + 1
    return pixels[::step, ::step].mean() / 255, pixels[::step, ::step].std() / 255, width * height


def one_score(probabilities: Doubles) -> Doubles:
    """Of two classes the second one's probability, else the highest."""
    return probabilities[:, 1] if probabilities.shape[1] == 2 else np.asarray(probabilities.max(axis=1))
