"""`report`: find a stored run's report, or write it again."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from nextmove.base import progress
from nextmove.base.errors import InputError
from nextmove.base.names import DEFAULT_WORKSPACE, Location
from nextmove.diagnose.stops import find_stops
from nextmove.loop.stored import check_output
from nextmove.metrics.decision import Threshold
from nextmove.report.exhibits import Exhibits
from nextmove.report.html import report_html
from nextmove.workspace.grounds import GROUNDS_FILE
from nextmove.workspace.reports import REPORT, keep_audit, title_of, write_page
from nextmove.workspace.workspace import GROUNDS, SUMMARY, StoredRun, Workspace


def report(
    output: Location | None = None,
    *,
    examples: bool = True,
    workspace: Location = DEFAULT_WORKSPACE,
    run: int | None = None,
) -> Path:
    """The path of a run's report, which is written to `output` if that is given. Needs no data."""
    store = Workspace(Path(workspace))
    stored = store.run(run)
    kept, target = stored.folder / REPORT, None if output is None else _checked(output, workspace)
    progress.notice(f"Using run {stored.number} in {workspace}.")
    if examples and kept.exists():
        return write_page(target, kept.read_text("utf-8")) if target else kept
    if target is None:
        # A run's own folder never changes.
        target = store.folder / "reports" / f"run-{stored.number}-no-examples.html"
        target.parent.mkdir(exist_ok=True)
    return write_page(target, _without_rows(stored))


def _without_rows(stored: StoredRun) -> str:
    summary, stops = stored.summary(), None
    try:
        if "threshold" in summary and (stored.folder / GROUNDS).exists():
            _, evidence, goal = GROUNDS_FILE.read(stored.folder / GROUNDS)
            stops = find_stops(
                Threshold(goal.positive, summary["threshold"]["value"]), evidence.main, evidence.test
            )
        return report_html(summary, Exhibits(stops, title=title_of(summary["inputs"].get("data"))))
    except KeyError as error:
        raise InputError(
            f"{stored.folder / SUMMARY} lacks {error}. Make a new run with `nextmove run`."
        ) from error


def audit_keeper(
    output: Location | None, workspace: Location, data: Location
) -> Callable[[str], Path | None]:
    """What writes an audit's report. The place is checked now, before the work."""
    if output is None:
        return partial(_kept_if_possible, Workspace(Path(workspace)))
    return partial(write_page, _checked(output, workspace, Path(data)))


def _kept_if_possible(store: Workspace, page: str) -> Path | None:
    """An audit needs no workspace, so a folder that cannot be written to does not cost its result."""
    try:
        return keep_audit(store, page)
    except OSError as error:
        progress.notice(f"No report was written ({error}). Give -o FILE.")
        return None


def _checked(output: Location, workspace: Location, *inputs: Path) -> Path:
    if (target := Path(output)).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"A report is an HTML file, and {output} does not end in .html. Give such a name.")
    check_output(target, inputs, workspace)
    return target
