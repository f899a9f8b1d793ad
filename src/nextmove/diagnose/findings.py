"""Something about the data or the score that its owner should know."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Finding:
    code: str
    column: str | None
    message: str
    effect: dict[str, float | None] = field(default_factory=dict)  # the message's figures, by name
