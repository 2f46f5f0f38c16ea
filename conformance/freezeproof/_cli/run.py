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
    Seed,
    Since,
    StatusFile,
)
from freezeproof._errors import UsageError


def run(
    backend: BackendOption = None,
    module: Modules = None,
    only: Only = None,
    pack: Packs = None,
    grade: Annotated[
        Literal["quick", "freeze"], typer.Option(help="Freeze grade uses PostgreSQL, Toxiproxy and long searches.")
    ] = "quick",
    seed: Seed = 1,
    jobs: JobCount = None,
    shard: Annotated[str | None, typer.Option(metavar="K/N", help="Only every Nth row, from the Kth.")] = None,
    out: Out = Path("evidence"),
    status: StatusFile = None,
    since: Since = None,
    contract: ContractVersion = None,
) -> None:
    """Test a backend, and write the evidence."""
    from freezeproof._cli.context import context_of
    from freezeproof._cli.progress import Progress
    from freezeproof._engine import running
    from freezeproof._engine.backend_file import Backend
    from freezeproof._engine.catalogue import Choice
    from freezeproof._engine.jobs import default_jobs
    from freezeproof._engine.plan import Wish
    from freezeproof._engine.recording import Recorder
    from freezeproof._evidence.folder import claim_folder
    from freezeproof._evidence.runs import Grade

    choice = Choice(tuple(pack or ()), tuple(module or ()), tuple(only or ()), _shard(shard) if shard else None)
    tested = Backend.read(backend) if backend else Backend.reference(Grade(grade))
    wish = Wish(tested.asked_for(contract), choice, Grade(grade), seed)
    context = context_of(backend, status, since)
    with claim_folder(out) as folder, Progress(recorder := Recorder(folder, context)) as progress:
        report = running.run(wish, jobs or default_jobs(), [recorder, progress])
    raise typer.Exit(report.exit_status)


def _shard(text: str) -> tuple[int, int]:
    parts = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", text.strip())
    if not parts or not 1 <= int(parts[1]) <= int(parts[2]):
        raise UsageError(f"--shard {text}: give K/N with K from 1 to N, such as 2/4")
    return int(parts[1]), int(parts[2])
