"""What the user can say about how to read their data."""

from collections.abc import Mapping
from dataclasses import dataclass, field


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
    only: tuple[str, ...] = ()  # a model's outputs to audit, each named in `kinds`; no other column is read
