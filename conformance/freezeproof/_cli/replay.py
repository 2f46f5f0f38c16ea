"""`freezeproof replay`."""

from pathlib import Path
from typing import Annotated

import typer

from freezeproof._cli.options import EvidenceFolder


def replay(
    folder: EvidenceFolder,
    id: Annotated[str, typer.Argument(metavar="ID", help="The requirement that failed.")],
    backend: Annotated[
        Path | None,
        typer.Option(
            "--backend", "--program", metavar="FILE", help="The file that was tested. Default: the reference."
        ),
    ] = None,
) -> None:
    """Repeat the exact steps of a recorded failure.

    Exit status: 0 if it is fixed; 1 if it still fails; 3 if it did not fail although nothing has changed.
    """
    from freezeproof._cli.terminal import say, show_failure, text
    from freezeproof._engine.catalogue import installed_requirements
    from freezeproof._review import replaying

    source = replaying.last_failure_in(folder, id)
    if source != folder:
        say(f"Its latest failure is in {source}.")
    replayed = replaying.replay(source, id, backend)
    if replayed.failure:
        show_failure(replayed.failure, installed_requirements().get(id))
    say(f"{id}:", text(f"{replayed.outcome}.", "bold"), f"({replayed.why})")
    raise typer.Exit({"fixed": 0, "still failing": 1, "not reproduced": 3}[replayed.outcome])
