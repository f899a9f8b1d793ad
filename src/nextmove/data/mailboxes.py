"""Tells mail from text, and splits an mbox."""

import re
from collections.abc import Iterable, Iterator

from nextmove.data.limits import MOST_MESSAGE_BYTES

MBOX_SUFFIXES = {".mbox", ".mbx"}
# Asking for a time of day and a header after it keeps an unquoted "From now on..." in its message.
ENVELOPE = rb"From [^\n]{0,300}\d:\d\d[^\n]{0,80}\n(?=>?[!-9;-~]+[ \t]*:|>From |\r?\n)"
LONGEST_ENVELOPE = 2000  # bytes, with the name of the header after it
FIRST_ENVELOPE = re.compile(rb"\s*" + ENVELOPE)
NEXT_ENVELOPE = re.compile(rb"\n" + ENVELOPE)
HEADER_BLOCK = re.compile(rb"(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*)+")
WRITTEN_BY_MACHINE = re.compile(
    rb"(?im)^(?:received: *(?:from|by|\()|return-path:|delivered-to:|message-id:|mime-version:|content-type:)"
)
ADDRESS_HEADER = re.compile(rb"(?im)^(?:from|to):.*@")


def starts_like_mbox(head: bytes) -> bool:
    return FIRST_ENVELOPE.match(head) is not None


def looks_like_mail(suffix: str, head: bytes) -> bool:
    """People start notes with "From:" and "Subject:" too, so a .txt file needs a header that no one types."""
    if suffix == ".eml" or suffix in MBOX_SUFFIXES or starts_like_mbox(head):
        return True
    block = HEADER_BLOCK.match(head.removeprefix(b"\xef\xbb\xbf"))
    if block is None or block[0].count(b"\n") < 2:
        return False
    if WRITTEN_BY_MACHINE.search(block[0]):
        return True
    ends_cleanly = block.string[block.end() : block.end() + 1] in (b"\r", b"\n", b"")
    return suffix != ".txt" and ends_cleanly and ADDRESS_HEADER.search(block[0]) is not None


def split_mbox(blocks: Iterable[bytes]) -> Iterator[bytes | None]:
    """Each message, or None for one over the limit, which is never held whole."""
    rest, is_too_large = b"", False
    for block in blocks:
        rest = rest + block if is_too_large else (rest + block).lstrip()
        start = 0
        for envelope in NEXT_ENVELOPE.finditer(rest):
            end = envelope.start() + 1
            yield None if is_too_large or end - start > MOST_MESSAGE_BYTES else rest[start:end]
            start, is_too_large = end, False
        rest = rest[start:]
        if is_too_large or len(rest) > MOST_MESSAGE_BYTES + LONGEST_ENVELOPE:
            rest, is_too_large = rest[-LONGEST_ENVELOPE:], True
    if rest:
        yield None if is_too_large or len(rest) > MOST_MESSAGE_BYTES else rest
