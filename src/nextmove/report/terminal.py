"""A diagnosis as text, in full."""

from collections.abc import Callable

from nextmove.base.choices import Choice
from nextmove.base.phrases import counted, flag, listing, percent
from nextmove.diagnose.diagnosis import Diagnosis
from nextmove.diagnose.reviewed import Reviewed
from nextmove.metrics.confusion import confused_pairs
from nextmove.metrics.decision import Threshold
from nextmove.metrics.estimate import Estimate
from nextmove.metrics.figures import as_given, figure, with_interval
from nextmove.metrics.goal import Aim, Metric
from nextmove.metrics.scorecard import Guess, Scorecard
from nextmove.report.advice import category_lines, group_lines, suspect_lines, verdict_lines
from nextmove.report.layout import WIDTH, columns, name, paragraph, sections, unbroken
from nextmove.report.moves import move_lines
from nextmove.report.plots import comparison_lines, curve_lines, tradeoff_lines
from nextmove.report.promise import NOUNS, decision_choice, goal_statement, threshold_text

MOST_CLASSES_SHOWN = 8
MOST_PAIRS_SHOWN = 6
MOST_MOVES_SHOWN = 4


def diagnosis_text(result: Diagnosis, reviewed: Reviewed | None = None) -> str:
    goal, statement = result.card.goal, goal_statement(result)
    return sections(
        heading_lines(result),
        _leaks(result),
        paragraph(statement) if statement else [],
        _figures(result),
        [
            line
            for found in result.findings
            if found.code != "leak"
            for line in paragraph(found.message, "! ")
        ],
        verdict_lines(result),
        paragraph(reviewed.human.message) if reviewed and reviewed.human else [],
        group_lines(result),
        category_lines(reviewed.categories) if reviewed else [],
        move_lines(result.moves, goal.metric.words, MOST_MOVES_SHOWN),
        suspect_lines(result),
        _mistakes(result),
        _by_class(result),
        tradeoff_lines(result.tradeoff, goal.prevalence) if result.tradeoff else [],
        _scores(result),
        curve_lines(result.curve, goal.metric.words) + _expected(result),
        comparison_lines(result.facts.comparison),
        _choices((*result.facts.choices, *decision_choice(result))),
    )


def heading_lines(result: Diagnosis) -> list[str]:
    facts, positive = result.facts, result.card.goal.positive
    if len(facts.classes) > 3:
        sizes = dict.fromkeys(f"{size(facts.class_rows):,}" for size in (min, max))
        mix = f"{len(facts.classes):,} classes of {' to '.join(sizes)} rows"
    else:
        shares = zip(facts.classes, facts.class_rows, strict=True)
        mix = ", ".join(f"{name(own)} {percent(count / facts.rows)}" for own, count in shares)
    parts = [counted(facts.rows, NOUNS[facts.source]), mix]
    if positive is not None:
        parts.append(f"looking for: {name(facts.classes[positive])}")
    if facts.validation:
        parts.append("validated on later rows" if facts.validation == "time" else "random folds")
    return paragraph(" · ".join(map(unbroken, parts)))


def _leaks(result: Diagnosis) -> list[str]:
    if not result.facts.leaks:
        return []
    lines = ["SUSPECTED LEAK: the figures below may be too good."]
    lines += [
        line for found in result.findings if found.code == "leak" for line in paragraph(found.message, "! ")
    ]
    return lines + leak_remedy(result)


def leak_remedy(result: Diagnosis) -> list[str]:
    leaks, lines = result.facts.leaks, []
    if result.without_leaks:
        without = unbroken(f"{result.card.goal.metric.words} {with_interval(result.without_leaks)}")
        lines += paragraph(f"Without {listing(leaks)}: {without}.", "  ")
    ignore, keep = (
        " ".join(unbroken(flag(option, column)) for column in leaks) for option in ("--ignore", "--keep")
    )
    return lines + paragraph(
        f"Is it known at the time of predicting? If not, run again with {ignore}; if so, {keep}.", "  "
    )


def _figures(result: Diagnosis) -> list[str]:
    card, goal = result.card, result.card.goal
    cards = {"validation" if result.facts.validation else "rows": card}
    if result.test:
        cards["sealed test" if result.facts.test_is_sealed else "test"] = result.test.card
    restated = f"precision at {as_given(goal.prevalence or 0)}"
    headline = restated if goal.metric is Metric.PRECISION and goal.prevalence else goal.metric.words
    picks: dict[str, Callable[[Scorecard], Estimate | None]] = {headline: lambda one: one.metric}
    if (positive := goal.positive) is not None:
        picks.setdefault("F1", lambda one: one.by_class[positive].f1)
        picks.setdefault("precision", lambda one: one.by_class[positive].precision)
        if goal.prevalence:
            picks.setdefault(restated, lambda one: one.restated_precision)
        picks.setdefault("recall", lambda one: one.by_class[positive].recall)
        if goal.aim is Aim.MAX_FPR:
            picks["false-positive rate"] = lambda one: one.rates.false_positive_rate if one.rates else None
    else:
        picks.setdefault("macro F1", lambda one: one.macro_f1)
    picks.setdefault("accuracy", lambda one: one.accuracy)
    header = ["", *(f"{title} ({one.rows:,})" for title, one in cards.items())]
    body = [
        [title, *(with_interval(pick(one) or Estimate()) for one in cards.values())]
        for title, pick in picks.items()
    ]

    def guessed(guess: Guess) -> list[str]:
        figures = {goal.metric.words: guess.metric, "accuracy": guess.accuracy}
        told = ", ".join(f"{title} {figure(value)}" for title, value in figures.items())
        return [f"always saying “{name(result.facts.classes[guess.label])}”:", told]

    lines = columns([header, *body], "<" * len(header)) + columns(list(map(guessed, card.guesses)), "<<")
    return lines + guessing_warning(result)


def guessing_warning(result: Diagnosis) -> list[str]:
    subject = "At this threshold the model" if result.tradeoff else "The model"
    return [] if result.card.beats_guessing else [f"! {subject} is not clearly better than guessing."]


def _mistakes(result: Diagnosis) -> list[str]:
    matrix, names = result.card.confusion, [name(own) for own in result.facts.classes]
    rows = counted(result.card.rows, "validation row" if result.facts.validation else "row")
    title = f"{counted(result.card.mistakes, 'mistake')} in {rows}"
    lines = [title]
    if len(names) <= MOST_CLASSES_SHOWN:
        body = [
            [f"is {own}", *(f"{count:,}" for count in row)] for own, row in zip(names, matrix, strict=True)
        ]
        table = columns([["", *(f"said {own}" for own in names)], *body], "<" + ">" * len(names))
        lines += table if max(map(len, table)) <= WIDTH else []
    if (len(lines) == 1 or len(names) > 3) and (pairs := confused_pairs(matrix, MOST_PAIRS_SHOWN)):
        body = [[names[own], names[said], f"{count:,}"] for own, said, count in pairs]
        lines += columns([["most often, is", "said", "rows"], *body], "<<>")
    return lines


def _by_class(result: Diagnosis) -> list[str]:
    if len(result.facts.classes) == 2:
        return []
    seen = [
        (own, figures)
        for own, figures in zip(result.facts.classes, result.card.by_class, strict=True)
        if figures.rows
    ]
    weakest = sorted(seen, key=lambda entry: entry[1].f1.value or 0)[:MOST_CLASSES_SHOWN]
    rows = [
        [
            name(own, 26),
            f"{one.rows:,}",
            figure(one.precision.value),
            figure(one.recall.value),
            with_interval(one.f1),
        ]
        for own, one in weakest
    ]
    cut = f" ({len(weakest)} of {len(seen):,}; --json has all)" * (len(seen) > len(weakest))
    title = f"Classes, weakest first{cut}"
    return [title, *columns([["", "rows", "precision", "recall", "F1"], *rows], "<>>><")]


def _scores(result: Diagnosis) -> list[str]:
    lines = []
    if tradeoff := result.tradeoff:
        areas = with_interval(tradeoff.average_precision), with_interval(tradeoff.roc_auc)
        lines.append("Average precision {}   ROC AUC {}".format(*areas))
    if reliability := result.reliability:
        lines.append(
            f"Calibration: probabilities are off by {reliability.error:.3f} on average (Brier score "
            f"{reliability.brier:.3f})"
        )
    if band := result.band:
        rule = result.decision
        if isinstance(rule, Threshold):
            which = "between {} and {}".format(*map(threshold_text, rule.band or ()))
        else:
            which = f"below probability {threshold_text(rule.doubt or 0)}"
        coverage, error, inside = (
            percent(one.value or 0) for one in (band.coverage, band.error, band.mistakes_inside)
        )
        lines += paragraph(
            f"Unsure {which}: the model decides {coverage} of rows, and is wrong on {error} of those. "
            f"A person who checks the rest sees {inside} of its mistakes."
        )
    return lines


def _expected(result: Diagnosis) -> list[str]:
    if result.expected is None:
        return []
    metric = result.card.goal.metric.words
    return [f"  On all {result.facts.rows:,} rows, that points to {metric} {figure(result.expected)}."]


def _choices(choices: tuple[Choice, ...]) -> list[str]:
    if not choices:
        return []
    width = max(len(choice.topic) for choice in choices)
    lines = ["Choices [and what changes them]"]
    for choice in choices:
        changer = f" {unbroken(f'[{choice.flag}]')}" if choice.flag else ""
        lines += paragraph(choice.message + changer, f"  {choice.topic:{width}}  ")
    return lines
