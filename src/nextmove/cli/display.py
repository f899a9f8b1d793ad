"""Progress, notices and errors on standard error; results on standard output."""

import json
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from nextmove.base.progress import Advance, Display

if TYPE_CHECKING:
    from nextmove.loop.results import Result
    from nextmove.loop.run_result import Run

Details = Annotated[bool, Option("--details", help="Print everything: curves, trade-off and choices too.")]
Examples = Annotated[
    bool, Option(" /--no-examples", show_default=False, help="Keep rows of the data out of the report.")
]

MORE = "   --details prints more"
CLEAR_BAR = "\r\x1b[2K\x1b[?25h"
PATIENCE = 10.0  # seconds of silence before a stage is named in a log, where no bar can be drawn


class Terminal(Display):
    def __init__(self) -> None:
        self._busy = threading.Lock()

    @contextmanager
    def stage(self, title: str, total: int | None) -> Iterator[Advance]:
        """A stage within another shows nothing."""
        if not self._busy.acquire(blocking=False):
            yield lambda _steps: None
            return
        try:
            yield from self._shown(title, total)
        finally:
            self._busy.release()

    def _shown(self, title: str, total: int | None) -> Iterator[Advance]:
        if not sys.stderr.isatty():
            reminder = threading.Timer(PATIENCE, self.notice, [f"{title}…"])
            reminder.start()
            try:
                yield lambda _steps: None
            finally:
                reminder.cancel()
            return
        from rich import progress
        from rich.console import Console

        done = progress.TaskProgressColumn(text_format_no_percentage="{task.fields[count]}")
        columns = ("{task.description}", progress.BarColumn(), done, progress.TimeElapsedColumn())
        with progress.Progress(
            *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
        ) as bar:
            task = bar.add_task(title, total=total, count="")

            def advance(steps: int) -> None:
                bar.update(task, advance=steps, count=f"{bar.tasks[0].completed + steps:,.0f}")

            yield advance

    def notice(self, message: str) -> None:
        from nextmove.report.layout import harmless

        print(harmless(message), file=sys.stderr, flush=True)


def complain(message: str) -> None:
    Terminal().notice(f"Error: {message}")


def last_words(message: str) -> None:
    """An error that imports nothing and takes no lock. A bar may be on the line, with the cursor hidden."""
    os.write(2, f"{CLEAR_BAR * os.isatty(2)}Error: {message}\n".encode())


def print_json(fields: dict[str, Any]) -> None:
    print(json.dumps(fields, allow_nan=False))


def print_result(
    result: "Result", as_json: bool, details: bool | None = None, report: Path | None = None
) -> None:
    """`details` is None for a command that has no such flag."""
    from nextmove.report.layout import WIDTH, harmless

    if as_json:
        print_json(result.to_dict() | ({"report": str(report)} if report else {}))
        return
    print(result.to_text(details=bool(details)))
    if report:
        line = f"Report: {harmless(str(report))}"
        has_hint = details is False and len(line) + len(MORE) <= WIDTH
        print(f"\n{line}{MORE.rjust(WIDTH - len(line)) * has_hint}")


def print_run(run: "Run", as_json: bool, details: bool | None = None) -> None:
    print_result(run, as_json, details, run.report)
