"""Numbers as people write them."""

import polars as pl

INFINITE = 1e300

CURRENCY = r"(?:[a-z]{0,2}\p{Sc}|usd|eur|gbp|chf|jpy|inr)"
# A leading 0 shows that 0,123 is not grouped. India groups by two, except for the last three digits.
GROUPED = r"[1-9]\d{{0,2}}(?:[{marks}]\d{{3}})+|[1-9]\d?(?:[{marks}]\d\d)+[{marks}]\d{{3}}"


def number_readings(values: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    """Folded values read with a decimal point and with a decimal comma; null where that gives no number."""
    bare = (
        values.str.replace_all("[−–]", "-")
        .str.replace(rf"^([-+(]?) ?{CURRENCY} ?", "${1}")
        .str.replace(rf" ?(?:{CURRENCY}|%)(\)?)$", "${1}")
        .str.replace(r"^\((.+)\)$|^([^-]+)-$", "-${1}${2}")
    )
    # A spreadsheet holds 0.12 in a cell that it shows and exports as 12%.
    bare = pl.when(values.str.contains("%", literal=True)).then(bare + "e-2").otherwise(bare)
    return _read(bare, ".", ","), _read(bare, ",", ".")


def _read(bare: pl.Expr, decimal: str, thousands: str) -> pl.Expr:
    marks = thousands + " '’"
    whole = GROUPED.format(marks=marks)
    fits = bare.str.contains(rf"^[-+]?(?:{whole}|\d*)(?:[{decimal}]\d*)?(?:e[-+]?\d+)?$")
    digits = bare.str.replace_all(f"[{marks}]", "").str.replace(",", ".", literal=True)
    return pl.when(fits).then(digits.cast(pl.Float64, strict=False))


def without_infinities(cells: pl.Series) -> pl.Series:
    """Infinite scores as huge ones. In a score they are the surest of all, not missing as elsewhere."""
    if cells.dtype == pl.String:
        return cells.str.replace(r"(?i)^\s*([+-]?)(?:inf(?:inity)?|∞)\s*$", f"${{1}}{INFINITE:.0e}")
    return cells.clip(-INFINITE, INFINITE) if cells.dtype.is_float() else cells
