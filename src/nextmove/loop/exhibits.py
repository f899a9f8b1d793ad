"""Choose the example rows of a report, while the data is at hand."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import polars as pl

from nextmove.base.arrays import Rows
from nextmove.data.dataset import Dataset, Kind
from nextmove.diagnose.diagnosis import Diagnosis, Evidence
from nextmove.diagnose.groups.groups import ErrorGroup
from nextmove.diagnose.stops import find_stops
from nextmove.diagnose.suspects import Suspects
from nextmove.diagnose.telling import TellingWords
from nextmove.metrics.decision import Threshold
from nextmove.report.exhibits import Exhibit, Exhibits
from nextmove.report.rows import Room, RowView, row_view

ROOM = Room(characters=240, cells=8, image_side=160, keeps_lines=False)
OF_A_GROUP, OF_AN_IMAGE_GROUP, MISTAKES, SUSPECTS = 3, 6, 6, 6


def exhibits_of(
    result: Diagnosis, evidence: Evidence, data: Dataset | None = None, held: Rows | None = None
) -> Exhibits:
    """`held` are the rows of the data that `evidence.main` scores."""
    rule, suspects, classes = result.decision, result.facts.suspects, result.facts.classes
    stops = find_stops(rule, evidence.main, evidence.test) if isinstance(rule, Threshold) else None
    if data is None or held is None:
        return Exhibits(
            stops, suspects=_excerpts(suspects, classes) if isinstance(suspects, Suspects) else ()
        )
    show = partial(_exhibit, data, TellingWords(data))
    truth, said = evidence.main.truth, result.main.predicted
    wrong = np.flatnonzero(said != truth)
    wrong = wrong[np.argsort(evidence.main.scores[wrong, truth[wrong]], kind="stable")]
    ids = data.ids.gather(held[wrong])

    def examples(among: Rows, count: int, traits: Sequence[str] = ()) -> tuple[Exhibit, ...]:
        # The surest mistakes are often wrong labels, so the examples are spread from sure to doubtful.
        spread = np.unique(np.linspace(0, len(among), 2 * count + 1)[1::2].astype(np.int64))
        return tuple(show(held[at], said[at], traits) for at in (among[spread] if len(among) else ()))

    def of_group(group: ErrorGroup) -> tuple[Exhibit, ...]:
        is_member = ids.is_in(pl.Series(group.ids).implode()).to_numpy()
        has_images = any(column.kind is Kind.IMAGE for column in data.schema.columns)
        count = OF_AN_IMAGE_GROUP if has_images else OF_A_GROUP
        return examples(wrong[is_member], count, (*group.traits, group.description))

    groups = tuple(map(of_group, result.groups)) if isinstance(result.groups, tuple) else ()
    doubted = []
    if isinstance(suspects, Suspects):
        rows = rows_named(data, suspects.ids[:SUSPECTS], suspects.given[:SUSPECTS].tolist())
        doubted = [show(row, suspects.suggested[at]) for at, row in rows.items()]
    return Exhibits(stops, groups, () if groups else examples(wrong, MISTAKES), tuple(doubted))


def rows_named(data: Dataset, ids: Sequence[str], labels: Sequence[int]) -> dict[int, int]:
    """By place in `ids`, the first row with that id and label. Added rows may repeat an id."""
    rows = np.flatnonzero(data.ids.is_in(pl.Series(ids, dtype=pl.String).implode()).to_numpy())[::-1]
    names = zip(data.ids.gather(rows), data.truth[rows].tolist(), strict=True)
    known = dict(zip(names, rows.tolist(), strict=True))
    return {at: known[own] for at, own in enumerate(zip(ids, labels, strict=True)) if own in known}


def _exhibit(data: Dataset, words: TellingWords, row: int, said: int, traits: Sequence[str] = ()) -> Exhibit:
    row, said, classes = int(row), int(said), data.schema.classes
    label = int(data.truth[row])
    view = row_view(data, row, ROOM, partial(words.of, label=label, said=said), traits)
    return Exhibit(data.ids[row], classes[label], classes[said], view)


def _excerpts(suspects: Suspects, classes: tuple[str, ...]) -> tuple[Exhibit, ...]:
    return tuple(
        Exhibit(
            suspects.ids[at],
            classes[suspects.given[at]],
            classes[suspects.suggested[at]],
            RowView((("", [text]),), (), (), 0),
        )
        for at, text in enumerate(suspects.excerpts[:SUSPECTS])
    )
