"""`predict`: stream inputs through a model into a file."""

import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from nextmove.base import progress
from nextmove.base.names import DEFAULT_WORKSPACE, Location
from nextmove.base.workers import cluster_at
from nextmove.base.writing import replacing
from nextmove.data.read import ReadOptions, Source
from nextmove.loop.inputs import path_of
from nextmove.loop.stored import check_results, find_model
from nextmove.model.model import Model
from nextmove.report.predictions import writer_for


@dataclass
class Tally:
    model: str
    rows: int = 0
    labels: Counter[str] = field(default_factory=Counter)
    unsure: int = 0
    unreadable: int = 0
    new_categories: int = 0  # rows with a value that training never saw

    def add(self, table: pl.DataFrame) -> None:
        self.rows += len(table)
        self.labels.update(dict(table["label"].drop_nulls().value_counts().iter_rows()))
        self.unsure += int(table["unsure"].sum()) if "unsure" in table else 0
        self.unreadable += table["error"].count()
        self.new_categories += table["note"].count()


def predict(
    data: Source,
    output: Location | None,
    model: Model | Location | None = None,
    *,
    explain: bool = False,
    id: str | None = None,
    types: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    workspace: Location = DEFAULT_WORKSPACE,
    run: int | None = None,
) -> Tally:
    """Write one line an input to `output`, or to standard output. A file appears only when it is whole."""
    target = path_of(output)
    write = writer_for(target)
    found = find_model(model, workspace, run)
    if target:
        source = Path("/dev/stdin") if isinstance(data, str) and data == "-" else path_of(data)
        check_results(target, filter(None, [source]), workspace)
    found.announce()
    options = ReadOptions(id=id, kinds=types or {}, encoding=encoding, sheet=sheet)
    tally = Tally(found.origin)

    def tables() -> Iterator[pl.DataFrame]:
        # A bar would be drawn over the predictions where they go to the terminal.
        with (
            cluster_at(cluster) as remote,
            progress.stage("Scoring") if target else progress.unseen() as advance,
        ):
            for table in found.model.tables(data, options, explain=explain, jobs=jobs, cluster=remote):
                tally.add(table)
                advance(len(table))
                yield table

    with replacing(target, durable=False) if target else nullcontext(sys.stdout.buffer) as file:
        write(tables(), file)
        file.flush()
    return tally
