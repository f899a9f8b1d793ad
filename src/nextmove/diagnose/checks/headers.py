"""Mail headers that give the label away, as when the spam was collected at another address than the ham."""

from collections.abc import Collection, Iterator

import polars as pl

from nextmove.data.dataset import Kind
from nextmove.data.headers import header_lines
from nextmove.diagnose.checks.leaks import error_by_gaps, tells_all
from nextmove.diagnose.checks.solo import Survey, solo
from nextmove.diagnose.findings import Finding
from nextmove.features.facts import HOST
from nextmove.features.routing import VALUES_READ, counts_if_present

MOST_MESSAGES, MOST_HEADERS = 5000, 60
INPUTS = ("from", "date")  # the sender is a fair input, and dates have a check of their own


def telling_headers(survey: Survey, kept: Collection[str], reads_headers: bool) -> Iterator[Finding]:
    if "headers" not in survey.data.frame.columns or survey.data.schema.source != "mail":
        return
    survey = survey.head(MOST_MESSAGES)
    name, value, truth = pl.col("name"), pl.col("value"), survey.data.truth
    lines = header_lines(survey.data.frame["headers"]).filter(~name.is_in(INPUTS))
    # A Received line or an id is new each time, but the host in it is not.
    host = pl.coalesce(value.str.extract(rf"\bby ({HOST})"), value.str.extract(rf"@({HOST})"), value)
    lines = lines.unique(["row", "name"], keep="first").with_columns(
        value=pl.when(name.is_in(["received", "message-id"])).then(host).otherwise(value)
    )
    commonest = lines["name"].value_counts().sort("count", "name", descending=True)["name"].head(MOST_HEADERS)
    for header in commonest.filter(~commonest.is_in([one.casefold() for one in kept])):
        own = lines.filter(name == header)
        values = pl.Series(header.title(), [None] * len(truth), pl.String).scatter(own["row"], own["value"])
        column = solo(values, Kind.CATEGORY, truth, survey.parts)
        if (found := tells_all(survey, column, "present")) is None:
            continue
        message, effect = "Header: " + found[0], found[1]
        by_presence = (
            error_by_gaps(survey, column) is not None and pl.select(counts_if_present(pl.lit(header))).item()
        )
        if reads_headers and (by_presence or header in VALUES_READ):
            yield Finding("leak", column.name, message, effect)
        else:
            told = f"{message} The model does not read that, but the classes may have been collected apart."
            yield Finding("telling_header", column.name, told, effect)
