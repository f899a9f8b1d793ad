"""Facts: short statements about a row, such as "mailer: mutt". Each is a term, and its own explanation."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
import polars as pl

from nextmove.base.arrays import Keys, Rows
from nextmove.features.hashing import hash_strings

HOST = r"[a-z0-9-]+(?:\.[a-z0-9-]+)+"
NUMERIC_HOST = r"^(?:[0-9.]+|0x[0-9a-f]+)$"
# The registered name: the last two labels, or three under a suffix such as co.uk.
_DOMAIN = r"[^.]+\.(?:(?:com?|net|org|ac|edu|gov|ne|or|me|ltd|plc|gob|go|gr)\.[a-z]{2}|[^.]+)$"


def domain(host: pl.Expr) -> pl.Expr:
    return host.str.extract(_DOMAIN, 0)


def given(condition: pl.Expr, fact: str) -> pl.Expr:
    return pl.when(condition).then(pl.lit(fact))


def banded(value: pl.Expr, edges: Sequence[float], names: Sequence[str | None]) -> pl.Expr:
    """The first name below the first edge, the second from there on, and so on."""
    band = pl.lit(pl.Series([*edges, np.inf], dtype=pl.Float64)).search_sorted(
        value.cast(pl.Float64).fill_null(np.inf), "right"
    )
    return pl.lit(pl.Series([*names, None], dtype=pl.String)).gather(band)


def counted(value: pl.Expr, name: str, edges: Sequence[int]) -> pl.Expr:
    """Such as "hops: 3 to 4". Below the first edge there is no fact."""
    ranges = [f"{low}" if high == low + 1 else f"{low} to {high - 1}" for low, high in pairwise(edges)]
    return banded(value, edges, [None, *(f"{name}: {span}" for span in [*ranges, f"{edges[-1]} or more"])])


def stated(frame: pl.DataFrame, *facts: pl.Expr) -> pl.DataFrame:
    """`row` and `fact`, for each of the expressions that is not null. The frame has a column `row`."""
    wide = frame.select("row", *(fact.alias(str(at)) for at, fact in enumerate(facts)))
    return wide.unpivot(index="row", value_name="fact").select("row", "fact").drop_nulls()


def in_order(parts: Iterable[pl.DataFrame]) -> pl.DataFrame:
    nothing = pl.DataFrame(schema={"row": pl.UInt32, "fact": pl.String})
    return pl.concat([nothing, *parts]).sort("row", maintain_order=True)


def as_terms(facts: pl.DataFrame, rows: int) -> tuple[Keys, Rows]:
    """The facts' keys, and where each row's begin."""
    return hash_strings(facts["fact"]), np.searchsorted(facts["row"].to_numpy(), np.arange(rows + 1))
