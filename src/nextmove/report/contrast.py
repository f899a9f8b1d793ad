"""Two runs side by side."""

from dataclasses import asdict, dataclass
from typing import Any

from nextmove.base.phrases import counted
from nextmove.metrics.estimate import Estimate, Gain
from nextmove.metrics.figures import gain_words, with_interval
from nextmove.metrics.goal import Metric
from nextmove.report.layout import WIDTH, columns, name, paragraph

IDS_SHOWN = 12


@dataclass(frozen=True, repr=False)
class Contrast:
    """Prints as the command does."""

    runs: tuple[int, int]
    metric: Metric
    rows: int  # that both validated
    before: Estimate
    after: Estimate
    gain: Gain | None
    fixed: tuple[str, ...]  # the ids of mistakes that are gone
    new: tuple[str, ...]
    still_wrong: int
    relabelled: int  # rows on which a run had another label than both are judged by

    @property
    def headline(self) -> str:
        gain, (first, second) = self.gain, self.runs
        if gain is None:
            return f"The gain of run {second} over run {first} is undefined."
        verdict = (
            "better than" if gain.low > 0 else "worse than" if gain.high < 0 else "not clearly different from"
        )
        return (
            f"Run {second} is {verdict} run {first}: it gains {gain_words(gain)} in {self.metric.words}, "
            f"fixes {counted(len(self.fixed), 'mistake')} and makes {len(self.new):,} new."
        )

    def __repr__(self) -> str:
        figures = [
            [f"run {run}", with_interval(own)]
            for run, own in zip(self.runs, (self.before, self.after), strict=True)
        ]
        lines = [
            *paragraph(self.headline),
            "",
            f"{self.metric.words} on the {self.rows:,} rows that both validated",
        ]
        lines += [*columns(figures, "<<"), ""]
        for title, ids in (("fixed", self.fixed), ("new", self.new)):
            lines.append(
                name(f"  {title:5}  {len(ids):,}" + ": " * bool(ids) + ", ".join(ids[:IDS_SHOWN]), WIDTH)
            )
        lines.append(f"  both wrong  {self.still_wrong:,}")
        if self.relabelled:
            lines += paragraph(
                f"{counted(self.relabelled, 'label')} changed; both runs are judged by the latest."
            )
        return "\n".join(lines)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {
            "metric": self.metric.value,
            **{own: list(getattr(self, own)) for own in ("runs", "fixed", "new")},
        }
