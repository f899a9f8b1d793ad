"""`monitor`: drift and performance of a batch, or of what the server logged."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from nextmove.base.errors import InputError
from nextmove.base.names import DEFAULT_WORKSPACE, WORKSPACE_MARKER, Location
from nextmove.base.writing import replacing
from nextmove.data.dataset import Dataset
from nextmove.data.read import ReadOptions, Source
from nextmove.data.slicing import part_of
from nextmove.loop.inputs import path_of
from nextmove.loop.stored import check_results, find_live
from nextmove.loop.stretches import from_batch, from_log
from nextmove.model.model import Model
from nextmove.monitoring.alarms import Alarm
from nextmove.monitoring.checkup import Checkup, check_up
from nextmove.monitoring.naming import Examples
from nextmove.monitoring.shifts import LOOKS
from nextmove.monitoring.summary import reference_of
from nextmove.report.checkup import checkup_fields, checkup_text
from nextmove.report.predictions import writer_for
from nextmove.report.timeline import timeline_page
from nextmove.workspace.workspace import Workspace

PAGE = "monitor.html"
EXAMPLES = 1000  # rows at hand, to name words and categories by


@dataclass(frozen=True, repr=False, eq=False)
class Monitored:
    """Prints as the command does."""

    details: Checkup
    page: Path | None
    sample: Path | None

    @property
    def alarms(self) -> list[Alarm]:
        """Worst first, each with `kind`, `column` and `message`."""
        return self.details.now.alarms

    def __repr__(self) -> str:
        return checkup_text(self.details, self.page, self.sample)

    def to_dict(self) -> dict[str, Any]:
        paths = {"report": self.page, "sample": self.sample}
        return checkup_fields(self.details) | {name: path and str(path) for name, path in paths.items()}


def monitor(
    data: Source | None = None,
    model: Model | Location | None = None,
    *,
    hours: int = 24,
    looks: int = LOOKS,
    sample: int | None = None,
    output: Location | None = None,
    report: Location | None = None,
    label: str | None = None,
    types: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    jobs: int | None = None,
    workspace: Location = DEFAULT_WORKSPACE,
    run: int | None = None,
) -> Monitored:
    """Compare `data`, or the log's last `hours`, with the training data of the promoted or latest model."""
    for name, count in (("hours", hours), ("looks", looks), ("sample", sample)):
        if count is not None and count < 1:
            raise InputError(f"--{name} is {count}. Give 1 or more.")
    target, page = path_of(output), path_of(report)
    if (sample is None) != (target is None):
        raise InputError("--sample N and -o FILE go together: N random rows are written to FILE. Give both.")
    write = writer_for(target)
    found = find_live(model, workspace, run, or_latest=True)
    parts = found.model.parts
    reference_of(parts)
    for path in filter(None, (target, page)):
        check_results(path, filter(None, [path_of(data)]), workspace)
    if page is None and model is None and (Path(workspace) / WORKSPACE_MARKER).exists():
        page = Path(workspace) / PAGE
    if target and page and target.resolve() == page.resolve():
        raise InputError(f"The sample and the report would both be {target}. Give -o another file.")
    found.announce()
    wanted = max(sample or 0, EXAMPLES)
    if data is None:
        seen = from_log(parts, Workspace(Path(workspace)), hours, wanted)
    else:
        options = ReadOptions(label, kinds=types or {}, encoding=encoding, sheet=sheet)
        seen = from_batch(found.model, data, options, wanted, jobs)
    if target:
        if not len(seen.rows):
            raise InputError(
                "There are no inputs to sample. The server keeps them only with `serve --log-inputs`; "
                "or give a batch as DATA."
            )
        with replacing(target) as file:
            write([_to_label(part_of(seen.rows, slice(sample)))], file)
    origin = (found.origin, "log" if data is None else "batch")
    examples = Examples(parts, part_of(seen.rows, slice(EXAMPLES)))
    checkup = check_up(parts, origin, seen.now, seen.timeline, examples, looks, seen.notes)
    if page:
        with replacing(page, durable=False) as file:
            file.write(timeline_page(checkup).encode())
    return Monitored(checkup, page, target)


def _to_label(rows: Dataset) -> pl.DataFrame:
    """Without the model's verdicts, which would sway whoever labels them."""
    first = {"id": rows.ids, rows.schema.label or "label": pl.Series([None] * len(rows), dtype=pl.String)}
    aside = {rows.schema.group: rows.group_cells, rows.schema.time: rows.time_cells}
    columns = {name: cells for name, cells in aside.items() if name and cells is not None and cells.count()}
    columns |= {column.name: column for column in rows.frame if column.dtype != pl.Binary}
    return pl.DataFrame(first | {name: cells for name, cells in columns.items() if name not in first})
