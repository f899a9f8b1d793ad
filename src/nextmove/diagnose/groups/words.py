"""Traits of texts: holding a word or a fact, and belonging to a cluster of texts with like words."""

from dataclasses import dataclass

import numpy as np

from nextmove.base.arrays import Bools, Codes, Keys, Rows
from nextmove.base.compiled import kernel
from nextmove.base.phrases import shortened
from nextmove.data.dataset import Dataset
from nextmove.data.slicing import part_of
from nextmove.diagnose.groups.family import Coded, Family, Offer, Trait
from nextmove.diagnose.groups.sample import BITS, Sample
from nextmove.diagnose.groups.search import FEWEST_MISTAKES
from nextmove.diagnose.groups.topics import find_topics
from nextmove.features.bags import Bag, TermIds
from nextmove.features.blocks import BLOCKS, fitted_to
from nextmove.features.counting import fact_blocks, named_facts
from nextmove.features.extract import extract_training
from nextmove.features.hashing import hash_strings
from nextmove.features.table import Features, Space
from nextmove.features.texts import PROSE_ROLES, Texts
from nextmove.recipe.recipe import Recipe

MOST_WORDS = 5000  # those that the most mistakes hold
WEIGHT = 4.0  # of all words together, where a column has 1
COMMON_WORDS = 100  # down to about this rank words weigh the same, and then ever less
USUAL = 0.3  # of the texts must hold a word, for lacking it to be a trait
LACKING = 0.1  # the weight of that trait beside holding the word, since it names a group less well
MOST_ROWS_FOR_FACTS = 100_000  # where they would be made for this search alone
NAMING_WORDS = 3


def word_families(data: Dataset, rows: Rows, features: Features | None) -> list[Family]:
    """For these `rows` of the data. Its `features` are used for the blocks that they have."""
    sources = dict.fromkeys(features.bags, features) if features else {}
    has_facts = len(data) <= MOST_ROWS_FOR_FACTS and (features is None or data.schema.source == "mail")
    wanted = ("words", "body", "routing") if has_facts else ("words",)
    if lacking := tuple(one for one in wanted if one not in sources and BLOCKS[one].columns(data.schema)):
        sources |= dict.fromkeys(lacking, extract_training(data, fitted_to(Recipe(lacking), data.schema)))
    words = Words(data, rows, sources["words"].bags["words"], "words", sources["words"].space)
    families: list[Family] = [words]
    for name in fact_blocks(tuple(sources)):
        families.append(Facts(data, rows, sources[name].bags[name], name, sources[name].space))
    if (topics := find_topics(words.bag, rows)) is None:
        return families
    codes, telling = topics

    def describe(topic: int, _: int) -> str:
        spelt = dict.fromkeys(words.spell(word)[1] for word in telling[topic])
        names = [f"“{word}”" for word in spelt if any(map(str.isalpha, word))] or list(spelt)
        return f"texts about {' '.join(names[:NAMING_WORDS])}"

    return [*families, Coded(None, codes, [(topic, topic) for topic in range(len(telling))], describe)]


@dataclass(frozen=True, eq=False)
class Words:
    """A trait is a word's id, and 1 for holding it or 0 for lacking it."""

    data: Dataset
    rows: Rows
    bag: Bag
    block: str
    space: Space
    column = None

    def offer(self, sample: Sample) -> Offer:
        rows = self.rows[sample.rows]
        wrong = np.unpackbits((sample.present * sample.wrong).view(np.uint8), bitorder="little")
        mistakes = self.bag.rows_holding(rows, wrong.astype(np.int32), 2)[:, 1]
        tried = np.sort(np.argsort(-mistakes, kind="stable")[:MOST_WORDS])
        tried = tried[mistakes[tried] >= FEWEST_MISTAKES]
        places = np.full(self.bag.size, -1, np.int32)
        places[tried] = np.arange(len(tried))
        bits = np.zeros((len(tried), len(sample.present)), np.uint64)
        _mark(self.bag.offsets, self.bag.ids, rows, places, bits)
        # Ids run from the commonest word down.
        weights = 1 / (np.arange(self.bag.size) + COMMON_WORDS)
        weights = WEIGHT * weights[tried] / weights.sum()
        bits &= sample.present
        usual = np.bitwise_count(bits).sum(axis=1) > USUAL * np.bitwise_count(sample.present).sum()
        return Offer(
            np.stack([np.append(tried, tried[usual]), np.repeat([1, 0], [len(tried), usual.sum()])], axis=1),
            np.concatenate([bits, ~bits[usual] & sample.present]),
            np.append(weights, LACKING * weights[usual]),
        )

    def finer(self, sample: Sample, trait: Trait) -> None:
        return None

    def holds(self, trait: Trait) -> Bools:
        holding = np.zeros(len(self.data), np.bool_)
        holding[self._owners(np.flatnonzero(self.bag.ids == trait[0]))] = True
        return np.asarray(holding[self.rows] == trait[1])

    def describe(self, trait: Trait) -> str:
        column, word = self.spell(trait[0])
        return f"{column} {'has' if trait[1] else 'lacks'} “{word}”".lstrip()

    def spell(self, word: int) -> tuple[str, str]:
        """Its column, where that matters, and its letters. Only its hash is kept, so a text is cut again."""
        texts = Texts(self._holder(word), self.space.lexicon)
        ((_, passage),) = texts.passages(texts.runs())
        terms = passage.words
        at = np.argmax(texts.keys(terms) == self.space.terms[self.block][word])
        name = texts.names[np.searchsorted(terms.offsets, at, side="right") - 1]
        is_prose = any(one.name == name and one.role in PROSE_ROLES for one in self.data.schema.columns)
        spelt = shortened(passage.text[terms.starts[at] : terms.ends[at]])
        return "" if is_prose or len(texts.names) == 1 else name, spelt

    def _holder(self, word: int) -> Dataset:
        return part_of(self.data, self._owners(np.array([np.argmax(self.bag.ids == word)])))

    def _owners(self, entries: Rows) -> Rows:
        return np.searchsorted(self.bag.offsets, entries, side="right") - 1


class Facts(Words):
    def describe(self, trait: Trait) -> str:
        facts = named_facts(self._holder(trait[0]), self.block, self.space.lexicon)["fact"]
        fact: str = facts[int(np.argmax(hash_strings(facts) == self.space.terms[self.block][trait[0]]))]
        if trait[1]:
            return fact
        return fact.replace("has ", "has no ", 1) if fact.startswith("has ") else f"not “{fact}”"


@kernel
def _mark(offsets: Rows, ids: TermIds, rows: Rows, places: Codes, bits: Keys) -> None:
    for at in range(len(rows)):
        bit = np.uint64(1) << np.uint64(at % BITS)
        for word in ids[offsets[rows[at]] : offsets[rows[at] + 1]]:
            if places[word] >= 0:
                bits[places[word], at // BITS] |= bit
