"""The words and columns that pushed each row towards its label, in log odds.

Linear members are taken apart exactly. A column counts from its average in training, a word from being
absent. A word is credited with its part of every pair and run of characters that it stands in.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import polars as pl

from nextmove.base.arrays import Bools, Codes, Doubles, Keys, Rows, Singles
from nextmove.base.phrases import cell_words, shortened
from nextmove.data.dataset import Dataset, Kind
from nextmove.features.blocks import TermBlock, blocks_of
from nextmove.features.counting import fact_blocks, named_facts
from nextmove.features.hashing import hash_strings
from nextmove.features.scripts import is_unspaced
from nextmove.features.table import Features
from nextmove.features.terms import Passage
from nextmove.features.texts import Texts
from nextmove.learners.members import LinearMember, TreeMember
from nextmove.learners.weighting import Weighting
from nextmove.model.parts import Parts

MOST_REASONS = 5
LEAST_CREDIT = 0.005
PHRASE_SHARE = 0.3  # of the strongest character's credit, for its neighbours to join it in a phrase

Reason = tuple[float, str]


def explanations(
    parts: Parts, data: Dataset, features: Features, scores: Singles, predicted: Codes
) -> pl.Series:
    labels = predicted.astype(np.int64)
    reasons: list[list[Reason]] = [[] for _ in range(len(data))]
    found = [_column_reasons(data, _column_credits(parts, data, features, labels))]
    found.append(_whole_reasons(parts, features, scores, labels))
    if (weighting := parts.ensemble.weighting) and features.bags:
        found.append(_word_reasons(parts, weighting, data, features, labels))
        found.append(_fact_reasons(parts, weighting, data, features, labels))
    for source in found:
        for row, reason in source:
            reasons[row].append(reason)
    return pl.Series("why", [_wording(own) for own in reasons], pl.String)


def _wording(reasons: list[Reason]) -> str:
    strongest = sorted(reasons, key=lambda reason: (-round(reason[0], 6), reason[1]))[:MOST_REASONS]
    told = "; ".join(f"{name} (+{credit:.2f})" for credit, name in strongest if credit >= LEAST_CREDIT)
    return told or "nothing stands out: this is the usual label"


def _linear_weights(parts: Parts, ids: Rows, labels: Rows) -> Doubles:
    weights = np.zeros(np.broadcast_shapes(ids.shape, labels.shape))
    for share, member in zip(parts.calibration.weights, parts.ensemble.members, strict=True):
        if isinstance(member, LinearMember):
            weights += share * member.class_weights(ids, labels)
    return weights


def _column_credits(parts: Parts, data: Dataset, features: Features, labels: Rows) -> Doubles:
    """Rows by the schema's columns."""
    ensemble, rows = parts.ensemble, np.arange(len(data))
    credits = np.zeros((len(data.schema.columns), len(data)))
    if weighting := ensemble.weighting:
        ids, values = weighting.table_part(features, rows)
        np.add.at(
            credits,
            features.sources,
            (values * _linear_weights(parts, ids.astype(np.int64), labels[:, None])).T,
        )
        level_ids = weighting.first_level + np.arange(len(weighting.level_shares))
        usual = _linear_weights(parts, level_ids[:, None], np.arange(ensemble.classes))
        by_column = np.zeros((len(credits), ensemble.classes))
        level_sources = features.sources[features.numbers.shape[1] + features.space.level_slots]
        np.add.at(by_column, level_sources, usual * weighting.level_shares[:, None] * weighting.column_scale)
        credits -= by_column[:, labels]
    if binning := ensemble.binning:
        bins = binning.bins(features, rows)
        by_bin = np.zeros(bins.shape)
        for share, member in zip(parts.calibration.weights, ensemble.members, strict=True):
            if isinstance(member, TreeMember):
                for label in np.unique(labels).tolist():
                    by_bin[labels == label] += share * member.credits(
                        bins[labels == label], label, ensemble.classes
                    )
        np.add.at(credits, features.sources[binning.slots(features)], by_bin.T)
    return credits.T


def _column_reasons(data: Dataset, credits: Doubles) -> Iterator[tuple[int, Reason]]:
    shown = np.zeros(credits.shape, np.bool_)
    np.put_along_axis(shown, np.argsort(-credits, axis=1, kind="stable")[:, :MOST_REASONS], True, axis=1)
    shown &= credits >= LEAST_CREDIT
    for place in np.flatnonzero(shown.any(axis=0)):
        column, rows = data.schema.columns[place], np.flatnonzero(shown[:, place])
        values = data.frame[column.name].gather(rows).to_list()
        for row, credit, value in zip(rows.tolist(), credits[rows, place].tolist(), values, strict=True):
            if column.kind is Kind.TEXT:
                yield row, (credit, f"{column.name} has {len(value):,} characters")
            else:
                yield row, (credit, cell_words(column.name, value))


def _whole_reasons(
    parts: Parts, features: Features, scores: Singles, labels: Rows
) -> Iterator[tuple[int, Reason]]:
    """Vectors, kernels and networks have no parts that a person could name."""
    rows, credits = np.arange(len(labels)), np.zeros(len(labels))
    if weighting := parts.ensemble.weighting:
        ids = np.arange(weighting.first_dense, weighting.first_term)
        credits += np.sum(
            weighting.dense_part(features, rows) * _linear_weights(parts, ids, labels[:, None]), axis=1
        )
    for share, member, own in zip(parts.calibration.weights, parts.ensemble.members, scores, strict=True):
        if not isinstance(member, LinearMember | TreeMember):
            credits += share * (own[rows, labels] - own.mean(axis=1)) * own.shape[1] / (own.shape[1] - 1)
    whole = "what the text means" if parts.bodies else "its likeness to that class's rows"
    whole = "how the image looks" if features.has(Kind.IMAGE) else whole
    yield from (
        (row, (credit, whole)) for row, credit in enumerate(credits.tolist()) if credit >= LEAST_CREDIT
    )


def _word_reasons(
    parts: Parts, weighting: Weighting, data: Dataset, features: Features, labels: Rows
) -> Iterator[tuple[int, Reason]]:
    texts = Texts(data, parts.space.lexicon, parts.recipe.reach)
    for run, passage in texts.passages(texts.runs()):
        rows = np.arange(run.start, run.stop)
        words = passage.words
        running = _running_credit(parts, weighting, texts, passage, features, rows, labels[run])
        credits = running[words.ends] - running[words.starts]
        spans = list(zip(words.starts.tolist(), words.ends.tolist(), credits.tolist(), strict=True))
        unspaced = is_unspaced(passage.points[words.starts]).tolist()
        offsets = texts.row_offsets(words).tolist()
        for row, first, stop in zip(rows.tolist(), offsets, offsets[1:], strict=False):
            totals: dict[str, float] = defaultdict(float)
            for start, end, credit in _phrases(spans[first:stop], unspaced[first:stop]):
                totals[passage.text[start:end]] += credit
            for word in sorted(totals, key=lambda word: -round(totals[word], 6))[:MOST_REASONS]:
                yield row, (totals[word], f"“{shortened(word)}”")


def _fact_reasons(
    parts: Parts, weighting: Weighting, data: Dataset, features: Features, labels: Rows
) -> Iterator[tuple[int, Reason]]:
    if not (names := fact_blocks(parts.recipe.features)):
        return
    cells, credits = _term_credits(parts, weighting, features, np.arange(len(data)), labels)
    for name in names:
        facts = named_facts(data, name, parts.space.lexicon).unique(maintain_order=True)
        owners = facts["row"].to_numpy().astype(np.int64)
        places, used = _places(parts, weighting, cells, name, owners, hash_strings(facts["fact"]))
        told = (
            facts.filter(used).with_columns(credit=credits[places]).filter(pl.col("credit") >= LEAST_CREDIT)
        )
        yield from ((row, (credit, fact)) for row, fact, credit in told.iter_rows())


def _term_credits(
    parts: Parts, weighting: Weighting, features: Features, rows: Rows, labels: Rows
) -> tuple[Rows, Doubles]:
    """Each entry of the rows' vectors as one sorted number, and its credit."""
    owners, ids, values = weighting.vectors(features, rows).entries()
    cells = owners * weighting.size + ids
    order = np.argsort(cells)
    return cells[order], (values * _linear_weights(parts, ids, labels[owners]))[order]


def _places(
    parts: Parts, weighting: Weighting, cells: Rows, block: str, owners: Rows, keys: Keys
) -> tuple[Rows, Bools]:
    """Where in `cells` the terms are that the model uses, and which terms those are."""
    known = parts.space.term_ids[block].find(keys)
    wanted = owners * weighting.size + weighting.term_starts()[block] + known
    places = np.minimum(np.searchsorted(cells, wanted), len(cells) - 1)
    used = (known >= 0) & (cells[places] == wanted)
    return places[used], used


def _running_credit(
    parts: Parts,
    weighting: Weighting,
    texts: Texts,
    passage: Passage,
    features: Features,
    rows: Rows,
    labels: Rows,
) -> Doubles:
    """The passage's credit up to each character. A term's is spread over the letters that spell it."""
    cells, credits = _term_credits(parts, weighting, features, rows, labels)
    edges = np.zeros(len(passage.points) + 1, np.int64)
    edges[passage.words.starts] += 1
    edges[passage.words.ends] -= 1
    is_letter = np.cumsum(edges)[:-1]
    letters = np.concatenate([[0], np.cumsum(is_letter)])
    steps = np.zeros(len(edges))
    for name, block in blocks_of(parts.recipe.features, TermBlock).items():
        terms = block.cut(passage, parts.recipe)
        owners = np.repeat(np.arange(len(rows)), np.diff(texts.row_offsets(terms)))
        places, used = _places(parts, weighting, cells, name, owners, texts.keys(terms))
        starts, ends = terms.starts[used], terms.ends[used]
        each = credits[places] / np.bincount(places)[places] / np.maximum(letters[ends] - letters[starts], 1)
        steps += np.bincount(starts, each, len(steps)) - np.bincount(ends, each, len(steps))
    return np.concatenate([[0], np.cumsum(np.cumsum(steps)[:-1] * is_letter)])


def _phrases(words: list[tuple[int, int, float]], unspaced: list[bool]) -> list[tuple[int, int, float]]:
    """In a script without spaces each character is a word: join neighbours that all count."""
    if not any(unspaced):
        return words
    bar = PHRASE_SHARE * max(credit for _, _, credit in words)
    phrases: list[tuple[int, int, float]] = []
    is_open = False
    for (start, end, credit), alone in zip(words, unspaced, strict=True):
        counts = alone and credit >= bar > 0
        if counts and is_open and phrases[-1][1] == start:
            start, _, before = phrases.pop()
            credit += before
        phrases.append((start, end, credit))
        is_open = counts
    return phrases
