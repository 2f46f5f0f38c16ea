"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

BackendOption = Annotated[
    Path | None, typer.Option("--backend", metavar="FILE", help="The backend file. Without it, the reference.")
]
Modules = Annotated[list[str] | None, typer.Option("--module", metavar="NAME", help="Only this module. Repeatable.")]
Packs = Annotated[list[str] | None, typer.Option("--pack", metavar="NAME", help="The rows of this pack. Repeatable.")]
Only = Annotated[list[str] | None, typer.Option("--only", metavar="GLOB", help="Only ids that match. Repeatable.")]
ContractVersion = Annotated[
    str | None, typer.Option("--contract", metavar="VERSION", help="This version of the contracts, such as 1.0.")
]
Seed = Annotated[int, typer.Option(metavar="N", min=0, max=2**53 - 1, help="Steers the searches and the samples.")]
JobCount = Annotated[
    int | None, typer.Option("--jobs", metavar="N", min=1, max=64, help="Checks at once. Default: one for each core.")
]
Out = Annotated[Path, typer.Option(metavar="DIR", help="Where to write.")]
EvidenceFolder = Annotated[Path, typer.Argument(metavar="DIR", help="An evidence folder.")]
StatusFile = Annotated[
    Path | None, typer.Option("--status", metavar="FILE", help="The status file. Default: freeze.toml, if it exists.")
]
Since = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Earlier evidence. The report then opens on what has changed.")
]
TestedFile = Annotated[
    Path | None,
    typer.Option("--backend", "--program", metavar="FILE", help="The backend or program file that was tested."),
]
