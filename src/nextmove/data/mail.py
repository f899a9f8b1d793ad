"""One raw message to one row. A new column is a field of Message and a line of MAIL_COLUMNS."""

import math
import re
from email.utils import mktime_tz, parsedate_tz

from fast_mail_parser import ParseError, PyLazyMimePart, parse_email_tree

from nextmove.data.decoding import decode
from nextmove.data.html import read_html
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
RAW_HEADER = re.compile(r"^([!-9;-~]+)[ \t]*:(.*(?:\n[ \t].*)*)", re.MULTILINE)
ZONE_COMMENT = re.compile(r"\(.*")


def read_message(raw: bytes) -> Message:
    raw = _plain_lines(raw).removeprefix(b"\xef\xbb\xbf").lstrip(b"\n")
    envelope = ""
    if raw.startswith(b"From ") and not HEADER_LINE.match(raw):
        line, _, raw = raw.partition(b"\n")
        envelope = " ".join(line.decode("latin-1").split()[2:])
    if not HEADER_LINE.match(raw):
        return Message(body=decode(raw), malformed="yes", time=_timestamp(envelope))
    raw = raw.rstrip(b"\n") + b"\n"
    links: list[str] = []
    try:
        root = parse_email_tree(raw, mode="lazy")
        headers = [_header(root, name) for name in HEADERS_READ]
        body = _text_of(root, links)
        malformed = not body.strip() and _lost_its_body(root, raw)
    except ParseError:
        headers, malformed = [], True
    if malformed:
        head, _, body = decode(raw).partition("\n\n")
        found = {name.title(): " ".join(value.split()) for name, value in RAW_HEADER.findall(head)[::-1]}
        headers = headers or [found.get(name, "") for name in HEADERS_READ]
    subject, sender, received, date = headers
    stamps = (received.rpartition(";")[2], envelope, date)
    return Message(
        subject=subject,
        body=body,
        sender=sender,
        links=" ".join(links),
        malformed="yes" if malformed else "no",
        time=next((time for time in map(_timestamp, stamps) if not math.isnan(time)), math.nan),
    )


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


def _text_of(part: PyLazyMimePart, links: list[str], wanted: bool = True) -> str:
    """The readable text of a part and all below it. Adds the targets of any HTML to `links`."""
    kind, children = part.content_type, part.children
    if kind == "multipart/alternative":
        text = ""
        for child in sorted(children, key=lambda child: child.content_type != "text/plain"):
            found = _text_of(child, links, wanted and not text)
            text = text or found.strip()
        return text
    if children:
        texts = [_header(children[0], "Subject")] if part.is_message else []
        texts += [_text_of(child, links, wanted).strip() for child in children]
        return "\n\n".join(filter(None, texts))
    if not kind.startswith("text") and "/" in kind:
        return ""
    text = _decoded(part)
    if kind == "text/html":
        text, targets = read_html(text, wanted)
        links += targets
    return text


def _decoded(part: PyLazyMimePart) -> str:
    content = part.content or b""
    declared = CHARSET.search(_header(part, "Content-Type"))
    charset = declared and REAL_CHARSETS.get(declared[1].lower(), declared[1])
    try:
        text = decode(content, charset or None)
        text.encode()  # odd codecs such as UTF-7 can yield half a surrogate pair
    except (LookupError, ValueError):
        text = decode(content)
    return re.sub(r"(?m)^>+From ", "From ", text) if ">From " in text else text


def _timestamp(stamp: str) -> float:
    try:
        parsed = parsedate_tz(ZONE_COMMENT.sub("", stamp))
        return float(mktime_tz((*parsed[:9], parsed[9] or 0))) if parsed else math.nan
    except (ValueError, OverflowError, IndexError):
        return math.nan
