"""How soon `review` shows the next mistake on a 100,000-row run, and what a report takes. Needs Chromium.

python benchmarks/review.py
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from sets import open_set, print_header, print_row

import nextmove

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from pages import chromium, reviewing
from samples import WORDS, patients

ROWS, TURNS = 100_000, 99
SETS = ("spamassassin", "adult", "banking77", "hymenoptera")
# From the key to the frame after the one that draws the next row. The key also saves that this row was read.
STOPWATCH = """() => {
  let start;
  window.waits = [];
  addEventListener("keydown", (event) => { start = event.timeStamp; }, true);
  const drawn = () => requestAnimationFrame(() => setTimeout(() => waits.push(performance.now() - start)));
  new MutationObserver(drawn).observe(document.getElementById("place"), { childList: true });
}"""


def generated(kind: str) -> pl.DataFrame:
    if kind == "table":
        return patients(ROWS)
    random = np.random.default_rng(0)
    words = np.array(WORDS)[random.integers(len(WORDS), size=(ROWS, 40))]
    is_spam = np.isin(words, WORDS[:3]).any(axis=1) ^ (random.random(ROWS) < 0.05)
    return pl.DataFrame(
        {"text": list(map(" ".join, words.tolist())), "label": np.where(is_spam, "spam", "ham")}
    )


def turn_pages(browser, kind: str, scratch: Path) -> None:
    generated(kind).write_csv(scratch / "train.csv")
    result = nextmove.run(scratch / "train.csv", learner="linear", workspace=scratch / kind)
    start = time.perf_counter()
    with reviewing(scratch / kind) as server:
        page = browser.new_page()
        page.goto(server.url)
        page.wait_for_selector("main:not([hidden])")
        ready = time.perf_counter() - start
        page.evaluate(STOPWATCH)
        for turn in range(TURNS):
            # Each row is tagged first, with no pause, so the tag is still being saved when Enter comes.
            page.keyboard.type(f"tcategory {turn}\n\n" if turn < 5 else f"{turn % 5 + 1}\n")
            page.wait_for_function(f"() => waits.length > {turn}")
        waits = np.quantile(page.evaluate("waits"), [0.5, 0.95, 1])
        page.close()
    size = f"{result.report.stat().st_size / 1000:.0f} kB"
    print_row(kind, f"{ready:.1f} s", *(f"{wait:.0f} ms" for wait in waits), size)


def wide_audit() -> nextmove.Result:
    random = np.random.default_rng(0)
    cells = random.normal(size=(150_000, 65))
    label = cells[:, 0] + 3 * (cells[:, 1] > 1.5) + random.logistic(size=len(cells)) > 1
    frame = pl.DataFrame(cells).with_columns(label=label, score=cells[:, 0] + random.normal(size=len(cells)))
    return nextmove.audit(frame, label="label", score="score")


def main() -> None:
    print_header("100,000 rows", "First row", "Next: median", "95th percentile", "Slowest", "Report")
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        for kind in ("table", "text"):
            turn_pages(browser, kind, Path(scratch))
    print_header("Set", "Report", "Without examples")
    results = {name: nextmove.run(open_set(name).side("train"), workspace=None) for name in SETS}
    for name, result in (results | {"audit of 150,000 rows by 65 columns": wide_audit()}).items():
        print_row(
            name, *(f"{len(result.to_html(examples=own).encode()) / 1000:.0f} kB" for own in (True, False))
        )


if __name__ == "__main__":
    main()
