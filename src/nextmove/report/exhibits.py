"""What the HTML report shows beyond a result's JSON."""

from dataclasses import dataclass, replace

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
        return any((*self.groups, self.mistakes, self.suspects))

    def fewer(self, most: int) -> "Exhibits":
        groups = tuple(rows[:most] for rows in self.groups)
        return replace(self, groups=groups, mistakes=self.mistakes[:most], suspects=self.suspects[:most])
