"""`freezeproof gate`."""

from typing import TYPE_CHECKING, Annotated

import typer

from freezeproof._cli.options import EvidenceFolder, StatusFile, TestedFile

if TYPE_CHECKING:
    from freezeproof._review.rulings import Ruling


def gate(
    folder: EvidenceFolder,
    status: StatusFile = None,
    backend: TestedFile = None,
    require: Annotated[
        list[str] | None, typer.Option(metavar="MODULE", help="Fail unless this module is FROZEN. Repeatable.")
    ] = None,
) -> None:
    """Pass or fail a CI job on the evidence.

    Every module that the status file marks FROZEN must still be proven by the evidence. With no status file, every
    tested module must be READY: all its requirements passed at freeze grade.
    """
    from freezeproof._cli.terminal import say, text
    from freezeproof._engine.catalogue import installed_contracts, require_known
    from freezeproof._review import gating
    from freezeproof._review.status import status_path

    require_known("module", require or [], list(installed_contracts()))
    gated = gating.gate(folder, status := status_path(status), backend, require or [])
    report, tested = gated.report, gated.report.backend
    kind = "program" if report.program else "reference backend" if tested.is_reference else "backend"
    build = f", build {tested.build}" if tested.build else ""
    say(f"Judging the {kind} {tested.name}{build}, on {report.grade}-grade evidence of {report.finished_at:%Y-%m-%d}.")
    if tested.is_reference:
        say(text("That says nothing of any other backend.", "yellow"))
    if gated.status.modules:
        say(f"Gating the {len(gated.status.frozen)} FROZEN in {status}.")
    else:
        start = f"{status} freezes nothing" if status else "No status file"
        say(f"{start}: every tested module must be READY, and every promise of a program must hold.")
    for name, ruling in gated.rulings.items():
        with_waivers = ["with waivers"] if ruling.waivers and not ruling.objections else []
        say(text("FAIL" if ruling.objections else "PASS"), name, *with_waivers)
        show(ruling)
    for note in gated.notes:
        say(note)
    if not gated.rulings:
        say(text("Nothing was compared. To fail here, name the modules that must be frozen with --require.", "yellow"))
    raise typer.Exit(1 if any(each.objections for each in gated.rulings.values()) else 0)


def show(ruling: "Ruling") -> None:
    from freezeproof._cli.terminal import say, text

    for each in ruling.objections:
        say(" ", each)
    lines = [("waived", str(each), "yellow") for each in ruling.waivers]
    lines += [("compared", "; ".join(ruling.compared) or "nothing", "dim")]
    lines += [("not compared", each, "yellow") for each in ruling.not_compared]
    lines += [("note", each, "dim") for each in ruling.notes]
    for label, words, style in lines:
        say(" ", text(f"{label}:", style), words)
