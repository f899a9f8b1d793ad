"""The spam filter beside bogofilter, which must be installed.

python benchmarks/spam.py loss | disguises | blocks | speed
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from email import message_from_bytes
from pathlib import Path
from random import Random
from statistics import median

import numpy as np
import polars as pl
from sets import open_set, print_header, print_row
from sklearn.metrics import average_precision_score
from timing import NEXTMOVE, measured

import nextmove
from nextmove.features.blocks import USUAL_FOR_MAIL
from nextmove.recipe.recipe import Linear, Recipe

TELLING_WORDS, MESSAGES = 500, 60_000
EVERY_BLOCK = Recipe((*USUAL_FOR_MAIL, "body", "routing"))
PLAIN_WORDS = Recipe(("words",), learners=(Linear(),))


def swapped(letters: str, others: str) -> Callable[[str, Random], str]:
    table = dict(zip(letters, others, strict=True))
    return lambda word, random: "".join(table.get(one, one) if random.random() < 0.7 else one for one in word)


def inside(change: Callable[[str, str], str]) -> Callable[[str, Random], str]:
    return lambda word, random: change(word[: (at := random.randrange(1, len(word) - 1))], word[at:])


DISGUISES = {
    "Digits and symbols": swapped("aeiost", "@3105+"),
    "Spaced": lambda word, _: " ".join(word),
    "Dotted": lambda word, _: ".".join(word),
    "Split": inside(lambda head, tail: f"{head} {tail}"),
    "Look-alike letters": swapped("aceopxy", "асеорху"),
    "Zero-width": lambda word, _: "\u200b".join(word),
    "A letter dropped": inside(lambda head, tail: head + tail[1:]),
    "Letters swapped": inside(lambda head, tail: head + tail[1] + tail[0] + tail[2:]),
    "Accents": swapped("aeiou", "àéïõü"),
}


def files_of(folder: Path) -> tuple[list[Path], np.ndarray]:
    files = sorted(folder.rglob("*.eml"))
    return files, np.array([file.parent.name == "spam" for file in files])


def bogofilter(home: Path, flags: str, files: list[Path]) -> str:
    command = ["bogofilter", "-C", "-d", home, "-b", flags]
    return subprocess.run(command, input="\n".join(map(str, files)), text=True, capture_output=True).stdout


def trained_bogofilter(folder: Path, home: Path) -> Callable[[list[Path]], np.ndarray]:
    home.mkdir()
    for name, flag in (("spam", "-s"), ("ham", "-n")):
        bogofilter(home, flag, sorted((folder / name).iterdir()))
    return lambda files: np.array(
        [float(line.split()[-1]) for line in bogofilter(home, "-TT", files).splitlines()]
    )


def scorer(model: nextmove.Model) -> Callable[[list[Path]], np.ndarray]:
    return lambda files: model.predict_proba([file.read_bytes() for file in files])[:, 1]


def enron_as_mail(scratch: Path) -> Path:
    """Another corpus, with no headers but the subject. Three mailboxes train, and the other three test."""
    rows = pl.read_csv(open_set("enron-spam").side("train"), infer_schema=False).unique(
        "text", keep="first", maintain_order=True
    )
    for number, (text, label, box) in enumerate(
        rows.select("text", "label", pl.col("source").rank("dense")).rows()
    ):
        subject, _, body = (text or "").partition("\n")
        path = scratch / "enron" / ("train" if box <= 3 else "test") / label / f"{number}.eml"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"Subject: {subject}\nContent-Type: text/plain; charset=utf-8\n\n{body}\n", "utf-8")
    return scratch / "enron"


def loss(scratch: Path) -> None:
    print_header(
        "Test side", "Our loss", "bogofilter's", "Ratio", "`--max-fpr 0.01`: false positives", "Recall"
    )
    for root in (open_set("spamassassin").side("train").parent, enron_as_mail(scratch)):
        files, truth = files_of(root / "test")
        model = nextmove.run(root / "train", positive="spam", max_fpr=0.01, workspace=None).model
        scorers = scorer(model), trained_bogofilter(root / "train", scratch / f"{root.name} words")
        ours, theirs = (1 - average_precision_score(truth, score(files)) for score in scorers)
        flagged = model.predict([file.read_bytes() for file in files]) == "spam"
        rates = (f"{flagged[own].mean():.1%}" for own in (~truth, truth))
        print_row(root.name, f"{ours:.4f}", f"{theirs:.4f}", f"{ours / theirs:.2f}", *rates)


def telling_words(folder: Path) -> set[str]:
    """The words of four letters or more that most mark the training spam."""
    (files, truth), counts = files_of(folder), (Counter(), Counter())
    for file, is_spam in zip(files, truth, strict=True):
        body = re.sub(r"<[^>]*>", " ", file.read_text("latin-1").partition("\n\n")[2].lower())
        counts[int(is_spam)].update(set(re.findall(r"\b[a-z]{4,15}\b", body)))
    leans = {
        word: own / truth.sum() - 2 * counts[0][word] / (~truth).sum() for word, own in counts[1].items()
    }
    return set(sorted(leans, key=lambda word: (-leans[word], word))[:TELLING_WORDS])


def disguised(raw: bytes, words: set[str], disguise: Callable[[str, Random], str]) -> bytes:
    """In the subject and in every text part, but not inside tags, entities or addresses."""
    message, random = message_from_bytes(raw), Random(0)

    def changed(text: str) -> str:
        def one(found: re.Match) -> str:
            return disguise(found[0].lower(), random) if found[0].lower() in words else found[0]

        return re.sub(r"<[^>]*>|&\w+;|\S*(?:://|@)\S*|[A-Za-z]+", one, text)

    for part in message.walk():
        if part.get_content_maintype() == "text" and (content := part.get_payload(decode=True)).isascii():
            del part["Content-Transfer-Encoding"]
            part.set_param("charset", "utf-8")
            part["Content-Transfer-Encoding"] = "8bit"
            part.set_payload(changed(content.decode()).encode().decode("ascii", "surrogateescape"))
    if isinstance(subject := message["Subject"], str) and "=?" not in subject:
        message.replace_header("Subject", changed(" ".join(subject.split("\n"))))
    return message.as_bytes()


def disguises(scratch: Path) -> None:
    """Each filter's threshold flags 1% of the test ham."""
    data = open_set("spamassassin")
    (files, truth), words = files_of(data.side("test")), telling_words(data.side("train"))
    ours, plain = (
        nextmove.run(data.side("train"), recipe=own, workspace=None).model for own in (None, PLAIN_WORDS)
    )
    scorers = scorer(ours), trained_bogofilter(data.side("train"), scratch / "words"), scorer(plain)
    cuts = [np.quantile(score(files)[~truth], 0.99) for score in scorers]
    ways = {"None": lambda word, _: word, **DISGUISES}
    ways["Any of those"] = lambda word, random: random.choice(list(DISGUISES.values()))(word, random)
    print_header("Disguise", "Our recall", "bogofilter's", "Plain words'")
    spam = [file.read_bytes() for file in np.array(files)[truth]]
    paths = [scratch / f"{number}.eml" for number in range(len(spam))]
    for name, way in ways.items():
        for path, raw in zip(paths, spam, strict=True):
            path.write_bytes(disguised(raw, words, way))
        print_row(
            name, *(f"{np.mean(score(paths) > cut):.1%}" for score, cut in zip(scorers, cuts, strict=True))
        )


def blocks(_: Path) -> None:
    """On the held-out rows of the train side, with a paired bootstrap."""
    folder = open_set("spamassassin").side("train")
    usual = nextmove.run(folder, recipe=EVERY_BLOCK, workspace=None).details.facts.recipe

    def without(name: str, *instead: str) -> Recipe:
        return replace(usual, features=(*instead, *(one for one in usual.features if one != name)))

    alone = replace(usual, features=("words",))
    names = ("pairs", "characters", "disguises", "body", "routing")
    changes = {f"`{name}`, to all the others": (without(name), usual) for name in names}
    changes |= {
        f"`{name}`, to words alone": (alone, replace(usual, features=("words", name))) for name in names
    }
    changes["`stems` in place of words alone"] = alone, replace(usual, features=("stems",))
    for size in (100, 10_000, 50_000):
        changes[f"`vocabulary = {size}`, on words alone"] = alone, replace(alone, vocabulary=size)
    held = {
        one: nextmove.run(folder, recipe=one, workspace=None).held_out
        for pair in changes.values()
        for one in pair
    }
    truth = (held[usual]["truth"] == "spam").to_numpy()
    draws = [np.arange(len(truth)), *np.random.default_rng(0).integers(len(truth), size=(500, len(truth)))]
    merits = {
        recipe: np.array(
            [average_precision_score(truth[rows], own["p_spam"].to_numpy()[rows]) for rows in draws]
        )
        for recipe, own in held.items()
    }
    print_header("Adding", "Loss before", "After", "Gain in average precision")
    for name, (before, after) in changes.items():
        gain, *others = merits[after] - merits[before]
        low, high = np.quantile(others, [0.025, 0.975])
        losses = (f"{1 - merits[one][0]:.4f}" for one in (before, after))
        print_row(name, *losses, f"{gain:+z.4f} ({low:+z.4f} to {high:+z.4f})")


def speed(scratch: Path) -> None:
    folder = open_set("spamassassin").side("train")
    files, many = files_of(folder.parent)[0], scratch / "many"
    many.mkdir()
    for number in range(MESSAGES):
        (many / f"{number}.eml").write_bytes(files[number % len(files)].read_bytes())
    os.sync()
    for name, recipe in (("The default", Recipe()), ("Every block", EVERY_BLOCK)):
        nextmove.run(folder, recipe=recipe, workspace=scratch / name)
    score, times = (
        trained_bogofilter(folder, scratch / "words"),
        {"The default": [], "Every block": [], "": []},
    )
    for _ in range(3):
        start = time.perf_counter()
        score(list(many.iterdir()))
        times[""].append(time.perf_counter() - start)
        for name in filter(None, times):
            command = (*NEXTMOVE, "predict", many, "-w", scratch / name, "-o", scratch / "out.csv")
            times[name].append(measured(*command)[0])
    theirs, (files, truth) = median(times.pop("")), files_of(folder.parent / "test")
    print_header("Recipe", "Test loss", f"`predict` on {MESSAGES:,}", "`bogofilter -b`", "Ratio")
    for name, own in times.items():
        chances = scorer(nextmove.load(scratch / name / "runs/1/model.nextmove"))(files)
        loss, ours = 1 - average_precision_score(truth, chances), median(own)
        print_row(name, f"{loss:.4f}", f"{ours:.1f} s", f"{theirs:.1f} s", f"{theirs / ours:.1f}×")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as place:
        {"loss": loss, "disguises": disguises, "blocks": blocks, "speed": speed}[sys.argv[1]](Path(place))
