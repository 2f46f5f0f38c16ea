"""Reads what a report is set beside, before the run that may replace it."""

from pathlib import Path

from freezeproof._cli.terminal import say, text
from freezeproof._errors import UsageError
from freezeproof._evidence.context import Context
from freezeproof._evidence.files import read_report
from freezeproof._evidence.waivers import today
from freezeproof._review.status import Status, status_path
from freezeproof._toml import read_toml


def context_of(file: Path | None, status: Path | None, since: Path | None) -> Context:
    """A status file that nobody asked for does not stop a run. The gate will refuse it."""
    try:
        waivers = read_toml(path, Status).waivers if (path := status_path(status)) else []
    except UsageError as error:
        if status:
            raise
        say(text("No waiver is applied.", "yellow"), error)
        waivers = []
    for each in waivers:
        if each.expires < today():
            say(text(f"{path}: the waiver of {each.covers} lapsed after {each.expires}, and is not applied.", "yellow"))
    return Context(file, waivers, read_report(since) if since else None)
