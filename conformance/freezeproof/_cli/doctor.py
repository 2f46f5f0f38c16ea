"""`freezeproof doctor`."""

import textwrap
from typing import Annotated, Literal

import typer

from freezeproof._cli.options import BackendOption

_STYLES = {"ok": "green", "note": "yellow", "FAULT": "bold red"}


def doctor(
    backend: BackendOption = None,
    grade: Annotated[
        Literal["quick", "freeze"],
        typer.Option(help="With freeze, also require what that grade needs, such as Toxiproxy."),
    ] = "quick",
) -> None:
    """Check the set-up, and say how to fix it.

    It looks for the programs that a run needs. Then it starts, kills and restarts the backend, to see that it can be
    tested.
    """
    from freezeproof._cli.terminal import say, text
    from freezeproof._engine.backend_file import Backend
    from freezeproof._evidence.runs import Grade
    from freezeproof._onramp.examination import examine

    subject = Backend.read(backend) if backend else Backend.reference(Grade(grade))
    say(f"Checking this machine and {subject.file.name}{'' if backend else ' (name your own with --backend)'}")
    faults = 0
    for finding in examine(subject, Grade(grade)):
        seen, _, more = finding.seen.partition("\n")
        say(text(f"{finding.level:<6}", _STYLES[finding.level]), f"{finding.topic:<11}", seen)
        if more:
            say(text(textwrap.indent(more, " " * 21), "dim"))
        if finding.remedy:
            say(text(f"{'':<6} {'to fix:':<11}", "bold"), finding.remedy)
        faults += finding.level == "FAULT"
    say(f"\n{faults or 'No'} {'fault' if faults == 1 else 'faults'} found.")
    raise typer.Exit(1 if faults else 0)
