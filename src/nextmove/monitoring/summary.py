"""All that `monitor` needs of some scored rows, as counts that can be added up. It holds no input."""

import json
from collections import Counter
from dataclasses import dataclass, field, fields
from typing import Self

import numpy as np

from nextmove.base.arrays import Codes, Doubles, Rows
from nextmove.base.errors import InputError
from nextmove.data.dataset import Dataset
from nextmove.data.slicing import part_of
from nextmove.model.parts import Parts
from nextmove.model.reference import Reference
from nextmove.monitoring.gauges import Readings, one_score

# Fixed, and not quantiles: a move from 0.0001 to 0.001 changes no one's decision.
SCORE_MARKS = (0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9)


@dataclass(frozen=True, eq=False)
class Summary:
    rows: int  # that were scored
    unreadable: int
    gauges: Rows  # for each gauge in turn: its hits, and then the rows that they are out of
    scores: Rows  # rows above each of SCORE_MARKS
    said: Rows  # by class: rows that got this label
    expected: Doubles  # by class: the sum of its probability
    expected_hits: Doubles  # and that sum over the rows that got its label
    lacking: Counter[str] = field(default_factory=Counter)  # by column: rows that came without it

    def __add__(self, other: "Summary") -> "Summary":
        return Summary(*(getattr(self, one.name) + getattr(other, one.name) for one in fields(self)))

    def to_json(self) -> str:
        return json.dumps(vars(self), default=np.ndarray.tolist)

    @classmethod
    def from_json(cls, text: str) -> Self:
        plain = json.loads(text)
        arrays = {name: np.array(value) for name, value in plain.items() if isinstance(value, list)}
        return cls(**plain | arrays | {"lacking": Counter(plain["lacking"])})


def reference_of(parts: Parts) -> Reference:
    if parts.reference is None:
        raise InputError(
            "This model holds no record of its training data to compare with. Make one that does with "
            "`nextmove run` or `nextmove retrain`."
        )
    return parts.reference


def above_marks(scores: np.ndarray) -> Rows:
    return np.asarray((scores[:, None] > SCORE_MARKS).sum(axis=0))


def summarise(parts: Parts, data: Dataset, chances: Doubles, said: Codes) -> Summary:
    given = len(data)
    if data.errors is not None:
        rows = np.flatnonzero(data.errors.is_null().to_numpy())
        data, chances, said = part_of(data, rows), chances[rows], said[rows]
    readings, classes = Readings(parts, data), len(parts.schema.classes)
    counts = [np.append(*readings.counts(gauge)) for gauge in reference_of(parts).gauges]
    return Summary(
        len(data),
        given - len(data),
        np.concatenate([np.empty(0, np.int64), *counts]),
        above_marks(one_score(chances)),
        np.bincount(said, minlength=classes),
        chances.sum(axis=0),
        np.bincount(said, chances[np.arange(len(said)), said], classes).astype(np.float64),
    )
