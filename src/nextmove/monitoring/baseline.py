"""Make a model's drift reference from its training rows and held-out scores."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from nextmove.base.arrays import Bools, Doubles, Rows
from nextmove.data.dataset import Column, Dataset, Kind
from nextmove.data.slicing import part_of
from nextmove.features.bags import FEWEST_ROWS
from nextmove.features.table import Features
from nextmove.metrics.decision import Likeliest
from nextmove.metrics.predictions import Predictions
from nextmove.model.parts import Parts
from nextmove.model.reference import Gauge, Reading, Reference
from nextmove.monitoring.gauges import HAIR_AT_ZERO, OF_IMAGES, Readings, one_score, word_block
from nextmove.trials.splits import Split

MOST_ROWS, MOST_SLOW_ROWS, MOST_FOR_SWAY = 10_000, 2_500, 2_000  # words and images are slow
MOST_COLUMNS, MOST_CELLS = 500, 500_000
QUANTILES = (0.02, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.98)
COMMON_VALUES, KNOWN_VALUES, COMMON_WORDS = 30, 300, 100
SWEEPS, SWAYED_CLASSES = 4, 4


def make_reference(
    parts: Parts, data: Dataset, features: Features, split: Split, held_out: Predictions
) -> Reference:
    columns = [column for column in data.schema.columns if column.kind is not Kind.SOURCE][:MOST_COLUMNS]
    is_slow = any(column.kind in (Kind.TEXT, Kind.IMAGE) for column in columns)
    rows = _some(len(data), min(MOST_SLOW_ROWS if is_slow else MOST_ROWS, MOST_CELLS // max(len(columns), 1)))
    sample = Readings(parts, part_of(data, rows), _barely_known(parts, features, len(data)))
    gauges = [gauge for column in columns for gauge in _of_column(column, sample) if gauge.size]
    gauges += [gauge for gauge in _of_words(parts, columns, sample) if gauge.size]

    scored = _some(len(held_out), MOST_FOR_SWAY)
    beside = Readings(parts, part_of(data, split.validated[scored]))
    sways, rest = _sways(gauges, beside, held_out.scores[scored])
    of_a_table = {column.name for column in columns if column.kind in (Kind.NUMBER, Kind.CATEGORY)}
    for at, gauge in enumerate(gauges):
        is_own = gauge.column in of_a_table or gauge.reading is Reading.LENGTH
        gauges[at] = replace(gauge, sway=round(sways.get(gauge.column, 0.0) if is_own else rest, 4))

    sizes = np.bincount(split.units.numbers[rows])
    kept = _some(len(held_out), MOST_ROWS)
    kept = kept[np.argsort(one_score(held_out.scores[kept]), kind="stable")]
    return Reference(
        tuple(gauges),
        float(sizes @ sizes / len(rows)),
        one_score(held_out.scores[kept]).astype(np.float32),
        held_out.truth[kept],
        # A threshold is applied when the reference is read, so that a new one changes nothing here.
        (Likeliest((1.0, 1.0)) if held_out.classes == 2 else parts.decision).labels(held_out.scores[kept]),
    )


def _some(count: int, most: int) -> Rows:
    return np.sort(np.random.default_rng(0).choice(count, min(count, most), replace=False))


def _of_column(column: Column, sample: Readings) -> Iterator[Gauge]:
    """A time is only watched for gaps: new rows are always later."""
    if column.kind is Kind.IMAGE:
        yield from (_ordered(reading, column.name, sample) for reading in OF_IMAGES)
        return
    missing = _counted(Gauge(Reading.MISSING, column.name), sample)
    if column.kind is Kind.CATEGORY:
        present = sample.keys(column.name)[sample.bins(missing) == 0]
        keys, counts = np.unique(present, return_counts=True)
        order = np.argsort(-counts, kind="stable")[:KNOWN_VALUES]
        order = order[counts[order] >= FEWEST_ROWS]
        if marks := tuple(keys[order].tolist()):
            yield _counted(Gauge(Reading.CATEGORY, column.name, marks[:COMMON_VALUES]), sample)
            # Each row is judged as if it had been left out (Good and Turing).
            known = int(counts[order][counts[order] > FEWEST_ROWS].sum())
            yield Gauge(Reading.NEW_CATEGORY, column.name, marks, (len(present) - known,), len(present))
    elif column.kind is not Kind.TIME:
        yield _ordered(Reading.NUMBER if column.kind is Kind.NUMBER else Reading.LENGTH, column.name, sample)
    yield missing


def _of_words(parts: Parts, columns: list[Column], sample: Readings) -> Iterator[Gauge]:
    if block := word_block(parts):
        names = [column.name for column in columns if column.kind is Kind.TEXT]
        name = names[0] if len(names) == 1 else None
        yield _ordered(Reading.NEW_WORDS, name, sample)
        commonest = tuple(range(min(COMMON_WORDS, len(parts.space.terms[block]))))
        yield _counted(Gauge(Reading.WORDS, name, commonest), sample)


def _barely_known(parts: Parts, features: Features, real_rows: int) -> Bools | None:
    """The words that the model would not know without any one of the rows that hold them."""
    if (block := word_block(parts)) is None:
        return None
    rows = np.arange(real_rows)
    return features.bags[block].rows_holding(rows, np.zeros(len(rows), np.int32), 1)[:, 0] <= FEWEST_ROWS


def _ordered(reading: Reading, column: str | None, sample: Readings) -> Gauge:
    values = sample.values(reading, column)
    ordered = np.sort(values[~np.isnan(values)])
    values = np.unique(ordered)
    if not len(values):
        return Gauge(reading, column)
    places = np.unique(np.searchsorted(values, ordered[(np.array(QUANTILES) * len(ordered)).astype(int)]))
    # Between two values, so that none is stored; and just outside both ends, where many rows may sit.
    reach = np.abs(values[[0, -1]]) * 1e-6 + HAIR_AT_ZERO
    between = np.append(values[:-1] / 2 + values[1:] / 2, values[-1] + reach[1])
    marks = [*[values[0] - reach[0]] * bool(places[0] == 0), *between[places]]
    return _counted(Gauge(reading, column, tuple(map(float, marks))), sample)


def _counted(gauge: Gauge, sample: Readings) -> Gauge:
    hits, rows = sample.counts(gauge)
    return replace(gauge, hits=tuple(hits.tolist()), rows=rows)


def _sways(gauges: list[Gauge], rows: Readings, scores: Doubles) -> tuple[dict[str | None, float], float]:
    """Each column's part in the probabilities, by backfitting one step function a column; and the rest."""
    count = 1 if scores.shape[1] == 2 else SWAYED_CLASSES
    commonest = np.argsort(-scores.sum(axis=0), kind="stable")[:count]
    left = (scores[:, commonest] - scores[:, commonest].mean(axis=0)).T.copy()
    main = (Reading.NUMBER, Reading.CATEGORY, Reading.LENGTH)
    bins = {gauge.column: rows.bins(gauge) + 1 for gauge in gauges if gauge.reading in main}
    fitted = {column: np.zeros_like(left) for column in bins}
    for _ in range(SWEEPS):
        for column, own in bins.items():
            left += fitted[column]
            sizes = np.maximum(np.bincount(own), 1)
            fitted[column] = np.stack([(np.bincount(own, values) / sizes)[own] for values in left])
            left -= fitted[column]

    def spread(values: Doubles) -> float:
        return float(np.sqrt(2 * values.var(axis=1).sum()))

    return {column: spread(own) for column, own in fitted.items()}, spread(left)
