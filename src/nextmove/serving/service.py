"""One worker's state, whichever protocol asks: the live model, the batches, the log and the feedback."""

import asyncio
import traceback
from collections.abc import Sequence
from pathlib import Path

from nextmove.base import progress
from nextmove.base.errors import InputError
from nextmove.base.names import WORKSPACE_MARKER
from nextmove.data.labels import match_class
from nextmove.data.received import Received
from nextmove.loop.feedback import lessons_of
from nextmove.loop.stored import find_live
from nextmove.model.model import load
from nextmove.serving.batching import ROWS_A_BATCH, Batcher
from nextmove.serving.counters import Counters
from nextmove.serving.journal import Journal
from nextmove.serving.limits import MOST_WAITING_BYTES, Refusal
from nextmove.serving.served import Answer, Outcome, Served
from nextmove.serving.settings import Settings
from nextmove.workspace.feedback import Learned, add_lessons
from nextmove.workspace.live import promoted
from nextmove.workspace.workspace import Workspace

FOLLOW_SECONDS, RETRY_SECONDS, LOG_SECONDS = 0.1, 2.0, 1.0
QUICK_BYTES = 256 << 10


def workspace_of(settings: Settings) -> Workspace | None:
    """A model file can be served without one."""
    folder = Path(settings.workspace)
    return Workspace(folder) if (folder / WORKSPACE_MARKER).exists() else None


def first_served(settings: Settings) -> Served:
    found = find_live(settings.model, settings.workspace)
    found.announce()
    return Served(found.model, found.run, settings)


class Service:
    def __init__(self, settings: Settings, served: Served, counters: Counters) -> None:
        self.settings, self.served, self.counters = settings, served, counters
        self._store = workspace_of(settings)
        self._journal = (
            Journal(self._store, settings, counters) if self._store and settings.log_days else None
        )
        self._quick, self._slow = Batcher(False, self._note), Batcher(True, self._note)
        self._held, self._learning = 0, asyncio.Lock()
        counters.set("run", served.run or 0)

    def hold(self, size: int) -> None:
        """Count bytes of a request as being in memory, until `let_go`, which is due even if this raises."""
        self._held += size
        if self._held > MOST_WAITING_BYTES:
            raise Refusal(503, "The server is busy. Try again shortly.")

    def let_go(self, size: int) -> None:
        self._held -= size

    def check_length(self, size: int) -> None:
        if size > self.settings.max_bytes:
            limit = f"{self.settings.max_bytes:,} bytes"
            raise Refusal(413, f"The request is over the limit of {limit}. Send less, or raise --max-bytes.")

    async def score(self, served: Served, request: Received, size: int) -> Answer:
        if not request.items:
            return Answer([], [], None, [])
        is_quick = size <= QUICK_BYTES and len(request.items) <= ROWS_A_BATCH and not served.is_slow
        return await (self._quick if is_quick else self._slow).submit(served, request, size)

    def check_learns(self) -> Workspace:
        if not self.settings.feedback or self._store is None:
            raise Refusal(403, "Feedback is off. Start the server with --feedback.")
        return self._store

    async def learn(self, served: Served, request: Received, labels: Sequence[str | None]) -> Learned:
        """Returns once the rows are on disk. A label of None forgets its row."""
        store = self.check_learns()

        def work() -> Learned:
            known = {
                name: match_class(name, served.schema.classes) for name in set(labels) if name is not None
            }
            names = [None if name is None else known[name] for name in labels]
            lessons = lessons_of(served.read([request], unwrap=True), names) if names else []
            try:
                return add_lessons(store, lessons)
            except InputError as error:
                progress.notice(f"Warning: feedback was refused. {error}")
                raise Refusal(503, "The feedback could not be stored. Send it again later.") from error

        # One at a time, or a locked database would take up the threads that scoring needs.
        async with self._learning:
            tally = await asyncio.to_thread(work)
        self.counters.add("feedback_rows", len(labels))
        return tally

    def refusal(self, error: Exception) -> Refusal:
        """What to tell the client. A fault of ours is told to the operator."""
        if isinstance(error, Refusal):
            return error
        if isinstance(error, InputError):
            return Refusal(400, str(error))
        for line in "".join(traceback.format_exception(error)).splitlines():
            progress.notice(line)
        return Refusal(500, "The server failed on this request. Its standard error says why.")

    async def follow(self) -> None:
        """A new model is loaded beside the old one, which answers until the new one is ready."""
        complaint = ""
        while self._store and self.served.run:
            await asyncio.sleep(RETRY_SECONDS if complaint else FOLLOW_SECONDS)
            try:
                if (runs := promoted(self._store)) and runs[-1] != self.served.run:
                    self.served = await asyncio.to_thread(self._loaded, self._store, runs[-1])
                    self.counters.set("run", runs[-1])
                    progress.notice(f"Now serving run {runs[-1]}.")
                complaint = ""
            except Exception as error:
                if str(error) != complaint:
                    self.counters.add("failed_loads")
                    progress.notice(f"Warning: still serving run {self.served.run}. {error}")
                complaint = str(error)

    def _loaded(self, store: Workspace, run: int) -> Served:
        return Served(load(store.run(run).model_path), run, self.settings)

    async def keep_log(self) -> None:
        while self._journal:
            await asyncio.sleep(LOG_SECONDS)
            await self.write_log()

    async def write_log(self) -> None:
        if self._journal:
            lost = await asyncio.to_thread(self._journal.write, self._journal.turn())
            self.counters.add("unlogged_rows", lost)

    def _note(self, served: Served, outcome: Outcome) -> None:
        if scored := outcome.scored:
            self.counters.add("batches")
            self.counters.add("rows", len(scored.data))
            is_flagged = scored.predicted == served.model.parts.goal.positive
            self.counters.add("flagged_rows", int(is_flagged.sum()))
        if self._journal:
            self._journal.note(served, outcome)
