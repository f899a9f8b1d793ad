"""What each word and fact of a row adds to its label's log odds under the linear members.

A word is credited with its part of every pair and run of characters that it stands in.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from nextmove.base.arrays import Bools, Codes, Doubles, Keys, Rows
from nextmove.base.compiled import kernel
from nextmove.features.blocks import TermBlock, blocks_of
from nextmove.features.counting import fact_blocks, named_facts
from nextmove.features.hashing import hash_spans, hash_strings
from nextmove.features.scripts import is_unspaced
from nextmove.features.table import Features
from nextmove.features.terms import Passage
from nextmove.features.texts import Texts
from nextmove.learners.members import LinearMember
from nextmove.learners.weighting import Weighting
from nextmove.model.parts import Parts

PHRASE_SHARE = 0.3  # of the strongest character's credit, for its neighbours to join it in a phrase

Credit = tuple[int, float, str]  # a row, how much, and for what


def linear_weights(parts: Parts, ids: Rows, labels: Rows) -> Doubles:
    weights = np.zeros(np.broadcast_shapes(ids.shape, labels.shape))
    for share, member in zip(parts.calibration.weights, parts.ensemble.members, strict=True):
        if isinstance(member, LinearMember):
            weights += share * member.class_weights(ids, labels)
    return weights


def word_credits(
    parts: Parts, weighting: Weighting, features: Features, labels: Rows, most: int
) -> Iterator[Credit]:
    """Each row's `most` strongest words. Of equals, the earlier."""
    texts = Texts(features.data, parts.space.lexicon, parts.recipe.reach)
    for run, passage in texts.passages(texts.runs()):
        entries = _Entries(parts, weighting, features, np.arange(run.start, run.stop), labels[run])
        words, running = passage.words, _running_credit(parts, texts, passage, entries)
        owners, credits = _owners(texts.row_offsets(words)), running[words.ends] - running[words.starts]
        opens = _opens_phrase(passage, owners, credits)
        starts, ends = words.starts[opens], words.ends[np.roll(opens, -1)]
        phrases = pl.DataFrame(
            {
                "row": run.start + owners[opens],
                "key": hash_spans(passage.points, starts, ends),
                "credit": np.bincount(np.cumsum(opens) - 1, credits).astype(np.float64),
                "start": starts,
                "end": ends,
            }
        )
        strongest = (
            phrases.group_by("row", "key", maintain_order=True)
            .agg(pl.sum("credit"), pl.first("start", "end"))
            .sort("row", -pl.col("credit").round(6), maintain_order=True)
            .filter(pl.col("row").ne_missing(pl.col("row").shift(most)))
        )
        for row, _, credit, start, end in strongest.iter_rows():
            yield row, credit, passage.text[start:end]


def fact_credits(parts: Parts, weighting: Weighting, features: Features, labels: Rows) -> Iterator[Credit]:
    if not (names := fact_blocks(parts.recipe.features)):
        return
    entries = _Entries(parts, weighting, features, np.arange(len(labels)), labels)
    for name in names:
        facts = named_facts(features.data, name, parts.space.lexicon).unique(maintain_order=True)
        places, used = entries.find(
            name, facts["row"].to_numpy().astype(np.int64), hash_strings(facts["fact"])
        )
        yield from facts.filter(used).select("row", pl.Series(entries.credits[places]), "fact").iter_rows()


class _Entries:
    """Those of some rows' vectors, row by row, with their credits."""

    def __init__(
        self, parts: Parts, weighting: Weighting, features: Features, rows: Rows, labels: Rows
    ) -> None:
        self._owners, self._ids, values = weighting.vectors(features, rows).entries()
        self._term_ids, self._starts = parts.space.term_ids, weighting.term_starts()
        self._latest = np.zeros(weighting.size, np.int64)
        self.credits = values * linear_weights(parts, self._ids, labels[self._owners])

    def find(self, block: str, owners: Rows, keys: Keys) -> tuple[Rows, Bools]:
        """The entries of the terms that the model uses, and which terms those are. `owners` ascend."""
        known, places = self._term_ids[block].find(keys), np.empty(len(keys), np.int64)
        _find(self._owners, self._ids, owners, known, self._starts[block], self._latest, places)
        return places[places >= 0], places >= 0


@kernel
def _find(
    entry_owners: Rows, ids: Rows, owners: Rows, known: Codes, first_id: int, latest: Rows, places: Rows
) -> None:
    entry = 0
    for at, owner in enumerate(owners):
        while entry < len(ids) and entry_owners[entry] <= owner:
            latest[ids[entry]] = entry
            entry += 1
        places[at] = -1
        if known[at] >= 0:
            # What an earlier row or search left in `latest` does not point back at this term and row.
            place = latest[first_id + known[at]]
            if ids[place] == first_id + known[at] and entry_owners[place] == owner:
                places[at] = place


def _owners(offsets: Rows) -> Rows:
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def _running_credit(parts: Parts, texts: Texts, passage: Passage, entries: _Entries) -> Doubles:
    """The passage's credit up to each character. A term's is spread over the letters that spell it."""
    edges = np.zeros(len(passage.points) + 1, np.int64)
    edges[passage.words.starts] += 1
    edges[passage.words.ends] -= 1
    is_letter = np.cumsum(edges)[:-1]
    letters = np.concatenate([[0], np.cumsum(is_letter)])
    steps = np.zeros(len(edges))
    for name, block in blocks_of(parts.recipe.features, TermBlock).items():
        terms = block.cut(passage, parts.recipe)
        places, used = entries.find(name, _owners(texts.row_offsets(terms)), texts.keys(terms))
        starts, ends = terms.starts[used], terms.ends[used]
        spelling = np.maximum(letters[ends] - letters[starts], 1)
        each = entries.credits[places] / np.bincount(places)[places] / spelling
        steps += np.bincount(starts, each, len(steps)) - np.bincount(ends, each, len(steps))
    return np.concatenate([[0], np.cumsum(np.cumsum(steps)[:-1] * is_letter)])


def _opens_phrase(passage: Passage, owners: Rows, credits: Doubles) -> Bools:
    """In a script without spaces each character is a word: neighbours that all count make one phrase."""
    words, bars = passage.words, np.zeros(owners.max(initial=0) + 1)
    np.maximum.at(bars, owners, PHRASE_SHARE * credits)
    counts = is_unspaced(passage.points[words.starts]) & (credits >= bars[owners]) & (bars[owners] > 0)
    opens = np.ones(len(owners), np.bool_)
    opens[1:] = ~(counts[1:] & counts[:-1] & (words.starts[1:] == words.ends[:-1]) & (np.diff(owners) == 0))
    return opens
