"""Random folds on time-ordered rows let a model learn from the future."""

from collections.abc import Iterator

import numpy as np

from nextmove.base.arrays import Codes, Doubles
from nextmove.base.phrases import flag
from nextmove.data.dataset import Kind
from nextmove.diagnose.checks.agreement import agreement
from nextmove.diagnose.checks.probe import MOST_ROWS, Probe, flatters
from nextmove.diagnose.findings import Finding
from nextmove.metrics.predictions import Predictions

MOST_TIME_COLUMNS = 2
STANDARD_ERRORS = 4
SORTED_RUNS = 10  # a class; a file with fewer runs of one label is sorted by label, not by time


def flattering_order(probe: Probe, held_out: Predictions) -> Iterator[Finding]:
    """Compare folds that follow the order with the same folds on a shuffled order."""
    if probe.split.by_time:
        return
    data, random = probe.data, np.random.default_rng(0)
    rows = np.sort(random.permutation(probe.split.unsealed)[: MOST_ROWS * 5 // 4])
    groups = None if data.groups is None else data.groups[rows]
    for column, order, fix, times in _orders(probe, held_out):
        later = probe.refolded(rows, groups, times[rows])
        shuffled = later and probe.refolded(rows, groups, random.permutation(times[rows]))
        if later and shuffled and flatters(shuffled, later):
            message = (
                f"Random folds flatter this data. On a sample, {probe.metric.words} is "
                f"{later.metric.value:.3f} on rows that are later {order}, and {shuffled.metric.value:.3f} "
                f"on random ones. If the model will meet later rows, use {fix}."
            )
            yield Finding(
                "time_order", column, message, {"random": shuffled.metric.value, "later": later.metric.value}
            )
            return


def _orders(probe: Probe, held_out: Predictions) -> Iterator[tuple[str | None, str, str, Doubles]]:
    data = probe.data
    if data.times is not None:
        yield data.schema.time, "in time", "--split time", data.times
        return
    names = [column.name for column in data.schema.columns if column.kind is Kind.TIME]
    for name in names[:MOST_TIME_COLUMNS]:
        seconds = data.frame[name].dt.epoch("s").to_numpy().astype(np.float64)
        yield name, f"in {name!r}", flag("--time", name), seconds
    truth = held_out.truth
    wrong = (held_out.scores.argmax(axis=1) != truth).astype(np.int32)
    is_sorted = np.count_nonzero(np.diff(truth)) < SORTED_RUNS * held_out.classes
    if (
        data.schema.source == "table"
        and not is_sorted
        and max(map(_streakiness, (truth, wrong))) > STANDARD_ERRORS
    ):
        yield None, "in the file", "--split time", np.arange(len(data), dtype=np.float64)


def _streakiness(codes: Codes) -> float:
    return agreement(codes[:-1], codes[1:], codes)[1]
