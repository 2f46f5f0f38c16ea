"""What a run did not test, in the words that every report uses."""

from freezeproof._evidence.report import ProgramUnderTest, Report, Surroundings
from freezeproof._evidence.runs import Grade
from freezeproof._report.coverage import left_out as left_out_items
from freezeproof_contracts.requirements import FaultKind

COMMITS_NOT_SEEN = "Commits. The program has no PostgreSQL, so they were not seen, and it was killed only at its calls."
_POWER_LOSS = "Power loss. A kill leaves the operating system's buffers intact."


def caveats(report: Report) -> list[str]:
    return _of_a_program(report, report.program) if report.program else _of_a_backend(report)


def _of_a_program(report: Report, program: ProgramUnderTest) -> list[str]:
    conditional = [
        (not report.complete, f"The run did not finish: {report.halted or 'it was cut short'}."),
        (report.selection.only, f"What `--only` left out. It was given {', '.join(report.selection.only)}."),
        (not report.backend.commit_witness, COMMITS_NOT_SEEN),
        *((True, f"Left out: {each}.") for each in program.left_out),
        (program.repeatable, repeats_not_judged(program.repeatable)),
        (report.grade is Grade.QUICK, "Toxiproxy, errors, second kills and stalls, which need freeze grade."),
        (
            report.grade is Grade.FREEZE and not program.is_worker,
            "Pausing the program beside a second copy. That is only for a worker: a file with `done`.",
        ),
        (not report.backend.sources_digest, "Which code this was. The file names no sources, so none were hashed."),
    ]
    return [
        *(text for applies, text in conditional if applies),
        "Other input than the set-up's, what the program does long after it is done, and any other store or service.",
        _POWER_LOSS,
    ]


def repeats_not_judged(calls: list[str]) -> str:
    return f"Whether these are repeated, which is taken to be harmless: {', '.join(calls)}."


def _of_a_backend(report: Report) -> list[str]:
    backend = report.backend
    selected = {row.id for row in report.requirements} | {each.id for each in report.not_tested}
    unselected = {id for module in report.modules for id in module.requirements} - selected
    assumed = sum(clause.assumed for run in report.runs for clause in run.clauses)
    with_laws = {run.task.case for run in report.runs if run.tried}
    lawless = [module.name for module in report.modules if module.name not in with_laws and not unselected]
    left_out = sum(len(run.left_out) for run in report.runs)
    gaps = (len(left_out_items(each.trace.items)) if each.trace else 0 for each in report.modules)
    beyond = [
        f"{count} of {each.name} {each.contract_version}"
        for each, count in zip(report.modules, gaps, strict=True)
        if count
    ]
    conditional = [
        (
            beyond,
            f"The parts of the design that a contract changes or omits: {', '.join(beyond)}. Each module lists them.",
        ),
        (lawless, f"The rules for every operation (laws), on {', '.join(lawless)}. Its pack has no sweep to try them."),
        (
            left_out,
            f"{left_out} operations or fields that a law left out. Its requirement lists each, with the reason.",
        ),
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
            f"and {assumed} assertions that they enforced are only assumed.",
        ),
        (unselected, f"{len(unselected)} requirements of these modules, which were not selected."),
        (
            report.grade is Grade.QUICK,
            "Cuts by Toxiproxy, long searches, every crash point, and cold restarts. They need freeze grade.",
        ),
        (
            backend.upgrade_is_rehearsal and any(row.needs is FaultKind.UPGRADE for row in report.requirements),
            "An upgrade between real releases. The upgrade checks use a second build that was made for them.",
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
        (
            backend.sources_digest and "command" in (backend.launch or {}) and "build" not in (backend.launch or {}),
            "Whether what ran was made from the sources. The backend file has no `build` to make it.",
        ),
        (not backend.sources_digest, "Which code this was. The backend file names no sources, so none were hashed."),
    ]
    return [
        *(text for applies, text in conditional if applies),
        *([_other_surroundings(report.surroundings)] if report.surroundings else []),
        *(f"{each.id}, since {each.reason}." for each in report.not_tested),
        _POWER_LOSS,
        "Real tools, models and hosts, answer quality, and load. The outside services are fakes that record calls.",
    ]


def _other_surroundings(chosen: Surroundings) -> str:
    zone = f"the time zone {chosen.time_zone}" if chosen.time_zone else "the time zone that its file sets"
    names = "the same name" if chosen.workers_share_a_name else "different names"
    return f"The conditions of other seeds. The backend ran in {zone}, and competing workers were given {names}."


def commit_witness(report: Report) -> str:
    return {
        "decoding": "seen on the wire, and audited by PostgreSQL's logical decoding",
        "files": "the backend's own account, compared with its files",
        None: "not seen" if report.program else "not audited",
    }[report.backend.commit_witness]
