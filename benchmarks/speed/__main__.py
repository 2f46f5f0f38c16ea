"""Usage: python -m benchmarks.speed --help"""

import os
import signal
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.speed import clients, dispatch, idle, load, loop, page, rows, seeds
from benchmarks.speed.figures import HEADING, Figure, hardware
from benchmarks.speed.options import CORES, Options, Spoilt
from benchmarks.speed.sides import Pair, Side, unpack
from freezeproof._engine.catalogue import require_known
from freezeproof._errors import BadEvidence, UsageError
from freezeproof_faults.errors import Blocked

Measurement = Callable[[Options, Pair[Side]], Iterable[Figure]]
_AIMS: dict[str, Measurement] = {
    "quick": rows.quick,
    "freeze": rows.freeze,
    "load": load.measure,
    "idle": idle.measure,
    "page": page.measure,
    "dispatch": dispatch.measure,
    "loop": loop.measure,
    "clients": clients.measure,
}
_ALL: dict[str, Measurement] = {**_AIMS, "seeds": lambda options, _: seeds.measure(options)}
_NAMES = f"Of {', '.join(_ALL)}. Default: all but the last."


def main(
    names: Annotated[list[str] | None, typer.Argument(metavar="[NAME]...", help=_NAMES)] = None,
    work: Annotated[Path, typer.Option(metavar="DIR", help="Where evidence is kept.")] = Path("speed-evidence"),
    only: Annotated[list[str] | None, typer.Option(metavar="GLOB", help="The rows for quick, freeze or seeds.")] = None,
    whole: Annotated[bool, typer.Option("--whole", help="For quick and freeze: every row, not a sample.")] = False,
    seed_list: Annotated[str, typer.Option("--seeds", metavar="LIST", help="For seeds, such as 1-5,9.")] = "1-20",
    busy: Annotated[bool, typer.Option("--busy", help="For seeds: keep both cores busy meanwhile.")] = False,
    calls: Annotated[int, typer.Option(metavar="N", min=100, help="For load: how many in each turn.")] = 800,
    mutant: Annotated[str | None, typer.Option(metavar="NAME", help="For load: in place of the reference.")] = None,
) -> None:
    """Print a table in Markdown. It exits with 1 if something went wrong, and not for being slow."""
    try:
        require_known("measurement", names or (), list(_ALL))
        options = Options(work, whole, tuple(only or ()), seeds.parse(seed_list), busy, calls, mutant)
        sides = unpack(work)
    except (UsageError, Spoilt) as error:
        raise typer.BadParameter(str(error)) from None
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Or each new interpreter would compile the source again.
    print(hardware(), "", HEADING, sep="\n", flush=True)
    sound = [_report(name, options, sides) for name in names or _AIMS]
    raise typer.Exit(0 if all(sound) else 1)


def _report(name: str, options: Options, sides: Pair[Side]) -> bool:
    """One measurement that goes wrong does not cost the others."""
    start, sound = time.monotonic(), True
    try:
        for figure in _ALL[name](options, sides):
            print(figure.row(), flush=True)
            sound = sound and not figure.is_fault
    except (Spoilt, Blocked, UsageError, BadEvidence) as error:
        print(f"| {name} | | not measured | | | |", flush=True)
        print(f"{name}: {error}", file=sys.stderr)
        return False
    print(f"({name} took {time.monotonic() - start:.0f} s)", file=sys.stderr)
    return sound


if __name__ == "__main__":
    typer.run(main)
