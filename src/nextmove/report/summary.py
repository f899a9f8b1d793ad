"""A diagnosis on one screen. Lists get shorter until it fits; a warning is shortened, but never dropped."""

from collections.abc import Iterator
from dataclasses import dataclass

from nextmove.base.phrases import counted, listing, percent
from nextmove.diagnose.diagnosis import Diagnosis
from nextmove.diagnose.reviewed import Reviewed
from nextmove.diagnose.suspects import Suspects
from nextmove.metrics.confusion import confused_pairs
from nextmove.metrics.figures import as_given, figure, with_interval
from nextmove.metrics.goal import Aim, Metric
from nextmove.report.advice import category_lines, slip_words, verdict_sentence
from nextmove.report.layout import WIDTH, clipped, columns, name, paragraph, unbroken
from nextmove.report.moves import move_lines
from nextmove.report.promise import goal_statement
from nextmove.report.terminal import guessing_warning, heading_lines, leak_remedy

# A terminal has 24: the command, the report's path, the gap above it and the next prompt take one each.
HEIGHT = 20
# Choices that change which rows or labels count.
NOTABLE = ("corrections", "missing", "labels", "rows", "files", "unlabelled")


@dataclass(frozen=True)
class _Room:
    entries: int  # of each list
    sentence: int  # lines of a warning
    is_spaced: bool


_ROOMS = (
    *(_Room(4, 4, True), _Room(3, 4, True), _Room(3, 2, True), _Room(2, 2, True)),
    *(_Room(2, 2, False), _Room(2, 1, False), _Room(1, 1, False), _Room(0, 1, False)),
)


def summary_text(result: Diagnosis, reviewed: Reviewed | None = None) -> str:
    for room in _ROOMS:
        parts = ["\n".join(lines) for lines in _parts(result, reviewed, room) if lines]
        if (text := ("\n\n" if room.is_spaced else "\n").join(parts)).count("\n") < HEIGHT:
            break
    return text


def _parts(result: Diagnosis, reviewed: Reviewed | None, room: _Room) -> Iterator[list[str]]:
    notable = [choice.message for choice in result.facts.choices if choice.topic in NOTABLE]
    yield heading_lines(result) + clipped(paragraph("; ".join(notable), "  "), min(room.sentence, 2))
    yield _leaks(result, room)
    yield [*_figures(result), *paragraph(goal_statement(result) or ""), *_findings(result, room)]
    human = reviewed.human.message if reviewed and reviewed.human and room.entries else ""
    yield paragraph(verdict_sentence(result)) + clipped(paragraph(human), room.sentence)
    categories = category_lines(reviewed.categories, room.entries) if reviewed and room.entries else []
    yield _mistakes(result, room.entries) + categories + _suspects(result) if room.entries else []
    yield _moves(result, room.entries)


def _leaks(result: Diagnosis, room: _Room) -> list[str]:
    if not (leaks := result.facts.leaks):
        return []
    lines = clipped(paragraph(f"SUSPECTED LEAK in {listing(leaks)}: the figures may be too good."), 2)
    message = next(found.message for found in result.findings if found.code == "leak")
    lines += clipped(paragraph(message, "! "), room.sentence) if room.sentence > 1 else []
    return lines + clipped(leak_remedy(result), 4)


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
    guess = card.guesses[0]
    second = [f"always saying “{name(result.facts.classes[guess.label], 20)}”: {figure(guess.metric)}"]
    if result.test:
        title = "sealed test" if result.facts.test_is_sealed else "test"
        second.insert(0, f"{title}: {with_interval(result.test.card.metric)}")
    lines = paragraph("   ".join(map(unbroken, first))) + paragraph("   ".join(map(unbroken, second)), "  ")
    return lines + guessing_warning(result)


def _findings(result: Diagnosis, room: _Room) -> list[str]:
    findings = [found for found in result.findings if found.code != "leak"]
    shown = findings if len(findings) <= room.entries + 1 else findings[: room.entries]
    lines = [line for found in shown for line in clipped(paragraph(found.message, "! "), room.sentence)]
    rest = dict.fromkeys(found.code.replace("_", " ") for found in findings[len(shown) :])
    more = f"{counted(len(findings) - len(shown), 'more finding' if shown else 'finding')}: {', '.join(rest)}"
    return lines + (clipped(paragraph(more, "! "), 1) if rest else [])


def _mistakes(result: Diagnosis, most: int) -> list[str]:
    mistakes, classes = counted(result.card.mistakes, "mistake"), result.facts.classes
    if not isinstance(groups := result.groups, tuple) or not groups:
        line = f"No pattern in the {mistakes}" if groups == () else f"{mistakes} in {result.card.rows:,} rows"
        pairs = [
            unbroken(f"{count:,} {name(classes[own], 28)} → {name(classes[said], 28)}")
            for own, said, count in confused_pairs(result.card.confusion, 2)
        ]
        hint = f" Read them: {unbroken('nextmove review')}" if pairs and result.facts.validation else ""
        lead = ": " if len(classes) == 2 else "; most often "
        return clipped(paragraph(line + (lead + ", ".join(pairs) if pairs else "") + "." + hint), most)
    figures = [
        [f"{len(group.ids):,}", f"({percent(group.share)})", f"{group.lift:.1f}× usual"]
        for group in groups[:most]
    ]
    room = WIDTH - len(columns(figures, ">>>")[0]) - 5
    rows = [[str(at + 1), name(groups[at].description, room), *own] for at, own in enumerate(figures)]
    title = f"Where the {mistakes} are" + f" ({most} of {len(groups)} groups)" * (len(groups) > most)
    hint = "nextmove review --group N".rjust(WIDTH - len(title)) * bool(result.facts.validation)
    return [title + hint, *columns(rows, "<<>>>")]


def _suspects(result: Diagnosis) -> list[str]:
    suspects = result.facts.suspects
    return paragraph(slip_words(suspects)) if isinstance(suspects, Suspects) and suspects.wrong.value else []


def _moves(result: Diagnosis, most: int) -> list[str]:
    """With room to spare, the other moves are named too."""
    metric = result.card.goal.metric.words
    if most > 2:
        return move_lines(result.moves, metric, most)
    return move_lines(result.moves[: max(most, 1)], metric, max(most, 1))
