"""What became of the rows that a person reviewed."""

from dataclasses import dataclass

from nextmove.diagnose.human import HumanLevel


@dataclass(frozen=True)
class CategoryCount:
    name: str
    tagged: int
    scored: int  # of those, the rows that this run held out; the other counts are among them
    before: int  # mistakes, when they were tagged
    after: int  # mistakes in this run
    relabelled: int  # no longer mistakes, and with a corrected label


@dataclass(frozen=True)
class Reviewed:
    categories: tuple[CategoryCount, ...]
    human: HumanLevel | None
