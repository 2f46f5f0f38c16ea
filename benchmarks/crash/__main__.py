"""Usage: python -m benchmarks.crash --help"""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.crash import racing, whole_runs
from benchmarks.crash.forms import BROKEN, MENDED
from benchmarks.speed import seeds
from benchmarks.speed.figures import hardware
from benchmarks.speed.options import Spoilt
from freezeproof._engine.catalogue import require_known
from freezeproof._errors import UsageError
from freezeproof._evidence.runs import Grade

_NAMES = ("findings", "race", "seeds", "freeze")


def main(
    names: Annotated[list[str] | None, typer.Argument(metavar="[NAME]...", help=f"Of {', '.join(_NAMES)}.")] = None,
    work: Annotated[
        Path, typer.Option(metavar="DIR", help="Where results are kept. What is there is not run again.")
    ] = Path("crash-evidence"),
    seed_list: Annotated[str, typer.Option("--seeds", metavar="LIST", help="For seeds, such as 1-5,9.")] = "1-20",
    searches: Annotated[int, typer.Option(metavar="N", min=1, help="For race: how many, for each program.")] = 3,
    tries: Annotated[int, typer.Option(metavar="N", min=1, help="For race: when random kills give up.")] = 30,
    jobs: Annotated[int, typer.Option(metavar="N", min=1, help="How many runs go at once.")] = 3,
) -> None:
    """Print tables in Markdown. It exits with 1 if a mended form does not pass or a broken one does not fail."""
    try:
        require_known("measurement", names or (), _NAMES)
        chosen = seeds.parse(seed_list)
    except UsageError as error:
        raise typer.BadParameter(str(error)) from None
    wholes = {
        "findings": (BROKEN, Grade.QUICK, (1,)),
        "seeds": (MENDED, Grade.QUICK, chosen),
        "freeze": (MENDED, Grade.FREEZE, (1,)),
    }
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Or each new interpreter would compile the source again.
    work.mkdir(parents=True, exist_ok=True)
    print(hardware(), flush=True)
    sound = True
    for name in names or _NAMES:
        try:
            if name == "race":
                lines = racing.tables(racing.race(work, range(1, searches + 1), tries, jobs))
            else:
                forms, grade, its_seeds = wholes[name]
                reports = [whole_runs.run(work, form, grade, seed, jobs) for seed in its_seeds for form in forms]
                sound = sound and all(each.exit_status == (1 if forms is BROKEN else 0) for each in reports)
                lines = whole_runs.table(reports)
            print(f"\n## {name}\n", *lines, sep="\n", flush=True)
        except (Spoilt, UsageError) as error:
            print(f"{name} was not measured: {error}", file=sys.stderr)
            sound = False
    raise typer.Exit(0 if sound else 1)


if __name__ == "__main__":
    typer.run(main)
