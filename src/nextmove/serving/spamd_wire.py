"""The requests and replies of SpamAssassin's spamd protocol, as spamc and Exim speak it."""

import asyncio
import re
from typing import NamedTuple

from nextmove.serving.limits import MOST_HEAD_BYTES, Refusal
from nextmove.serving.stamping import REQUIRED, RULE, Verdict, stamped

SCANS = ("CHECK", "SYMBOLS", "REPORT", "REPORT_IFSPAM", "PROCESS", "HEADERS")
_FIRST_LINE = re.compile(rb"([A-Z_]+) SPAMC/(\d{1,3})\.(\d{1,3})\r?\n")
_SYSEXITS = {403: 77, 413: 65, 500: 70, 503: 75}  # by HTTP status; any other is a protocol fault, 76
OK = "SPAMD/1.1 0 EX_OK"


class Request(NamedTuple):
    verb: str
    version: tuple[int, int]
    headers: dict[str, str]


async def read_request(reader: asyncio.StreamReader) -> Request:
    try:
        first = _FIRST_LINE.fullmatch(await reader.readline())
        if not first or (verb := first[1].decode()) not in (*SCANS, "PING", "SKIP", "TELL"):
            raise Refusal(400, "The first line is not a spamc request, such as CHECK SPAMC/1.5.")
        headers, size = {}, 0
        while line := (await reader.readline()).rstrip(b"\r\n"):
            name, colon, value = line.decode("latin-1").partition(":")
            if not colon or (size := size + len(line)) > MOST_HEAD_BYTES:
                raise ValueError
            headers[name.lower()] = value.strip()
    except ValueError:
        raise Refusal(400, "A header line is malformed, or the headers are too long.") from None
    return Request(verb, (int(first[2]), int(first[3])), headers)


def told_label(headers: dict[str, str], classes: tuple[str, ...], spam: int) -> tuple[str | None, str]:
    """The label, None to forget, and the header that acknowledges it."""
    kind, sets, removes = (headers.get(name, "").lower() for name in ("message-class", "set", "remove"))
    if "local" in removes and "local" not in sets:
        return None, "DidRemove: local"
    if "local" in removes or "local" not in sets or kind not in ("spam", "ham"):
        raise Refusal(400, "TELL takes Remove: local, or Set: local with a Message-class of spam or ham.")
    if kind == "ham" and len(classes) > 2:
        raise Refusal(400, "The model has several classes that are not spam. Use nextmove learn --as CLASS.")
    return classes[spam if kind == "spam" else 1 - spam], "DidSet: local"


def scan_reply(request: Request, message: bytes, verdict: Verdict) -> bytes:
    header = f"Spam: {verdict.is_spam} ; {verdict.points:.1f} / {REQUIRED:.1f}"
    if request.verb == "CHECK":
        return reply_head(OK, header)
    is_old = request.version < (1, 3)
    if request.verb in ("PROCESS", "HEADERS"):
        head, rest = stamped(message, verdict)
        body = head + rest if request.verb == "PROCESS" else head
        return reply_head(OK, f"Content-length: {len(body)}", header) + body
    if request.verb == "SYMBOLS":
        body = (RULE + "\r\n" * is_old).encode()
    else:
        report = f"nextmove: {verdict.points:.1f} points, {REQUIRED:.1f} required, "
        report += f"probability={verdict.probability:.6f}\n"
        body = report.encode() if verdict.is_spam or request.verb == "REPORT" else b""
    # Exim, which speaks 1.2, cannot parse a reply with a length.
    return reply_head(OK, *[f"Content-length: {len(body)}"] * (not is_old), header) + body


def reply_head(*lines: str) -> bytes:
    return "\r\n".join((*lines, "", "")).encode()


def error_reply(refusal: Refusal) -> bytes:
    reason = " ".join(str(refusal).split())[:200]
    return f"SPAMD/1.0 {_SYSEXITS.get(refusal.status, 76)} {reason}\r\n".encode("ascii", "replace")
