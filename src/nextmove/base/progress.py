"""Progress and notices. Library code reports here; the command line installs a display that shows them."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

Advance = Callable[[int], None]


class Display:
    """Shows nothing. Subclasses must accept calls from any thread."""

    @contextmanager
    def stage(self, title: str, total: int | None) -> Iterator[Advance]:
        yield lambda _steps: None

    def notice(self, message: str) -> None:
        pass


_displays = [Display()]


@contextmanager
def showing(display: Display) -> Iterator[None]:
    _displays.append(display)
    try:
        yield
    finally:
        _displays.remove(display)


@contextmanager
def stage(title: str, total: int | None = None) -> Iterator[Advance]:
    """A stretch of work of `total` steps (None if unknown); call the yielded function as steps finish."""
    with _displays[-1].stage(title, total) as advance:
        yield advance


def notice(message: str) -> None:
    _displays[-1].notice(message)


def unseen() -> AbstractContextManager[Advance]:
    """In place of a stage that is to show nothing."""
    return nullcontext(lambda _steps: None)
