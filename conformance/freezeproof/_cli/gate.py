"""`freezeproof freeze` and `gate`."""

from pathlib import Path
from typing import Annotated

import typer

from freezeproof._cli.options import EvidenceFolder

_STATUS = Path("freeze.toml")
_Backend = Annotated[
    Path | None,
    typer.Option(
        "--backend",
        "--program",
        metavar="FILE",
        help="The backend or program file, whose sources must be those tested.",
    ),
]


def freeze(
    module: Annotated[str, typer.Argument(metavar="MODULE", help="The module whose design you freeze.")],
    reviewer: Annotated[str, typer.Option(metavar="NAME", help="Who has reviewed the evidence.")],
    answer: Annotated[
        str, typer.Option(metavar="TEXT", help="To question nine: is any service, lock or state machine unnecessary?")
    ],
    evidence: Annotated[Path, typer.Option(metavar="DIR", help="The evidence folder.")] = Path("evidence"),
    backend: _Backend = None,
    status: Annotated[Path, typer.Option(metavar="FILE", help="The status file.")] = _STATUS,
) -> None:
    """Record that a reviewer has frozen a READY module."""
    from freezeproof._cli.terminal import say, text
    from freezeproof._engine.catalogue import installed_contracts, require_known
    from freezeproof._review import gating

    require_known("module", [module], list(installed_contracts()))
    if objections := gating.freeze(module, evidence, status, backend, reviewer, answer):
        say(text(f"{module} cannot be frozen:", "bold red"), *(f"\n  {each}" for each in objections))
        raise typer.Exit(1)
    say(f"{module} is FROZEN in {status}. That authorizes no implementation, and proves no quality or readiness.")


def gate(
    folder: EvidenceFolder,
    status: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: freeze.toml, if it exists.")] = None,
    backend: _Backend = None,
) -> None:
    """Fail unless the evidence supports every FROZEN module or, with no status file, every tested one."""
    from freezeproof._cli.terminal import say, text
    from freezeproof._review import gating

    status = status or (_STATUS if _STATUS.exists() else None)
    verdicts = gating.gate(folder, status, backend)
    say(
        f"Gating the {len(verdicts)} FROZEN in {status}."
        if status
        else "No status file: every tested module must be READY, and every promise of a program must hold."
    )
    for module, objections in verdicts.items():
        say(text("FAIL" if objections else "PASS"), module, *(f"\n  {each}" for each in objections))
    raise typer.Exit(1 if any(verdicts.values()) else 0)
