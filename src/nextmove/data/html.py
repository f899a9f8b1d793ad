"""HTML to the text that a reader sees, and the addresses that it points to."""

import re

from selectolax.lexbor import LexborHTMLParser

# Inline tags are left alone, because V<b>ia</b>gra is one word.
BLOCK_TAG = re.compile(
    r"<(?=/?(?:t[dhr]|table|p|br|div|h[1-6r]|li|[ouda]l|d[dt]|blockquote|pre|center|title|form|option|caption"
    r"|section|article|header|footer|nav|aside|main|address|figure|figcaption|fieldset|button)[\s/>])",
    re.IGNORECASE,
)


def read_html(html: str, with_text: bool = True) -> tuple[str, list[str]]:
    tree = LexborHTMLParser(BLOCK_TAG.sub("\n<", html) if with_text else html)
    targets = (node.attrs.get("href") or node.attrs.get("src") or "" for node in tree.css("[href],[src]"))
    links = [link for target in targets if (link := "".join(target.split()))]
    if not with_text or tree.root is None:
        return "", links
    tree.strip_tags(["script", "style"])
    lines = (" ".join(words) for line in tree.root.text().split("\n") if (words := line.split()))
    return "\n".join(lines), links
