"""A model that is ready to answer, and its answers to several requests at once."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from nextmove.base.errors import InputError
from nextmove.data.combine import concat
from nextmove.data.dataset import Dataset
from nextmove.data.message import takes_text
from nextmove.data.received import Received, Receiver, documents
from nextmove.model.model import Model, Scored
from nextmove.serving.limits import MOST_ROWS, MOST_SCORES, Refusal
from nextmove.serving.settings import Settings
from nextmove.serving.stamping import Scale


class Answer(NamedTuple):
    """One entry a row."""

    labels: list[int]
    probabilities: list[list[float]]
    unsure: list[bool] | None
    notes: list[str | None]


@dataclass
class Outcome:
    answers: list[Answer | Exception]  # one a request
    scored: Scored | None = None
    unreadable: list[Received] = field(default_factory=list)


class Served:
    def __init__(self, model: Model, run: int | None, settings: Settings) -> None:
        self.model, self.run, self.schema = model, run, model.parts.schema
        self.receiver = Receiver(self.schema)
        self.scale = None if settings.spamd_port is None else Scale(model.parts, settings.spam)
        self.is_slow = model.parts.is_slow
        self.most_rows = min(MOST_ROWS, MOST_SCORES // len(model.classes))
        # The first request must not wait for kernels to load.
        model.score(model.parts.no_rows())
        if takes_text(self.schema):
            self.answer([documents([b"Subject: ready\n\nready now"], "mail", self.schema)])

    def check_size(self, rows: int) -> None:
        if rows > self.most_rows:
            raise Refusal(413, f"The request has {rows:,} rows. Send at most {self.most_rows:,} at a time.")

    def read(self, requests: Sequence[Received], unwrap: bool = False) -> Dataset:
        try:
            data = self.receiver.read(requests, unwrap)
        except UnicodeError as error:
            raise InputError("A key is not valid Unicode. Send only the model's columns.") from error
        if data.errors is not None:
            row = int(data.errors.is_not_null().arg_true()[0])
            raise InputError(f"Input {row + 1} cannot be scored: {data.errors[row]}.")
        return data

    def answer(self, requests: Sequence[Received]) -> Outcome:
        """A request that cannot be read gets its error, and spoils no other."""
        groups: dict[Hashable, list[int]] = {}
        for at, request in enumerate(requests):
            groups.setdefault(at if request.shape is None else request.shape, []).append(at)
        outcome = Outcome([RuntimeError("not answered")] * len(requests))
        waiting, parts, order = list(groups.values()), [], []
        while waiting:
            group = waiting.pop()
            try:
                parts.append(self.read([requests[at] for at in group]))
                order += group
            except Exception as error:
                if len(group) > 1:
                    waiting += [group[: len(group) // 2], group[len(group) // 2 :]]
                else:
                    outcome.answers[group[0]] = error
                    outcome.unreadable.append(requests[group[0]])
        if parts:
            scored = outcome.scored = self.model.score(concat(*parts))
            labels, chances = scored.predicted.tolist(), scored.probabilities.tolist()
            unsure = None if scored.unsure is None else scored.unsure.tolist()
            notes = scored.notes.to_list()
            start = 0
            for at in order:
                rows = slice(start, start := start + len(requests[at].items))
                outcome.answers[at] = Answer(
                    labels[rows], chances[rows], unsure and unsure[rows], notes[rows]
                )
        return outcome
