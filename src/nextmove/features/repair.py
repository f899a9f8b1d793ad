"""Put disguised words back: m0rtgage, v i a g r a, viagrra, look-alike and invisible characters.

Only what is not a known word is touched, and only if it turns into a common one. So correct accents and other
scripts pass as they are, and a disguise that training never saw is repaired as well as one that it did.
"""

from typing import NamedTuple

import numpy as np

from nextmove.base.arrays import Bytes, Codes, Keys, Rows
from nextmove.base.compiled import inlined, kernel
from nextmove.features.hashing import Points
from nextmove.features.lexicon import (
    COMMON,
    LONGEST,
    SHORTENED,
    SHORTEST,
    SHORTEST_NEAR,
    WHOLE,
    Lexicon,
    add_letter,
    outline_key,
)  # fmt: skip
from nextmove.features.lookalikes import (
    INVISIBLE,
    KINDS,
    LETTERS,
    LOOKALIKE,
    NEAR,
    SIZE,
    SPLIT,
    STAND_IN,
)  # fmt: skip
from nextmove.features.scripts import CHARACTER_ROLES, LETTER
from nextmove.features.terms import Terms
from nextmove.features.vocabulary import find_one

DISGUISES = {
    STAND_IN: "a word has digits or symbols for letters",
    LOOKALIKE: "a word has look-alike letters",
    INVISIBLE: "a word has invisible characters",
    SPLIT: "a word is spaced or split",
    NEAR: "a word has letters stretched or swapped",
}
MOST_PIECES = 4  # unless each is one letter
LONGEST_NEAR = 14
_BLANK, _ENDS_A_WORD, _MAY_END = ord(" "), tuple(map(ord, "'’,")), tuple(map(ord, "$@"))
_GREEK, _AFTER_ARMENIAN, _UNSPACED = 0x370, 0x590, 0x3000


class _Tokens(NamedTuple):
    points: Points
    keys: Keys
    starts: Codes
    ends: Codes
    standings: Keys  # in the lexicon


class _Tables(NamedTuple):
    letters: Points
    kinds: Bytes
    roles: Bytes
    slots: Codes
    known: Keys
    targets: Keys
    outline: Points  # room for one


def repaired(points: Points, words: Terms, lexicon: Lexicon) -> tuple[Terms, Bytes]:
    """The words, each repaired one spanning all its pieces, and the disguises that each wore."""
    table, room = lexicon.table, np.empty(LONGEST + 1, np.uint32)
    standings = lexicon.standings[table.find(words.keys)]
    tokens = _Tokens(points, words.keys.copy(), words.starts.copy(), words.ends.copy(), standings)
    offsets, worn = words.offsets.copy(), np.empty(len(standings), np.uint8)
    tables = _Tables(LETTERS, KINDS, CHARACTER_ROLES, table.slots, table.keys, lexicon.targets, room)
    _repair(tokens, offsets, worn, tables)
    count = offsets[-1]
    return Terms(tokens.keys[:count], offsets, tokens.starts[:count], tokens.ends[:count]), worn[:count]


@kernel
def _repair(tokens: _Tokens, offsets: Rows, worn: Bytes, tables: _Tables) -> None:
    """In place."""
    _, keys, starts, ends, _ = tokens
    count = at = 0
    for text in range(1, len(offsets)):
        stop = offsets[text]
        while at < stop:
            key, last, disguise = keys[at], at, 0
            if _is_suspect(tokens, tables, at, stop):
                key, last, disguise = _longest_repair(tokens, tables, at, stop)
            keys[count], starts[count], ends[count], worn[count] = key, starts[at], ends[last], disguise
            count, at = count + 1, last + 1
        offsets[text] = count


@inlined
def _is_suspect(tokens: _Tokens, tables: _Tables, at: int, stop: int) -> bool:
    """A quick test that most tokens fail."""
    points, _, starts, ends, standings = tokens
    if tables.roles[points[starts[at]]] != LETTER:
        return at + 1 < stop and ends[at] == starts[at + 1] and _kind(tables, points[starts[at]]) == STAND_IN
    if standings[at] != COMMON or at + 1 == stop:
        return bool(standings[at] != COMMON)
    if tables.roles[points[starts[at + 1]]] != LETTER:
        return at + 2 < stop and ends[at] == starts[at + 1] and ends[at + 1] == starts[at + 2]
    return bool(standings[at + 1] != COMMON or ends[at + 1] - starts[at] <= 3 or points[ends[at]] > 127)


@inlined
def _longest_repair(tokens: _Tokens, tables: _Tables, first: int, stop: int) -> tuple[np.uint64, int, int]:
    """The word that begins at token `first`, its last token, and its disguises."""
    points, keys, starts, ends, standings = tokens
    best = keys[first], first, 0
    length = disguise = plain = size = pieces = gaps = last_size = 0
    is_odd, all_single = False, True
    for at in range(first, min(stop, first + 2 * LONGEST)):
        point, own, blanks = points[starts[at]], ends[at] - starts[at], 0
        kind, is_word = _kind(tables, point), tables.roles[point] == LETTER
        for place in range(ends[at - 1] if at > first else starts[at], starts[at]):
            if _kind(tables, points[place]) == INVISIBLE:
                disguise |= INVISIBLE
            else:
                blanks += 1 if points[place] == _BLANK else 3
        if blanks:
            # Any number of spaced letters, but only one space between longer pieces.
            gaps += own > 1 or last_size > 1
            is_single = own == last_size == 1
            if (
                blanks > 1 + is_single
                or gaps > 1
                or not (is_word or is_single)
                or (kind == STAND_IN and own > 1)
            ):
                break
            disguise |= SPLIT
        last_size = own
        if not is_word and kind != STAND_IN:
            if point in _ENDS_A_WORD or point >= _UNSPACED:
                break
            disguise |= INVISIBLE if kind == INVISIBLE else SPLIT
            continue
        size, pieces, all_single = size + own, pieces + 1, all_single and own == 1
        if size > 2 * LONGEST or (pieces > MOST_PIECES and not all_single and disguise & SPLIT):
            break
        for letter in points[starts[at] : ends[at]]:
            length = add_letter(letter, tables.letters, tables.kinds, tables.outline, length)
            disguise |= _kind(tables, letter) & (STAND_IN | LOOKALIKE | INVISIBLE)
            plain += 96 < letter < 123
        is_odd = is_odd or (standings[at] != COMMON if is_word else blanks == 0) or disguise & INVISIBLE > 0
        is_tried = standings[at] == 0 if at == first else is_odd or all_single
        # A symbol at the end is punctuation, and a number with a letter or two is a number.
        is_whole = (is_word or point in _MAY_END) and not (disguise & STAND_IN and 3 * plain < size)
        if not (is_tried and is_whole and size >= SHORTEST + (pieces > 1) and length <= LONGEST):
            continue
        # A word of look-alikes alone is a word of their own script.
        if plain == 0 and pieces == 1 and not disguise & INVISIBLE and _GREEK <= point < _AFTER_ARMENIAN:
            continue
        found, near = _find(tables, WHOLE, length, -1), NEAR if plain > length else 0
        if found < 0 and at == first and SHORTEST_NEAR <= size <= LONGEST_NEAR and plain == size:
            found, is_swapped = _near(tables, length)
            near = NEAR if is_swapped else near
        if found >= 0:
            best = tables.targets[found], at, disguise | near if plain or pieces == 1 else disguise & SPLIT
    return best


@inlined
def _near(tables: _Tables, length: int) -> tuple[int, bool]:
    """A common word with one letter more, less or changed, or with two swapped; and whether it is the last.

    Only a swap counts as a disguise: the others are as often honest words that training has not seen.
    """
    found, is_swapped, at = _find(tables, SHORTENED, length, -1), False, 1
    while found < 0 and at < length:
        found = _find(tables, WHOLE, length, at)
        if found < 0:
            found = _find(tables, SHORTENED + at, length, at)
        if found < 0 and at > 1:
            other = _find(tables, SHORTENED + at - 1, length, at)
            if other >= 0:
                # Only if it holds the other way round too is the letter that moved the same one.
                back = _find(tables, SHORTENED + at, length, at - 1)
                is_swapped = back >= 0 and tables.targets[back] == tables.targets[other]
                found = other if is_swapped else -1
        at += 1
    return found, is_swapped


@inlined
def _find(tables: _Tables, start: int, length: int, without: int) -> int:
    return find_one(tables.slots, tables.known, outline_key(start, tables.outline, length, without))


@inlined
def _kind(tables: _Tables, point: int) -> int:
    return int(tables.kinds[point]) if point < SIZE else 0
