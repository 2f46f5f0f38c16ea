"""`freezeproof run`."""

import re
from pathlib import Path
from typing import Annotated, Literal

import typer

from freezeproof._cli.options import (
    BackendOption,
    ContractVersion,
    JobCount,
    Modules,
    Only,
    Out,
    Packs,
    Since,
    StatusFile,
)
from freezeproof._errors import UsageError


def run(
    backend: BackendOption = None,
    module: Modules = None,
    only: Only = None,
    check: Annotated[
        list[str] | None,
        typer.Option(metavar="GLOB", help="Only checks that match, as REQUIREMENT:NAME or NAME. Repeatable."),
    ] = None,
    pack: Packs = None,
    grade: Annotated[
        Literal["quick", "freeze"] | None,
        typer.Option(help="How thorough. Freeze tries every crash point, and needs Toxiproxy. Default: quick."),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", min=0, max=2**53 - 1, help="Seed for random choices. Default: 1.")
    ] = None,
    jobs: JobCount = None,
    shard: Annotated[str | None, typer.Option(metavar="K/N", help="Run part K of N. `merge` joins the parts.")] = None,
    out: Out = Path("evidence"),
    status: StatusFile = None,
    since: Since = None,
    contract: ContractVersion = None,
    failed: Annotated[bool, typer.Option("--failed", help="Only what failed or was blocked in the last run.")] = False,
    exit_first: Annotated[bool, typer.Option("--exit-first", "-x", help="Stop at the first failure.")] = False,
    pause: Annotated[
        bool, typer.Option("--pause", help="Wait at the first failure, with everything running, to attach a debugger.")
    ] = False,
    watch: Annotated[bool, typer.Option("--watch", help="Build and run again whenever a source is saved.")] = False,
    resume: Annotated[
        bool, typer.Option("--resume", help="Continue an interrupted run, if nothing has changed.")
    ] = False,
) -> None:
    """Test a backend against the contracts.

    Each requirement gets PASS, FAIL, or BLOCKED if it could not be judged. The results and every recorded step go into
    an evidence folder; open its report.html. With --failed or --resume, the grade and the seed are by default those of
    the last run.
    """
    from freezeproof._cli import pausing
    from freezeproof._cli.context import context_of
    from freezeproof._cli.progress import Progress
    from freezeproof._cli.terminal import say
    from freezeproof._engine import running, watching
    from freezeproof._engine.backend_file import Backend
    from freezeproof._engine.catalogue import Choice
    from freezeproof._engine.earlier import Earlier
    from freezeproof._engine.jobs import Jobs, default_jobs
    from freezeproof._engine.plan import Wish
    from freezeproof._engine.recording import Recorder
    from freezeproof._evidence.folder import claim_folder
    from freezeproof._evidence.report import Report
    from freezeproof._evidence.runs import Grade

    if resume and (failed or watch):
        raise UsageError("--resume goes on with the same run, so it cannot be given with --failed or --watch")
    if failed and (only or shard):
        raise UsageError("--failed chooses the requirements itself, so it cannot be given with --only or --shard")
    earlier = Earlier.last_in(out, "--failed" if failed else "--resume") if failed or resume else None
    level = Grade(grade or (earlier.report.grade if earlier else "quick"))
    seed = seed if seed is not None else earlier.report.seed if earlier else 1
    rows = earlier.failed_rows() if earlier and failed else tuple(only or ())
    choice = Choice(tuple(pack or ()), tuple(module or ()), rows, _shard(shard) if shard else None, tuple(check or ()))
    tested = Backend.read(backend) if backend else Backend.reference(level)
    wish = Wish(tested.asked_for(contract), choice, level, seed)
    manner = running.Manner(
        jobs or default_jobs(), exit_first or pause, pausing.pause if pause else None, earlier if resume else None
    )
    context = context_of(backend, status, since)

    def once(warm: Jobs | None = None) -> Report:
        with claim_folder(out) as folder:
            recorder = Recorder(folder, context, keeps=earlier.folder if earlier and resume else None)
            with Progress(recorder, bar=not pause) as progress:
                return running.run(wish, manner, [recorder, progress], warm)

    if watch:
        watching.watch(wish, manner, once, say)
    else:
        raise typer.Exit(once().exit_status)


def _shard(text: str) -> tuple[int, int]:
    parts = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", text.strip())
    if not parts or not 1 <= int(parts[1]) <= int(parts[2]):
        raise UsageError(f"--shard {text}: give K/N with K from 1 to N, such as 2/4")
    return int(parts[1]), int(parts[2])
