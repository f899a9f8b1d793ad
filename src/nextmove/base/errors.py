"""The one error that a user can fix."""

from collections.abc import Iterable
from difflib import get_close_matches

from nextmove.base.phrases import listing


class InputError(ValueError):
    """Bad input. The message names the cause and the fix; the command line prints it and exits 2."""


def unknown(what: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a misspelt name: it suggests the nearest one and lists them all."""
    known = list(known)
    by_folded = {option.casefold(): option for option in known}
    nearest = get_close_matches(name.casefold(), by_folded, n=1)
    hint = f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
    return InputError(f"There is no {what} {name!r}.{hint} Choose from {listing(known)}.")


def installing(extra: str) -> str:
    return f'pip install ".[{extra}]" in the folder of nextmove'


def lacking_extra(what: str, extra: str) -> InputError:
    return InputError(f"{what} needs the {extra} extra. Install it: {installing(extra)}.")
