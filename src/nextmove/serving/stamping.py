"""A probability as SpamAssassin's points and headers, spliced into a message that is otherwise untouched."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from nextmove.base.errors import InputError
from nextmove.base.phrases import listing
from nextmove.data.cells import fold
from nextmove.data.labels import match_class
from nextmove.data.message import takes_text
from nextmove.metrics.decision import Threshold
from nextmove.model.parts import Parts

REQUIRED, FEWEST_POINTS, MOST_POINTS = 5.0, -20.0, 30.0
RULE = "NEXTMOVE"
SPAM_NAMES = ("spam", "junk", "phishing", "1", "true", "yes")
HAM_NAMES = ("ham", "not spam", "inbox", "legit", "ok", "good")
_OURS = re.compile(
    rb"^X-Spam-(?:Flag|Status|Level|Checker-Version)[ \t]*:.*(?:\n[ \t].*)*\n?", re.IGNORECASE | re.MULTILINE
)
_ENVELOPE = re.compile(rb"From (?![ \t]*:).*\n")
# As `read_message` finds it: each line may end in LF or in CRLF.
_BLANK_LINE = re.compile(rb"(?:\A|\n)\r?\n")
# spamc joins a HEADERS reply to what follows this, so a reply that ended sooner would lose lines.
_SPAMC_BLANK_LINE = re.compile(rb"\A\r?\n|\n\n|\r\n\r\n")


@dataclass(frozen=True)
class Verdict:
    is_spam: bool
    points: float  # to one decimal, and at least REQUIRED exactly for spam
    probability: float

    def headers(self) -> list[str]:
        status = (
            f"{'Yes' if self.is_spam else 'No'}, score={self.points:.1f} required={REQUIRED:.1f} "
            f"tests={RULE} probability={self.probability:.6f}"
        )
        return [
            *["X-Spam-Flag: YES"] * self.is_spam,
            f"X-Spam-Status: {status}",
            f"X-Spam-Level: {'*' * int(self.points)}",
            "X-Spam-Checker-Version: nextmove",
        ]


class Scale:
    """The threshold is worth 5 points, and each further point multiplies the odds by e."""

    def __init__(self, parts: Parts, spam: str | None) -> None:
        self.classes, decision = parts.schema.classes, parts.decision
        if not takes_text(parts.schema):
            raise InputError(
                "This model cannot score mail. Use one that learned from mail, or from one text."
            )
        self.spam = _spam_class(parts, spam)
        self._bar = 0.0
        if isinstance(decision, Threshold):
            self._bar = _log_odds(decision.value) * (1 if decision.positive == self.spam else -1)

    def verdict(self, label: int, probabilities: Sequence[float]) -> Verdict:
        chance, is_spam = probabilities[self.spam], label == self.spam
        points = math.floor(10 * (REQUIRED + _log_odds(chance) - self._bar)) / 10
        # Exim compares the points itself, so rounding must not change the verdict.
        low, high = (REQUIRED, MOST_POINTS) if is_spam else (FEWEST_POINTS, REQUIRED - 0.1)
        return Verdict(is_spam, min(max(points, low), high), chance)


def _spam_class(parts: Parts, given: str | None) -> int:
    """Not simply the positive class: where ham is the rarer, that is ham."""
    classes = parts.schema.classes
    if given is not None:
        return classes.index(match_class(given, classes))
    names = [fold(name) for name in classes]
    spam, ham = ([names.index(name) for name in usual if name in names] for usual in (SPAM_NAMES, HAM_NAMES))
    if spam and (len(classes) == 2 or names[spam[0]].isalpha()):
        return spam[0]
    if ham and len(classes) == 2:
        return 1 - ham[0]
    raise InputError(f"It is not plain which of {listing(classes)} is spam. Name it with --spam CLASS.")


def _log_odds(chance: float) -> float:
    chance = min(max(chance, 1e-15), 1 - 1e-15)
    return math.log(chance / (1 - chance))


def stamped(message: bytes, verdict: Verdict) -> tuple[bytes, bytes]:
    """The headers as far as spamc takes them, and the rest. Ours come first, and replace any that arrived."""
    start = envelope.end() if (envelope := _ENVELOPE.match(message)) else 0
    text = message[start:]
    end, cut = (
        blank.end() if (blank := one.search(text)) else len(text) for one in (_BLANK_LINE, _SPAMC_BLANK_LINE)
    )
    ending = "\r\n" if text[: text.find(b"\n") + 1].endswith(b"\r\n") else "\n"
    ours = "".join(line + ending for line in verdict.headers()).encode()
    return message[:start] + ours + _OURS.sub(b"", text[:end]) + text[end:cut], text[cut:]
