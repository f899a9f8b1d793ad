"""The model file."""

from pathlib import Path

from nextmove.base.archive import Format
from nextmove.base.errors import InputError
from nextmove.data.dataset import Column, Kind, Schema
from nextmove.features.lexicon import Lexicon
from nextmove.features.table import Space
from nextmove.learners.binning import Binning
from nextmove.learners.ensemble import Ensemble
from nextmove.learners.forest import Forest
from nextmove.learners.kernel import KernelMember
from nextmove.learners.members import BoostedMember, LinearMember, VotingMember
from nextmove.learners.network import NetworkMember
from nextmove.learners.weighting import Weighting
from nextmove.metrics.decision import Likeliest, Shortfall, Threshold
from nextmove.metrics.goal import Aim, Goal, Metric
from nextmove.model.calibration import Calibration
from nextmove.model.parts import Parts
from nextmove.model.reference import Gauge, Reading, Reference
from nextmove.model.soundness import check_sound
from nextmove.networks.body import Body
from nextmove.recipe.recipe import LEARNERS, Recipe

PLAN_CLASSES: dict[str, type] = {"recipe": Recipe, **LEARNERS, "goal": Goal, "metric": Metric, "aim": Aim}
MODEL_FILE = Format(
    "model",
    3,
    {
        **PLAN_CLASSES,
        "model": Parts,
        "schema": Schema,
        "column": Column,
        "kind": Kind,
        "space": Space,
        "lexicon": Lexicon,
        "ensemble": Ensemble,
        "weighting": Weighting,
        "binning": Binning,
        "forest": Forest,
        "linear-member": LinearMember,
        "boosted-member": BoostedMember,
        "voting-member": VotingMember,
        "kernel-member": KernelMember,
        "network-member": NetworkMember,
        "body": Body,
        "calibration": Calibration,
        "shortfall": Shortfall,
        "threshold": Threshold,
        "likeliest": Likeliest,
        "reference": Reference,
        "gauge": Gauge,
        "reading": Reading,
    },
    "Copy or export it again, or train a new one with `nextmove run`.",
)


def read_parts(path: Path) -> Parts:
    if not path.is_file():
        raise InputError(f"There is no model file {path}. Write one with `nextmove export FILE`.")
    parts: Parts = MODEL_FILE.read(path, _check)
    return parts


def _check(parts: Parts) -> None:
    check_sound(parts)
    columns = {column.name for column in parts.schema.columns}
    if parts.reference and not parts.reference.is_sound(columns, len(parts.schema.classes)):
        raise ValueError("its drift reference does not fit its columns")
