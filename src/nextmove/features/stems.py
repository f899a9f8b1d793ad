"""Words cut to their stems, by Porter's or another Snowball algorithm."""

from dataclasses import replace

import numpy as np
import polars as pl

from nextmove.base.errors import unknown
from nextmove.features.hashing import hash_strings
from nextmove.features.terms import Passage, Terms


def stems(passage: Passage, language: str) -> Terms:
    """Each distinct word is stemmed once. Each call makes a stemmer, since threads cannot share one."""
    import Stemmer

    if language not in Stemmer.algorithms():
        raise unknown("stemmer", language, Stemmer.algorithms())
    words = passage.written
    _, firsts, places = np.unique(words.keys, return_index=True, return_inverse=True)
    spans = zip(words.starts[firsts].tolist(), words.ends[firsts].tolist(), strict=True)
    cut = Stemmer.Stemmer(language, 0).stemWords([passage.text[start:end] for start, end in spans])
    return replace(words, keys=hash_strings(pl.Series(cut, dtype=pl.String))[places])
