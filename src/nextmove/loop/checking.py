"""The data checks of a run, in the order in which their findings are shown."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from nextmove.data.dataset import Dataset
from nextmove.diagnose.checks.dominance import dominant_columns
from nextmove.diagnose.checks.duplicates import duplicates
from nextmove.diagnose.checks.entities import repeated_entities
from nextmove.diagnose.checks.headers import telling_headers
from nextmove.diagnose.checks.leaks import suspected_leaks
from nextmove.diagnose.checks.order import flattering_order
from nextmove.diagnose.checks.probe import Probe
from nextmove.diagnose.checks.solo import Survey, survey
from nextmove.diagnose.findings import Finding
from nextmove.loop.training import Outcome, choose_learners
from nextmove.metrics.predictions import Predictions
from nextmove.trials.screening import usable
from nextmove.trials.splits import Split


@dataclass(frozen=True, eq=False)
class FirstLook:
    """What shows before any training."""

    survey: Survey
    kept: Collection[str]
    leaks: tuple[Finding, ...]
    others: tuple[Finding, ...]


def look_first(
    data: Dataset,
    split: Split,
    kept: Collection[str],
    blocks: tuple[str, ...] = (),
    *,
    on_latest: bool = False,
) -> FirstLook:
    """`on_latest` says that only the latest rows validate. Older ones would dilute a leak in those."""
    columns = survey(data, split.unsealed, split.units.numbers)
    found = list(suspected_leaks(columns, kept))
    if on_latest:
        settled = {*kept, *(str(one.column) for one in found)}
        for one in suspected_leaks(survey(data, split.validated, split.units.numbers), settled):
            found.append(replace(one, message=f"{one.message} That is among the latest rows."))
    found += [
        *telling_headers(columns, kept, "routing" in blocks),
        *duplicates(data, split.units),
    ]
    leaks = tuple(one for one in found if one.code == "leak")
    return FirstLook(columns, kept, leaks, tuple(one for one in found if one not in leaks))


def measured_findings(
    probe: Probe, first: FirstLook, outcome: Outcome, grouped_by_user: bool
) -> tuple[Finding, ...]:
    """The checks that take small trials. Beside a leak, what else the model leans on cannot be told."""
    held_out = outcome.evidence.main
    return (
        *(() if first.leaks else dominant_columns(probe, first.survey, held_out, first.kept)),
        *repeated_entities(probe, grouped_by_user),
        *flattering_order(probe, held_out),
    )


def scores_without(
    probe: Probe, leaks: tuple[Finding, ...], rescreen: tuple[str, ...] | None
) -> Predictions | None:
    """The out-of-fold trial without the suspects. With `rescreen`, those kinds are screened anew."""
    names = [finding.column for finding in leaks if finding.column]
    if not names or (method := probe.without(names)) is None:
        return None
    if rescreen is not None or not method.recipe.learners:
        kinds = tuple(kind for kind in rescreen or () if usable(kind, method.features))
        method, _ = choose_learners(probe.runner, probe.split, method.with_learners([]), kinds)
    return probe.trial(method, probe.split.folds, len(probe.data))
