"""A function, pickled apart from its large arrays and frames, so that other functions can share those."""

import io
import pickle
import threading
from collections.abc import Callable, Sequence
from typing import Any

import cloudpickle
import numpy as np
import polars as pl

LARGE = 4096  # bytes


class Parcel:
    """A value that stays pickled on its way, and is opened once where it is used."""

    def __init__(self, content: bytes) -> None:
        self._content, self._lock = content, threading.Lock()
        self._opened: list[Any] = []

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return Parcel, (self._content,)

    def opened(self, parts: Sequence["Parcel"] = ()) -> Any:
        with self._lock:
            if not self._opened:
                self._opened.append(_Unpacker(self._content, parts).load())
        return self._opened[0]


def whole(value: object) -> Parcel:
    return Parcel(cloudpickle.dumps(value))


def taken_apart(function: Callable[..., Any]) -> tuple[Parcel, list[object]]:
    """The rest of the function, and the values that it must be opened with, in that order."""
    file = io.BytesIO()
    packer = _Packer(file)
    packer.dump(function)
    return Parcel(file.getvalue()), packer.parts


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.parts: list[object] = []

    def persistent_id(self, value: object) -> int | None:
        if _size(value) < LARGE:
            return None
        self.parts.append(value)
        return len(self.parts) - 1


class _Unpacker(pickle.Unpickler):
    def __init__(self, content: bytes, parts: Sequence[Parcel]) -> None:
        super().__init__(io.BytesIO(content))
        self._parts = parts

    def persistent_load(self, place: int) -> Any:
        return self._parts[place].opened()


def _size(value: object) -> float:
    if isinstance(value, pl.DataFrame | pl.Series):
        return value.estimated_size()
    return value.nbytes if isinstance(value, np.ndarray) else 0
