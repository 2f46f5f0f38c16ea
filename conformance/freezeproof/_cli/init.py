"""`freezeproof init`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from freezeproof._cli.options import ContractVersion
from freezeproof._errors import UsageError


def init(
    module: Annotated[
        str | None, typer.Option(metavar="NAME", help="The module to implement: one of the nine, or a pack's.")
    ] = None,
    program: Annotated[bool, typer.Option("--program", help="Write a program file, for `crash`.")] = False,
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to write.")] = Path(),
    contract: ContractVersion = None,
    language: Annotated[
        str | None, typer.Option(metavar="NAME", help="The backend's language: python (the default), go or typescript.")
    ] = None,
) -> None:
    """Write a starter backend, or a program file.

    With --module it writes a backend that already speaks the protocol, so that you add only the module's operations.
    With --program it writes the file that `freezeproof crash` reads.
    """
    from freezeproof._cli.terminal import say
    from freezeproof._onramp.scaffold import BACKEND_FILE, write_program_file, write_starter

    if program == (module is not None):
        raise UsageError("give either --module NAME, to begin a backend, or --program, to crash-test a program")
    if program and language is not None:
        raise UsageError("--language goes with --module; a program file is the same for every language")
    if module is None:
        say("Wrote", path := write_program_file(folder))
        say(f"\nPut your command in it, then:  freezeproof crash {shlex.quote(str(path))}")
        return
    written = write_starter(module, folder, contract, "python" if language is None else language)
    in_bulk = [folder / name for name in ("contracts", "internal/protocol", "src/protocol")]
    for shown in dict.fromkeys(
        next((f"{each}/" for each in in_bulk if each in path.parents), path) for path in written
    ):
        say("Wrote", shown)
    backend = shlex.quote(str(folder / BACKEND_FILE))
    say(f"\nCheck it:               freezeproof doctor --backend {backend}")
    say(f"See what to implement:  freezeproof run --backend {backend}")
