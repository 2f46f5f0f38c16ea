"""The status file, `freeze.toml`: which modules are frozen, who signed for what, and what is waived."""

import datetime
import unicodedata
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError, field_validator, model_validator

from freezeproof._engine.catalogue import checks_of, installed_packs, installed_requirements, with_all_clauses
from freezeproof._errors import UsageError
from freezeproof._evidence.report import Suite, Waiver
from freezeproof._evidence.sources import STATUS_FILE
from freezeproof._toml import read_toml, suggestion

FORMAT = "freezeproof.status/1"
DEFAULT = Path(STATUS_FILE)
Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class _Table(BaseModel):
    """A misspelt key is refused, since it could quietly take a module out of the gate."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class SignOff(_Table):
    """What one reviewer said of one evidence folder."""

    reviewer: Words
    date: datetime.date
    decision: Literal["approve", "object"]
    evidence_digest: str
    answers: dict[Literal["1", "2", "3", "4", "5", "6", "7", "8", "9"], str] = {}
    objection: str | None = None

    @property
    def person(self) -> str:
        """Another case or spacing does not make a second reviewer."""
        return " ".join(unicodedata.normalize("NFKC", self.reviewer).casefold().split())


class ModuleStatus(_Table):
    module_detail_freeze: Literal["NOT_YET", "FROZEN"]
    reviewers_needed: Annotated[int, Field(ge=1, strict=True)] = 1
    reviewer: str | None = None
    date: datetime.date | None = None
    backend: str | None = None
    backend_file: str | None = None
    """Relative to the status file. Absent for the reference."""
    contract_version: str | None = None
    contract_digest: str | None = None
    sources_digest: str | None = None
    evidence_digest: str | None = None
    question_nine: str | None = None
    # Release 0.1.0 wrote none of the next five.
    sources: list[str] | None = None
    launch: dict[str, str] | None = None
    checks: dict[str, Suite] | None = None
    proven: dict[str, list[str]] | None = None
    """For each row that was run, the names of the clauses that passed."""
    history: list[SignOff] = []
    # The ladder's other rungs belong to people. The tool neither sets nor reads them.
    module_detail_design_candidate: Any = None
    implementation_authorization: Any = None
    quality_proven: Any = None
    production_readiness: Any = None

    @model_validator(mode="after")
    def _a_freeze_is_signed_for(self) -> Self:
        needed = ("reviewer", "date", "backend", "contract_digest", "evidence_digest", "question_nine")
        if self.module_detail_freeze == "FROZEN" and (missing := [name for name in needed if not getattr(self, name)]):
            raise ValueError(f"a FROZEN module needs {', '.join(missing)}; let `freezeproof freeze` write the entry")
        return self

    @property
    def sign_offs(self) -> list[SignOff]:
        """An entry of release 0.1.0 is its own history."""
        if self.history or not (self.reviewer and self.reviewer.strip() and self.date and self.evidence_digest):
            return self.history
        said = {"decision": "approve", "answers": {"9": self.question_nine or ""}}
        return [SignOff.model_validate(self.model_dump(include={"reviewer", "date", "evidence_digest"}) | said)]

    @property
    def objections(self) -> list[SignOff]:
        """One stands until the same reviewer approves."""
        return [each for each in {each.person: each for each in self.sign_offs}.values() if each.decision == "object"]

    def approvers(self, evidence_digest: str | None) -> list[str]:
        latest = {each.person: each for each in self.sign_offs if each.evidence_digest == evidence_digest}
        return [each.reviewer for each in latest.values() if each.decision == "approve"]


class _WaiverEntry(_Table):
    covers: Words
    owner: Words
    reason: Words
    expires: datetime.date

    @field_validator("expires", mode="before")
    @classmethod
    def _is_no_number(cls, value: Any) -> Any:
        if not isinstance(value, str | datetime.date):
            raise ValueError("give a date, such as 2027-03-31")
        return value


class Status(_Table):
    format: Literal["freezeproof.status/1"] = "freezeproof.status/1"
    modules: dict[str, ModuleStatus] = {}
    waivers: list[Waiver] = []

    @model_validator(mode="before")
    @classmethod
    def _is_of_this_format(cls, document: dict[str, Any]) -> Any:
        if (format := document.get("format", FORMAT)) != FORMAT:
            raise ValueError(f"format: it is {format}, and this release reads {FORMAT}; a later release may read it")
        return document

    @field_validator("waivers", mode="before")
    @classmethod
    def _each_is_whole(cls, entries: Any) -> list[Waiver]:
        if not isinstance(entries, list) or not all(isinstance(each, dict) for each in entries):
            raise ValueError("begin each waiver with [[waivers]], in double brackets")
        return [_waiver(place, each) for place, each in enumerate(entries, 1)]

    @property
    def frozen(self) -> dict[str, ModuleStatus]:
        return {name: entry for name, entry in self.modules.items() if entry.module_detail_freeze == "FROZEN"}

    @property
    def gated(self) -> dict[str, ModuleStatus]:
        """An objection ends a freeze, and must not open the gate by doing so."""
        return self.frozen | {name: each for name, each in self.modules.items() if each.date and each.objections}


def _waiver(place: int, entry: dict[str, Any]) -> Waiver:
    named = f"number {place}" + (f", for {entry['covers']}" if "covers" in entry else "")
    try:
        waiver = Waiver(**dict(_WaiverEntry.model_validate(entry)))
    except ValidationError as error:
        faults = (f"{each['loc'][0]}: {each['msg'].removeprefix('Value error, ')}" for each in error.errors())
        raise ValueError(f"{named}: {'; '.join(faults)}. A waiver has covers, owner, reason and expires") from None
    rows, (id, slash, _) = installed_requirements(), waiver.covers.partition("/")
    if id not in rows:
        raise ValueError(f"{named}: no installed requirement is named {id}{suggestion(id, list(rows))}")
    if slash:
        clauses = [each.id for each in with_all_clauses(rows[id], checks_of([*installed_packs().values()], id)).clauses]
        if waiver.covers not in clauses:
            raise ValueError(f"{named}: {id} has no such clause{suggestion(waiver.covers, clauses)}")
    return waiver


def read_status(path: Path) -> Status:
    status = read_toml(path, Status)
    if not status.modules and not status.waivers:  # An emptied file must not open the gate.
        raise UsageError(f"{path}: it names no module; freeze one, or remove the file to gate every tested module")
    return status


def status_path(given: Path | None) -> Path | None:
    return given or (DEFAULT if DEFAULT.exists() else None)
