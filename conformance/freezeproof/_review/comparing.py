"""What differs between two reports."""

from dataclasses import dataclass

from freezeproof._evidence.report import Report
from freezeproof._evidence.runs import Verdict

_ABSENT = "not run"


@dataclass(frozen=True)
class Change:
    name: str
    before: str
    after: str
    reason: str = ""

    @property
    def is_regression(self) -> bool:
        return self.after == Verdict.FAIL or (self.before == Verdict.PASS and self.after == Verdict.BLOCKED)


def binding_changes(old: Report, new: Report) -> list[str]:
    before, after = _bindings(old), _bindings(new)
    return [
        f"{name}: {_short(before[name])} → {_short(after[name])}"
        for name in before
        if name in after and before[name] != after[name]
    ]


def row_changes(old: Report, new: Report) -> list[Change]:
    before, after = ({row.id: row for row in report.requirements} for report in (old, new))
    changes = [
        Change(
            id,
            before[id].verdict if id in before else _ABSENT,
            after[id].verdict if id in after else _ABSENT,
            (after[id].reason or "") if id in after else "",
        )
        for id in {**before, **after}
    ]
    return [change for change in changes if change.before != change.after]


def readiness_changes(old: Report, new: Report) -> list[Change]:
    before, after = ({module.name: module.readiness for module in report.modules} for report in (old, new))
    changes = [Change(name, before.get(name, _ABSENT), after.get(name, _ABSENT)) for name in {**before, **after}]
    return [change for change in changes if change.before != change.after]


def _bindings(report: Report) -> dict[str, object]:
    return {
        "grade": report.grade,
        "seed": report.seed,
        **{f"backend {name.replace('_', ' ')}": value for name, value in report.backend},
        **{name.replace("_", " "): value for name, value in report.bindings},
        "program file": report.program and report.program.file_digest,
        **{f"contract of {module.name}": module.contract_digest for module in report.modules},
    }


def _short(value: object) -> str:
    return value[:12] if isinstance(value, str) and len(value) == 64 else str(value)
