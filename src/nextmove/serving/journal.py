"""Collect what was scored, and write it to the log in bulk. A log that fails stops no request."""

import time
from collections import Counter
from dataclasses import replace

import numpy as np

from nextmove.base import progress
from nextmove.data.combine import concat
from nextmove.data.dataset import Kind
from nextmove.data.records import to_records
from nextmove.model.model import Scored
from nextmove.monitoring.summary import reference_of, summarise
from nextmove.serving.counters import Counters
from nextmove.serving.served import Outcome, Served
from nextmove.serving.settings import Settings
from nextmove.workspace.traffic import HOUR, Scores, expire, record
from nextmove.workspace.workspace import Workspace

MOST_UNWRITTEN_BYTES = 128 << 20


class Page:
    """What one model scored since the last writing."""

    def __init__(self) -> None:
        self.scored: list[Scored] = []
        self.unreadable = 0
        self.lacking: Counter[str] = Counter()


class Journal:
    """`note` and `turn` belong to the event loop, `write` to a thread."""

    def __init__(self, store: Workspace, settings: Settings, counters: Counters) -> None:
        self._store, self._settings, self._counters = store, settings, counters
        self._pages: dict[Served, Page] = {}
        self._bytes = 0.0
        self._complaint = ""
        self._expired = 0.0

    def note(self, served: Served, outcome: Outcome) -> None:
        if served.model.parts.reference is None:
            return
        page = self._pages.setdefault(served, Page())
        if (scored := outcome.scored) and self._bytes > MOST_UNWRITTEN_BYTES:
            self._counters.add("unlogged_rows", len(scored.data))
        elif scored:
            page.scored.append(scored)
            self._bytes += scored.data.frame.estimated_size() + scored.probabilities.nbytes
        for request in outcome.unreadable:
            page.unreadable += len(request.items)
            if served.schema.source == "table":
                page.lacking.update(dict.fromkeys(request.lacking, len(request.items)))

    def turn(self) -> dict[Served, Page]:
        pages, self._pages, self._bytes = self._pages, {}, 0
        return pages

    def write(self, pages: dict[Served, Page]) -> int:
        """The rows that were lost."""
        now, waiting = time.time(), dict(pages)
        try:
            for served, page in pages.items():
                self._write(served, page, now)
                del waiting[served]
                self._complaint = ""
            if now - self._expired > HOUR:
                self._expired = now
                expire(self._store, now, self._settings.log_days)
        except Exception as error:
            if str(error) != self._complaint:
                progress.notice(f"Warning: the log cannot be written, and serving goes on. {error}")
            self._complaint = str(error)
        return sum(len(scored.data) for page in waiting.values() for scored in page.scored)

    def _write(self, served: Served, page: Page, now: float) -> None:
        parts, classes = served.model.parts, served.schema.classes
        data = concat(parts.no_rows(), *(one.data for one in page.scored))
        chances = np.concatenate([np.empty((0, len(classes))), *(one.probabilities for one in page.scored)])
        said = np.concatenate([np.empty(0, np.int32), *(one.predicted for one in page.scored)])
        summary = summarise(parts, data, chances, said)
        has_images = any(column.kind is Kind.IMAGE for column in served.schema.columns)
        inputs = to_records(data) if self._settings.log_inputs and not has_images else None
        labels = np.take(np.array(classes, object), said).tolist()
        record(
            self._store,
            reference_of(parts).digest(parts.decision),
            now,
            replace(summary, unreadable=page.unreadable, lacking=page.lacking),
            Scores(labels, chances[np.arange(len(said)), said].tolist(), inputs),
            self._settings.log_days,
        )
