"""Cut texts into terms (words, word pairs, runs of characters), each known by its hash."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from nextmove.base.arrays import Bytes, Codes, Keys, Rows
from nextmove.base.compiled import kernel
from nextmove.features.hashing import START, Points, chain, code_points, extend
from nextmove.features.scripts import CHARACTER_ROLES, LETTER, SPACE

# Normalising is slow, and leaves the usual accented letters, punctuation, Cyrillic and Han as they are.
_MAY_CHANGE = "[^\x00-\x7f¡-§©«®°·»¿-ıЀ-џ–—‘-„•€一-鿿\ufffd]"
_BLANK = 32
_RUNS_A_CHARACTER = 3  # of two, three and four


@dataclass(frozen=True)
class Terms:
    """The terms of some texts, end to end. Text `i` owns `offsets[i]` to `offsets[i + 1]`."""

    keys: Keys
    offsets: Rows
    starts: Codes  # each term's span in Passage.points, for explanations
    ends: Codes


Repair = Callable[[Points, Terms], tuple[Terms, Bytes]]


def _normalized(texts: pl.Series) -> pl.Series:
    """Lower case, with one spelling for composed accents, ligatures and full-width forms."""
    unusual = (texts.str.len_bytes() != texts.str.len_chars()).arg_true()
    unusual = unusual.filter(texts.gather(unusual).str.contains(_MAY_CHANGE))
    if len(unusual):
        texts = texts.clone().scatter(unusual, texts.gather(unusual).str.normalize("NFKC"))
    return texts.str.to_lowercase()


class Passage:
    """The texts of some rows, ready to be cut: row by row, and within a row column by column."""

    def __init__(self, frame: pl.DataFrame, repair: Repair | None = None) -> None:
        texts = pl.concat(frame.get_columns())
        if frame.width > 1:
            texts = texts.gather(np.arange(len(texts)).reshape(frame.width, frame.height).T.ravel())
        self.points, self.offsets = code_points(_normalized(texts))
        room = self._room(len(self.points))
        _cut_words(self.points, self.offsets, CHARACTER_ROLES, *room)
        self.written = _trimmed(*room)  # the words as they stand
        # As repaired, and the disguises that each wore.
        self.words, self.worn = (
            repair(self.points, self.written) if repair else (self.written, np.empty(0, np.uint8))
        )

    @cached_property
    def text(self) -> str:
        """What the spans of terms point into."""
        return self.points.tobytes().decode("utf-32-le")

    @property
    def pairs(self) -> Terms:
        words = self.words
        lengths = np.diff(words.offsets)
        has_next = np.ones(len(words.keys), np.bool_)
        has_next[words.offsets[1:][lengths > 0] - 1] = False
        first = np.flatnonzero(has_next)
        keys = chain(chain(START, words.keys[first]), words.keys[first + 1])
        offsets = np.concatenate([[0], np.cumsum(np.maximum(lengths - 1, 0))])
        return Terms(keys, offsets, words.starts[first], words.ends[first + 1])

    def characters(self, opening: int) -> Terms:
        """Runs of two to four characters in the first `opening` characters of each text."""
        read = np.minimum(np.diff(self.offsets), opening) + 1
        room = self._room(_RUNS_A_CHARACTER * int(read.sum()))
        _cut_characters(self.points, self.offsets, CHARACTER_ROLES, opening, *room)
        return _trimmed(*room)

    def _room(self, size: int) -> tuple[Keys, Rows, Codes, Codes]:
        offsets = np.zeros(len(self.offsets), np.int64)
        return np.empty(size, np.uint64), offsets, np.empty(size, np.int32), np.empty(size, np.int32)


def _trimmed(keys: Keys, offsets: Rows, starts: Codes, ends: Codes) -> Terms:
    count = offsets[-1]
    return Terms(keys[:count], offsets, starts[:count], ends[:count])


@kernel
def _cut_words(
    points: Points, texts: Rows, roles: Bytes, keys: Keys, offsets: Rows, starts: Codes, ends: Codes
) -> None:
    count = 0
    for row in range(len(texts) - 1):
        at, stop = texts[row], texts[row + 1]
        while at < stop:
            start, role = at, roles[points[at]]
            at += 1
            if role == SPACE:
                continue
            key = extend(START, np.uint64(points[start]))
            while role == LETTER and at < stop and roles[points[at]] == LETTER:
                key = extend(key, np.uint64(points[at]))
                at += 1
            keys[count], starts[count], ends[count] = key, start, at
            count += 1
        offsets[row + 1] = count


@kernel
def _cut_characters(
    points: Points,
    texts: Rows,
    roles: Bytes,
    opening: int,
    keys: Keys,
    offsets: Rows,
    starts: Codes,
    ends: Codes,
) -> None:
    count = 0
    for row in range(len(texts) - 1):
        first = texts[row]
        stop = min(texts[row + 1], first + opening)
        # The hashes of the last one, two and three characters, and where those begin.
        # A blank stands before and after the text, and for each stretch of white space.
        one = two = three = extend(START, np.uint64(_BLANK))
        one_at = two_at = three_at = first
        seen, after_blank = 1, True
        for at in range(first, stop + 1):
            blank = at == stop or roles[points[at]] == SPACE
            if blank and after_blank:
                continue
            point = np.uint64(_BLANK) if blank else np.uint64(points[at])
            four, three, two = extend(three, point), extend(two, point), extend(one, point)
            end = min(at + 1, stop)
            keys[count], starts[count], ends[count] = two, one_at, end
            keys[count + 1], starts[count + 1], ends[count + 1] = three, two_at, end
            keys[count + 2], starts[count + 2], ends[count + 2] = four, three_at, end
            count += min(seen, _RUNS_A_CHARACTER)
            one, three_at, two_at, one_at = extend(START, point), two_at, one_at, at
            seen, after_blank = seen + 1, blank
        offsets[row + 1] = count
