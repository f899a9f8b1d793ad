"""A message's header lines as a model may see them."""

from collections.abc import Collection

import polars as pl

MOST_LINES = 300
# Written on or after delivery by a filter, a mail program or a mail store. They say where the message was
# filed, and new mail will not have them.
_TELLING = "spam|junk|virus|phish|bogo|scann|filter|sieve|label|folder|-keyword|quarantine|bayes|rbl|dnsbl"
_PRODUCTS = (
    "nextmove|mozilla|evolution|kmail|gm|gmail|account|apple|offlineimap|getmail|fetchmail|gnus|vm|sylpheed|"
    "claws|ms-exchange|microsoft|forefront|barracuda|proofpoint|ironport|mimecast|amavis|razor|pyzor|dcc|"
    "crm114|pmx|sa|tm-as|ymailisg|cmae|brightmail|sophos|eset|klms|assp|text-classification"
)
AFTER_DELIVERY = (
    f"[!-9;-~]*(?:{_TELLING})[!-9;-~]*|x-(?:{_PRODUCTS})(?:-[!-9;-~]*)?"
    "|status|delivery-date|old-[a-z-]+|x-(?:status|uid|uidl|imap|imapbase|flags|seen|tuid|pop3-rcpt|scl)"
)
# These change with how the message is encoded or stored, not with what it says.
PACKAGING = r"mime-version|content-[!-9;-~]+|lines|x-mime-autoconverted"
_VERDICT = r"\b(?:anti)?(?:spam|junk|bulk|phishing)\b"
FILTER_TAG = (
    rf"(?i)(?:[\[{{][^\[\]{{}}]{{0,12}}{_VERDICT}[^\[\]{{}}]{{0,14}}[\]}}]|\({_VERDICT}\??\)"
    rf"|[*+]+ ?{_VERDICT}[^*+]{{0,10}}[*+]+|^\s*spam ?:):?\s*"
)


def learnable(blocks: pl.Series) -> pl.Series:
    """One header a line, in lower case, each after a line break. The subject is a column of its own."""
    lines = ("\n" + blocks).str.replace_all(r"\n[ \t]+", " ").str.to_lowercase()
    return lines.str.replace_all(f"\n(?:{AFTER_DELIVERY}|{PACKAGING}|subject)[ \t]*:.*", "")


def without_headers(headers: pl.Series, names: Collection[str]) -> pl.Series:
    names = "|".join(pl.escape_regex(name.lower()) for name in names)
    return headers.str.replace_all(f"\n(?:{names})[ \t]*:.*", "") if names else headers


def header_lines(headers: pl.Series) -> pl.DataFrame:
    """`row`, `name` and `value`, in order."""
    lines = headers.str.split("\n").list.slice(1, MOST_LINES).alias("line").to_frame().with_row_index("row")
    parts = pl.col("line").str.splitn(":", 2).struct.rename_fields(["name", "value"])
    return lines.explode("line").select("row", parts).unnest("line").drop_nulls()


def untagged(subjects: pl.Series) -> pl.Series:
    """Without a filter's mark, such as ***SPAM***."""
    return subjects.str.replace_all(FILTER_TAG, "")
