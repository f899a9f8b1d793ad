"""Dates and times as people write them."""

import polars as pl

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH_NAME = (
    r"(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
ZONE_HOURS = {"z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "jst": 9}
ZONE_HOURS |= {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
MOMENT = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
    rf"(?:(?<a>\d{{1,4}})(?:st|nd|rd|th)?|(?<month_a>{MONTH_NAME}))(?<mark>[-/. 年])[ ]?"
    rf"(?:(?<b>\d{{1,2}})(?:st|nd|rd|th)?|(?<month_b>{MONTH_NAME}))[-/., 月]{{1,2}}(?<c>\d{{4}}|\d{{1,2}})日?"
    r"(?:(?:t|,? |,? at )(?<hour>\d{1,2}):(?<minute>[0-5]\d)(?::(?<second>[0-6]\d(?:[.,]\d+)?))?"
    rf" ?(?:(?<half>[ap])\.?m\.?)? ?(?<zone>{'|'.join(ZONE_HOURS)})?"
    r"(?:(?<sign>[-+])(?<zone_hour>\d\d?):?(?<zone_minute>\d\d)?)?(?: \([a-z]+\))?)?$"
)


def time_parts(values: pl.Expr) -> pl.Expr:
    """Folded values split into the columns that `time_readings` takes."""
    whole_months = values.str.replace(r"^((?:19|20)\d\d[-/]\d\d)$", "${1}-01")
    return whole_months.str.extract_groups(MOMENT).struct.unnest()


def time_readings() -> tuple[pl.Expr, pl.Expr]:
    """The parts read day first and month first, in UTC; null where that gives no time."""
    a, b, c = pl.col("a"), pl.coalesce("b", _month("month_b")), pl.col("c")
    year_first = a.str.len_bytes() == 4
    dotted = pl.col("mark") == "."
    # 1.2.10 is a version and 10 11 12 is a list.
    is_other = (
        pl.col("b").is_not_null()
        & ~year_first
        & (
            (dotted & (a.str.len_bytes() + b.str.len_bytes() + c.str.len_bytes() < 6))
            | (pl.col("mark") == " ")
        )
    )
    century = pl.when(c.str.len_bytes() == 4).then(pl.lit("")).when(c.str.len_bytes() == 2)
    year = century.then(pl.when(c < "69").then(pl.lit("20")).otherwise(pl.lit("19"))) + c
    plain = (
        pl.when(pl.col("month_a").is_not_null())
        .then(_date(year, _month("month_a"), pl.col("b")))
        .when(year_first)
        .then(_date(a, b, c))
        .when(dotted | pl.col("month_b").is_not_null())
        .then(_date(year, b, a))
    )
    clock = pl.when(is_other.fill_null(False)).then(None).otherwise(_clock())
    return plain.otherwise(_date(year, b, a)) + clock, plain.otherwise(_date(year, a, b)) + clock


def _month(part: str) -> pl.Expr:
    numbers = {name: str(number) for number, name in enumerate(MONTHS, 1)}
    return pl.col(part).str.head(3).replace(numbers)


def _date(year: pl.Expr, month: pl.Expr, day: pl.Expr) -> pl.Expr:
    text = year + "-" + month.str.zfill(2) + "-" + day.str.zfill(2)
    return text.str.to_date("%Y-%m-%d", strict=False).cast(pl.Datetime("us"))


def _clock() -> pl.Expr:
    def number(part: str) -> pl.Expr:
        return pl.col(part).str.replace(",", ".", literal=True).cast(pl.Float64, strict=False).fill_null(0)

    half = pl.col("half")
    hour = pl.when(half.is_null()).then(number("hour")).otherwise(number("hour") % 12 + 12 * (half == "p"))
    sign = pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    zone = pl.col("zone").replace_strict(ZONE_HOURS, default=0, return_dtype=pl.Float64)
    offset = 60 * zone + sign * (60 * number("zone_hour") + number("zone_minute"))
    seconds = 60 * (60 * hour + number("minute") - offset) + number("second")
    return pl.when(number("hour") <= 24).then((seconds * 1e6).round().cast(pl.Int64).cast(pl.Duration("us")))
