"""What each character may stand for in a disguised word. Stored models depend on this table."""

import unicodedata

import numpy as np

from nextmove.base.arrays import Bytes
from nextmove.features.hashing import Points

# Kinds of character; a plain one is 0. They are bits, so that a word can wear several disguises.
STAND_IN, LOOKALIKE, INVISIBLE, SPLIT, NEAR, MARK = 1, 2, 4, 8, 16, 32
SIZE = 0x10000

# In lower case, as texts are by now. "l" goes with "i", since "1" and "|" stand for either.
_STAND_INS = {
    "a": "4@",
    "b": "8",
    "c": "¢",
    "e": "3€",
    "g": "69",
    "i": "1!|¡",
    "o": "0",
    "s": "5$§",
    "t": "7+",
    "z": "2",
}
_LOOKALIKES = {
    "a": "аαɑ",
    "b": "вβь",
    "c": "сϲ",
    "d": "ԁ",
    "e": "еεє",
    "g": "ɡ",
    "h": "нһη",
    "i": "іιıӏ",
    "j": "ј",
    "k": "кκ",
    "m": "мμ",
    "n": "пո",
    "o": "оοσօ",
    "p": "рρ",
    "q": "ԛ",
    "r": "г",
    "s": "ѕ",
    "t": "тτ",
    "u": "υս",
    "v": "νѵ",
    "w": "ԝωш",
    "x": "хχ",
    "y": "уγү",
    "z": "ζ",
}
_INVISIBLE = [0xAD, 0x34F, 0x180E, 0xFEFF]
_INVISIBLE += [*range(0x200B, 0x2010), *range(0x202A, 0x202F), *range(0x2060, 0x2065)]


def _tables() -> tuple[Points, Bytes]:
    letters, kinds = np.arange(SIZE, dtype=np.uint32), np.zeros(SIZE, np.uint8)
    # Unicode promises never to change how a character decomposes.
    for point in (*range(0xC0, 0x250), *range(0x1E00, 0x1F00)):
        letters[point] = ord(unicodedata.normalize("NFD", chr(point))[0])
    for kind, table in ((STAND_IN, _STAND_INS), (LOOKALIKE, _LOOKALIKES)):
        for letter, others in table.items():
            points = list(map(ord, others))
            letters[points], kinds[points] = ord(letter), kind
    capitals = list(map(ord, "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘꞯʀꜱᴛᴜᴠᴡʏᴢ"))
    letters[capitals], kinds[capitals] = list(map(ord, "abcdefghijklmnopqrstuvwyz")), LOOKALIKE
    letters[letters == ord("l")] = ord("i")
    kinds[_INVISIBLE], kinds[0x300:0x34F] = INVISIBLE, MARK
    return letters, kinds


LETTERS, KINDS = _tables()
