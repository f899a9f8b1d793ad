"""Which parts of a diagnosis looked at a sample of the rows."""

from dataclasses import replace

from nextmove.base.choices import Choice
from nextmove.diagnose.checks import probe, solo
from nextmove.diagnose.diagnosis import Diagnosis
from nextmove.diagnose.groups import sample
from nextmove.diagnose.suspects import Suspects
from nextmove.trials.runner import curve_rows


def with_samples_told(result: Diagnosis, folds: int = 1) -> Diagnosis:
    facts, scored, told = result.facts, result.card.rows, []
    if isinstance(result.groups, tuple) and scored > sample.MOST_ROWS:
        told.append(f"error groups were sought in {sample.MOST_ROWS:,} rows and counted in {scored:,}")
    if isinstance(suspects := facts.suspects, Suspects) and suspects.checked < facts.rows:
        told.append(f"the labels of {suspects.checked:,} rows were checked")
    if result.curve:
        if scored > (most := curve_rows(len(facts.classes))) * folds:
            told.append(f"the curve's smaller sizes were validated on {most:,} rows a fold")
        if facts.rows > solo.MOST_ROWS:
            told.append(f"columns were checked on at most {solo.MOST_ROWS:,} rows")
        if result.curve[-1].rows > probe.MOST_ROWS:
            told.append(f"checks that train took {probe.MOST_ROWS:,} rows")
    choices = [Choice("samples", "; ".join(told))] if told else []
    return replace(result, facts=replace(facts, choices=(*facts.choices, *choices)))
