"""`freezeproof init`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from freezeproof._cli.options import ContractVersion
from freezeproof._errors import UsageError


def init(
    module: Annotated[
        str | None, typer.Option(metavar="NAME", help="The module to claim: one of the nine, or a pack's.")
    ] = None,
    program: Annotated[bool, typer.Option("--program", help="Write a program file, for `crash`.")] = False,
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to write.")] = Path(),
    contract: ContractVersion = None,
) -> None:
    """Write a backend file, and an adapter that serves the test controls and no operations yet; or a program file."""
    from freezeproof._cli.terminal import say
    from freezeproof._onramp.scaffold import BACKEND_FILE, write_program_file, write_starter

    if program == (module is not None):
        raise UsageError("give either --module NAME, to begin a backend, or --program, to crash-test a program")
    if module is None:
        say("Wrote", path := write_program_file(folder))
        say(f"\nPut your command in it, then:  freezeproof crash {shlex.quote(str(path))}")
        return
    for path in write_starter(module, folder, contract):
        say("Wrote", path)
    backend = shlex.quote(str(folder / BACKEND_FILE))
    say(f"\nCheck it:               freezeproof doctor --backend {backend}")
    say(f"See what to implement:  freezeproof run --backend {backend}")
