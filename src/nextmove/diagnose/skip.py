"""A diagnostic that had too little to go on. It is a result, unlike a crash, which is never caught."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Skip:
    reason: str  # what is missing, as a sentence
