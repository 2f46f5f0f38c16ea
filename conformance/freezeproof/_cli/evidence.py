"""`freezeproof verify`, `merge`, `compare` and `report`: the commands that only read and join evidence."""

from pathlib import Path
from typing import Annotated

import typer

from freezeproof._cli.options import EvidenceFolder, Out, Since, StatusFile, TestedFile


def verify(
    folder: EvidenceFolder,
    status: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also require that this file records an approval of this exact evidence."),
    ] = None,
) -> None:
    """Check that evidence has not been edited.

    It works out the hashes, verdicts and readiness again from the recorded steps.
    """
    from freezeproof._cli.terminal import say, tally, text
    from freezeproof._evidence.files import evidence_digest
    from freezeproof._review.status import read_status
    from freezeproof._review.verifying import verified

    frozen = read_status(status).frozen if status else {}
    report, digest = verified(folder), evidence_digest(folder)
    say(f"{folder} is consistent: {report.backend.name}, {report.grade} grade, {tally(report)}.")
    say("That does not show who made it; a signature on attestation.json does.")
    say(f"Its evidence_digest is {digest}.")
    for name, entry in frozen.items():
        say(f"{name} was frozen on {'this' if entry.evidence_digest == digest else 'other'} evidence, on {entry.date}.")
    if status and all(entry.evidence_digest != digest for entry in frozen.values()):
        say(text(f"No module in {status} was frozen on this folder.", "bold red"))
        raise typer.Exit(1)


def merge(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="The evidence of the shards.")],
    out: Out = Path("evidence"),
    status: StatusFile = None,
    since: Since = None,
) -> None:
    """Join the evidence of several --shard runs.

    They must have tested the same code in the same way. The exit status is that of one whole run.
    """
    from freezeproof._cli.context import context_of
    from freezeproof._cli.progress import summarise
    from freezeproof._cli.terminal import say
    from freezeproof._review import merging

    report = merging.merge(folders, out, context_of(None, status, since))
    if not report.backend.sources_digest:
        say("Not compared: the code that the shards tested, since no `sources` are named.")
    summarise(report, out)
    raise typer.Exit(report.exit_status)


def compare(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="The earlier evidence.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The later evidence.")],
) -> None:
    """Show what changed between two runs.

    It exits with 1 if a requirement newly fails, no longer passes, or was not run the second time.
    """
    from freezeproof._cli.terminal import say, table
    from freezeproof._evidence.changes import changes, is_regression
    from freezeproof._evidence.files import read_report

    found = changes(read_report(old), read_report(new))
    for line in found.bindings:
        say(line)
    if listed := [*found.modules, *found.rows, *found.clauses]:
        table(
            ["", "before", "after", ""],
            [[c.name, c.before, c.after, c.reason.partition("\n")[0][:100]] for c in listed],
        )
    else:
        say("No verdict changed.")
    raise typer.Exit(1 if any(map(is_regression, [*found.rows, *found.clauses])) else 0)


def report(
    folder: EvidenceFolder,
    since: Since = None,
    status: StatusFile = None,
    backend: TestedFile = None,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write.")] = Path("review.html"),
) -> None:
    """Write a report that includes approvals.

    It is the HTML report of an evidence folder, with the approvals and waivers that the status file has now. The folder
    is not changed.
    """
    from freezeproof._cli.terminal import say
    from freezeproof._review.reporting import write_page
    from freezeproof._review.status import status_path

    write_page(folder, out, since, status_path(status), backend)
    say(f"Wrote {out}")
