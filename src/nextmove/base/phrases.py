"""Small pieces of English for messages."""

import shlex
from collections.abc import Iterable

MOST_NAMES_LISTED = 20
LONGEST_VALUE = 40  # characters


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listing(names: Iterable[str]) -> str:
    """Quote names for a message, cutting a long list short."""
    quoted = [repr(name) for name in names]
    more = len(quoted) - MOST_NAMES_LISTED
    return ", ".join(quoted[:MOST_NAMES_LISTED]) + (f" and {more:,} more" if more > 0 else "")


def percent(share: float) -> str:
    """With enough decimals that a small share, or one near the whole, is not rounded away."""
    edge = min(share, 1 - share)
    decimals = 0 if edge >= 0.095 or edge <= 0 else 1 if edge >= 0.001 else 2 if edge >= 0.0001 else 3
    return f"{share:.{decimals}%}"


def shortened(text: str, longest: int = LONGEST_VALUE) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"


def cell_words(column: str, value: object) -> str:
    if value is None:
        return f"{column} is empty"
    return f"{column} = {shortened(f'{value:.10g}' if isinstance(value, float) else str(value))}"


def flag(name: str, value: str) -> str:
    """A flag that is safe to paste into a shell, whatever the value."""
    return f"{name} {shlex.quote(value)}"


def flag_name(keyword: str) -> str:
    return "--" + keyword.replace("_", "-")


def duration(seconds: float) -> str:
    """Of a rough estimate."""
    unit, size = ("s", 1) if seconds < 90 else ("min", 60) if seconds < 5400 else ("h", 3600)
    count = seconds / size
    return f"~{max(round(count, -1) if count > 25 else round(count), 1):.0f} {unit}"
