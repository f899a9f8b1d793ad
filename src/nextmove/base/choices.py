"""What nextmove decided on the user's behalf."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Choice:
    """One decision: a one-word topic, what was done, and the flag that changes it (if one does)."""

    topic: str
    message: str
    flag: str | None = None
