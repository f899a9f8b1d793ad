"""A trained classifier. Every interface scores through `Model.score`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nextmove.base import progress
from nextmove.base.arrays import Bools, Codes, Doubles
from nextmove.base.choices import Choice
from nextmove.base.errors import InputError
from nextmove.base.names import Location
from nextmove.base.workers import IN_PLACE, are_many, in_order, shared_out, thread_count, threads
from nextmove.data.dataset import Dataset
from nextmove.data.read import DEFAULTS, ReadOptions, Source, Unparsed, input_parts, stream_inputs
from nextmove.data.slicing import part_of
from nextmove.features.extract import extract_known
from nextmove.features.table import Features
from nextmove.model.explain import explanations
from nextmove.model.file import MODEL_FILE, read_parts
from nextmove.model.parts import Parts

if TYPE_CHECKING:
    from nextmove.base.cluster import Cluster

Choices = tuple[Choice, ...]
ROWS_A_TASK, SLOW_ROWS_A_TASK = 16_384, 256
CELLS_A_TASK = 500_000  # rows times classes
TASKS_AHEAD = 3  # a thread, so that none waits while the next batch is read


@dataclass(frozen=True, eq=False)
class Scored:
    """A model's verdicts on some rows. Those of unreadable rows mean nothing."""

    data: Dataset
    probabilities: Doubles
    predicted: Codes
    unsure: Bools | None
    notes: pl.Series
    reasons: pl.Series | None

    def table(self) -> pl.DataFrame:
        """id, label, p_<class>..., unsure (if the model has a band), why (if asked for), note, error."""
        verdicts = verdict_columns(self.data.schema.classes, self.predicted, self.probabilities)
        unsure = None if self.unsure is None else pl.Series("unsure", self.unsure)
        verdicts = verdicts.hstack(
            [found for found in (unsure, self.reasons, self.notes) if found is not None]
        )
        errors = self.data.errors if self.data.errors is not None else _nothing(len(self.data))
        if errors.null_count() < len(errors):
            verdicts = verdicts.select(pl.when(errors.is_null()).then(pl.all()).name.keep())
        return verdicts.insert_column(0, self.data.ids.alias("id")).hstack([errors.alias("error")])


class Model:
    """Scores paths, pandas or polars frames, dicts (one a row), texts or raw messages."""

    def __init__(self, parts: Parts) -> None:
        self.parts = parts

    def __repr__(self) -> str:
        learners = " + ".join(learner.kind for learner in self.parts.recipe.learners)
        return f"<nextmove.Model: {learners}, {len(self.classes)} classes>"

    @property
    def classes(self) -> tuple[str, ...]:
        """Sorted, and in the order of `predict_proba`'s columns."""
        return self.parts.schema.classes

    def predict(self, rows: Source) -> NDArray[Any]:
        """One label a row, by the stored threshold. An unreadable row raises InputError."""
        codes = [scored.predicted for scored in self._readable(rows)]
        return np.take(np.array(self.classes, object), np.concatenate([np.empty(0, np.int32), *codes]))

    def predict_proba(self, rows: Source) -> Doubles:
        """Calibrated probabilities, rows by `classes`. An unreadable row raises InputError."""
        chances = [scored.probabilities for scored in self._readable(rows)]
        return np.concatenate([np.empty((0, len(self.classes))), *chances])

    def predictions(self, rows: Source, *, explain: bool = False) -> pl.DataFrame:
        """The table that `nextmove predict` writes, in which an unreadable row gets an `error`."""
        return pl.concat(self.tables(rows, explain=explain))

    def tables(
        self,
        rows: Source,
        options: ReadOptions = DEFAULTS,
        *,
        explain: bool = False,
        jobs: int | None = None,
        cluster: "Cluster | None" = None,
    ) -> Iterator[pl.DataFrame]:
        """`predictions` in parts, so that the input need not fit in memory. There is always a first."""
        parts = input_parts(rows, self.parts.schema, options, loaded=cluster is not None)
        first = list(islice(parts, 1))
        many, parts = False, chain(first, parts)
        if first and not isinstance(first[0], Dataset):
            many, parts = are_many(parts)
        score = partial(_parsed_and_scored, self, explain)
        if cluster and first:
            tasks = (
                one for part in parts for one in (self._cut(part) if isinstance(part, Dataset) else [part])
            )
            results = in_order((cluster.submit(score, task) for task in tasks), 2 * cluster.threads)
        # A network runs outside the GIL, and is too large to send.
        elif many and not self.parts.bodies:
            results = shared_out(score, parts, jobs)
        else:
            batches = (part if isinstance(part, Dataset) else part() for part in parts)
            stream = self.stream(batches if first else [self.parts.no_rows()], explain=explain, jobs=jobs)
            results = ((scored.data.choices, scored.table()) for scored in stream)
        yield from _announced(results)

    def save(self, path: Location) -> None:
        MODEL_FILE.write(self.parts, Path(path))

    def score(self, data: Dataset, *, explain: bool = False) -> Scored:
        parts = self.parts
        features = extract_known(data, parts.recipe, parts.space)
        scores = parts.ensemble.scores(features, np.arange(len(data)))
        probabilities = parts.calibration.probabilities(scores)
        predicted = parts.decision.labels(probabilities)
        reasons = explanations(parts, data, features, scores, predicted) if explain else None
        unsure = parts.decision.unsure(probabilities)
        return Scored(data, probabilities, predicted, unsure, _new_categories(data, features), reasons)

    def stream(
        self, batches: Iterable[Dataset], *, explain: bool = False, jobs: int | None = None
    ) -> Iterator[Scored]:
        """Score in order, a few tasks ahead of the caller."""
        with threads(jobs) as pool:
            tasks = (
                (pool if len(batch) > 100 else IN_PLACE).submit(self.score, part, explain=explain)
                for batch in batches
                for part in self._cut(batch)
            )
            yield from in_order(tasks, TASKS_AHEAD * thread_count(jobs))

    def _cut(self, batch: Dataset) -> Iterator[Dataset]:
        size = min(SLOW_ROWS_A_TASK if self.parts.is_slow else ROWS_A_TASK, CELLS_A_TASK // len(self.classes))
        # A lone batch, too, is to reach several threads; but each task pays for each column.
        size = min(size, max(len(batch) // 4, SLOW_ROWS_A_TASK, batch.frame.width) + 1)
        return (part_of(batch, slice(start, start + size)) for start in range(0, len(batch) or 1, size))

    def _readable(self, rows: Source) -> Iterator[Scored]:
        for scored in self.stream(stream_inputs(rows, self.parts.schema)):
            errors = scored.data.errors
            if errors is not None and len(bad := errors.is_not_null().arg_true()):
                raise InputError(
                    f"Input {scored.data.ids[bad[0]]} cannot be scored: {errors[bad[0]]}. "
                    "Mend it, or use Model.predictions, which scores the others."
                )
            yield scored


def load(path: Location) -> Model:
    """Open a model file. Nothing in it is run."""
    return Model(read_parts(Path(path)))


def verdict_columns(classes: tuple[str, ...], predicted: Codes, probabilities: Doubles) -> pl.DataFrame:
    chances = [pl.Series(f"p_{name}", own) for name, own in zip(classes, probabilities.T, strict=True)]
    return pl.DataFrame([pl.Series("label", classes).gather(predicted), *chances])


def _parsed_and_scored(model: Model, explain: bool, part: Dataset | Unparsed) -> tuple[Choices, pl.DataFrame]:
    data = part if isinstance(part, Dataset) else part()
    return data.choices, model.score(data, explain=explain).table()


def _announced(results: Iterable[tuple[Choices, pl.DataFrame]]) -> Iterator[pl.DataFrame]:
    """Say what the reader decided, once for each kind of decision."""
    told: set[str | Choice] = set()
    for choices, table in results:
        for choice in choices:
            if (choice if choice.topic == "spelling" else choice.topic) not in told:
                progress.notice(f"Note: {choice.message}" + (f" [{choice.flag}]" if choice.flag else ""))
        told |= {*choices, *(choice.topic for choice in choices)}
        yield table


def _nothing(count: int) -> pl.Series:
    return pl.Series(dtype=pl.String).extend_constant(None, count)


def _new_categories(data: Dataset, features: Features) -> pl.Series:
    notes: dict[int, list[str]] = {}
    sources = features.sources[features.numbers.shape[1] :]
    for row, slot in np.argwhere(features.levels < 0).tolist():
        name = data.schema.columns[sources[slot]].name
        value = data.frame[row, name]
        notes.setdefault(row, []).append(f"{name} is {'empty' if value is None else repr(value)}")
    column = _nothing(len(data)).alias("note")
    if not notes:
        return column
    return column.scatter(list(notes), [f"not seen in training: {', '.join(own)}" for own in notes.values()])
