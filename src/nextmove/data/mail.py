"""One raw message to one row. A new column is a field of Message and a line of MAIL_COLUMNS."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from email import message_from_bytes
from typing import cast

from fast_mail_parser import ParseError, PyLazyMimePart, parse_email_tree

from nextmove.data.decoding import decode
from nextmove.data.html import read_html
from nextmove.data.limits import MOST_ENCODED_WORDS
from nextmove.data.message import Message

HEADERS_READ = ("Subject", "From", "Received", "Date")
CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE)
# Mail programs name these charsets and write their supersets; a claim of ASCII says nothing.
REAL_CHARSETS = {
    "us-ascii": None,
    "ascii": None,
    "iso-8859-1": "cp1252",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "shift_jis": "cp932",
    "euc-kr": "cp949",
    "ks_c_5601-1987": "cp949",
    "windows-874": "cp874",
    "iso-8859-8-i": "iso-8859-8",
}
# An mbox quotes body lines that start with "From ", in ways that cannot be undone exactly. Dropping such
# marks from every message makes it read the same wherever it was stored.
QUOTED_FROM = re.compile(rb"\n>+From ")
HEADER_LINE = re.compile(rb"[!-9;-~]+[ \t]*:")
RAW_HEADER = re.compile(rf"\n((?i:{'|'.join(HEADERS_READ)}))[ \t]*:(.*(?:\n[ \t].*)*)", re.ASCII)
FOLD = re.compile(r"\n[ \t]+")
WRAPPED = re.compile(rb"\nX-Spam-Flag: YES")
CHARSET_WITHIN, SHORT_TEXT = 20_000, 200
ENCODED_WORD = re.compile(rb"=\?[^?\s]+\?[qQ]\?[^?\n]*\?=")


@dataclass(slots=True)
class _Found:
    """What the parts hold besides their text."""

    html: list[str] = field(default_factory=list)
    attachments: list[str] = field(default_factory=list)


def read_message(raw: bytes, unwrap: bool = False) -> Message:
    """Any sender can forge a filter's report around a harmless message, so never `unwrap` for a verdict."""
    raw = _plain_lines(raw).removeprefix(b"\xef\xbb\xbf").lstrip(b"\n")
    envelope = ""
    if raw.startswith(b"From ") and not HEADER_LINE.match(raw):
        line, _, raw = raw.partition(b"\n")
        envelope = " ".join(line.decode("latin-1").split()[2:])
    if not HEADER_LINE.match(raw):
        return Message(body=decode(raw), malformed="yes", stamps=(envelope,))
    raw = raw.rstrip(b"\n") + b"\n"
    head = raw[: raw.find(b"\n\n") + 1 or None]
    if unwrap and WRAPPED.search(head) and (original := _original(raw)):
        return read_message(original, unwrap)
    found = _Found()
    headers, body, malformed = _parsed(raw, head, found)
    subject, sender, received, date = headers
    return Message(
        subject,
        body,
        sender,
        "yes" if malformed else "no",
        head.decode("latin-1"),
        "\n".join(found.html),
        "\n".join(found.attachments),
        (received.rpartition(";")[2], envelope, date),
    )


def _original(raw: bytes) -> bytes | None:
    """SpamAssassin delivers what it flags as an attachment to its report."""
    with suppress(ParseError):
        for part in parse_email_tree(raw, mode="lazy").children:
            if "x-spam-type=original" in _header(part, "Content-Type"):
                return part.content
    return None


def _mended(head: bytes, raw: bytes) -> bytes:
    """8-bit headers are in the charset of the text, where the parser would take them for Latin-1."""
    head = ENCODED_WORD.sub(_escaped, head)
    declared = CHARSET.search(raw[:CHARSET_WITHIN].decode("latin-1"))
    is_utf8 = head.decode(errors="replace").encode() == head
    return head if is_utf8 or not declared else _decoded(head, declared[0]).encode()


def _parsed(raw: bytes, head: bytes, found: _Found) -> tuple[list[str], str, bool]:
    """The values of HEADERS_READ, the text, and whether the message is malformed."""
    rest, headers = len(head) + 1, None
    if len(raw) > 2 * MOST_ENCODED_WORDS and raw.count(b"=?") > MOST_ENCODED_WORDS:
        # Decoding a header takes time in the square of their number.
        return _raw_headers(decode(head)), decode(raw[rest:]), True
    try:
        mended = raw if head.isascii() else _mended(head, raw) + raw[len(head) :]
        root = parse_email_tree(mended, mode="lazy")
        headers = [_header(root, name) for name in HEADERS_READ]
        body = _text_of(root, found)
        if body.strip() or not _lost_its_body(root, raw):
            return headers, body, False
    except ParseError:
        found.html, found.attachments = [], []
        body = _leniently(raw, found)
    return headers or _raw_headers(decode(head)), body.strip() or decode(raw[rest:]), True


def _raw_headers(lines: str) -> list[str]:
    values = {name.title(): value for name, value in RAW_HEADER.findall("\n" + lines)[::-1]}
    return [FOLD.sub(" ", values.get(name, "")).strip() for name in HEADERS_READ]


def _escaped(word: re.Match[bytes]) -> bytes:
    """The parser drops an 8-bit byte that should have been written as =F6."""
    return re.sub(rb"[\x80-\xff]", lambda byte: b"=%02X" % byte[0][0], word[0])


def _leniently(raw: bytes, found: _Found) -> str:
    """The standard parser is slow, but it mends broken base64, such as that with a list's footer."""
    try:
        parts = [part for part in message_from_bytes(raw).walk() if part.get_content_maintype() == "text"]
    except RecursionError:
        return ""
    texts = []
    for part in parts:
        content = cast(bytes, part.get_payload(decode=True) or b"")
        texts.append(
            _leaf_text(part.get_content_type(), content, str(part.get("Content-Type", "")), found, True)
        )
    return "\n\n".join(texts)


def _plain_lines(data: bytes) -> bytes:
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n")
        data = data if b"\n" in data else data.replace(b"\r", b"\n")
    return QUOTED_FROM.sub(b"\nFrom ", data) if b">From " in data else data


def _header(part: PyLazyMimePart, name: str) -> str:
    """The first value of a header. The parser keeps each name in the case that the sender used."""
    headers = part.headers
    if (values := headers.get(name)) is None:
        name = name.lower()
        values = next((headers[key] for key in headers if key.lower() == name), [""])
    return values[0]


def _lost_its_body(root: PyLazyMimePart, raw: bytes) -> bool:
    """A multipart whose boundary never appears parses without complaint, as a message with no parts."""
    is_empty_container = root.content_type.startswith("multipart") and not root.children
    return is_empty_container and bool(raw.partition(b"\n\n")[2].strip())


def _text_of(part: PyLazyMimePart, found: _Found, wanted: bool = True) -> str:
    """The readable text of a part and all below it."""
    kind, children = part.content_type, part.children
    if kind == "multipart/alternative":
        texts: list[str] = []
        for child in sorted(children, key=lambda child: child.content_type != "text/plain"):
            # A line such as "view this in a browser" stands in for the text, and does not say it.
            is_read = child.content_type == "text/plain" or sum(map(len, texts)) < SHORT_TEXT
            text = _text_of(child, found, wanted and is_read).strip()
            texts += [text] if text and is_read and text not in texts else []
        return "\n\n".join(texts)
    if children:
        texts = [_header(children[0], "Subject")] if part.is_message else []
        texts += [_text_of(child, found, wanted).strip() for child in children]
        return "\n\n".join(filter(None, texts))
    is_text = kind.startswith("text") or "/" not in kind
    if part.filename or not (is_text or kind.startswith("multipart")):
        found.attachments.append(" ".join([kind, *part.filename.split()]))
    return (
        _leaf_text(kind, part.content or b"", _header(part, "Content-Type"), found, wanted) if is_text else ""
    )


def _leaf_text(kind: str, content: bytes, content_type: str, found: _Found, wanted: bool) -> str:
    text = _decoded(content, content_type)
    if kind == "text/html":
        found.html.append(text.replace("\r", "").strip())
        return read_html(text) if wanted else ""
    return text


def _decoded(content: bytes, content_type: str) -> str:
    declared = CHARSET.search(content_type)
    charset = declared and REAL_CHARSETS.get(declared[1].lower(), declared[1])
    try:
        text = decode(content, charset or None)
        text.encode()  # odd codecs such as UTF-7 can yield half a surrogate pair
    except (LookupError, ValueError):
        text = decode(content)
    return re.sub(r"(?m)^>+From ", "From ", text) if ">From " in text else text
