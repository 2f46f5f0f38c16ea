"""The command line, one file for each command or family of them.

Commands import what they need when they run, to keep --help quick.
"""

import gc
import io
import os
import signal
import sys
from typing import Annotated

import typer
from platformdirs import user_cache_dir

from freezeproof._cli import (
    catalogue,
    contracts,
    crash,
    doctor,
    evidence,
    explain,
    freeze,
    gate,
    init,
    mutants,
    replay,
    run,
    serve,
    validate,
)
from freezeproof._cli.shortages import ending_at_a_shortage
from freezeproof._errors import BadEvidence, UsageError

app = typer.Typer(
    help="Prove whether an AI-agent backend keeps its promises when processes die and replies vanish.\n\n"
    "To crash-test any program, begin with `freezeproof init --program`. To test a backend against the contracts, "
    "begin with `freezeproof init --module effects`.\n\n"
    "Exit status: 0 if all passed; 1 if something failed; 2 for a wrong command or file, or a machine that "
    "has run out of something; 3 if nothing failed, but "
    "something could not be judged (BLOCKED).",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _say_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"freezeproof {version('freezeproof')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_say_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


app.command()(init.init)
app.command()(doctor.doctor)
app.command()(run.run)
app.command()(crash.crash)
app.command()(replay.replay)
app.command()(evidence.verify)
app.command()(evidence.merge)
app.command()(evidence.compare)
app.command()(evidence.report)
app.command()(freeze.freeze)
app.command()(gate.gate)
app.command("list")(catalogue.list_)
app.command()(explain.explain)
app.command()(validate.validate)
app.add_typer(contracts.app, name="contracts")
app.command()(mutants.mutants)
app.command()(serve.serve)


def main() -> None:
    gc.set_threshold(50_000)  # Loading the contracts makes much that lives, and little garbage.
    # Hypothesis would otherwise keep its caches in the current folder, among the backend's sources.
    os.environ.setdefault("HYPOTHESIS_STORAGE_DIRECTORY", user_cache_dir("freezeproof"))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    for ending in (signal.SIGINT, signal.SIGTERM):  # A shell starts background jobs with SIGINT ignored.
        signal.signal(ending, signal.default_int_handler)
    try:
        with ending_at_a_shortage():
            app(prog_name="freezeproof")
    except (UsageError, BadEvidence) as error:
        from freezeproof._text import printable

        print(f"freezeproof: {printable(str(error))}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
