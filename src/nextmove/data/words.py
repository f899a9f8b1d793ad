"""Text and category cells, each in its one spelling."""

import polars as pl

# Not "NA", "None" or "-": those are often real categories (North America, no treatment, negative).
MISSING_CATEGORIES = ["", "?", "n/a", "#n/a", "nan", "null"]
# Accents, Japanese voicing marks and Korean vowels that macOS stores as characters of their own.
SEPARATE_MARKS = "\u0300-\u036f\u3099\u309a\u1161-\u1175"


def clean_texts(cells: pl.Series) -> pl.Series:
    texts = cells.fill_null("").str.strip_chars()
    # Rewriting every text would cost several times more than finding the few that need it.
    wide = (texts.str.len_chars() != texts.str.len_bytes()).arg_true()
    marked = wide.filter(texts.gather(wide).str.contains(f"[\xa0{SEPARATE_MARKS}]"))
    rows = pl.concat([marked, texts.str.contains("[\r\0]").arg_true()]).unique().sort()
    if rows.is_empty():
        return texts
    mended = texts.gather(rows).str.replace_all("\r\n?", "\n").str.replace_all("[\xa0\0]", " ")
    return texts.scatter(rows, mended.str.normalize("NFC").str.strip_chars())


def folded(values: pl.Expr) -> pl.Expr:
    """Values without differences of case, spacing and character width."""
    return (
        values.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"[\s\x00]+", " ").str.strip_chars()
    )


def canonical(values: pl.Expr) -> pl.Expr:
    """Folded, and with 1.0 as 1, because spreadsheets and frames rewrite numbers. Code 3.10 is not 3.1."""
    return folded(values).str.replace(r"^(-?\d+)\.0*$", "${1}")


def without_thousands(values: pl.Series) -> pl.Series:
    """10,005 and 10.005 as 10005, for names that a spreadsheet took for numbers."""
    is_number = values.str.contains(r"^\d{1,3}(?:[,. '’]\d{2,3})*[,. '’]\d{3}$").fill_null(False)
    return values.str.replace_all(r"\D", "").zip_with(is_number, values)


def clean_categories(cells: pl.Series) -> pl.Series:
    values = cells.unique().drop_nulls()
    if values.is_empty():
        return cells
    clean = values.to_frame("value").select(canonical(pl.col("value")).replace(MISSING_CATEGORIES, None))
    return clean.to_series().gather(cells.cast(pl.Enum(values)).to_physical())
