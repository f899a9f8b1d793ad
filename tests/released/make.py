"""Store a small workspace of today's format, with what its models say: python tests/released/make.py NAME"""

import json
import os
import shutil
import sys
from pathlib import Path

import polars as pl

import nextmove
from nextmove.recipe.recipe import Boosting, ExtraTrees, Kernel, Linear, NaiveBayes, Recipe
from nextmove.review.sitting import open_desk

sys.path.append(str(Path(__file__).parent.parent))
from samples import patients, tickets, write_shapes

SCRIPTS = ["Žluťoučký KŮŇ", "免费中奖，快来", "हिन्दी भाषा।", "ＦＲＥＥ $5 🎉", "", "İstanbul Straße ΣΟΦΟΣ"]
RECIPE = Recipe(
    opening=24, learners=(Linear(), NaiveBayes(), Boosting(rounds=8), ExtraTrees(trees=3, leaf_rows=4))
)
MAIL_RECIPE = Recipe(("stems", "pairs", "characters", "routing", "body", "disguises"), opening=12, reach=30)
IMAGE_RECIPE = Recipe(("gradients", "colours"), learners=(Linear(), Kernel(landmarks=4)))


def leaky_patients(count):
    return patients(count).with_columns(after=pl.col("label") == "sick")


def with_scripts(frame):
    return frame.with_columns(text=pl.Series(SCRIPTS * (len(frame) // 6)) + " " + pl.col("text").str.tail(16))


def messages(count, seed):
    return [
        (label, f"From: {channel}@example.com\nSubject: {text[:9]}\n"
         "Content-Type: text/html; charset=utf-8\n\n"
         f'<p>{text}</p><a href="http://example.com/{channel}">m<b>or</b>e</a>\n')
        for text, channel, label in with_scripts(tickets(count, seed, 2))["text", "channel", "label"].rows()
    ]  # fmt: skip


def trained():
    """Each run, with rows for it to score."""
    for number, (label, message) in enumerate(messages(48, 0)):
        Path("mail", label).mkdir(parents=True, exist_ok=True)
        Path("mail", label, f"{number}.eml").write_text(message, "utf-8")
    two_classes, leaky = with_scripts(tickets(12, 1, 2)), leaky_patients(120)
    yield nextmove.run(with_scripts(tickets(60)), recipe=RECIPE, unsure=0.2), with_scripts(tickets(12, 1))
    yield nextmove.run(with_scripts(tickets(60, 0, 2)), recipe=RECIPE), two_classes
    yield nextmove.threshold(max_fpr=0.01, unsure=0.2, prevalence=0.1), two_classes
    yield nextmove.run(leaky, learner="linear"), leaky.head(12)
    yield nextmove.run("mail", recipe=MAIL_RECIPE), [message for _, message in messages(12, 1)]
    images = sorted(write_shapes(Path("images"), each=2, seed=1).rglob("*.png"))
    yield nextmove.run(write_shapes(Path("shapes"), each=8), recipe=IMAGE_RECIPE), list(map(str, images))


def add_what_people_gave():
    """A tag and a correction on run 2, two promotions, and feedback."""
    desk = open_desk(run=2, data=with_scripts(tickets(60, 0, 2)))
    desk.change(0, "tag", "Žluťoučký", "tab")
    desk.change(1, "label", desk.card(1)["said"], "tab")
    for number in (1, 2):
        nextmove.promote(run=number, force=True)
    nextmove.learn(with_scripts(tickets(12, 2, 2)))


def main(name):
    folder = Path(__file__).resolve().parent / name
    folder.mkdir()
    os.chdir(folder)
    expected = []
    for run, rows in trained():
        rows = rows if isinstance(rows, list) else json.loads(rows.drop("label").write_json())
        said = run.model.predictions(rows).to_dicts()
        expected.append({"run": run.number, "metric": run.metric.value, "rows": rows, "said": said})
    Path("expected.json").write_text(json.dumps(expected, ensure_ascii=False), "utf-8")
    add_what_people_gave()
    workspace = Path("nextmove-work").rename("workspace")
    for summary in workspace.glob("runs/*/run.json"):
        # A stored run names its input by this machine's path.
        summary.write_text(summary.read_text().replace(str(folder), ""))
        summary.with_name("report.html").unlink()
    (workspace / ".gitignore").unlink()
    for spent in ("mail", "shapes", "workspace/cache"):
        shutil.rmtree(spent)


if __name__ == "__main__":
    main(*sys.argv[1:])
