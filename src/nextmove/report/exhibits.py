"""What the HTML report shows beyond a result's JSON."""

from dataclasses import dataclass

from nextmove.diagnose.stops import Stops
from nextmove.report.rows import RowView


@dataclass(frozen=True)
class Exhibit:
    id: str
    label: str
    said: str
    view: RowView


@dataclass(frozen=True)
class Exhibits:
    stops: Stops | None = None
    groups: tuple[tuple[Exhibit, ...], ...] = ()  # for each error group
    mistakes: tuple[Exhibit, ...] = ()  # where there is no group
    suspects: tuple[Exhibit, ...] = ()
    title: str | None = None  # the data's file name

    @property
    def has_rows(self) -> bool:
        return bool(self.groups or self.mistakes or self.suspects)
