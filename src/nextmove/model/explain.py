"""The words and columns that pushed each row towards its label, in log odds.

Linear members are taken apart exactly. A column counts from its average in training, a word from being
absent.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from nextmove.base.arrays import Codes, Doubles, Rows, Singles
from nextmove.base.phrases import cell_words, counted, shortened
from nextmove.data.dataset import Dataset, Kind
from nextmove.features.table import Features
from nextmove.learners.members import LinearMember, TreeMember
from nextmove.model.parts import Parts
from nextmove.model.term_credits import fact_credits, linear_weights, word_credits

MOST_REASONS = 5
LEAST_CREDIT = 0.005

Reason = tuple[float, str]


def explanations(
    parts: Parts, data: Dataset, features: Features, scores: Singles, predicted: Codes
) -> pl.Series:
    labels = predicted.astype(np.int64)
    reasons: list[list[Reason]] = [[] for _ in range(len(data))]
    found = [_column_reasons(data, _column_credits(parts, data, features, labels))]
    found.append(_whole_reasons(parts, features, scores, labels))
    if (weighting := parts.ensemble.weighting) and features.bags:
        words = word_credits(parts, weighting, features, labels, MOST_REASONS)
        found.append((row, (credit, f"“{shortened(word)}”")) for row, credit, word in words)
        found.append(
            (row, (credit, fact)) for row, credit, fact in fact_credits(parts, weighting, features, labels)
        )
    for source in found:
        for row, reason in source:
            reasons[row].append(reason)
    return pl.Series("why", [_wording(own) for own in reasons], pl.String)


def _wording(reasons: list[Reason]) -> str:
    strongest = sorted(reasons, key=lambda reason: (-round(reason[0], 6), reason[1]))[:MOST_REASONS]
    told = "; ".join(f"{name} (+{credit:.2f})" for credit, name in strongest if credit >= LEAST_CREDIT)
    return told or "nothing stands out: this is the usual label"


def _column_credits(parts: Parts, data: Dataset, features: Features, labels: Rows) -> Doubles:
    """Rows by the schema's columns."""
    ensemble, rows = parts.ensemble, np.arange(len(data))
    credits = np.zeros((len(data.schema.columns), len(data)))
    if weighting := ensemble.weighting:
        ids, values = weighting.table_part(features, rows)
        np.add.at(
            credits,
            features.sources,
            (values * linear_weights(parts, ids.astype(np.int64), labels[:, None])).T,
        )
        level_ids = weighting.first_level + np.arange(len(weighting.level_shares))
        usual = linear_weights(parts, level_ids[:, None], np.arange(ensemble.classes))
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
                yield row, (credit, f"{column.name} has {counted(len(value), 'character')}")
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
            weighting.dense_part(features, rows) * linear_weights(parts, ids, labels[:, None]), axis=1
        )
    for share, member, own in zip(parts.calibration.weights, parts.ensemble.members, scores, strict=True):
        if not isinstance(member, LinearMember | TreeMember):
            credits += share * (own[rows, labels] - own.mean(axis=1)) * own.shape[1] / (own.shape[1] - 1)
    whole = "what the text means" if parts.bodies else "its likeness to that class's rows"
    whole = "how the image looks" if features.has(Kind.IMAGE) else whole
    yield from (
        (row, (credit, whole)) for row, credit in enumerate(credits.tolist()) if credit >= LEAST_CREDIT
    )
