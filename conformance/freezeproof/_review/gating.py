"""Whether evidence shows a module, as it is now, to be READY. The backend file never comes from the evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from freezeproof._crash.file import Program
from freezeproof._engine.backend_file import Backend
from freezeproof._engine.catalogue import installed_packs
from freezeproof._engine.suites import HARNESS, suites
from freezeproof._evidence.changes import changed_keys
from freezeproof._evidence.files import UNFINISHED, evidence_digest
from freezeproof._evidence.report import ModuleResult, Report, Suite, Waiver
from freezeproof._evidence.runs import Verdict
from freezeproof._evidence.sources import changed_files, digest_of_sources
from freezeproof._evidence.waivers import today, waived
from freezeproof._review.frozen import hold_to_the_freeze
from freezeproof._review.rulings import Ruling
from freezeproof._review.status import Status, read_status
from freezeproof._review.verifying import installed_digest, verified

NO_MODULE = "the evidence is a crash test of a program, which makes no module READY"
NOT_COVERED = "the evidence does not cover it"
_LAUNCH = "how the backend is built and started"


@dataclass(frozen=True)
class Gated:
    report: Report
    status: Status
    rulings: dict[str, Ruling]
    notes: list[str]


def gate(folder: Path, status_path: Path | None, backend_path: Path | None, required: Sequence[str] = ()) -> Gated:
    status = read_status(status_path) if status_path else Status()
    report = verified(folder)
    if report.program:
        rulings = {
            f"the program {report.backend.name}, at {report.grade} grade": _rule_on_program(report, backend_path)
        }
        rulings |= {name: Ruling(objections=[NO_MODULE]) for name in status.gated}
    elif status_path and status.modules:
        rulings = _rule_on_frozen(report, evidence_digest(folder), status, status_path, backend_path)
    else:
        backend = Backend.read(backend_path) if backend_path else None
        backend = backend or (Backend.reference(report.grade) if report.backend.is_reference else None)
        rulings = {each.name: rule_on(each.name, report, backend, status.waivers) for each in report.modules}
        rulings = rulings or {"the evidence": Ruling(objections=["it covers no module"])}
    for name in set(required) - status.frozen.keys():
        where = f"it is not FROZEN in {status_path}" if status_path else "there is no status file"
        rulings.setdefault(name, Ruling()).objections.append(f"it must be frozen, and {where}")
    notes = [f"{name} is not frozen, so it was not gated." for name in status.modules if name not in rulings]
    if (folder / UNFINISHED).exists():
        notes.append(f"A later run did not finish. What it found is in {folder / UNFINISHED}, and was not judged.")
    return Gated(report, status, rulings, notes)


def _rule_on_frozen(
    report: Report, digest: str, status: Status, status_path: Path, backend_path: Path | None
) -> dict[str, Ruling]:
    rulings = {}
    for name, entry in status.gated.items():
        path = backend_path or (status_path.parent / entry.backend_file if entry.backend_file else None)
        backend = Backend.read(path) if path else Backend.reference(report.grade)
        rulings[name] = rule_on(name, report, backend, status.waivers)
        hold_to_the_freeze(rulings[name], name, entry, report, digest, checks_behind(name, report))
    return rulings


def rule_on(name: str, report: Report, backend: Backend | None, waivers: Sequence[Waiver]) -> Ruling:
    module = next((each for each in report.modules if each.name == name), None)
    if module is None:
        return Ruling(objections=[NOT_COVERED])
    ruling = Ruling()
    _apply_waivers(ruling, module, report, waivers)
    other = module.contract_digest != installed_digest(name, module.contract_version)
    ruling.compare("the contract", other and "the evidence is for another contract than the one installed")
    _compare_checks(ruling, checks_behind(name, report))
    if backend is None:
        ruling.not_compared.append(f"the sources, and {_LAUNCH}: give the backend file with --backend")
    elif (backend.file.name, backend.path is None) != (report.backend.name, report.backend.is_reference):
        ruling.objections.append(f"the evidence is for the backend {report.backend.name}, not {backend.file.name}")
    else:
        _compare_backend(ruling, report, backend)
    return ruling


def checks_behind(module: str, report: Report) -> dict[str, Suite]:
    """The harness's, and those of the module's own pack. No other pack bears on its verdicts."""
    names = {HARNESS, *(f"pack {pack.name}" for pack in installed_packs().values() if module in pack.modules)}
    return {name: each for name, each in report.bindings.checks.items() if name in names}


def _apply_waivers(ruling: Ruling, module: ModuleResult, report: Report, waivers: Sequence[Waiver]) -> None:
    bearing = [each for each in waivers if each.covers.partition("/")[0] in module.requirements]
    current = [each for each in bearing if each.expires >= today()]
    ruling.waivers, obstacles = waived(module, report, current)
    ruling.objections += obstacles
    for each in bearing:
        if each not in current:
            ruling.objections.append(
                f"the waiver of {each.covers}, owned by {each.owner}, lapsed after {each.expires}; renew or remove it"
            )
        elif each not in ruling.waivers:
            row = next((row for row in report.requirements if row.id == each.covers.partition("/")[0]), None)
            why = "the requirement was not run" if row is None else "it does not cover all that the requirement lacks"
            why = "the requirement passes" if row and row.verdict is Verdict.PASS else why
            ruling.notes.append(f"the waiver of {each.covers} excuses nothing: {why}")


def _compare_checks(ruling: Ruling, tested: Mapping[str, Suite]) -> None:
    if not tested:
        ruling.not_compared.append("the checks: this evidence is too old to record them")
        return
    installed = suites(pack for pack in installed_packs().values() if f"pack {pack.name}" in tested)
    for name, suite in tested.items():
        if suite.release != installed[name].release:
            ruling.not_compared.append(
                f"the checks of {name} with those installed: the evidence is from release {suite.release}, "
                f"and this is {installed[name].release}"
            )
        else:
            other = f"the evidence comes from other checks than those installed as {name} {suite.release}"
            ruling.compare(f"the checks of {name}", suite.digest != installed[name].digest and other)


def _compare_backend(ruling: Ruling, report: Report, backend: Backend) -> None:
    tested, packs = report.backend, report.selection.packs
    files = backend.source_files(packs, through_links=tested.launch is not None)
    _compare_sources(ruling, report, files, backend.digest_of(files, packs), "backend")
    if tested.launch is None:
        ruling.not_compared.append(
            f"{_LAUNCH}, and files under linked folders: this evidence is too old to record them"
        )
        return
    keys = changed_keys(tested.launch, backend.launch())
    ruling.compare(_LAUNCH, keys and f"the backend file's {keys} changed after the evidence was made; run again")
    if backend.file.command and files and not backend.file.build:
        ruling.not_compared.append("whether what ran was made from these sources: the backend file has no `build`")


def _compare_sources(ruling: Ruling, report: Report, files: Mapping[str, str], digest: str | None, kind: str) -> None:
    tested = report.backend
    if not digest and not tested.sources_digest:
        ruling.not_compared.append(f"the code: the {kind} file names no `sources`")
        return
    which = f": {changed_files(tested.source_files, files)}" if tested.source_files else ""
    other = f"the evidence is for other sources than the {kind} has now{which}"
    ruling.compare(
        f"the sources ({len(files)} file{'s' * (len(files) != 1)})", digest != tested.sources_digest and other
    )


def _rule_on_program(report: Report, path: Path | None) -> Ruling:
    assert report.program
    ruling = Ruling([f"{row.id} is {row.verdict}" for row in report.requirements if row.verdict is not Verdict.PASS])
    if report.selection.only:
        ruling.objections.append("the run was narrowed with --only")
    _compare_checks(ruling, {name: each for name, each in report.bindings.checks.items() if name == HARNESS})
    if path is None:
        ruling.not_compared.append("the program file and its sources: give it with --program")
        return ruling
    program = Program.read(path)
    other = program.digest() != report.program.file_digest
    ruling.compare("the program file", other and f"the evidence is for another program file than {path} is now")
    if not other:
        files = program.source_files(through_links=bool(report.backend.source_files))
        _compare_sources(ruling, report, files, digest_of_sources(files), "program")
    return ruling
