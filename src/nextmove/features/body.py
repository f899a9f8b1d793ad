"""The make-up of a text or a message: its HTML, links, attachments, capitals, punctuation, money, scripts."""

from collections.abc import Iterator

import polars as pl

from nextmove.data.dataset import Dataset, Kind
from nextmove.features.facts import HOST, NUMERIC_HOST, banded, counted, domain, given, stated
from nextmove.features.scripts import SCRIPTS
from nextmove.features.texts import PROSE_ROLES

# Characters that are read, of a text for its style and of HTML for its tags.
OPENING, MARKUP_OPENING = 600, 8000
MOST_LINKS = 40
# As far as the end of its host.
LINK = r"(?:[hH](?:ttps?|TTPS?)://|www\.)(?:[a-zA-Z0-9_.%@:-]|&#[0-9]{2,3};[a-z0-9&.])+"
IS_HTML = r"(?i)<(?:html|body|div|p|a|br|font|table|span|img)[\s/>]"
TAGS = ("table", "font", "img", "form", "script", "iframe", "style", "center", "div", "!--")
HIDDEN = (
    r"display\s*:\s*none|visibility\s*:\s*hidden|(?:font-size|opacity)\s*:\s*0+(?:\.0+)?(?:px|pt|em|%)?\s*[;\"']"
    r"|font-size\s*:\s*[12]p[xt]"
)
WHITE = r"""\s*[=:]\s*["']?\s*(?:#?fff(?:fff)?\b|white)"""
SHOWN_LINK = rf"""<a\s[^<>]*href\s*=\s*["']?https?://({HOST})[^<>]*>\s*(?:<[^a/][^<>]*>\s*)*(?:https?://)?((?:[a-z0-9-]+\.)+[a-z]{{2,}})[/\s<]"""
MONEY = r"[$€£¥] ?[0-9]|[0-9] ?(?:[$€£¥]|USD|EUR|[dD]ollars)"


def body_facts(data: Dataset) -> Iterator[pl.DataFrame]:
    for column in data.schema.columns:
        frame = data.frame[column.name].alias("text").to_frame().with_row_index("row")
        if column.role == "html":
            frame = frame.filter(pl.col("text") != "")
            yield from _markup(frame)
            yield from _links(frame)
        elif column.role == "attachments":
            yield _attachments(frame)
        elif column.kind is Kind.TEXT and column.role in (None, *PROSE_ROLES):
            yield from _style(frame, column.name)
            yield from _links(frame)
            if column.role is None:
                yield from _markup(frame.filter(pl.col("text").str.contains(IS_HTML)))


def _style(frame: pl.DataFrame, name: str) -> Iterator[pl.DataFrame]:
    text = pl.col("text")
    frame = frame.with_columns(text.str.head(OPENING))
    capitals = text.str.count_matches(r"[A-Z]{3,}") * 600 / (text.str.len_bytes() + 60)
    yield stated(
        frame,
        banded(
            capitals,
            (0.5, 5, 15),
            [None, *(f"{name} has {many} words in capitals" for many in ("a few", "some", "many"))],
        ),
        counted(text.str.count_matches("!", literal=True), f"exclamation marks in {name}", (1, 2, 4)),
        given(text.str.contains(r"[!?]{2}|\${2}"), f"{name} repeats punctuation"),
        given(text.str.contains(MONEY), f"{name} names a sum of money"),
        given(text.str.contains("[0-9] ?%"), f"{name} names a percentage"),
        given(text.str.contains(" {8}[!-~]+$"), f"{name} is padded with spaces"),
        given(text.str.contains("\n>", literal=True), f"{name} quotes an earlier text"),
    )
    wide = frame.filter(text.str.len_bytes() != text.str.len_chars())
    yield stated(
        wide, *(given(text.str.contains(own), f"{name} has {script}") for script, own in SCRIPTS.items())
    )


def _links(frame: pl.DataFrame) -> Iterator[pl.DataFrame]:
    link, host = pl.col("link"), pl.col("host")
    found = pl.col("text").str.extract_all(LINK).list.unique(maintain_order=True).list.head(MOST_LINKS)
    links = frame.select("row", link=found).explode("link").filter(~link.str.ends_with("w3.org"))
    links = links.with_columns(host=link.str.to_lowercase().str.extract(r"^(?:.*[/@])?([a-z0-9.-]*[a-z0-9])"))
    is_numeric = host.str.contains(NUMERIC_HOST)
    yield stated(
        links,
        pl.when(is_numeric).then(pl.lit("links to a numeric address")).otherwise("links to " + domain(host)),
        pl.when(~is_numeric).then("links to a site in ." + host.str.extract("[^.]+$", 0)),
        given(link.str.contains("[@%]|&#"), "a link hides its host"),
        given(link.str.contains(r":\d+$"), "a link names a port"),
    )


def _markup(frame: pl.DataFrame) -> Iterator[pl.DataFrame]:
    text = pl.col("text")
    frame = frame.with_columns(text.str.head(MARKUP_OPENING).str.to_lowercase())
    is_white_on_white = text.str.contains(f"[^-a-z]color{WHITE}") & ~text.str.contains("bgcolor|background")
    yield stated(
        frame,
        given(text.is_not_null(), "is HTML"),
        counted(text.str.count_matches("<", literal=True), "HTML tags", (1, 10, 50, 200, 500)),
        *(given(text.str.contains(f"<{tag}", literal=True), f"HTML has <{tag}") for tag in TAGS),
        counted(text.str.count_matches("<img", literal=True), "images", (1, 3, 10)),
        counted(text.str.count_matches("href", literal=True), "links in HTML", (1, 2, 5, 15)),
        given(text.str.contains(HIDDEN) | is_white_on_white, "HTML hides text"),
        given(text.str.contains(r"[a-z]<!--[^>]*-->[a-z]"), "HTML splits a word with a comment"),
        given(text.str.contains(r"""color\s*[=:]\s*["']?(?:#?ff0000|red)"""), "HTML has red text"),
        given(text.str.contains(r"""<font[^<>]*size\s*=\s*["']?(?:[5-7]|\+[2-7])"""), "HTML has large text"),
    )
    shown = frame.select("row", text.str.extract_all(SHOWN_LINK).list.head(MOST_LINKS)).explode("text")
    target, told = (domain(text.str.extract(SHOWN_LINK, group)) for group in (1, 2))
    yield stated(shown, given(target != told, "a link's text names another site than its target"))


def _attachments(frame: pl.DataFrame) -> pl.DataFrame:
    """Each line is a type, then any file name."""
    line = pl.col("text")
    lines = frame.filter(line != "").with_columns(line.str.to_lowercase().str.split("\n")).explode("text")
    return stated(
        lines,
        "attachment of type " + line.str.extract(r"^\S{1,60}", 0),
        "attachment named *" + line.str.extract(r" .*(\.[a-z0-9]{1,5})$"),
    )
