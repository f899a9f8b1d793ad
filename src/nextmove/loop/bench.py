"""A run's data, goal and folds: all that a trial needs. A stored run's can be set up again."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nextmove.base import progress
from nextmove.base.cache import Cache
from nextmove.base.choices import Choice
from nextmove.base.errors import InputError
from nextmove.base.names import Location
from nextmove.base.phrases import listing
from nextmove.base.workers import cluster_at, thread_count, threads
from nextmove.data.read import Source
from nextmove.loop.inputs import Inputs, Setup
from nextmove.loop.notes import corrected
from nextmove.loop.rereading import changed_columns, read_as_before, stored_setup
from nextmove.loop.teaching import with_feedback
from nextmove.loop.training import prepare
from nextmove.metrics.goal import Goal
from nextmove.model.file import read_parts
from nextmove.trials.methods import RecipeMethod
from nextmove.trials.runner import Runner
from nextmove.trials.splits import Split
from nextmove.workspace.workspace import Workspace


@dataclass(frozen=True, eq=False)
class Bench:
    setup: Setup
    inputs: Inputs
    goal: Goal
    goal_choices: tuple[Choice, ...]
    split: Split
    runner: Runner
    store: Workspace | None
    jobs: int
    lineage: dict[str, Any] = field(default_factory=dict)  # for the summary: its parent, and what changed

    @property
    def fingerprint(self) -> str:
        """Of the rows and their labels, whatever their order."""
        return f"{(self.split.units.row_keys * (2 * self.inputs.rows.truth + 1).astype('u8')).sum():016x}"


@contextmanager
def reopened(
    workspace: Location,
    run: int | None,
    data: Source | None = None,
    jobs: int | None = None,
    amend: Callable[[Inputs], Inputs] | None = None,
    *,
    test: Source | None = None,
    add: Source | None = None,
    cluster: str | None = None,
) -> Iterator[tuple[Bench, RecipeMethod]]:
    """A stored run's bench and recipe, on its data as that is now. `amend` may add rows for training."""
    store, jobs = Workspace(Path(workspace)), thread_count(jobs)
    stored = store.run(run)
    parts, setup = read_parts(stored.model_path), stored_setup(stored, data, test, add)
    progress.notice(f"Using run {stored.number} in {workspace}.")
    with cluster_at(cluster) as remote, threads(jobs) as executor:
        setup, inputs = read_as_before(setup, parts.schema, jobs)
        lineage: dict[str, Any] = {"parent": stored.number}
        if amend:
            inputs = amend(inputs)
        elif feedback := stored.summary().get("feedback"):
            inputs = with_feedback(inputs, store, setup.reading.ignore, feedback["recent"])
            lineage["feedback"] = feedback
        # Last, since a correction may be on a row of feedback.
        inputs = corrected(inputs, store)
        rows = inputs.rows
        if rows.schema.classes != parts.schema.classes:
            raise InputError(
                f"The data now has the classes {listing(rows.schema.classes)}, and run {stored.number} had "
                f"{listing(parts.schema.classes)}. Start again with `nextmove run`."
            )
        if changed := changed_columns(parts.schema, rows.schema):
            progress.notice(
                f"Columns have changed since ({listing(changed)}), and its recipe may not read them. "
                "`nextmove run` chooses features anew."
            )
        runner = Runner(rows.truth, len(rows.schema.classes), executor, Cache(store.cache), remote)
        split, method = prepare(
            rows, len(inputs.own), parts.recipe, setup.splitting, (), executor, runner.cache
        )
        bench = Bench(setup, inputs, parts.goal, (), split, runner, store, jobs, lineage)
        if not amend and stored.summary().get("fingerprint", bench.fingerprint) != bench.fingerprint:
            progress.notice(
                "Its rows or labels have changed since, so its recipe is measured again on today's."
            )
        yield bench, method
