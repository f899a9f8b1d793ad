"""What each character does in a word.

The table is written out, not taken from `unicodedata`, so that it does not move with Python's version.
Anything unlisted is part of a word, which keeps vowel signs and accents with their letters.
"""

import numpy as np
from numpy.typing import NDArray

from nextmove.base.arrays import Bools, Bytes

LETTER = 0
SPACE = 1
ALONE = 2  # a word by itself: punctuation, symbols, emoji, and the characters of unspaced scripts

_SPACES = [(0x00, 0x20), (0x7F, 0xA0), (0x1680, 0x1680), (0x2000, 0x200B), (0x2028, 0x202F), (0x205F, 0x206F)]
_SPACES += [(0x3000, 0x3000), (0xFEFF, 0xFEFF)]
_SYMBOLS = [(0x21, 0x2F), (0x3A, 0x40), (0x5B, 0x60), (0x7B, 0x7E), (0xA1, 0xBF), (0xD7, 0xD7), (0xF7, 0xF7)]
_SYMBOLS += [(0x2010, 0x2BFF), (0x2E00, 0x303F), (0xFE00, 0xFE6F), (0xFFFC, 0xFFFD), (0x1F000, 0x1FAFF)]
_SENTENCE_MARKS = [(0x589, 0x589), (0x60C, 0x60C), (0x61B, 0x61F), (0x6D4, 0x6D4), (0x964, 0x965)]
_SENTENCE_MARKS += [(0x1361, 0x1368)]
_UNSPACED = [
    (0x0E00, 0x109F),  # Thai, Lao, Tibetan, Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x3040, 0x9FFF),  # kana and Han
    (0xF900, 0xFAFF),
    (0x20000, 0x3FFFF),
]
SCRIPTS = {
    "accented letters": r"[\p{Latin}&&[^a-zA-Z]]",
    "emoji": r"\p{Emoji_Presentation}",
    "Japanese kana": r"[\p{Hiragana}\p{Katakana}]",
    **{
        f"{script} script": rf"\p{{sc={script}}}"
        for script in ("Han", "Hangul", "Cyrillic", "Greek", "Arabic", "Hebrew", "Devanagari", "Thai")
    },
}


def _table() -> Bytes:
    table = np.zeros(0x110000, np.uint8)
    for role, ranges in ((ALONE, _SYMBOLS + _SENTENCE_MARKS + _UNSPACED), (SPACE, _SPACES)):
        for first, last in ranges:
            table[first : last + 1] = role
    return table


CHARACTER_ROLES = _table()


def is_unspaced(points: NDArray[np.uint32]) -> Bools:
    return np.asarray(np.any([(points >= first) & (points <= last) for first, last in _UNSPACED], axis=0))
