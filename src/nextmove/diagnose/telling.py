"""The words of a text that point to the wrong class. They come from the labels, so they need no model."""

import math
import re

import numpy as np
import polars as pl

from nextmove.data.dataset import Dataset, Kind
from nextmove.features.scripts import is_unspaced

ROWS_A_CLASS, LONGEST = 200, 1000  # that are counted; characters of each cell
MOST_WORDS, FEWEST_ROWS, LEAST_RATIO = 6, 3, 3.0
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_WORD = rf"[{_UNSPACED}]|[\w--[{_UNSPACED}]]{{3,}}"


class TellingWords:
    def __init__(self, data: Dataset) -> None:
        self._data = data
        self._texts = [column.name for column in data.schema.columns if column.kind is Kind.TEXT]
        self._counts: dict[int, tuple[dict[str, int], int]] = {}

    def of(self, text: str, label: int, said: int) -> list[str]:
        """Those that are far commoner in the class that was `said` than in the row's own, strongest first."""
        if not self._texts or label == said:
            return []
        (own, own_rows), (other, other_rows) = self._holding(label), self._holding(said)
        ratios = {
            word: other[word] / other_rows / ((own.get(word, 0) + 1) / (own_rows + 1))
            for word in pl.Series([text.lower()]).str.extract_all(_WORD)[0]
            if other.get(word, 0) >= FEWEST_ROWS and not word.isdigit()
        }
        telling = [word for word, ratio in ratios.items() if ratio >= LEAST_RATIO]
        return sorted(telling, key=lambda word: -other[word] * math.log(ratios[word]))[:MOST_WORDS]

    def _holding(self, label: int) -> tuple[dict[str, int], int]:
        """How many of a sample of the class's rows hold each word, and the sample's size."""
        if label not in self._counts:
            rows = np.flatnonzero(self._data.truth == label)
            rows = np.random.default_rng(0).choice(rows, min(len(rows), ROWS_A_CLASS), replace=False)
            cells = [self._data.frame[name].gather(rows).str.slice(0, LONGEST) for name in self._texts]
            texts = pl.select(pl.concat_str(cells, separator=" ")).to_series().str.to_lowercase()
            words = texts.str.extract_all(_WORD).list.unique().explode().drop_nulls().alias("word")
            self._counts[label] = dict(words.value_counts().rows()), len(rows)
        return self._counts[label]


def marked(text: str, words: list[str]) -> list[str]:
    """The text in pieces, of which the second, the fourth and so on are one of the words."""
    if not words:
        return [text]
    pieces, done = [], 0
    longest_first = sorted(words, key=len, reverse=True)
    for found in re.finditer("|".join(map(re.escape, longest_first)), text, re.IGNORECASE):
        start, end = found.span()
        if not (_is_inside_a_word(text, start) or _is_inside_a_word(text, end)):
            pieces += [text[done:start], found[0]]
            done = end
    return [*pieces, text[done:]]


def _is_inside_a_word(text: str, place: int) -> bool:
    pair = text[max(place - 1, 0) : place + 1]
    return len(pair) == 2 and pair.isalnum() and not is_unspaced(np.array([*map(ord, pair)], np.uint32)).any()
