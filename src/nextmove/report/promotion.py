"""What `promote` decided, as text."""

from nextmove.metrics.figures import gain_words, share_words, with_interval
from nextmove.monitoring.promotion import Promotion
from nextmove.report.layout import columns, paragraph, sections


def promotion_text(result: Promotion) -> str:
    held = f"Out of fold, run {result.run} has {result.metric.words} {with_interval(result.held_out)}."
    if result.false_positive_rate and result.recall:
        held += (
            f" It finds {share_words(result.recall)} of {result.positive!r}, with a false-positive rate of "
            f"{share_words(result.false_positive_rate)}."
        )
    compared = []
    if contest := result.comparison:
        rows = [
            [f"run {result.previous}, live", with_interval(contest.live)],
            [f"run {result.run}", with_interval(contest.candidate)],
            ["gain", gain_words(contest.gain) if contest.gain else "undefined"],
        ]
        compared = [
            f"On {contest.rows:,} rows of withheld feedback: {result.metric.words}",
            *columns(rows, "<<"),
        ]
        if contest.mostly_mistakes:
            compared += paragraph(
                "These are mostly the live model's mistakes, which flatters any other.", "  "
            )
    objections = [line for one in result.objections for line in paragraph(one.message, "  - ")]
    return sections(paragraph(held), compared, [*paragraph(_outcome(result)), *objections])


def _outcome(result: Promotion) -> str:
    if not result.promoted:
        stays = f" Run {result.previous} stays live." if result.previous else ""
        return f"Run {result.run} was not promoted.{stays} --force overrides this:"
    if result.previous == result.run:
        return f"Run {result.run} is live already."
    back = f" `nextmove rollback` returns to run {result.previous}." if result.previous else ""
    return f"Run {result.run} is now live.{back}" + " It was forced, despite this:" * bool(result.objections)
