"""Ways to alter a text. Each changes about one word in seven."""

import re
from collections.abc import Callable, Iterable
from random import Random
from string import ascii_lowercase

from numpy.random import Generator

SHARE = 0.15
# In a script without spaces each character counts as a word.
_WORD = re.compile(r"([\u0e00-\u109f\u3040-\u9fff]|[^\s\u0e00-\u109f\u3040-\u9fff]+)")
_KEYS = "qwertyuiop asdfghjkl zxcvbnm"
_STAND_INS, _LOOKALIKES = str.maketrans("aeiost", "431057"), str.maketrans("aceopxy", "асеорху")


def _mistyped(word: str, random: Random) -> str:
    """A letter dropped, doubled, swapped with the next, or struck one key off."""
    at = random.randrange(len(word))
    head, letter, tail = word[:at], word[at], word[at + 1 :]
    key = _KEYS.find(letter.lower())
    beside = random.choice((_KEYS[key - 1 : key] + _KEYS[key + 1 : key + 2]).strip()) if key >= 0 else letter
    return head + random.choice([tail, 2 * letter + tail, tail[:1] + letter + tail[1:], beside + tail])


def _disguised(word: str, random: Random) -> str:
    if random.random() < 0.3:
        return random.choice(" .-").join(word)
    table = random.choice([_STAND_INS, _LOOKALIKES])
    return "".join(letter.translate(table) if random.random() < 0.6 else letter for letter in word)


ALTERATIONS: dict[str, Callable[[str, Random], str]] = {
    "typos": _mistyped,
    "disguise": _disguised,
    "drop-words": lambda word, random: "",
    "noise": lambda word, random: f"{word} {''.join(random.choices(ascii_lowercase, k=6))}",
}


def altered(text: str, names: Iterable[str], generator: Generator) -> str:
    random, pieces = Random(int(generator.integers(2**62))), _WORD.split(text)
    words = range(1, len(pieces), 2)
    for name in names:
        count = min(max(int(SHARE * len(words) + random.random()), 1), len(words) - (name == "drop-words"))
        for at in random.sample(words, max(count, 0)):
            pieces[at] = pieces[at] and ALTERATIONS[name](pieces[at], random)
    return "".join(pieces).strip()
