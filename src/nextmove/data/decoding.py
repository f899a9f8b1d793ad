"""Bytes to text."""

import codecs
import re
from collections.abc import Iterable, Iterator
from encodings.aliases import aliases
from typing import TypeVar

import numpy as np

from nextmove.base.choices import Choice
from nextmove.base.errors import InputError, unknown

# With every encoding allowed, ordinary Western files come out garbled.
LIKELY_ENCODINGS = ["utf_8", "utf_16", "cp1252", "gb18030", "cp932", "cp1251"]
Block = TypeVar("Block")
SAMPLE_BYTES = 1 << 16
WINDOW_BYTES = 1 << 10
LINE_END = re.compile(rb"[\r\n]")
NAME_THE_ENCODING = "Name its encoding with --encoding NAME, or save it as UTF-8."


def check_encoding(name: str) -> None:
    try:
        b"\0\0\0\0".decode(name)
    except (LookupError, ValueError):
        raise unknown("encoding", name, dict.fromkeys(LIKELY_ENCODINGS + sorted(aliases.values()))) from None


def _sample(data: bytes) -> bytes:
    """A bounded part of the data that shows its encoding: the stretches that are not plain ASCII."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        end = data.rfind(b"\n", 0, SAMPLE_BYTES) + 1 or len(data)
        return data[: end - end % 2]
    if len(data) <= SAMPLE_BYTES:
        return data
    sample, start = b"", 0
    while start < len(data) and len(sample) < SAMPLE_BYTES:
        line_end = LINE_END.search(data, start + WINDOW_BYTES)
        end = line_end.end() if line_end else len(data)
        if not (window := data[start:end]).isascii():
            sample += window
        start = end
    return sample


def encoding_of(data: bytes) -> str | None:
    """The encoding of bytes that are not all ASCII, or None if they are no text in a likely one."""
    from charset_normalizer import from_bytes

    # Real texts are messy (emoji, symbols), so mess only ranks the encodings and rules none out.
    matches = from_bytes(
        _sample(data), cp_isolation=LIKELY_ENCODINGS, threshold=100, preemptive_behaviour=False
    )
    # Bytes are hardly ever valid UTF-8 by chance, so it outranks the rest.
    return min((match.encoding for match in matches), key=lambda name: name != "utf_8", default=None)


def decode(data: bytes, encoding: str | None = None) -> str:
    """A whole document as text. Bytes that fit no encoding become replacement characters."""
    encoding = encoding or ("utf_8" if data.isascii() else encoding_of(data) or "cp1252")
    return data.decode(encoding, "replace").removeprefix("\ufeff")


class Utf8Lines:
    """Turns a file's blocks into UTF-8 with LF line ends, and remembers which encoding it found."""

    def __init__(self, name: str, encoding: str | None) -> None:
        self._name, self._encoding, self._stated = name, encoding, encoding is not None

    @property
    def choices(self) -> tuple[Choice, ...]:
        if self._stated or self._encoding in (None, "utf_8"):
            return ()
        return (Choice("encoding", f"read as {self._encoding}", "--encoding NAME"),)

    def convert(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        """Each block that comes out ends with a whole line."""
        for block in _whole_lines(self._transcoded(blocks)):
            block = block.removeprefix(codecs.BOM_UTF8)
            yield block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in block else block

    def text(self, block: bytes, first_line: int) -> str:
        """UTF-8 passes through `convert` unchecked, since the fast parsers check it as they go."""
        try:
            return block.decode()
        except UnicodeDecodeError as error:
            line = first_line + block.count(b"\n", 0, error.start)
            raise InputError(f"{self._name}, line {line}: not UTF-8. {NAME_THE_ENCODING}") from error

    def _transcoded(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        decoder, line, rest = None, 1, b""
        for block, last in with_last(blocks):
            if self._encoding is None:
                # A block can stop in the middle of a character, so its last line waits for the next block.
                block = rest + block
                end = len(block) if last else _end_of_lines(block)
                if block[:end].isascii():
                    block, rest = block[:end], block[end:]
                elif encoding := encoding_of(block[:end]):
                    self._encoding = encoding
                else:
                    raise InputError(f"{self._name} is not text in a usual encoding. {NAME_THE_ENCODING}")
            if self._encoding and codecs.lookup(self._encoding).name != "utf-8":
                decoder = decoder or codecs.getincrementaldecoder(self._encoding)()
                try:
                    block = decoder.decode(block, last).encode()
                except UnicodeError as error:
                    line += block.count(b"\n", 0, getattr(error, "start", 0))
                    raise InputError(
                        f"{self._name}, line {line}: not {self._encoding}. {NAME_THE_ENCODING}"
                    ) from error
            yield block
            if not last:
                line += occurrences(block, b"\n")


def occurrences(block: bytes, byte: bytes, end: int | None = None) -> int:
    """Several times faster than `bytes.count`, and other threads run meanwhile."""
    return int(np.count_nonzero(np.frombuffer(block, np.uint8)[:end] == byte[0]))


def _end_of_lines(block: bytes) -> int:
    # A CR at the very end may be half of a CRLF.
    return block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1


def _whole_lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for block, last in with_last(blocks):
        block = rest + block
        end = len(block) if last else _end_of_lines(block)
        if end:
            yield block[:end]
        rest = block[end:]


def with_last(blocks: Iterable[Block]) -> Iterator[tuple[Block, bool]]:
    """Each block, and whether it is the last."""
    held = None
    for block in blocks:
        if held is not None:
            yield held, False
        held = block
    if held is not None:
        yield held, True
