"""Holds evidence to what was signed. The code may change after a freeze, if the same promises are proven again."""

import re
from collections.abc import Mapping

from packaging.version import InvalidVersion, Version

from freezeproof._evidence.changes import changed_keys
from freezeproof._evidence.report import ClauseVerdict, Report, Suite
from freezeproof._review.rulings import Ruling
from freezeproof._review.status import ModuleStatus
from freezeproof._review.verifying import installed_digest
from freezeproof_contracts.versions import V1

_AGAIN = "review it, and freeze it again"


def hold_to_the_freeze(
    ruling: Ruling, name: str, entry: ModuleStatus, report: Report, digest: str, checks: Mapping[str, Suite]
) -> None:
    """`digest` is that of the evidence, and `checks` are those from which the module's verdicts came."""
    if entry.backend != report.backend.name:
        ruling.objections.append(
            f"it was frozen for the backend {entry.backend}, and the evidence is for {report.backend.name}"
        )
    tested = next((module for module in report.modules if module.name == name), None)
    if entry.contract_digest != installed_digest(name, entry.contract_version):
        ruling.objections.append(f"its contract has changed since it was frozen; {_AGAIN}")
    elif tested and tested.contract_version != (entry.contract_version or V1):
        versions = f"contract {entry.contract_version or V1}, and the evidence is for {tested.contract_version}"
        ruling.objections.append(f"it was frozen at {versions}; {_AGAIN}")
    _check_sign_offs(ruling, entry)
    if entry.evidence_digest == digest:
        ruling.notes.append("this is the evidence that was signed")
    else:
        ruling.notes.append(f"this is not the evidence that was signed on {entry.date}{_since(entry, report)}")
    if entry.sources and not report.backend.sources_digest:
        ruling.objections.append(f"it was frozen with `sources`, and the evidence names none; {_AGAIN}")
    if entry.proven is not None and name in {module.name for module in report.modules}:
        _check_proven(ruling, entry.proven, report)
    if entry.checks:
        _check_checks(ruling, entry.checks, checks)
    kinds = {"the clauses that were proven": entry.proven, "the checks": entry.checks, "the launch": entry.launch}
    if unbound := [kind for kind, bound in kinds.items() if bound is None]:
        ruling.not_compared.append(
            f"{', '.join(unbound)}, as frozen: the entry is too old to record them; freeze again"
        )


def _check_sign_offs(ruling: Ruling, entry: ModuleStatus) -> None:
    ruling.objections += [f"{each.reviewer} objected on {each.date}: {each.objection}" for each in entry.objections]
    approvers = entry.approvers(entry.evidence_digest)
    if not re.fullmatch(r"[0-9a-f]{64}", entry.evidence_digest or ""):
        ruling.objections.append(f"its evidence_digest, {entry.evidence_digest}, is the digest of no evidence")
    elif len(approvers) < entry.reviewers_needed and not entry.objections:
        ruling.objections.append(
            f"its history has {len(approvers)} of the {entry.reviewers_needed} approvals needed for its evidence_digest"
        )
    elif not entry.objections:
        ruling.notes.append(f"approved by {', '.join(approvers)}")


def _since(entry: ModuleStatus, report: Report) -> str:
    backend = report.backend
    changed = [
        entry.sources_digest != backend.sources_digest and "the code",
        entry.sources not in (None, backend.sources) and f"`sources`, which was {entry.sources}",
        entry.launch is not None and changed_keys(entry.launch, backend.launch or {}),
    ]
    return f". Changed since: {'; '.join(map(str, found))}" if (found := list(filter(None, changed))) else ""


def _check_proven(ruling: Ruling, proven: Mapping[str, list[str]], report: Report) -> None:
    """What fails or was not selected is an objection already. This finds what passes with less behind it."""
    rows, excused = {row.id: row for row in report.requirements}, {each.covers for each in ruling.waivers}
    untested = {each.id for each in report.not_tested}
    lost = [f"{id} (not tested)" for id in proven if id in untested]
    for id in proven.keys() & rows.keys() - excused:
        verdicts = {each.id: each.verdict for each in rows[id].clauses}
        for clause in (f"{id}/{name}" for name in proven[id]):
            if verdicts.get(clause) in (None, ClauseVerdict.ASSUMED, ClauseVerdict.NOT_APPLICABLE):
                lost.append(f"{clause} ({verdicts.get(clause, 'absent')})")
    what = f"the {len(proven)} requirements and {sum(map(len, proven.values()))} clauses that were proven"
    ruling.compare(what, lost and f"these were proven when it was frozen, and are not now: {', '.join(sorted(lost))}")


def _check_checks(ruling: Ruling, frozen: Mapping[str, Suite], tested: Mapping[str, Suite]) -> None:
    for name, then in frozen.items():
        now = tested.get(name)
        if now and _is_newer(now.release, then.release):
            ruling.notes.append(f"it was frozen with {name} {then.release}, and tested with the newer {now.release}")
        elif now is None or now.digest != then.digest:
            release = f"the same release, {then.release}" if now and now.release == then.release else "no newer release"
            ruling.objections.append(f"the checks of {name} differ from those that were frozen, under {release}")
    ruling.compared.append("the checks that were frozen")


def _is_newer(release: str, than: str) -> bool:
    try:
        return Version(release) > Version(than)
    except InvalidVersion:
        return False
