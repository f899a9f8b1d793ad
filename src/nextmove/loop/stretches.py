"""Cut a batch, or the server's log, into the windows that `monitor` looks at."""

import json
from collections import Counter
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import reduce
from itertools import groupby
from operator import add
from typing import Any

import numpy as np
import polars as pl

from nextmove.base import progress
from nextmove.base.arrays import Codes, Doubles
from nextmove.base.errors import InputError
from nextmove.data.arrivals import Arrival, arrivals
from nextmove.data.combine import concat
from nextmove.data.dataset import Dataset
from nextmove.data.labels import NO_LABEL
from nextmove.data.read import ReadOptions, Source
from nextmove.data.records import from_records
from nextmove.data.slicing import part_of
from nextmove.model.model import Model
from nextmove.model.parts import Parts
from nextmove.monitoring.checkup import Stretch
from nextmove.monitoring.marks import Marks
from nextmove.monitoring.summary import reference_of, summarise
from nextmove.workspace.traffic import DAY, HOUR, logged_hours, logged_inputs
from nextmove.workspace.workspace import Workspace

FEWEST_ROWS = 200  # of a window
MOST_WINDOWS = 24  # of a batch


@dataclass(frozen=True, eq=False)
class Seen:
    now: Stretch  # what the alarms are about
    timeline: list[Stretch]
    rows: Dataset  # a random sample of `now`, in random order; empty where inputs were not kept
    notes: list[str]


def from_batch(model: Model, source: Source, options: ReadOptions, sample: int, jobs: int | None) -> Seen:
    """Streams, so the batch need not fit in memory."""
    timeline: list[Stretch] = []
    notes: list[str] = []
    rows, draws, random = model.parts.no_rows(), np.empty(0), np.random.default_rng()
    size = done = 0
    with progress.stage("Scoring") as advance:
        for arrival in arrivals(source, model.parts.schema, options, fill=True):
            data = arrival.data
            size = size or max(FEWEST_ROWS, -(-2 * len(data) // MOST_WINDOWS))
            chances = np.concatenate([scored.probabilities for scored in model.stream([data], jobs=jobs)])
            start = 0
            while start < len(data):
                if len(timeline) == MOST_WINDOWS and not done % size:
                    timeline, size = list(map(add, timeline[::2], timeline[1::2])), 2 * size
                stop = min(len(data), start + size - done % size)
                stretch = _stretch(model.parts, arrival, chances, slice(start, stop))
                timeline.append(timeline.pop() + stretch if done % size else stretch)
                done, start = done + stop - start, stop
            if data.errors is not None:
                notes = notes or [f"The first unreadable row: {data.errors.drop_nulls()[0]}."]
                data = replace(part_of(data, np.flatnonzero(data.errors.is_null().to_numpy())), errors=None)
            rows, draws = _lowest_drawn(rows, data, np.append(draws, random.random(len(data))), sample)
            advance(len(arrival.data))
    if not timeline:
        raise InputError("The data has no rows. Give a header, then one row an input.")
    if len(timeline) > 1 and 0 < done % size < size / 2:
        timeline[-2:] = [timeline[-2] + timeline[-1]]
    return Seen(reduce(add, timeline), timeline, rows, notes)


def _lowest_drawn(kept: Dataset, batch: Dataset, draws: Doubles, count: int) -> tuple[Dataset, Doubles]:
    """In the order of their draws, which are those of the `kept` rows and then the batch's."""
    lowest = np.argsort(draws)[:count]
    is_new = lowest >= len(kept)
    new = part_of(batch, lowest[is_new] - len(kept))
    # A string that is taken from a batch keeps the whole batch in memory, unless it is copied.
    strings = {name: getattr(new, name) for name in ("ids", "group_cells", "time_cells")}
    copies: dict[str, Any] = {name: _copied(own) for name, own in strings.items() if own is not None}
    new = replace(new, frame=pl.DataFrame(list(map(_copied, new.frame))), **copies)
    places = np.where(is_new, len(kept) + np.cumsum(is_new) - 1, lowest)
    return part_of(concat(kept, new), places), draws[lowest]


def _copied(values: pl.Series) -> pl.Series:
    return pl.Series(values.name, values.to_list(), values.dtype)


def _stretch(parts: Parts, arrival: Arrival, chances: Doubles, rows: slice) -> Stretch:
    data, truth = part_of(arrival.data, rows), arrival.labels[rows]
    said: Codes = parts.decision.labels(chances[rows])
    summary = summarise(parts, data, chances[rows], said)
    known = truth != NO_LABEL
    if data.errors is not None:
        known &= data.errors.is_null().to_numpy()
    return Stretch(
        f"row {data.positions[0] + 1:,}",
        f"row {data.positions[-1] + 1:,}",
        replace(summary, lacking=Counter(dict.fromkeys(arrival.lacking, len(data)))),
        Marks.of(truth[known], said[known], len(parts.schema.classes)),
    )


def from_log(parts: Parts, store: Workspace, hours: int, sample: int) -> Seen:
    """The last `hours` that have traffic count, and earlier ones too while the rows are too few to judge."""
    model = reference_of(parts).digest(parts.decision)
    logged = logged_hours(store, model)
    if not logged:
        raise InputError(
            f"The server has logged nothing for this model in {store.folder}. Serve it first, or give a "
            "batch: `nextmove monitor DATA`."
        )
    unlabelled = Marks(*np.zeros((2, len(parts.schema.classes)), np.int64))
    stretches = {
        start: Stretch(_when(start), _when(start + HOUR), own, unlabelled) for start, own in logged.items()
    }
    since, count = max(logged), 0
    for start in reversed(logged):
        if start <= max(logged) - hours * HOUR and count >= FEWEST_ROWS:
            break
        since, count = start, count + logged[start].rows
    step = HOUR if max(logged) - min(logged) < 2 * DAY else DAY
    timeline = [
        reduce(add, (stretches[start] for start in starts))
        for _, starts in groupby(stretches, lambda start: start // step)
    ]
    inputs, rows = logged_inputs(store, model, since, sample), parts.no_rows()
    if inputs:
        rows = from_records(list(map(json.loads, inputs.values())), list(map(str, inputs)), parts.schema)
    idle = (datetime.now(UTC).timestamp() - max(logged)) / HOUR > hours + 1
    notes = [f"Nothing has been logged since {_when(max(logged) + HOUR)}. Is the server running?"] * idle
    return Seen(
        reduce(add, (own for start, own in stretches.items() if start >= since)), timeline, rows, notes
    )


def _when(seconds: int) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M} UTC"
