"""A run of a dataset's rows as a dataset."""

from dataclasses import replace

from nextmove.data.dataset import Dataset

_BY_ROW = ("frame", "ids", "positions", "labels", "groups", "times", "errors")


def part_of(data: Dataset, rows: slice) -> Dataset:
    return replace(
        data, **{name: held[rows] for name in _BY_ROW if (held := getattr(data, name)) is not None}
    )
