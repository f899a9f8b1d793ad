"""Store a small workspace of today's format, with what its models say: python tests/released/make.py NAME"""

import json
import os
import shutil
import sys
from pathlib import Path

import polars as pl

import nextmove
from nextmove.recipe.recipe import Boosting, ExtraTrees, Linear, NaiveBayes, Recipe

sys.path.append(str(Path(__file__).parent.parent))
from samples import patients, tickets

SCRIPTS = ["Žluťoučký KŮŇ", "免费中奖，快来", "हिन्दी भाषा।", "ＦＲＥＥ $5 🎉", "", "İstanbul Straße ΣΟΦΟΣ"]
RECIPE = Recipe(
    opening=24, learners=(Linear(), NaiveBayes(), Boosting(rounds=8), ExtraTrees(trees=3, leaf_rows=4))
)


def with_scripts(frame):
    return frame.with_columns(text=pl.Series(SCRIPTS * (len(frame) // 6)) + " " + pl.col("text").str.tail(16))


def messages(count, seed):
    return [
        (label, f"From: {channel}@example.com\nSubject: {text[:9]}\n"
         "Content-Type: text/html; charset=utf-8\n\n"
         f'<p>{text}</p><a href="http://example.com/{channel}">m<b>or</b>e</a>\n')
        for text, channel, label in with_scripts(tickets(count, seed, 2))["text", "channel", "label"].rows()
    ]  # fmt: skip


def main(name):
    folder = Path(__file__).parent / name
    folder.mkdir()
    os.chdir(folder)
    for number, (label, message) in enumerate(messages(48, 0)):
        Path("mail", label).mkdir(parents=True, exist_ok=True)
        Path("mail", label, f"{number}.eml").write_text(message, "utf-8")
    options, leaky = {"workspace": "workspace"}, patients(120).with_columns(after=pl.col("label") == "sick")
    two_classes = with_scripts(tickets(12, 1, 2))
    made = [
        (
            nextmove.run(with_scripts(tickets(60)), recipe=RECIPE, unsure=0.2, **options),
            with_scripts(tickets(12, 1)),
        ),
        (nextmove.run(with_scripts(tickets(60, 0, 2)), recipe=RECIPE, **options), two_classes),
        (nextmove.threshold(max_fpr=0.01, unsure=0.2, prevalence=0.1, **options), two_classes),
        (nextmove.run(leaky, learner="linear", **options), leaky.head(12)),
        (
            nextmove.run("mail", recipe=Recipe(opening=12), **options),
            [message for _, message in messages(12, 1)],
        ),
    ]
    expected = []
    for run, rows in made:
        rows = rows if isinstance(rows, list) else json.loads(rows.drop("label").write_json())
        expected.append(
            {
                "run": run.number,
                "metric": run.metric.value,
                "rows": rows,
                "said": run.model.predictions(rows).to_dicts(),
            }
        )
    Path("expected.json").write_text(json.dumps(expected, ensure_ascii=False), "utf-8")
    # A stored run names its input by this machine's path.
    summary = made[-1][0].folder / "run.json"
    summary.write_text(json.dumps(json.loads(summary.read_text()) | {"inputs": {"data": "/mail"}}))
    Path("workspace/.gitignore").unlink()
    for spent in ("mail", "workspace/cache"):
        shutil.rmtree(spent)


if __name__ == "__main__":
    main(*sys.argv[1:])
