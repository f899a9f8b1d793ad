"""What the user can say about how to read their data."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

Listed = str | Iterable[str]  # one name or several


@dataclass(frozen=True)
class ReadOptions:
    label: str | None = None
    id: str | None = None
    group: str | None = None
    time: str | None = None
    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    # Column name to a kind ("number") or a spelling ("day-first"), from --type COL=KIND.
    kinds: Mapping[str, str] = field(default_factory=dict)
    encoding: str | None = None
    sheet: str | None = None
    outputs: tuple[str, ...] = ()  # a model's, to audit; each is named in `kinds`


def names_of(names: Listed | None) -> tuple[str, ...]:
    return tuple(map(str, [] if names is None else [names] if isinstance(names, str | int) else names))
