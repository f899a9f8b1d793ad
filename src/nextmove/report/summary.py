"""A diagnosis on one screen. Lists are as long as fits; a warning is shortened, but never dropped."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from rich.cells import set_cell_size

from nextmove.base.phrases import counted, listing, percent
from nextmove.diagnose.advice import Basis
from nextmove.diagnose.diagnosis import Diagnosis
from nextmove.diagnose.reviewed import Reviewed
from nextmove.diagnose.suspects import Suspects
from nextmove.metrics.confusion import confused_pairs
from nextmove.metrics.figures import as_given, figure, with_interval
from nextmove.metrics.goal import Aim, Metric
from nextmove.report.advice import best_guess, category_lines, slip_words, verdict_sentence
from nextmove.report.layout import WIDTH, clipped, columns, name, paragraph, unbroken
from nextmove.report.moves import move_lines
from nextmove.report.promise import goal_statement
from nextmove.report.terminal import guessing_warning, heading_lines, leak_remedy

# A terminal has 24: the command, the report's path, the gap above it and the next prompt take one each.
HEIGHT = 20
# Choices that change which rows or labels count.
NOTABLE = ("sample", "corrections", "missing", "labels", "rows", "files", "unlabelled")


@dataclass(frozen=True)
class _Room:
    """How many of each are shown. The defaults are shown even if they do not fit."""

    findings: int = 0
    warning_lines: int = 1
    moves: int = 1
    groups: int = 0
    group_lines: int = 1
    categories: int = 0
    human_lines: int = 0
    suspect_lines: int = 0
    gaps: int = 0
    other_moves: int = 0


# What the lines that are left go to, in order. Each is taken if it fits.
_WISHES = (
    *(("findings", 1), ("groups", 1), ("categories", 1), ("human_lines", 2), ("warning_lines", 2)),
    *(("gaps", 1), ("moves", 2), ("findings", 2), ("groups", 2), ("categories", 3), ("human_lines", 4)),
    *(("group_lines", 2), ("warning_lines", 4), ("suspect_lines", 1), ("moves", 3), ("groups", 3)),
    *(("findings", 4), ("moves", 4), ("groups", 4), ("categories", 6), ("other_moves", 1)),
)


def summary_text(result: Diagnosis, reviewed: Reviewed | None = None) -> str:
    def text(room: _Room) -> str:
        gap = "\n" * (1 + room.gaps)
        return gap.join("\n".join(lines) for lines in _parts(result, reviewed, room) if lines)

    room = _Room()
    for what, count in _WISHES:
        if text(larger := replace(room, **{what: count})).count("\n") < HEIGHT:
            room = larger
    return text(room)


def _parts(result: Diagnosis, reviewed: Reviewed | None, room: _Room) -> Iterator[list[str]]:
    notable = [choice.message for choice in result.facts.choices if choice.topic in NOTABLE]
    yield heading_lines(result) + clipped(paragraph("; ".join(notable), "  "), min(room.warning_lines, 2))
    yield _leaks(result, room)
    yield [*_figures(result), *paragraph(goal_statement(result) or ""), *_findings(result, room)]
    human = reviewed.human.message if reviewed and reviewed.human else ""
    yield paragraph(verdict_sentence(result)) + clipped(paragraph(human), room.human_lines)
    categories = category_lines(reviewed.categories, room.categories) if reviewed else []
    yield _mistakes(result, room) + categories + clipped(_suspects(result), room.suspect_lines)
    tried = [move for move in result.moves if move.evidence is not Basis.UNTRIED]
    moves = result.moves if room.other_moves else tried[: room.moves]
    yield move_lines(moves, result.card.goal.metric.words, room.moves)


def _leaks(result: Diagnosis, room: _Room) -> list[str]:
    if not (leaks := result.facts.leaks):
        return []
    lines = clipped(paragraph(f"SUSPECTED LEAK in {listing(leaks)}: the figures may be too good."), 2)
    message = next(found.message for found in result.findings if found.code == "leak")
    return lines + clipped(paragraph(message, "! "), room.warning_lines) + clipped(leak_remedy(result), 4)


def _figures(result: Diagnosis) -> list[str]:
    card, goal = result.card, result.card.goal
    precision = f"precision at {as_given(goal.prevalence)}" if goal.prevalence else "precision"
    headline = precision if goal.metric is Metric.PRECISION else goal.metric.words
    others = {"accuracy": card.accuracy, "macro F1": card.macro_f1}
    if card.positive:
        others = {
            precision: card.restated_precision or card.positive.precision,
            "recall": card.positive.recall,
        }
    first = [f"{headline} {with_interval(card.metric)}"]
    first += [f"{title} {figure(own.value)}" for title, own in others.items() if title != headline]
    if goal.aim is Aim.MAX_FPR and card.rates:
        first.append(f"false alarms {percent(card.rates.false_positive_rate.value or 0)}")
    guess = best_guess(goal.metric, [(one.metric, result.facts.classes[one.label]) for one in card.guesses])
    second = [f"always saying “{name(guess[1], 20)}”: {figure(guess[0])}"] if guess else []
    if result.test:
        title = "sealed test" if result.facts.test_is_sealed else "test"
        second.insert(0, f"{title}: {with_interval(result.test.card.metric)}")
    lines = paragraph("   ".join(map(unbroken, first))) + paragraph("   ".join(map(unbroken, second)), "  ")
    return lines + guessing_warning(result)


def _findings(result: Diagnosis, room: _Room) -> list[str]:
    findings = [found for found in result.findings if found.code != "leak"]
    shown = findings if len(findings) <= room.findings + 1 else findings[: room.findings]
    lines = [line for found in shown for line in clipped(paragraph(found.message, "! "), room.warning_lines)]
    rest = dict.fromkeys(found.code.replace("_", " ") for found in findings[len(shown) :])
    more = f"{counted(len(findings) - len(shown), 'more finding' if shown else 'finding')}: {', '.join(rest)}"
    return lines + (clipped(paragraph(more, "! "), 1) if rest else [])


def _mistakes(result: Diagnosis, room: _Room) -> list[str]:
    if not room.groups:
        return []
    mistakes, classes = counted(result.card.mistakes, "mistake"), result.facts.classes
    can_review = bool(result.facts.validation and result.card.mistakes)
    if not isinstance(groups := result.groups, tuple) or not groups:
        title = (
            f"No pattern in the {mistakes}" if groups == () else f"{mistakes} in {result.card.rows:,} rows"
        )
        pairs = [
            [f"{count:,} ×", f"“{name(classes[own], 26)}” taken for “{name(classes[said], 26)}”"]
            for own, said, count in confused_pairs(result.card.confusion, room.groups)
        ]
        return [_with_hint(title, "nextmove review" * can_review), *(columns(pairs, "><") if pairs else [])]
    cut = f" ({room.groups} of {len(groups)} groups)" * (len(groups) > room.groups)
    title = f"Where the {mistakes} are{cut}"
    lines, shown = [_with_hint(title, "nextmove review --group N" * can_review)], groups[: room.groups]
    figures = [[f"{len(one.ids):,}", f"({percent(one.share)})", f"{one.lift:.1f}× usual"] for one in shown]
    for place, (group, told) in enumerate(zip(shown, columns(figures, ">>>"), strict=True), 1):
        width = WIDTH - len(told)
        first, *rest = clipped(paragraph(group.description, f"  {place}  ", width), room.group_lines, width)
        lines += [set_cell_size(first, width) + told, *rest]
    return lines


def _with_hint(title: str, command: str) -> str:
    return (title + command.rjust(WIDTH - len(title))).rstrip()


def _suspects(result: Diagnosis) -> list[str]:
    suspects = result.facts.suspects
    return paragraph(slip_words(suspects)) if isinstance(suspects, Suspects) and suspects.wrong.low else []
