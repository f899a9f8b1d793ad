import re

import pytest
from manual_pages import PAGES, ROOT, prose


def anchors(page):
    """As GitHub makes them from headings."""
    titles = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        yield (page.parent / path).resolve() if path else page.resolve(), anchor


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    broken = [
        f"{target.name}#{anchor}"
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_leads_to_every_page():
    assert {page.resolve() for page in PAGES[1:]} <= {target for target, _ in links(ROOT / "README.md")}


def test_the_architecture_page_names_every_layer_and_only_files_that_exist():
    package, page = ROOT / "src/nextmove", prose("docs/architecture.md")
    layers = {f"{marker.parent.name}/" for marker in package.glob("*/__init__.py")}
    paths = set(re.findall(r"`([\w.]+/[\w./]*)`", page))
    assert layers <= paths
    assert [path for path in paths if not ((package / path).exists() or (ROOT / path).exists())] == []
