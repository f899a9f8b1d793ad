"""The verdict, the forecast, the error groups and the suspect labels, as text."""

from collections.abc import Sequence

from nextmove.base.phrases import counted, percent
from nextmove.diagnose.diagnosis import Diagnosis
from nextmove.diagnose.forecast import FARTHEST, RowsNeeded
from nextmove.diagnose.groups.groups import ErrorGroup
from nextmove.diagnose.reviewed import CategoryCount
from nextmove.diagnose.skip import Skip
from nextmove.diagnose.suspects import Suspects
from nextmove.diagnose.verdict import Code
from nextmove.metrics.figures import figure, gain_words
from nextmove.metrics.goal import Metric
from nextmove.report.layout import WIDTH, columns, name, paragraph, tail, unbroken

MOST_GROUPS, MOST_SUSPECTS = 4, 5
LONGEST_ID = 24


def verdict_sentence(result: Diagnosis) -> str:
    if result.verdict is None:
        return ""
    doubted = result.facts.leaks and result.verdict.code is Code.GOOD_ENOUGH
    return result.verdict.message + " That holds only if there is no leak." * bool(doubted)


def verdict_lines(result: Diagnosis) -> list[str]:
    lines = paragraph(verdict_sentence(result))
    if isinstance(forecast := result.forecast, Skip):
        lines += paragraph(f"No forecast for more data. {forecast.reason}", "  ")
    elif forecast is not None:
        lines += columns(
            [
                [f"{one.factor}× the data", f"({counted(one.rows, 'row')})", f"gains {gain_words(one.gain)}"]
                for one in forecast.steps
            ],
            "<><",
        )
        lines += paragraph(_needed(forecast.needed, result.facts.rows), "  ") if forecast.needed else []
    return lines


def _needed(needed: RowsNeeded, rows: int) -> str:
    limit = f"{FARTHEST}× the rows"
    if needed.low is None:
        return f"The target is out of reach even with {limit}."
    least = "today's" if needed.low <= rows else f"{needed.low:,}"
    most = f"over {limit}" if needed.high is None else f"{needed.high:,} rows in all"
    likely = "" if needed.value is None or needed.value <= rows else f", most likely {needed.value:,}"
    return f"The target takes from {least} to {most}{likely}."


def group_lines(result: Diagnosis) -> list[str]:
    if (groups := result.groups) is None:
        return []
    if isinstance(groups, Skip):
        return paragraph(f"Error groups were not searched. {groups.reason}")
    mistakes = counted(result.card.mistakes, "mistake")
    if not groups:
        return paragraph(
            f"No pattern in the {mistakes}: within each class, no trait or pair of traits has clearly more "
            "than its share."
        )
    lines = [f"Where the {mistakes} are" + _cut_short(MOST_GROUPS, len(groups))]
    for place, group in enumerate(groups[:MOST_GROUPS], 1):
        lines += _group(place, group, result.card.goal.metric.words)
    return lines


def _group(place: int, group: ErrorGroup, metric: str) -> list[str]:
    found = counted(len(group.ids), (group.kind or "mistake").replace("_", " "))
    rate = f"wrong on {percent(len(group.ids) / group.rows)} of {group.rows:,}"
    parts = [f"{found} ({percent(group.share)} of all mistakes)", rate, f"{group.lift:.1f}× the usual rate"]
    if group.most_gain is not None:
        parts.append(f"fixing them gains at most {figure(group.most_gain)} {metric}")
    example = group.examples[len(group.examples) // 2]
    said = "" if group.kind else f", said {name(example.said, 20)}"
    return [
        *paragraph(group.description, f"  {place}  "),
        *paragraph(" · ".join(map(unbroken, parts)), " " * 5),
        name(f"     such as {_id(example.id)}{said}: {example.shows}", WIDTH),
    ]


def suspect_lines(result: Diagnosis) -> list[str]:
    if (suspects := result.facts.suspects) is None:
        return []
    if isinstance(suspects, Skip):
        return paragraph(f"Labels were not checked. {suspects.reason}")
    classes = result.facts.classes
    lines = paragraph(slip_words(suspects) + " Read these first:" * bool(suspects.ids))
    for at, shown in enumerate(suspects.excerpts[:MOST_SUSPECTS]):
        given, suggested = (name(classes[own[at]], 22) for own in (suspects.given, suspects.suggested))
        lines.append(name(f"  {_id(suspects.ids[at])}: {given} → {suggested}? {shown}", WIDTH))
    return lines


def best_guess(metric: Metric, guesses: list[tuple[float | None, str]]) -> tuple[float | None, str] | None:
    """Of scores and the classes that reach them. None under a promise, which a constant answer breaks."""
    if metric in (Metric.PRECISION, Metric.RECALL):
        return None
    return max(guesses, key=lambda guess: metric.sign * (guess[0] or 0))


def slip_words(suspects: Suspects) -> str:
    wrong = suspects.wrong
    count = (
        f"about {wrong.value:,} ({wrong.low:,}–{wrong.high:,})" if wrong.value else f"at most {wrong.high:,}"
    )
    return f"Suspect labels: {count} of {suspects.checked:,} look like plain slips."


def category_lines(counts: Sequence[CategoryCount], most: int | None = None) -> list[str]:
    rows = []
    for own in counts[:most]:
        asides = {"by a new label": own.relabelled, "not held out": own.tagged - own.scored}
        aside = ", ".join(f"{count:,} {words}" for words, count in asides.items() if count)
        rows.append([name(own.name, 26), f"{own.before:,}", "→", f"{own.after:,}", aside])
    cut = f" ({len(rows)} of {len(counts)})" * (len(counts) > len(rows))
    return [f"Your categories{cut}: mistakes before and now", *columns(rows, "<><><")] if rows else []


def _cut_short(shown: int, count: int) -> str:
    return f" ({shown} of {count} groups; --json has all)" * (count > shown)


def _id(row_id: str) -> str:
    return f"#{row_id}" if len(row_id) <= LONGEST_ID else tail(row_id, LONGEST_ID)
