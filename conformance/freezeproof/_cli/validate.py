"""`freezeproof validate`."""

import sys
from pathlib import Path
from typing import Annotated

import typer


def validate(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="JSON, or JSON Lines named .jsonl or .ndjson.")
    ],
    record: Annotated[str, typer.Option(metavar="NAME", help="Such as AdmissionReceipt; see `list --records`.")],
) -> None:
    """Check JSON records against a contract.

    It applies the schema, and also the rules that a schema cannot express, such as a hash that must match.
    """
    from freezeproof._contracts import validating
    from freezeproof._text import printable

    total = 0
    for file in files:
        before = total
        for finding in validating.validate(record, file):
            print(printable(str(finding)))
            total += 1
        if total == before:
            print(printable(f"{file}: valid"))
    if total and (others := validating.namesakes(record)):
        print(f"If you meant a pack's record of that name, say --record {' or '.join(others)}", file=sys.stderr)
    raise typer.Exit(1 if total else 0)
