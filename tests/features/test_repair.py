import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nextmove.features.lexicon import learn_lexicon
from nextmove.features.lookalikes import INVISIBLE, LOOKALIKE, NEAR, SPLIT, STAND_IN
from nextmove.features.repair import repaired
from nextmove.features.stems import stems
from nextmove.features.terms import Passage

KNOWN = (
    "cheap mortgage and watches, click for free money! we'll go in to the data base: it's well into its "
    "database. příliš žluťoučký kůň, byt. café, работа и cop, mp3 and win32 for $5 "
    "call list boss shall bugs aliens"
)
LEXICON = learn_lexicon([Passage(pl.DataFrame({"text": [KNOWN] * 5}))])


def read(text):
    return Passage(pl.DataFrame({"text": [text]}), lambda points, words: repaired(points, words, LEXICON))


@pytest.mark.parametrize(
    ("written", "meant", "disguise"),
    [
        ("m0rtgage", "mortgage", STAND_IN),
        ("W4TCHES", "watches", STAND_IN),
        ("w@tche$", "watches", STAND_IN),
        ("cl!ck", "click", STAND_IN),
        ("c1ick", "click", STAND_IN),
        ("m o r t g a g e", "mortgage", SPLIT),
        ("f r e e m o n e y", "free money", SPLIT),
        ("m.o.n.e.y", "money", SPLIT),
        ("mort gage", "mortgage", SPLIT),
        ("mort-gage", "mortgage", SPLIT),
        ("m 0 n e y", "money", SPLIT | STAND_IN),
        ("mоrtgаge", "mortgage", LOOKALIKE),
        ("рaбота", "работа", LOOKALIKE),
        ("mort\u200bgage", "mortgage", INVISIBLE),
        ("mo\u200dney", "money", INVISIBLE),
        ("mo\u00adney", "money", INVISIBLE),
        ("mortgaaage", "mortgage", NEAR),
        ("morgage", "mortgage", 0),
        ("mortgaeg", "mortgage", NEAR),
        ("mortxage", "mortgage", 0),
        ("ᴍᴏɴᴇʏ", "money", LOOKALIKE),
        ("m  o  n  e  y", "money", SPLIT),
        ("mörtgàge", "mortgage", 0),
        ("𝐦𝐨𝐧𝐞𝐲", "money", 0),
    ],
)
def test_a_disguised_word_becomes_the_plain_one_and_says_how_it_was_disguised(written, meant, disguise):
    passage = read(f"cheap {written} and")
    assert passage.words.keys.tolist() == read(f"cheap {meant} and").written.keys.tolist()
    assert passage.worn[1] == disguise and passage.worn[[0, -1]].tolist() == [0, 0]


@pytest.mark.parametrize(
    "text",
    [
        KNOWN,
        "být naïve façade",
        "сор молоко",
        "免费中奖，快来",
        "ΣΟΦΟΣ हिन्दी",
        "x86 4x4 1st 2002 free! (all 80s sha1 bug 655 a lens clocks",
        "👨\u200d👩\u200d👧",
    ],
)
def test_honest_writing_wears_no_disguise(text):
    assert not read(text).worn.any()


def test_known_words_are_left_as_they_are():
    passage = read(f"{KNOWN} сор")
    assert np.array_equal(passage.words.keys, passage.written.keys)


@given(st.text("mortgae 0@$!.-\u200b\u00adоя中\U0001f389", max_size=120))
def test_repair_only_ever_joins_neighbouring_tokens(text):
    passage = read(text)
    words, written = passage.words, passage.written
    assert set(words.starts) <= set(written.starts) and set(words.ends) <= set(written.ends)
    assert (words.starts[1:] >= words.ends[:-1]).all() and words.offsets[-1] == len(words.keys)


@pytest.mark.parametrize(
    ("language", "text"),
    [("porter", "discount discounts discounted Discounting"), ("german", "Häuser Hause Haus")],
)
def test_forms_of_a_word_share_a_stem(language, text):
    passage = Passage(pl.DataFrame({"text": [f"{text} other"]}))
    assert len(set(stems(passage, language).keys.tolist())) == 2
