"""Printing. Every string is shown as text, never read as markup or as a terminal escape."""

import sys
from collections.abc import Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from freezeproof._evidence.report import Report
from freezeproof._evidence.runs import RunHistory, Verdict
from freezeproof._text import printable

console = Console(highlight=False, markup=False, emoji=False, width=None if sys.stdout.isatty() else 200)
_STYLES = {
    "PASS": "green",
    "READY": "green",
    "caught": "green",
    "FAIL": "bold red",
    "SURVIVED": "bold red",
    "ERROR": "bold red",
    "BLOCKED": "yellow",
}
_STEPS_SHOWN = 25
_VIOLATIONS_SHOWN = 5


def text(value: object, style: str | None = None) -> Text:
    return Text(printable(str(value)), style=style or _STYLES.get(str(value), ""))


def say(*parts: object) -> None:
    console.print(*(part if isinstance(part, Text) else text(part) for part in parts), soft_wrap=True)


def table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    grid = Table(box=None, pad_edge=False, header_style="bold")
    for heading in headings:
        grid.add_column(heading, overflow="fold")
    for row in rows:
        grid.add_row(*map(text, row))
    console.print(grid)


def tally(report: Report) -> str:
    return ", ".join(f"{sum(row.verdict is each for row in report.requirements)} {each}" for each in Verdict)


def show_failure(history: RunHistory, *, every_step: bool = False) -> None:
    """What was expected, what was seen, and the steps that led there."""
    run = history.run
    assert run.violation
    say(text(f"  in {run.task.title}", "dim"))
    violations = run.violations or [run.violation]
    for violation in violations[:_VIOLATIONS_SHOWN]:
        say("  clause:  ", text(violation.clause, "bold"))
        say("  expected:", violation.expected)
        say("  seen:    ", violation.seen)
    if violations[_VIOLATIONS_SHOWN:]:
        say(f"  and {len(violations) - _VIOLATIONS_SHOWN} more, which are in the report")
    for note in run.notes:
        say("   ", note)
    steps = [e for e in history.events if every_step or "check" in (e.party, e.to) or e.kind not in ("call", "reply")]
    say(f"  steps{f' (the last {_STEPS_SHOWN} of {len(steps)})' if len(steps) > _STEPS_SHOWN else ''}:")
    for event in steps[-_STEPS_SHOWN:]:
        say(
            text(
                f"    {event.at_ms:8.0f} ms  {event.party:<14} {event.summary}",
                "red" if event.kind == "fault" else "dim",
            )
        )
    for event in history.events:
        if output := event.data.get("output"):
            say(f"  the end of the output of {event.party}:\n{output}")
