"""The HTML report and the one-screen summary."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from rich.cells import cell_len
from samples import messages, noise_texts, patients
from selectolax.lexbor import LexborHTMLParser as Page

import nextmove
from nextmove.data.dataset import Column, Dataset, Kind, Schema
from nextmove.data.images import Picture
from nextmove.diagnose.advice import Advice, Basis
from nextmove.diagnose.findings import Finding
from nextmove.diagnose.telling import marked
from nextmove.loop.exhibits import ROOM
from nextmove.metrics.estimate import Gain
from nextmove.report.exhibits import Exhibit, Exhibits
from nextmove.report.html import report_html
from nextmove.report.rows import row_view

MOVES = (
    Advice(
        "first", "the first move", Basis.MEASURED, Gain(0.02, 0.01, 0.03), True, "~1 s", "nextmove apply a"
    ),
    Advice("second", "the second", Basis.FORECAST, Gain(0.0, -0.01, 0.01), False, "~1 s", "nextmove apply b"),
    Advice("third", "the third", Basis.UNTRIED, None, False, "~1 min", "nextmove try c"),
)


def texts(page, selector):
    return [" ".join(node.text().split()) for node in page.css(selector)]


@pytest.fixture(scope="module")
def result():
    return nextmove.run(patients(1500), learner="linear", workspace=None)


def test_the_report_opens_with_the_verdict_and_the_moves_and_explains_each_plot(result):
    page = Page(replace(result, details=replace(result.details, moves=MOVES)).to_html())
    assert result.details.verdict.message.startswith(texts(page, "h2")[0])
    sections = ["moves", "learning", "groups", "confusion", "tradeoff", "suspects", "findings", "method"]
    assert [node.id for node in page.css("h2[id]")] == sections
    assert len(page.css("figure")) == len(page.css("figcaption")) >= 6
    assert all(words.count(". ") == 0 and words.endswith(".") for words in texts(page, "figcaption"))
    assert texts(page, ".matrix td") == [f"{count:,}" for count in result.details.card.confusion.ravel()]
    # The axis runs from -0.01 to 0.03.
    bars = [(line.attrs["x1"], line.attrs["x2"]) for line in page.css(".interval line")]
    assert bars == [("25.0%", "25.0%"), ("50.0%", "100.0%"), ("25.0%", "25.0%"), ("0.0%", "50.0%")]
    assert "nextmove try c" in texts(page, "details")[0]


def test_the_forecast_band_lies_where_the_axis_says(result):
    chart = Page(result.to_html()).css_first("svg.chart")
    low, *_, high = (float(tick) for tick in texts(chart, "text.y"))
    heights = [float(point.split(",")[1]) for point in chart.css_first("polygon.s1").attrs["points"].split()]
    values = [high - height / 100 * (high - low) - result.details.expected for height in heights]
    gain = result.forecasts[-1].gain
    assert values[2:4] == pytest.approx([gain.low, gain.high], abs=1e-4)


def test_a_groups_word_and_the_word_that_misled_are_marked():
    frame = messages(1200).with_columns(said=pl.col("label"))
    is_planted = pl.int_range(pl.len()) % 20 == 1
    text = pl.when(pl.int_range(pl.len()) % 10 == 1).then(pl.col("text") + " jackpot").otherwise("text")
    frame = frame.with_columns(
        text=text + pl.when(is_planted).then(pl.lit(" Bulletin")).otherwise(pl.lit(" Greeting")),
        said=pl.when(is_planted).then(pl.lit("spam")).otherwise("said"),
    )
    page = Page(nextmove.audit(frame, label="label", predicted="said").to_html())
    assert "“bulletin”" in texts(page, "h3")[0]
    assert {"Bulletin", "jackpot"} <= set(texts(page, ".examples mark"))
    assert len(texts(page, ".examples mark")) <= 12


def test_marks_keep_to_whole_words_unless_the_script_has_no_spaces():
    assert marked("Free carefree (c++)", ["free", "c++"]) == ["", "Free", " carefree (", "c++", ")"]
    assert marked("送餐太慢了", ["慢"]) == ["送餐太", "慢", "了"]


def test_no_examples_leaves_every_row_out_and_the_page_says_which_it_is(cli):
    frame = messages().with_columns(
        text="privateword " + pl.col("text"), id=pl.format("caseno{}", pl.int_range(pl.len()))
    )
    frame.with_columns(frame["label"].scatter([0, 4, 8], "ham"), p=np.linspace(0, 1, 200)).write_csv(
        "train.csv"
    )
    whole = Path(cli("run", "train.csv", "--json").json["report"]).read_text()
    assert "privateword" in whole and "id caseno" in whole and "holds example rows" in whole
    assert Path(cli("report", "-o", "copy.html", "--json").json["report"]).read_text() == whole
    for command in (
        "report --no-examples",
        "audit train.csv --score p --no-examples",
        "run train.csv --no-examples",
        "threshold --threshold 0.4",
    ):
        page = Path(cli(*command.split(), "--json").json["report"]).read_text()
        assert "privateword" not in page and "caseno" not in page and str(Path.cwd()) not in page
        assert "holds no example rows" in page and 'id="threshold"' in page


def test_an_audit_keeps_its_report_and_is_no_run(cli):
    patients().write_csv("scores.csv")
    paths = [cli("audit", "scores.csv", "--score", "dose", "--json").json["report"] for _ in range(2)]
    assert paths == [f"nextmove-work/audits/{number}/report.html" for number in (1, 2)]
    assert cli("runs", "--json").json["runs"] == []
    assert (
        "Report: own.html" in cli("audit", "scores.csv", "--score", "dose", "-o", "own.html", "-w", "new").out
    )
    assert "scores.csv" in Path("own.html").read_text() and not Path("new").exists()
    for output, words in (("scores.csv", "end in .html"), ("absent/own.html", "no folder")):
        refused = cli("audit", "scores.csv", "--score", "dose", "-o", output)
        assert refused.code == 2 and words in refused.err


def test_every_run_of_the_first_release_gets_a_report_and_stays_as_it_was(cli):
    shutil.copytree(Path(__file__).parents[1] / "released/format-1/workspace", "nextmove-work")
    before = sorted(Path("nextmove-work/runs").rglob("*"))
    for run in nextmove.runs():
        page = Page(Path(cli("report", "--run", run["run"], "--json").json["report"]).read_text())
        assert texts(page, ".figures b")[0] == f"{run['metric']['value']:.3f}"
    assert sorted(Path("nextmove-work/runs").rglob("*")) == before


def test_the_report_stays_under_3_mb_with_many_classes_long_texts_and_endless_findings():
    random, rows = np.random.default_rng(0), 6000
    labels = np.char.add("<" * 300, (np.arange(rows) % 1000).astype(str))
    columns = {f"{'&' * 300}{at}": random.normal(size=rows) for at in range(30)}
    columns |= {"label": labels, "said": np.roll(labels, 1)}
    long = pl.Series("text", noise_texts(rows)).scatter(range(0, rows, 500), '"' * 100_000)
    audited = nextmove.audit(pl.DataFrame(columns).with_columns(long), label="label", predicted="said")
    fields = audited.to_dict() | {"findings": [{"code": "leak", "message": '"' * 5000}] * 5000}
    assert len(report_html(fields, audited.exhibits).encode()) < 3_000_000


def test_the_report_stays_under_3_mb_with_ten_groups_of_rows_that_do_not_compress(result):
    noise = np.random.default_rng(0).integers(0, 2, (160, 160, 3), np.uint8) * 255
    cells = {Kind.IMAGE: Picture(noise, (160, 160)).cell(), Kind.TEXT: '"' * 999, Kind.CATEGORY: '"' * 999}
    columns = tuple(Column(f"{at}{kind}" + '"' * 999, kind) for kind in cells for at in range(20))
    frame = pl.DataFrame({column.name: [cells[column.kind]] for column in columns})
    view = row_view(Dataset(Schema(columns, (), "table"), frame, pl.Series(["1"]), np.arange(1)), 0, ROOM)
    rows = (Exhibit('"' * 999, '"' * 999, "&" * 999, view),) * 6
    rate = {"value": 0.5, "low": 0.4, "high": 0.6}
    group = {
        "description": "",
        "share": 0.1,
        "mistakes": 9,
        "rate": rate,
        "rows": 18,
        "lift": 2,
        "most_gain": 0,
    }
    page = report_html(
        result.to_dict() | {"error_groups": [group] * 10}, Exhibits(groups=(rows,) * 10, suspects=rows)
    )
    assert len(page.encode()) < 3_000_000 and page.count("<img") > 10


def assert_one_screen(text):
    """With the command above it and the prompt below, on 24 lines."""
    assert len(text.splitlines()) <= 22 and max(map(cell_len, text.splitlines())) <= 80 and "\x1b" not in text


@pytest.mark.parametrize(
    "flags", ["", "--min-recall 0.999 --prevalence 0.01", "--max-fpr 0.1", "--label ward"]
)
def test_the_summary_fits_one_screen(cli, flags):
    patients(1500).with_columns(pl.col("label").replace("sick", "病気" * 30)).write_csv("train.csv")
    text = cli("run", "train.csv", "--learner", "linear", *(flags or "--label label").split()).out
    assert_one_screen(text)
    assert "Next moves" in text and "Report: nextmove-work/runs/1/report.html" in text.splitlines()[-1]


def test_a_leak_and_every_kind_of_finding_show_on_a_crowded_screen():
    frame = patients(1500).with_columns(
        after=pl.col("label") + " now", patient_id=pl.int_range(pl.len()) // 2
    )
    result = nextmove.run(frame, learner="linear", min_recall=0.9999, workspace=None)
    findings = (*result.findings, *[Finding("rare_class", None, "word " * 200)] * 9)
    text = str(replace(result, details=replace(result.details, findings=findings, moves=MOVES * 9)))
    assert_one_screen(text + "\n\nReport: report.html")
    for words in ("SUSPECTED LEAK", "--ignore after", "Cannot promise", "rare class", "the first move"):
        assert words in " ".join(text.split())
    assert "Suspected leak" in texts(Page(result.to_html()), "header + .warning")[0]


@pytest.mark.parametrize(
    "scores",
    [
        np.zeros(200),
        np.full(200, 7.0),
        np.arange(200) * 1e-300,
        1e15 + np.arange(200),
        (np.arange(200) - 99) * 1e28,
    ],
    ids=["zero", "constant", "tiny", "offset", "huge"],
)
def test_the_sliders_stops_count_exactly_on_any_scale(scores):
    frame = patients(200).with_columns(score=scores)
    stops = nextmove.audit(frame, label="label", score="score", positive="sick").exhibits.stops
    for label, counts in (("sick", stops.main.hits), ("well", stops.main.alarms)):
        own = frame.filter(label=label)["score"].to_numpy()
        assert list(counts) == [np.sum(own >= threshold) for threshold in stops.thresholds]
    assert len(set(stops.main.hits)) > 10 or np.ptp(scores) == 0


def test_an_audit_that_cannot_store_its_report_still_prints(cli):
    patients().write_csv("scores.csv")
    finished = cli("audit", "scores.csv", "--score", "dose", "-w", "scores.csv/w", "--json")
    assert "report" not in finished.json and "Give -o FILE" in finished.err
