"""What a run did not test, in the words that every report uses."""

from freezeproof._evidence.report import Report
from freezeproof._evidence.runs import Grade
from freezeproof_contracts.requirements import FaultKind


def caveats(report: Report) -> list[str]:
    backend = report.backend
    selected = {row.id for row in report.requirements} | {each.id for each in report.not_tested}
    unselected = {id for module in report.modules for id in module.requirements} - selected
    assumed = sum(clause.assumed for run in report.runs for clause in run.clauses)
    conditional = [
        (
            not report.complete or report.halted,
            f"The run did not finish its checks: {report.halted or 'it was cut short'}.",
        ),
        (
            backend.is_reference,
            "Any backend but the reference. Its passing shows that the contracts can be met, and nothing about yours.",
        ),
        (
            backend.borrowed,
            f"The borrowed modules ({', '.join(backend.borrowed)}). The reference served them, they get no verdicts, "
            f"and {assumed} clauses that they enforced are only assumed.",
        ),
        (unselected, f"{len(unselected)} rows of these modules, which were not selected."),
        (
            report.grade is Grade.QUICK,
            "Toxiproxy, long searches, full sweeps and cold restarts, which need freeze grade.",
        ),
        (
            backend.upgrade_is_rehearsal and any(row.needs is FaultKind.UPGRADE for row in report.requirements),
            "An upgrade between real releases. The upgrade rows are a rehearsal, against a second build made for it.",
        ),
        (
            backend.commit_witness == "files",
            "Commits by an independent witness. They are the backend's own account, given at the commit hook, and only "
            "the files in its data folder were compared between them.",
        ),
        (
            backend.not_stores,
            f"Commits in the files that the backend file leaves out: {', '.join(backend.not_stores)}.",
        ),
        (backend.survivors, f"A crash of the processes that the backend file spares: {', '.join(backend.survivors)}."),
        (not backend.sources_digest, "Which code this was. The backend file names no sources, so none were hashed."),
    ]
    return [
        *(text for applies, text in conditional if applies),
        *(f"{each.id}, since {each.reason}." for each in report.not_tested),
        "Power loss. A kill leaves the operating system's buffers intact.",
        "Real tools, models and hosts, answer quality, and load. The world's services are stand-ins that keep ledgers.",
    ]


def commit_witness(report: Report) -> str:
    return {
        "decoding": "seen on the wire, and audited by PostgreSQL's logical decoding",
        "files": "the backend's own account, compared with its files",
        None: "not audited",
    }[report.backend.commit_witness]
