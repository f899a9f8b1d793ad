"""Things about the data that its owner should know. A check is one function, listed in CHECKS."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from nextmove.base.phrases import counted, listing
from nextmove.data.dataset import Dataset

RARE_ROWS = 10


@dataclass(frozen=True)
class Finding:
    code: str
    column: str | None
    message: str


def rare_classes(data: Dataset) -> Iterator[Finding]:
    counts = np.bincount(data.truth, minlength=len(data.schema.classes))
    rare = {name: count for name, count in zip(data.schema.classes, counts, strict=True) if count < RARE_ROWS}
    if len(rare) == 1:
        ((name, count),) = rare.items()
        message = f"Class {name!r} has only {counted(count, 'row')}: too few to learn or measure it."
    else:
        message = (
            f"{len(rare)} classes have under {RARE_ROWS} rows, too few to learn or measure: {listing(rare)}."
        )
    if rare:
        yield Finding("rare_class", data.schema.label, f"{message} Label more examples.")


CHECKS: list[Callable[[Dataset], Iterator[Finding]]] = [rare_classes]


def check_data(data: Dataset) -> tuple[Finding, ...]:
    return tuple(finding for check in CHECKS for finding in check(data))
