"""The report and the review pages in real Chromium. A console error or an outside request fails any test."""

import json
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import polars as pl
import pytest
from pages import CHROMIUM, chromium, reviewing, watched
from PIL import Image
from playwright.sync_api import expect
from samples import messages, patients

import nextmove

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not installed")
expect.set_options(timeout=30_000)
MARKUP = '</script><img src="http://tracker.example/x" onerror="alert(1)"><script>alert(2)</script>'


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def context(browser, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("nextmove.loop.concluding.next_moves", lambda *_: ())
    with watched(browser) as own:
        yield own


def opened(context, address, place=1):
    page = context.new_page()
    page.goto(address.resolve().as_uri() if isinstance(address, Path) else address)
    if not isinstance(address, Path):
        expect(page.locator("#place")).to_contain_text(f"{place} of")
        expect(page.locator("#content")).to_be_focused()
    return page


def type_keys(page, keys):
    """As fast as the browser takes them. A line end is Enter."""
    page.keyboard.type(keys)


def chosen(page, among):
    return page.locator(f"#{among} [aria-pressed=true] bdi")


def test_tags_and_corrections_by_keyboard_outlive_a_reload_a_restart_and_a_run(context):
    patients().write_csv("train.csv")
    before = nextmove.run("train.csv", learner="linear", test_share=0)
    with reviewing("nextmove-work") as server:
        page = opened(context, server.url)
        row = page.locator("#id").inner_text().removeprefix("id ")
        said = before.held_out.filter(id=row)["label"].item()
        type_keys(page, "tlow dose\ntborderline\nm\n1\n2u\n")
        expect(page.locator("#place")).to_contain_text("4 of")
        expect(page.locator("#tally tbody tr").first).to_contain_text("low dose267% (21–94%)")
        type_keys(page, "kkk")
        expect(page.locator("#place")).to_contain_text("1 of")
        page.reload()
        expect(chosen(page, "categories")).to_have_text(["low dose", "borderline"])
        expect(chosen(page, "classes")).to_have_text([said])
        # A second tab adds to the same row, and the first, which has not seen that, changes it again.
        other = opened(context, server.url, 4)
        type_keys(other, "kkktsecond tab\n")
        expect(chosen(other, "categories")).to_have_count(3)
        type_keys(page, "2")
        expect(chosen(page, "categories")).to_have_text(["low dose", "second tab"])
        expect(page.locator("#tally")).to_contain_text("second tab")
        page.wait_for_load_state("networkidle")
        other.close()
        server.kill()
    patients().reverse().write_csv("train.csv")
    with reviewing("nextmove-work", "--port", urlsplit(server.url).port) as server:
        page.goto(server.url)
        expect(page.locator("#place")).to_contain_text("4 of")
        expect(page.locator("#content")).to_be_focused()
        type_keys(page, "kkk")
        expect(chosen(page, "categories")).to_have_text(["low dose", "second tab"])
        expect(chosen(page, "classes")).to_have_text([said])
        with page.expect_download() as download:
            type_keys(page, "e")
        assert pl.read_csv(download.value.path())["categories"].to_list() == [
            "low dose; second tab",
            "low dose",
        ]
        page.close()
    after = nextmove.run("train.csv", learner="linear", test_share=0)
    assert after.held_out.filter(id=str(401 - int(row)))["truth"].item() == said
    lines = opened(context, after.report).locator("#categories tbody tr")
    assert [line.split("\t")[:2] for line in lines.all_inner_texts()] == [
        ["low dose", "2"],
        ["second tab", "1"],
    ]


def test_a_change_that_fails_is_shown_as_not_saved_and_holds_the_page(browser, context):
    patients().write_csv("train.csv")
    nextmove.run("train.csv", learner="linear")
    # Chromium logs the failed request, so this page is not a watched one.
    with reviewing("nextmove-work") as server, browser.new_context() as unwatched:
        page = opened(unwatched, server.url)
        server.kill()
        server.wait()
        type_keys(page, "tlost\n\n")
        expect(page.locator("#problem")).to_contain_text("has stopped")
        assert (page.inner_text("#status"), page.inner_text("#place")[:4]) == ("Not saved", "1 of")
        assert chosen(page, "categories").count() == 0


def test_the_sliders_counts_equal_those_of_evaluate(context):
    patients().write_csv("train.csv")
    patients(300, seed=1).write_csv("test.csv")
    result = nextmove.run("train.csv", test="test.csv", learner="linear")
    page = opened(context, result.report)
    page.locator("#threshold").focus()
    seen = set()
    for keys in ([], ["ArrowRight"], ["PageDown"] * 2, ["PageUp"] * 5, ["Home"], ["End"]):
        for key in keys:
            page.keyboard.press(key)
        threshold = float(page.locator("#flag").text_content())
        held = nextmove.threshold(run=1, threshold=threshold).to_dict()["confusion"]
        for part, matrix in (("main", held), ("test", nextmove.evaluate("test.csv").to_dict()["confusion"])):
            cells = [page.locator(f"#{part}-{name}") for name in ("hits", "misses", "alarms", "passes")]
            assert [int(cell.inner_text()) for cell in cells] == np.ravel(matrix).tolist()
        seen.add(str(matrix))
    assert len(seen) >= 5


def test_hostile_text_labels_columns_and_file_names_stay_text(context):
    frame, name = messages(), "<img src=x onerror=alert(3)>.csv"
    frame = frame.with_columns(frame["label"].scatter(range(0, 48, 4), "ham").replace("spam", MARKUP))
    frame = frame.with_columns(text=MARKUP + pl.col("text"), id=pl.format("<i>{}", pl.int_range(pl.len())))
    frame.with_columns(pl.Series("<u>{{7*7}}", ["<b>", "<s>"] * 100)).write_csv(name)
    result = nextmove.run(name, learner="linear")
    with reviewing("nextmove-work") as server:
        page = opened(context, server.url)
        type_keys(page, "t<img src=x onerror=alert(4)>\nl</script\n")
        expect(page.locator("#tally")).to_contain_text("<img src=x onerror=alert(4)>")
        expect(chosen(page, "classes")).to_have_text([MARKUP])
        for own in (page, opened(context, nextmove.run(name, learner="linear").report)):
            assert own.locator("img, u").count() == 0
            assert all(text in own.inner_text("body") for text in (MARKUP, "<u>{{7*7}}", "id <i>"))
        page.close()
    notebook = context.new_page()
    notebook.set_content(f"<h1>A notebook</h1>{result._repr_html_()}")
    report = notebook.frame_locator("iframe")
    expect(report.locator("h1")).to_have_text(name)
    expect(report.locator("#main-hits")).not_to_be_empty()
    assert notebook.locator("body > *").count() == 2


def test_images_are_shown_and_blind_mode_keeps_their_class_from_the_page(context):
    random = np.random.default_rng(0)
    for number in range(60):
        (folder := Path("pictures", ["dark", "light"][number % 2])).mkdir(parents=True, exist_ok=True)
        shade = random.normal(100 + 50 * (number % 2), 40)
        Image.fromarray(random.normal(shade, 20, (24, 24)).clip(0, 255).astype("u1")).save(
            folder / f"{number}.png"
        )
    report = opened(context, nextmove.run("pictures", learner="linear").report)
    assert set(report.eval_on_selector_all("img", "all => all.map(one => one.naturalWidth)")) == {24}
    with reviewing("nextmove-work", "--blind", "-n", 12) as server:
        answers = []
        context.on("response", lambda response: "/cards/" in response.url and answers.append(response))
        page = opened(context, server.url)
        assert page.locator("#content img").evaluate("one => one.naturalWidth") == 24
        type_keys(page, "jj\n12121")
        expect(page.locator("#place")).to_contain_text("6 of")
        type_keys(page, "2121212")
        expect(page.locator("#tally")).to_contain_text("on 12 rows")
        expect(page.locator("#finished")).to_be_visible()
        assert answers and not any(
            word in json.dumps(one.json())
            for one in answers
            for word in ("dark/", "light/", '"dark', '"light')
        )
        page.close()


def test_the_report_fits_a_phone_and_follows_the_dark_setting(context):
    names = pl.format("a_class_with_a_long_name_{}", pl.col("dose").rank() // 30)
    page = opened(context, nextmove.run(patients().with_columns(label=names), learner="linear").report)
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    def brightness(**media):
        page.emulate_media(**media)
        return int(page.evaluate("getComputedStyle(document.body).color")[4:].split(",")[0])

    assert brightness(color_scheme="light") < 60 < 200 < brightness(color_scheme="dark")
    assert brightness(media="print") < 60
