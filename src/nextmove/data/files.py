"""Bytes from a file or standard input, unzipped where needed."""

import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from typing import BinaryIO, Self, cast

from nextmove.base.errors import InputError
from nextmove.base.expansion import TOO_FAR, expands_too_far
from nextmove.data import limits
from nextmove.data.memory import READ_COPIES, check_fits

GZIP_MAGIC = b"\x1f\x8b"
HEAD_BYTES = 1 << 15
LINE_ENDS = (b"\n", b"\r")


def suffix_of(name: str) -> str:
    """The extension that tells a file's format, in lower case and without any .gz."""
    _, dot, suffix = name.lower().removesuffix(".gz").rpartition(".")
    return dot + suffix if dot and suffix.isalnum() else ""


def check_expansion(name: str, packed: int, unpacked: int) -> None:
    if expands_too_far(packed, unpacked):
        raise InputError(f"{name} {TOO_FAR}. If it is sound, unpack it first.")


def unreadable(path: str, error: OSError) -> InputError:
    if isinstance(error, FileNotFoundError):
        return InputError(f"There is no file or folder {path!r}. Check the path.")
    return InputError(f"Cannot read {path}: {error.strerror}. Check the path and its permissions.")


class _Rewound(io.RawIOBase):
    """A stream with its first bytes put back, since a pipe cannot seek. Counts what it hands out."""

    def __init__(self, head: bytes, rest: BinaryIO) -> None:
        self._head, self._rest, self.count = io.BytesIO(head), rest, 0

    def read(self, size: int = -1) -> bytes:
        data = self._head.read(size) or self._rest.read(size)
        self.count += len(data)
        return data


class Stream:
    """One pass over a path, or over standard input for "-". `head` holds the first bytes."""

    def __init__(self, path: str) -> None:
        self.is_standard_input = path == "-"
        self.name = "standard input" if self.is_standard_input else path
        self.suffix = suffix_of(path)
        self._packed: _Rewound | None = None
        self._size = 0

    def __enter__(self) -> Self:
        try:
            # Naming a buffer size spares a system call for each of a folder's many files.
            self._opened: BinaryIO = (
                sys.stdin.buffer if self.is_standard_input else open(self.name, "rb", HEAD_BYTES)  # noqa: PTH123
            )
        except OSError as error:
            raise unreadable(self.name, error) from error
        self._file = self._opened
        try:
            self.head = self._read(HEAD_BYTES)
            if self.head.startswith(GZIP_MAGIC):
                self._packed = _Rewound(self.head, self._opened)
                self._file = cast(BinaryIO, gzip.GzipFile(fileobj=cast(BinaryIO, self._packed)))
                self.head = self._read(HEAD_BYTES)
        except InputError:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        if not self.is_standard_input:
            self._opened.close()

    @property
    def is_plain_file(self) -> bool:
        return self._packed is None and not self.is_standard_input and self._file.seekable()

    def blocks(self) -> Iterator[bytes]:
        if len(self.head) < HEAD_BYTES:
            yield self.head
            return
        block = self.head + self._read(limits.BATCH_BYTES)
        while block:
            yield block
            block = self._read(limits.BATCH_BYTES)

    def whole(self) -> bytes:
        if len(self.head) < HEAD_BYTES:
            return self.head
        if self.is_plain_file:
            size = self._file.seek(0, io.SEEK_END)
            self._check_held(size)
            self._file.seek(0)
            return self._read(size)
        held = io.BytesIO()
        for block in self.blocks():
            self._check_held(held.tell() + len(block))
            held.write(block)
        return held.getvalue()

    def lines(self, at_once: bool) -> Iterator[bytes]:
        """`blocks`, or the `whole`. A line without end would otherwise be gathered until memory runs out."""
        unbroken = 0
        for block in [self.whole()] if at_once else self.blocks():
            for start in range(0, len(block), limits.BATCH_BYTES):
                stop = min(start + limits.BATCH_BYTES, len(block))
                first = min(
                    (at for end in LINE_ENDS if (at := block.find(end, start, stop)) >= 0), default=stop
                )
                if unbroken + first - start > limits.MOST_CELL_BYTES:
                    raise InputError(
                        f"{self.name} has a line over the limit of {limits.MOST_CELL_BYTES >> 20} MB. "
                        "Check that it is a table, and shorten that line."
                    )
                last = max(block.rfind(end, first, stop) for end in LINE_ENDS)
                unbroken = unbroken + stop - start if last < 0 else stop - last - 1
            yield block

    def _check_held(self, size: int) -> None:
        check_fits(f"Reading {self.name} at once", size * READ_COPIES)

    def _read(self, size: int) -> bytes:
        try:
            data = self._file.read(size)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"{self.name} is damaged or cut short ({error}). Copy it again.") from error
        self._size += len(data)
        if self._packed:
            check_expansion(self.name, self._packed.count, self._size)
        return data
