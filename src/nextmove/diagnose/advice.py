"""A next move, and what is known of its gain."""

from dataclasses import dataclass
from enum import StrEnum

from nextmove.metrics.estimate import Gain


class Basis(StrEnum):
    MEASURED = "measured"
    FORECAST = "forecast"
    UNTRIED = "untried"


@dataclass(frozen=True)
class Advice:
    id: str
    title: str
    evidence: Basis
    gain: Gain | None  # in the headline metric; None where it is untried or undefined
    recommended: bool
    cost: str  # in words: what it takes of the user, or of the machine
    command: str
    expected: float | None = None  # the gain to bet on, by which moves are ranked
    seconds: float | None = None  # to try it, roughly
    note: str | None = None
