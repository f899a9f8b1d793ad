"""Bytes from a file or standard input, unzipped where needed."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import PurePath
from typing import BinaryIO, cast

from nextmove.base.errors import InputError
from nextmove.data.limits import BATCH_BYTES, HARMLESS_BYTES, MOST_EXPANSION

GZIP_MAGIC = b"\x1f\x8b"
HEAD_BYTES = 1 << 14


def suffix_of(name: str) -> str:
    """The extension that tells a file's format, in lower case and without any .gz."""
    return PurePath(name.lower().removesuffix(".gz")).suffix


def check_expansion(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(HARMLESS_BYTES, MOST_EXPANSION * packed):
        raise InputError(
            f"{name} expands to over {MOST_EXPANSION} times its size, which is the limit. "
            "If it is sound, unpack it first."
        )


class _Rewound(io.RawIOBase):
    """A stream with its first bytes put back, since a pipe cannot seek. Counts what it hands out."""

    def __init__(self, head: bytes, rest: BinaryIO) -> None:
        self._head, self._rest, self.count = head, rest, 0

    def read(self, size: int = -1) -> bytes:
        data, self._head = self._head, b""
        data = data or self._rest.read(size)
        self.count += len(data)
        return data


class Stream:
    """One pass over an open file. `head` holds its first bytes, to tell the format by."""

    def __init__(self, name: str, file: BinaryIO) -> None:
        self.name = name
        self.suffix = suffix_of(name)
        self._file = file
        self._packed: _Rewound | None = None
        self._size = 0
        self.head = self._read(HEAD_BYTES)
        if self.head.startswith(GZIP_MAGIC):
            self._packed = _Rewound(self.head, file)
            self._file = cast(BinaryIO, gzip.GzipFile(fileobj=cast(BinaryIO, self._packed)))
            self.head = self._read(HEAD_BYTES)

    @property
    def is_plain_file(self) -> bool:
        return self._packed is None and self._file.seekable() and self._file is not _standard_input()

    def blocks(self) -> Iterator[bytes]:
        block = self.head + self._read(BATCH_BYTES)
        while block:
            yield block
            block = self._read(BATCH_BYTES)

    def whole(self) -> bytes:
        if not self.is_plain_file:
            return b"".join(self.blocks())
        self._file.seek(0)
        return self._read(-1)

    def _read(self, size: int) -> bytes:
        try:
            data = self._file.read(size)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"{self.name} is damaged or cut short ({error}). Copy it again.") from error
        self._size += len(data)
        if self._packed:
            check_expansion(self.name, self._packed.count, self._size)
        return data


def _standard_input() -> BinaryIO | None:
    return getattr(sys.stdin, "buffer", None)


def unreadable(path: str, error: OSError) -> InputError:
    if isinstance(error, FileNotFoundError):
        return InputError(f"There is no file or folder {path!r}. Check the path.")
    return InputError(f"Cannot read {path}: {error.strerror}. Check the path and its permissions.")


@contextmanager
def opened(path: str) -> Iterator[Stream]:
    """Open a path; "-" is standard input."""
    with ExitStack() as stack:
        if path == "-":
            yield Stream("standard input", _standard_input() or io.BytesIO())
            return
        try:
            file = stack.enter_context(open(os.fspath(path), "rb"))  # noqa: PTH123
        except OSError as error:
            raise unreadable(path, error) from error
        yield Stream(path, file)
