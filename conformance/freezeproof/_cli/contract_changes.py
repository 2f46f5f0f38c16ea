"""Prints what `contracts diff` found."""

from collections.abc import Mapping
from itertools import groupby
from pathlib import Path

from rich.text import Text

from freezeproof._cli.terminal import say, text
from freezeproof._contracts.changes import Change, marked
from freezeproof._contracts.reach import Touched
from freezeproof._errors import UsageError
from freezeproof._review.status import read_status

_STATUS = Path("freeze.toml")
_STYLES = {"compatible": "green", "reworded": "yellow", "breaking": "red"}


def frozen_modules(status: Path | None) -> set[str]:
    """A status file that nobody asked for must not stop the comparison."""
    try:
        return set(read_status(status or _STATUS).frozen) if status or _STATUS.exists() else set()
    except UsageError as error:
        if status:
            raise
        say(f"No frozen module is named, since the status file cannot be read. {error}")
        return set()


def show_changes(changes: Mapping[Change, Touched], frozen: set[str]) -> None:
    for change in sorted(changes, key=lambda each: list(_STYLES).index(each.kind)):
        say(text(f"{change.kind:10}", _STYLES[change.kind]), f"{change.where}: {change.what}")
        if change.wording:
            old, new = marked(*change.wording)
            say("    old:", _joined(old, "[-{}-]", "red"))
            say("    new:", _joined(new, "{{+{}+}}", "green"))
        touched = changes[change]
        modules = ", ".join(sorted(touched.modules))
        rows = (
            f"{change.row}, a requirement of {modules}"
            if change.row
            else f"all {len(touched.rows)} requirements of {modules}"
        )
        held = sorted(touched.modules & frozen)
        say(f"    touches: {rows}", *([text(f"(FROZEN: {', '.join(held)})", "bold red")] if held else []))


def _joined(runs: list[tuple[str, bool]], mark: str, style: str) -> Text:
    parts = [text(mark.format(words), style) if changed else text(words, "none") for words, changed in runs]
    return Text().join(parts) if parts else text("(nothing)", "dim")


def show_touched(changes: Mapping[Change, Touched], frozen: set[str]) -> set[str]:
    """Returns the frozen modules that are touched."""
    rows = sorted({row for each in changes.values() for row in each.rows})
    if rows:
        say(f"Requirements touched: {len(rows)}")
    for _, named in groupby(rows, key=lambda row: row.rpartition(".")[0]):
        say("   ", ", ".join(named))
    touched = frozen & {module for each in changes.values() for module in each.modules}
    if touched:
        say(text(f"Frozen modules touched: {', '.join(sorted(touched))}", "bold red"))
    if frozen - touched and not all(change.row for change in changes):
        say(f"Frozen and unchanged, but may call what changed: {', '.join(sorted(frozen - touched))}")
    return touched
