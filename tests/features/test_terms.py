import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import dataset, noise_texts
from sklearn.feature_extraction.text import CountVectorizer

from nextmove.base.workers import threads
from nextmove.features import counting
from nextmove.features.extract import extract_known, extract_training
from nextmove.features.hashing import hash_strings
from nextmove.features.terms import Passage
from nextmove.features.vocabulary import Vocabulary
from nextmove.recipe.recipe import Recipe


def words_of(text):
    passage = Passage(pl.DataFrame({"text": [text]}))
    return [
        passage.text[start:end] for start, end in zip(passage.words.starts, passage.words.ends, strict=True)
    ]


def labelled(texts):
    return dataset(pl.DataFrame({"text": texts, "label": np.arange(len(texts)) % 2}), kinds={"text": "text"})


def presence(bag):
    matrix = np.zeros((len(bag.offsets) - 1, bag.size), int)
    np.add.at(matrix, (np.repeat(np.arange(len(matrix)), np.diff(bag.offsets)), bag.ids), 1)
    return matrix


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Win $500 NOW!", ["win", "$", "500", "now", "!"]),
        ("Příliš žluťoučký", ["příliš", "žluťoučký"]),
        ("cafe\u0301 ＦＲＥＥ", ["café", "free"]),
        ("हिन्दी भाषा।", ["हिन्दी", "भाषा", "।"]),
        ("很好吃ok，快", ["很", "好", "吃", "ok", ",", "快"]),
        ("مرحبا، بالعالم", ["مرحبا", "،", "بالعالم"]),
        ("fun🎉🎉\ttimes", ["fun", "🎉", "🎉", "times"]),
        ("", []),
    ],
)
def test_words_of_any_script(text, words):
    assert words_of(text) == words


@pytest.mark.parametrize(
    ("block", "oracle"),
    [
        ("words", {"ngram_range": (1, 1)}),
        ("pairs", {"ngram_range": (2, 2)}),
        ("characters", {"analyzer": "char", "ngram_range": (2, 4), "preprocessor": lambda text: f" {text} "}),
    ],
)
def test_bags_equal_scikit_learns(block, oracle):
    texts = noise_texts(300, words=20)
    ours = presence(extract_training(labelled(texts), Recipe(features=(block,))).bags[block])
    theirs = CountVectorizer(binary=True, min_df=2, **oracle).fit_transform(texts).toarray()
    assert sorted(map(tuple, ours.T)) == sorted(map(tuple, theirs.T))


def test_shards_and_a_stored_space_number_terms_alike(monkeypatch):
    data, recipe = labelled(noise_texts(3000, words=40)), Recipe(features=("words", "pairs"))
    whole = extract_training(data, recipe)
    monkeypatch.setattr(counting, "RUNS_A_SHARD", 1)
    with threads(2) as executor:
        sharded = extract_training(data, recipe, executor)
    for other in (sharded, extract_known(data, recipe, whole.space)):
        for name, bag in whole.bags.items():
            assert np.array_equal(other.bags[name].ids, bag.ids)
            assert np.array_equal(other.bags[name].offsets, bag.offsets)


def test_a_word_in_another_column_is_another_term():
    frame = pl.DataFrame({"question": ["yes", "no"] * 2, "answer": ["no", "yes"] * 2, "label": [0, 1, 0, 1]})
    data = dataset(frame, kinds={"question": "text", "answer": "text"})
    rows = presence(extract_training(data, Recipe(features=("words",))).bags["words"])
    assert rows.shape == (4, 4)
    assert rows[0] @ rows[1] == 0


@given(st.lists(st.text(st.characters(codec="utf-8"), max_size=20), min_size=1, max_size=5))
def test_a_text_has_the_same_terms_alone_as_among_others(texts):
    together = Passage(pl.DataFrame({"text": texts}))
    for row, text in enumerate(texts):
        alone = Passage(pl.DataFrame({"text": [text]}))
        for cut in (lambda one: one.words, lambda one: one.pairs, lambda one: one.characters(8)):
            terms = cut(together)
            assert (
                terms.keys[terms.offsets[row] : terms.offsets[row + 1]].tolist() == cut(alone).keys.tolist()
            )


@given(st.lists(st.lists(st.integers(0, 40).map(lambda number: number << 58), max_size=30), max_size=4))
def test_vocabulary_numbers_as_a_dict_does(batches):
    vocabulary, oracle = Vocabulary(), {}
    for batch in batches:
        keys = np.array(batch, np.uint64)
        assert vocabulary.find(keys).tolist() == [oracle.get(key, -1) for key in batch]
        assert vocabulary.add(keys).tolist() == [oracle.setdefault(key, len(oracle)) for key in batch]


def test_the_hash_is_the_documented_one():
    key = 0xCBF29CE484222325
    for character in "né":
        key = (key ^ ord(character)) * 0x9E3779B97F4A7C15 % 2**64
        key ^= key >> 32
    assert hash_strings(pl.Series(["né"])).tolist() == [key]
