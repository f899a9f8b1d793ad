"""The pages of the manual, and the code on them."""

import re
from pathlib import Path

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def text_of(page):
    return (ROOT / page).read_text("utf-8")


def blocks(page, language=None):
    return [code for own, code in FENCE.findall(text_of(page)) if language in (None, own)]


def prose(page):
    return FENCE.sub("", text_of(page))
