"""HTML to the text that a reader sees."""

import re

from selectolax.lexbor import LexborHTMLParser

# Inline tags are left alone, because V<b>ia</b>gra is one word.
BLOCK_TAG = re.compile(
    r"<(?=/?(?:t(?:[dhr]|able|itle)|p(?:re)?|b(?:r|lockquote|utton)|d(?:iv|[ldt])|h(?:[1-6r]|eader)|li|[ou]l"
    r"|center|caption|fo(?:rm|oter)|figure|figcaption|option|section|article|aside|address|nav|main)[\s/>])",
    re.IGNORECASE | re.ASCII,
)
# Parsing takes time in the square of the depth of nesting, so longer documents are parsed in pieces.
MOST_TAGS_AT_ONCE = 5_000


def read_html(html: str) -> str:
    texts = []
    for piece in _pieces(html):
        tree = LexborHTMLParser(BLOCK_TAG.sub("\n<", piece))
        if tree.root is not None:
            tree.strip_tags(["script", "style"])
            texts.append(tree.root.text())
    return "\n".join(filter(None, map(str.strip, "".join(texts).split("\n"))))


def _pieces(html: str) -> list[str]:
    if html.count("<") <= MOST_TAGS_AT_ONCE:
        return [html]
    tags = re.split("(?=<)", html)
    return ["".join(tags[at : at + MOST_TAGS_AT_ONCE]) for at in range(0, len(tags), MOST_TAGS_AT_ONCE)]
