"""Joins the evidence of shards."""

from collections.abc import Sequence
from pathlib import Path

from freezeproof._errors import UsageError
from freezeproof._evidence.changes import binding_changes
from freezeproof._evidence.context import Context
from freezeproof._evidence.files import read_history
from freezeproof._evidence.folder import claim_folder
from freezeproof._evidence.judging import judged
from freezeproof._evidence.report import CheckResult, Report, Selection
from freezeproof._evidence.runs import Verdict
from freezeproof._review.verifying import verified


def merge(folders: Sequence[Path], out: Path, context: Context) -> Report:
    if any(out.resolve() == folder.resolve() for folder in folders):
        raise UsageError(f"{out} is one of the folders to merge; name another with --out")
    reports = {folder: verified(folder) for folder in folders}
    for index, (folder, report) in enumerate(reports.items()):
        for earlier in list(reports)[:index]:
            if changes := binding_changes(reports[earlier], report):
                raise UsageError(f"{earlier} and {folder} are not evidence of the same thing: {'; '.join(changes)}")
    kept: dict[str, tuple[Path, CheckResult]] = {}
    for folder, report in reports.items():
        for check in (check for row in report.requirements for check in row.checks):
            if check.name not in kept or _weight(check) > _weight(kept[check.name][1]):
                kept[check.name] = folder, check
    merged = _joined(list(reports.values()), {name: check for name, (_, check) in kept.items()})
    with claim_folder(out) as target:
        target.begin(merged.model_copy(update={"complete": False}))
        for folder, check in kept.values():
            for run in check.runs:
                target.add(read_history(folder, run))
        merged = context.around(merged, target.place_for(merged))
        target.finish(merged)
    return merged


def _weight(check: CheckResult) -> tuple[bool, bool, int]:
    """A failure outweighs everything. A run that was BLOCKED showed nothing, so one that finished outweighs it."""
    verdicts = {run.verdict for run in check.runs}
    return Verdict.FAIL in verdicts, bool(verdicts) and Verdict.BLOCKED not in verdicts, len(check.runs)


def _joined(reports: list[Report], checks: dict[str, CheckResult]) -> Report:
    rows = {row.id: row for report in reports for row in report.requirements}
    modules = {module.name: module for report in reports for module in report.modules}
    order = {id: place for place, id in enumerate(id for module in modules.values() for id in module.requirements)}
    selections = [report.selection for report in reports]
    chosen = {
        name: sorted({word for each in selections for word in getattr(each, name)}) for name in Selection.model_fields
    }
    return judged(
        reports[0].model_copy(
            update={
                "halted": next((report.halted for report in reports if report.halted), None),
                "started_at": min(report.started_at for report in reports),
                "finished_at": max(report.finished_at for report in reports),
                "selection": Selection(**chosen),
                "modules": sorted(modules.values(), key=lambda module: module.name),
                "requirements": [
                    row.model_copy(update={"checks": [checks[check.name] for check in row.checks]})
                    for row in sorted(
                        rows.values(), key=lambda row: (bool(row.involves), row.module, order.get(row.id, 0))
                    )
                ],
                "not_tested": list({each.id: each for report in reports for each in report.not_tested}.values()),
            }
        )
    )
