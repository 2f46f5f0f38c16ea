"""What differs between two reports."""

from collections.abc import Mapping

from freezeproof._evidence.report import Change, Changes, Report
from freezeproof._evidence.sources import changed_files

NOT_RUN = "not run"


def changes(old: Report, new: Report) -> Changes:
    reasons = {row.id: row.reason or "" for row in new.requirements}
    shared = reasons.keys() & {row.id for row in old.requirements}
    readiness = [{module.name: module.readiness.value for module in each.modules} for each in (old, new)]
    rows = [{row.id: row.verdict.value for row in each.requirements} for each in (old, new)]
    with_clauses = shared & {row.id for row in old.requirements if row.clauses}
    clauses = [
        {
            clause.id: clause.verdict.value
            for row in each.requirements
            if row.id in with_clauses
            for clause in row.clauses
        }
        for each in (old, new)
    ]
    return Changes(
        since=old.finished_at,
        bindings=binding_changes(old, new),
        modules=_changed(readiness[0], readiness[1], {}),
        rows=_changed(rows[0], rows[1], reasons),
        clauses=_changed(clauses[0], clauses[1], {}),
    )


def is_regression(change: Change) -> bool:
    """A row that is no longer run counts, whatever it was: leaving out a failure must not look like a mend."""
    return change.after in ("FAIL", NOT_RUN) or change.before in ("PASS", "READY")


def _changed(old: Mapping[str, str], new: Mapping[str, str], reasons: Mapping[str, str]) -> list[Change]:
    found = (
        Change(name=name, before=old.get(name, NOT_RUN), after=new.get(name, NOT_RUN), reason=reasons.get(name, ""))
        for name in {**old, **new}
    )
    return [each for each in found if each.before != each.after]


def binding_changes(old: Report, new: Report) -> list[str]:
    before, after = _bindings(old), _bindings(new)
    lines = [
        f"{name}: {_short(before[name])} → {_short(after[name])}"
        for name in before
        if name in after and before[name] != after[name]
    ]
    one, other = old.backend, new.backend
    if one.source_files and other.source_files and one.source_files != other.source_files:
        lines.append(f"source files: {changed_files(one.source_files, other.source_files)}")
    if (one.launch is None) != (other.launch is None):
        lines.append("only one of them records how the backend was built and started")
    elif keys := changed_keys(one.launch or {}, other.launch or {}):
        lines.append(f"the backend file's {keys}")
    return lines


def changed_keys(old: Mapping[str, str], new: Mapping[str, str]) -> str:
    return ", ".join(f"`{key}`" for key in sorted({*old, *new}) if old.get(key) != new.get(key))


def _bindings(report: Report) -> dict[str, object]:
    backend = {name: value for name, value in report.backend if name not in ("source_files", "launch")}
    return {
        "grade": report.grade,
        "seed": report.seed,
        **{f"backend {name.replace('_', ' ')}": value for name, value in backend.items()},
        **{name.replace("_", " "): value for name, value in report.bindings if name != "checks"},
        **{f"checks of {name}": each.digest for name, each in report.bindings.checks.items()},
        "program file": report.program and report.program.file_digest,
        **{f"contract of {module.name}": module.contract_digest for module in report.modules},
    }


def _short(value: object) -> str:
    return value[:12] if isinstance(value, str) and len(value) == 64 else str(value)
