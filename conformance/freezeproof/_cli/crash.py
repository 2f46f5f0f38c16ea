"""`freezeproof crash`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from freezeproof._cli.options import Out, Since


def crash(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The program file. `init --program` writes one.")],
    list_: Annotated[bool, typer.Option("--list", help="Show the crash points, and try none.")] = False,
    only: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Only the crash points or promises that match. Repeatable.")
    ] = None,
    grade: Annotated[
        Literal["quick", "freeze"], typer.Option(help="Freeze grade adds Toxiproxy, errors, second kills and stalls.")
    ] = "quick",
    seed: Annotated[
        int, typer.Option(metavar="N", min=0, max=2**53 - 1, help="Steers the delay before a restart.")
    ] = 1,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=64, help="Runs at once. Default: one for each core.")
    ] = None,
    out: Out = Path("evidence"),
    since: Since = None,
) -> None:
    """Kill a program at each of its commits and calls, and see whether it keeps its promises."""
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
