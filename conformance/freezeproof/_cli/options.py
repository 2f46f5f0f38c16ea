"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

BackendOption = Annotated[
    Path | None,
    typer.Option("--backend", metavar="FILE", help="How to start your backend. Default: test the built-in reference."),
]
Modules = Annotated[list[str] | None, typer.Option("--module", metavar="NAME", help="Only this module. Repeatable.")]
Packs = Annotated[
    list[str] | None,
    typer.Option("--pack", metavar="NAME", help="Use this pack (a further set of contracts). Repeatable."),
]
Only = Annotated[
    list[str] | None, typer.Option("--only", metavar="GLOB", help="Only ids like this: 'effects.*'. Repeatable.")
]
ContractVersion = Annotated[
    str | None, typer.Option("--contract", metavar="VERSION", help="This version of the contracts, such as 1.0.")
]
Seed = Annotated[int, typer.Option(metavar="N", min=0, max=2**53 - 1, help="Seed for random choices.")]
JobCount = Annotated[
    int | None, typer.Option("--jobs", metavar="N", min=1, max=64, help="Parallel checks. Default: one for each core.")
]
Out = Annotated[Path, typer.Option(metavar="DIR", help="Where to write.")]
EvidenceFolder = Annotated[Path, typer.Argument(metavar="DIR", help="A folder that `run` or `crash` wrote.")]
StatusFile = Annotated[
    Path | None,
    typer.Option(
        "--status", metavar="FILE", help="The file of approvals and waivers. Default: freeze.toml, if it exists."
    ),
]
Since = Annotated[Path | None, typer.Option(metavar="DIR", help="Earlier evidence, for the report to compare with.")]
TestedFile = Annotated[
    Path | None,
    typer.Option("--backend", "--program", metavar="FILE", help="The backend or program file that was tested."),
]
