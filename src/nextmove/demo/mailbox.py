"""A generated mailbox. Newsletters sound like spam and some spam poses as work, so mistakes happen."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from pathlib import Path
from random import Random

TRAINING_MESSAGES, FRESH_MESSAGES = 1500, 300
START = datetime(2026, 1, 5, tzinfo=UTC)

_FILLERS = {
    "thing": ["budget", "roadmap", "contract", "release", "invoice", "survey", "schedule", "audit", "draft"],
    "day": ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "tomorrow", "next week"],
    "goods": ["watches", "pills", "laptops", "shoes", "tickets", "books", "garden tools", "software"],
    "number": [str(number) for number in range(10, 95, 5)],
}
_PHRASES = {
    "work": [
        "Can we go over the {thing} on {day}?",
        "I have attached the {thing} with my comments.",
        "The meeting about the {thing} moves to {day}.",
        "Please check page {number} of the {thing}.",
        "Thanks for sending the {thing} so quickly.",
        "Lunch on {day}, after the call?",
        "We still need a decision on the {thing}.",
    ],
    "shop": [
        "Save {number}% on {goods} until {day}.",
        "New {goods} have just arrived.",
        "Free delivery on all {goods}.",
        "See our best offers on {goods}.",
        "Click here to unsubscribe.",
        "Your order of {goods} is on its way.",
    ],
    "pitch": [
        "Cheap {goods}, no questions asked!!!",
        "You have WON ${number},000. Claim your prize now.",
        "Earn ${number}00 a day from home.",
        "Confirm your password or your account closes on {day}.",
        "Guaranteed loan, approved in {number} minutes.",
        "Wire the fee of ${number} today.",
    ],
}
# Each kind of message: its label, how common it is, and how much it draws on each stock of phrases.
_KINDS: list[tuple[str, int, dict[str, float]]] = [
    ("ham", 55, {"work": 20, "shop": 1, "pitch": 0.1}),
    ("ham", 17, {"work": 1, "shop": 12, "pitch": 1}),
    ("spam", 22, {"work": 0.5, "shop": 4, "pitch": 8}),
    ("spam", 6, {"work": 4, "shop": 1, "pitch": 5}),
]
_SENDERS = ["office", "team", "info", "news", "sales", "support", "accounts"]
_DOMAINS = ["example.com", "example.org", "example.net"]


def write_mailbox(folder: Path) -> tuple[Path, Path]:
    # Only `random()` is promised to give the same numbers on every Python, and `choices` uses nothing else.
    random = Random(0)
    training, fresh = folder / "generated-mail", folder / "new-generated-mail"
    boxes: dict[Path, list[str]] = {}
    for number in range(TRAINING_MESSAGES + FRESH_MESSAGES):
        label, _, stocks = random.choices(_KINDS, [kind[1] for kind in _KINDS])[0]
        box = (training if number < TRAINING_MESSAGES else fresh) / f"{label}.mbox"
        boxes.setdefault(box, []).append(_message(random, label, stocks, START + timedelta(hours=2 * number)))
    for box, messages in boxes.items():
        box.parent.mkdir(exist_ok=True)
        box.write_text("".join(messages))
    return training, fresh


def _message(random: Random, label: str, stocks: dict[str, float], sent: datetime) -> str:
    def pick(options: list[str]) -> str:
        return random.choices(options)[0]

    sentences = [_sentence(pick, random.choices(list(stocks), list(stocks.values()))[0]) for _ in range(7)]
    sender = f"{pick(_SENDERS)}@{pick(_DOMAINS)}"
    body = "\n".join(sentences[1 : 4 + int(4 * random.random())])
    # Most spam, and a little ham, comes from a relay that has no reverse name.
    is_nameless = random.random() < (0.93 if label == "spam" else 0.01)
    relay = "unknown [203.0.113.9]" if is_nameless else "mail.example.com [192.0.2.7]"
    return (
        f"From {sender} {sent.ctime()}\n"
        f"Received: from mail.example.com ({relay}) by mx.example.com; {format_datetime(sent)}\n"
        f"From: {sender}\nTo: inbox@example.com\n"
        f"Date: {format_datetime(sent)}\nSubject: {sentences[0]}\n"
        f"X-Generated-By: nextmove demo; this is not real mail\n\n{body}\n\n"
    )


def _sentence(pick: Callable[[list[str]], str], stock: str) -> str:
    return pick(_PHRASES[stock]).format(**{name: pick(options) for name, options in _FILLERS.items()})
