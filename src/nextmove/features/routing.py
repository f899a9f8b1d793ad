"""How a message travelled and who claims to have sent it, from its headers alone. Nothing is looked up."""

from collections.abc import Iterator

import polars as pl

from nextmove.data.headers import header_lines
from nextmove.features.facts import HOST, NUMERIC_HOST, banded, counted, domain, given, stated

# The network without the machine, of the last address given: one before it is only what the sender claimed.
_V4, _V6 = r"([0-9]+\.[0-9]+\.[0-9]+)\.[0-9]+", "(?:ipv6:)?([0-9a-f]{1,4}:[0-9a-f]{1,4}):[0-9a-f:]+"
ADDRESS = rf".*[\[( ](?:{_V4}|{_V6})[\])]"
COMMENT = r'\([^()]*\)|"[^"]*"'
# Any filter may write an X- header, so only these, which senders and lists write, count by being present.
SENDERS_OWN = (
    *("x-mailer", "x-priority", "x-msmail-priority", "x-mimeole", "x-originating-ip", "x-sender", "x-loop"),
    *("x-mailman-version", "x-beenthere", "x-mailing-list", "x-accept-language", "x-campaign", "x-url"),
)
PRIVATE = r"^(?:10|127|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.|^f[cde]|^0:"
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
    yield stated(lines.filter(counts_if_present(name)), "has header " + name.str.head(40))
    yield from _relays(lines.filter(name == "received"))
    yield _authentication(lines.filter(name.is_in(PROOFS)))
    firsts = lines.filter(name.is_in(ONCE)).group_by("row").agg(
        *(value.filter(name == one).first().alias(one) for one in ONCE), hops=(name == "received").sum()
    )  # fmt: skip
    yield _envelope(firsts)


def counts_if_present(name: pl.Expr) -> pl.Expr:
    return ~name.str.starts_with("x-") | name.is_in(SENDERS_OWN)


def _relays(received: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Only hops from public addresses count: the others are inside the sender's or the recipient's site."""
    sent = pl.col("value").str.extract(r"^\s*from (.*?)(?: by |;|$)")
    networks = pl.col("sent").str.extract_groups(ADDRESS).struct
    hops = received.select("row", sent=sent).with_columns(network=pl.coalesce(networks[0], networks[1]))
    first = pl.col("sent").str.extract(r"^\[?([^\s\]]+)")
    # Exim writes the reverse name first, and the claimed one after "helo=".
    greeting = pl.col("sent").str.extract(r"helo=\[?([^\s\])]+)")
    hops = hops.filter(~pl.col("network").str.contains(PRIVATE)).with_columns(
        claimed=pl.coalesce(greeting, first),
        reverse=pl.when(greeting.is_not_null() & ~first.str.contains(NUMERIC_HOST))
        .then(first)
        .otherwise(pl.col("sent").str.extract(rf"\((?:\S*@)?({HOST})\.? +\["))
        .pipe(domain),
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
            reverse.is_null() & pl.col("sent").str.contains(r"\((?:unknown |\S*@)?\[|^unknown |^\["),
            "a relay has no reverse name",
        ),
        given(is_numeric, "a relay names itself by number"),
        given(~claimed.str.contains(".", literal=True), "a relay names itself without a domain"),
        given(reverse != domain(claimed), "a relay's name differs from its reverse name"),
    )


def _authentication(lines: pl.DataFrame) -> pl.DataFrame:
    name, value = pl.col("name"), pl.col("value")
    # A comment may hold the results of an earlier hop.
    result = {
        one: value.str.replace_all(COMMENT, "").str.extract(rf"\b{one} ?= ?([a-z]+)")
        for one in ("spf", "dkim", "dmarc")
    }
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
        *(
            domain(pl.col(one).str.replace_all(COMMENT, "").str.extract(rf"@({HOST})[^@]*$")).alias(
                f"{one} domain"
            )
            for one in SENDERS
        ),
        recipients=pl.concat_str("to", "cc", ignore_nulls=True)
        .str.replace_all(COMMENT, "")
        .str.count_matches("@", literal=True),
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
        given(pl.col("to").str.contains("undisclosed|^[^@]*$"), "recipients are undisclosed"),
        "list " + pl.col("list-id").str.extract(rf"({HOST})>?\s*$"),
        "mailer: " + mailer.str.extract(r"[a-z]+(?: [a-z]+){0,2}", 0),
        "mailer: " + mailer.str.strip_chars().str.head(60),
        banded(pl.col("skew"), list(SKEWS), [*SKEWS.values(), "Date is over 3 hours after arrival"]),
        given(~pl.col("date").str.contains(STAMP), "Date is malformed"),
        "time zone " + pl.col("date").str.extract(r" ([+-]\d{4})"),
    )  # fmt: skip


def _seconds(stamps: pl.Expr) -> pl.Expr:
    """Null without a zone that is a number or GMT."""
    zoned = stamps.str.replace(r"(:\d\d) +(?:gmt|utc?)\b", "$1 +0000")
    plain = zoned.str.replace(f"^.*?{STAMP}.*$", "$1 $2 $3 $4 $5")
    times = plain.str.to_datetime("%d %b %Y %H:%M %z", strict=False, time_zone="UTC", cache=False)
    return times.dt.epoch("s")
