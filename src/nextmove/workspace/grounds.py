"""A two-class run's facts, held-out scores and goal: the grounds on which `threshold` sets a new one."""

from nextmove.base.archive import Format
from nextmove.base.choices import Choice
from nextmove.diagnose.comparison import Comparison, Contest, LearnerCurve
from nextmove.diagnose.curve import Step
from nextmove.diagnose.diagnosis import Evidence, Facts
from nextmove.diagnose.findings import Finding
from nextmove.diagnose.skip import Skip
from nextmove.diagnose.suspects import Suspects
from nextmove.metrics.estimate import Estimate
from nextmove.metrics.predictions import Predictions, Scale
from nextmove.model.file import PLAN_CLASSES

GROUNDS_FILE = Format(
    "grounds",
    3,
    {
        **PLAN_CLASSES,
        "facts": Facts,
        "choice": Choice,
        "finding": Finding,
        "evidence": Evidence,
        "step": Step,
        "predictions": Predictions,
        "scale": Scale,
        "contest": Contest,
        "comparison": Comparison,
        "learner-curve": LearnerCurve,
        "suspects": Suspects,
        "estimate": Estimate,
        "skip": Skip,
    },
    "Make a new run with `nextmove run`.",
)
