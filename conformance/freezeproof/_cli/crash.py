"""`freezeproof crash`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from freezeproof._cli.options import Out, Since


def crash(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The program file. `init --program` writes one.")],
    list_: Annotated[bool, typer.Option("--list", help="List the crash points without trying them.")] = False,
    only: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Only the crash points or promises that match. Repeatable.")
    ] = None,
    grade: Annotated[
        Literal["quick", "freeze"],
        typer.Option(help="Freeze also cuts connections, injects errors, kills twice and pauses workers."),
    ] = "quick",
    seed: Annotated[
        int, typer.Option(metavar="N", min=0, max=2**53 - 1, help="Seed for the random delay before a restart.")
    ] = 1,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=64, help="Parallel runs. Default: one for each core.")
    ] = None,
    out: Out = Path("evidence"),
    since: Since = None,
) -> None:
    """Crash-test any program, unchanged.

    It records the commits and HTTP calls of a normal run. Then it runs the program again, killing it just before or
    after each one (a crash point), restarts it, and checks the promises in its file.
    """
    from freezeproof._cli.crash_progress import CrashProgress, show_points
    from freezeproof._crash import running
    from freezeproof._crash.file import Program
    from freezeproof._crash.planning import Wish
    from freezeproof._engine.recording import Recorder
    from freezeproof._evidence.context import Context
    from freezeproof._evidence.files import read_report
    from freezeproof._evidence.folder import claim_folder
    from freezeproof._evidence.runs import Grade

    wish = Wish(Program.read(file), Grade(grade), seed, tuple(only or ()))
    if list_:
        with running.planned(wish, jobs) as (plan, _):
            plan.require_matches()
        raise typer.Exit(show_points(plan))
    context = Context(file, earlier=read_report(since) if since else None)
    with claim_folder(out) as folder:
        recorder = Recorder(folder, context)
        report = running.run(wish, jobs, [recorder, CrashProgress(wish, recorder)])
    raise typer.Exit(report.exit_status)
