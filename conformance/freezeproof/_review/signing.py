"""Records what a reviewer says of a module, and freezes it once enough have approved and nobody objects."""

import datetime
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from freezeproof._engine.backend_file import Backend
from freezeproof._errors import UsageError
from freezeproof._evidence.files import evidence_digest
from freezeproof._evidence.report import ClauseVerdict, ModuleResult, Report
from freezeproof._locks import taking_turns
from freezeproof._review import gating
from freezeproof._review.answers import objecting
from freezeproof._review.rulings import Ruling
from freezeproof._review.status import ModuleStatus, SignOff, Status
from freezeproof._review.status_writing import record
from freezeproof._review.verifying import verified
from freezeproof._toml import read_toml


@dataclass(frozen=True)
class Review:
    module: str
    reviewer: str
    answers: Mapping[int, str]
    objection: str | None = None
    reviewers_needed: int | None = None

    def __post_init__(self) -> None:
        said = [self.reviewer, *self.answers.values(), *([] if self.objection is None else [self.objection])]
        if not all(map(str.strip, said)):
            raise UsageError("a freeze needs the reviewer's name, and their answer to question nine; none may be empty")
        if any("\ud800" <= character <= "\udfff" for each in said for character in each):
            raise UsageError("a name or an answer holds bytes that are not UTF-8 text")
        if not self.grounds and 9 not in self.answers:
            raise UsageError("a freeze needs an answer to question nine: give --answer")

    @property
    def grounds(self) -> str:
        """Of an objection. Empty for an approval."""
        answers = (f"question {number}: {self.answers[number]}" for number in objecting(self.answers))
        return "; ".join([*filter(None, [self.objection]), *answers])


@dataclass(frozen=True)
class Signed:
    ruling: Ruling
    """If it has objections, nothing was recorded."""
    approvers: list[str] = field(default_factory=list)
    needed: int = 1
    objections: list[SignOff] = field(default_factory=list)

    @property
    def is_frozen(self) -> bool:
        return not self.objections and len(self.approvers) >= self.needed


def sign(review: Review, folder: Path, status_path: Path, backend_path: Path | None) -> Signed:
    report, digest = verified(folder), evidence_digest(folder)
    module = next((each for each in report.modules if each.name == review.module), None)
    if module is None:
        return Signed(Ruling(objections=[gating.NO_MODULE if report.program else gating.NOT_COVERED]))
    with taking_turns(status_path.absolute().parent):
        status = read_toml(status_path, Status) if status_path.exists() else Status()
        ruling = Ruling() if review.grounds else _examine(module, report, status, backend_path)
        if ruling.objections:
            return Signed(ruling)
        entry = status.modules.get(module.name) or ModuleStatus(module_detail_freeze="NOT_YET")
        history = [*entry.sign_offs, _sign_off(review, digest)]
        after = entry.model_copy(update={"history": history})
        needed = review.reviewers_needed or entry.reviewers_needed
        signed = Signed(ruling, after.approvers(digest), needed, after.objections)
        keys: dict[str, Any] = {"module_detail_freeze": "NOT_YET" if signed.objections else entry.module_detail_freeze}
        if review.reviewers_needed:
            keys["reviewers_needed"] = needed
        if signed.is_frozen:
            file = os.path.relpath(backend_path, status_path.absolute().parent) if backend_path else None
            keys |= _freeze(module, report, history[-1], file)
        record(status_path, module.name, keys, history[len(entry.history) :])
    return signed


def _examine(module: ModuleResult, report: Report, status: Status, backend_path: Path | None) -> Ruling:
    return gating.rule_on(module.name, report, Backend.of_evidence(report, backend_path), status.waivers)


def _sign_off(review: Review, digest: str) -> SignOff:
    return SignOff.model_validate(
        {
            "reviewer": review.reviewer,
            "date": datetime.date.today(),
            "decision": "object" if review.grounds else "approve",
            "evidence_digest": digest,
            "answers": {str(number): answer for number, answer in sorted(review.answers.items())},
            "objection": review.grounds or None,
        }
    )


def _freeze(module: ModuleResult, report: Report, last: SignOff, backend_file: str | None) -> dict[str, Any]:
    backend = report.backend
    proven = {
        row.id: [each.id.rpartition("/")[2] for each in row.clauses if each.verdict is ClauseVerdict.PASS]
        for row in report.requirements
        if row.id in module.requirements
    }
    return {
        "module_detail_freeze": "FROZEN",
        "reviewer": last.reviewer,
        "date": last.date,
        "backend": backend.name,
        "backend_file": backend_file,
        "contract_version": module.contract_version,
        "contract_digest": module.contract_digest,
        "sources": backend.sources,
        "sources_digest": backend.sources_digest,
        "evidence_digest": last.evidence_digest,
        "question_nine": last.answers["9"],
        "launch": backend.launch,
        "checks": {name: dict(each) for name, each in gating.checks_behind(module.name, report).items()} or None,
        "proven": proven,
    }
