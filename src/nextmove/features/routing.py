"""How a message travelled and who claims to have sent it, from its headers alone. Nothing is looked up."""

from collections.abc import Iterator

import polars as pl

from nextmove.data.headers import header_lines
from nextmove.features.facts import HOST, NUMERIC_HOST, banded, counted, domain, given, stated

ADDRESS = r"[\[( ](\d{1,3}\.\d{1,3}\.\d{1,3})\.\d{1,3}[\])]"  # the network, without the machine
PRIVATE = r"^(?:10|127|192\.168|172\.(?:1[6-9]|2\d|3[01]))\."
STAMP = r"(\d{1,2}) +([a-z]{3}) +(\d{4}) +(\d{1,2}:\d\d)(?::\d\d)? *([+-]\d{4})?"
HOUR = 3600
SKEWS = {
    -24 * HOUR: "Date is over a day before arrival",
    -3 * HOUR: "Date is 3 to 24 hours before arrival",
    -HOUR // 2: "Date is up to 3 hours before arrival",
    HOUR // 2: None,
    3 * HOUR: "Date is up to 3 hours after arrival",
}
SENDERS = ("from", "reply-to", "return-path", "message-id")
ONCE = (*SENDERS, "to", "cc", "date", "received", "list-id", "x-mailer", "user-agent")
PROOFS = ("authentication-results", "received-spf", "dkim-signature")
VALUES_READ = (*SENDERS, "list-id", "x-mailer", "user-agent", *PROOFS)


def routing_facts(headers: pl.Series) -> Iterator[pl.DataFrame]:
    lines = header_lines(headers)
    name, value = pl.col("name"), pl.col("value")
    yield stated(lines, "has header " + name.str.head(40))
    yield from _relays(lines.filter(name == "received"))
    yield _authentication(lines.filter(name.is_in(PROOFS)))
    firsts = lines.filter(name.is_in(ONCE)).group_by("row").agg(
        *(value.filter(name == one).first().alias(one) for one in ONCE), hops=(name == "received").sum()
    )  # fmt: skip
    yield _envelope(firsts)


def _relays(received: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Only hops from public addresses count: the others are inside the sender's or the recipient's site."""
    sent = pl.col("value").str.extract(r"^\s*from (.*?)(?: by |;|$)")
    hops = received.select("row", sent=sent).with_columns(network=pl.col("sent").str.extract(ADDRESS))
    hops = hops.filter(~pl.col("network").str.contains(PRIVATE)).with_columns(
        claimed=pl.col("sent").str.extract(r"^\[?([^\s\]]+)"),
        reverse=domain(pl.col("sent").str.extract(rf"\((?:\S*@)?({HOST})\.? +\[")),
    )
    network, claimed, reverse = pl.col("network"), pl.col("claimed"), pl.col("reverse")
    is_numeric = claimed.str.contains(NUMERIC_HOST)
    yield stated(
        hops,
        "relay network " + network,
        "relay network " + network.str.extract(r"^\d+\.\d+", 0),
        "relay network " + network.str.extract(r"^\d+", 0),
        "relay " + pl.coalesce(reverse, pl.when(~is_numeric).then(domain(claimed))),
        given(
            pl.col("sent").str.contains(r"\((?:unknown |\S*@)?\[\d|^unknown "), "a relay has no reverse name"
        ),
        given(is_numeric, "a relay names itself by number"),
        given(~claimed.str.contains(".", literal=True), "a relay names itself without a domain"),
        given(reverse != domain(claimed), "a relay's name differs from its reverse name"),
    )


def _authentication(lines: pl.DataFrame) -> pl.DataFrame:
    name, value = pl.col("name"), pl.col("value")
    result = {one: value.str.extract(rf"\b{one} ?= ?([a-z]+)") for one in ("spf", "dkim", "dmarc")}
    return stated(
        lines,
        *(
            pl.when(name == "authentication-results").then(f"{one.upper()} " + own)
            for one, own in result.items()
        ),
        pl.when(name == "received-spf").then("SPF " + value.str.extract(r"^\s*([a-z]+)")),
        pl.when(name == "dkim-signature").then("signed by " + domain(value.str.extract(rf"\bd=({HOST})"))),
    )


def _envelope(firsts: pl.DataFrame) -> pl.DataFrame:
    firsts = firsts.with_columns(
        *(domain(pl.col(one).str.extract(rf"@({HOST})[^@]*$")).alias(f"{one} domain") for one in SENDERS),
        recipients=pl.concat_str("to", "cc", ignore_nulls=True).str.count_matches("@", literal=True),
        mailer=pl.coalesce("x-mailer", "user-agent"),
        skew=_seconds(pl.col("date")) - _seconds(pl.col("received").str.extract("[^;]*$", 0)),
    )
    sender, mailer = pl.col("from domain"), pl.col("mailer")
    return stated(
        firsts,
        counted(pl.col("hops"), "hops", (1, 2, 3, 5, 7, 10)),
        *(f"{one.title()} at " + pl.col(f"{one} domain") for one in SENDERS),
        *(
            pl.when(pl.col(f"{one} domain") == sender).then(pl.lit(f"{one.title()} agrees with From"))
            .when(pl.col(f"{one} domain") != sender).then(pl.lit(f"{one.title()} differs from From"))
            for one in SENDERS[1:]
        ),
        given(~pl.col("message-id").str.contains(f"@{HOST}"), "Message-Id has no domain"),
        counted(pl.col("recipients"), "recipients", (1, 2, 4, 10)),
        given(pl.col("to").str.contains("undisclosed|recipient|^[^@]*$"), "recipients are undisclosed"),
        "list " + pl.col("list-id").str.extract(rf"({HOST})>?\s*$"),
        "mailer: " + mailer.str.extract(r"[a-z]+(?: [a-z]+){0,2}", 0),
        "mailer: " + mailer.str.strip_chars().str.head(60),
        banded(pl.col("skew"), list(SKEWS), [*SKEWS.values(), "Date is over 3 hours after arrival"]),
        given(~pl.col("date").str.contains(STAMP), "Date is malformed"),
        "time zone " + pl.col("date").str.extract(r" ([+-]\d{4})"),
    )  # fmt: skip


def _seconds(stamps: pl.Expr) -> pl.Expr:
    """Null without a numeric zone."""
    plain = stamps.str.replace(f"^.*?{STAMP}.*$", "$1 $2 $3 $4 $5")
    return plain.str.to_datetime("%d %b %Y %H:%M %z", strict=False, time_zone="UTC", cache=False).dt.epoch(
        "s"
    )
