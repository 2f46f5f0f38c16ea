"""Printing. Every string is shown as text, never read as markup or as a terminal escape."""

import sys
from collections.abc import Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from freezeproof._evidence.report import Report
from freezeproof._evidence.runs import RunHistory, Verdict
from freezeproof._report.story import lines_of, story_of
from freezeproof._text import printable
from freezeproof_contracts.requirements import Requirement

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
_PLAIN = ("fault", "compared", "expected", "seen", "also", "exchange")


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


def show_failure(history: RunHistory, row: Requirement | None = None) -> None:
    for label, line in lines_of(story_of(history, row)):
        style = "red" if line.startswith("> ") else "" if label in _PLAIN else "dim"
        say(f"  {label + ':' if label else '':<9}", text(line, "bold" if label in ("promise", "violated") else style))
