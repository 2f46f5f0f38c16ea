"""`report.json`. Every other file in the folder is made from it and the histories."""

import datetime
from enum import StrEnum
from typing import Literal

from pydantic import Field

from freezeproof._evidence.runs import Grade, Run, Verdict
from freezeproof_contracts.requirements import Requirement, RowClause
from freezeproof_contracts.tracing import Item, Source
from freezeproof_contracts.values import Shape, Timestamp
from freezeproof_faults.history import Fault


class Readiness(StrEnum):
    READY = "READY"
    NOT_READY = "NOT_READY"


class ClauseVerdict(StrEnum):
    PASS = "PASS"
    FAIL = "FAIL"
    BLOCKED = "BLOCKED"
    ASSUMED = "ASSUMED"
    NOT_APPLICABLE = "NOT_APPLICABLE"


class ClauseResult(RowClause):
    """What the runs come to for one clause."""

    verdict: ClauseVerdict = Field(description="Only PASS says that the backend under test keeps it.")
    reason: str | None = Field(default=None, description="Why it is not a PASS.")


class CheckResult(Shape):
    """All the runs of one check."""

    name: str = Field(description="The check's name.")
    cases: list[str] = Field(description="Its cases, if it has several. Each must have run.")
    runs: list[Run] = Field(description="One for each case, and for each boundary at which it killed.")
    clauses: list[str] = Field(
        default=[], description="For a generated check, the ids of the clauses that it alone asserts."
    )


class Judgement(Shape):
    """What the runs of a row's checks come to."""

    verdict: Verdict = Field(description="BLOCKED never counts as a pass.")
    reason: str | None = Field(description="Why it is not a PASS.")
    faults: list[Fault] = Field(description="What was seen to happen.")
    notes: list[str] = Field(default=[], description="What a reviewer should know.")
    clauses: tuple[ClauseResult, ...] = Field(default=(), description="Each statement of the row, with its verdict.")


class RequirementResult(Judgement, Requirement):
    """One selected row."""

    module_name: str = Field(alias="module", description="The module whose row it is, or `system`.")
    clauses: tuple[ClauseResult, ...] = Field(default=(), description="Each statement of the row, with its verdict.")
    known: str | None = Field(default=None, description="Why the backend file expects it not to pass.")
    checks: list[CheckResult] = Field(description="The checks that prove it.")


class LifecycleOutline(Shape):
    """A lifecycle, for drawing."""

    name: str = Field(description="Its name.")
    states: list[str] = Field(description="The first is the initial one.")
    transitions: list[tuple[str, str, str]] = Field(description="Source, event and target.")


class TraceOutline(Shape):
    """What a contract's source asks for, and how much of it this version of the contract has."""

    source: Source = Field(description="The document.")
    items: list[Item] = Field(description="Each thing that it asks for.")


class ModuleOutline(Shape):
    """What the report needs of a module's contract, so that it can be read without that contract."""

    name: str = Field(description="The module.")
    purpose: str = Field(description="What it is for.")
    contract_version: str = Field(description="The version of its contract.")
    contract_digest: str = Field(description="Of its records, operations, lifecycles, hashes and rows.")
    requirements: list[str] = Field(description="Every row that it needs in order to be READY, selected or not.")
    records: dict[str, list[str]] = Field(description="The fields of each record.")
    lifecycles: list[LifecycleOutline] = Field(description="Its lifecycles.")
    key_namespaces: list[str] = Field(description="Within what each key is unique.")
    leases: list[str] = Field(description="What its workers lease.")
    trace: TraceOutline | None = Field(default=None, description="Absent if the contract has none.")


class ModuleResult(ModuleOutline):
    """One module under test."""

    readiness: Readiness = Field(description="READY is for review. It freezes nothing.")
    obstacles: list[str] = Field(description="What stands between it and READY.")


class BackendUnderTest(Shape):
    """What was tested."""

    name: str = Field(description="From the backend file.")
    is_reference: bool = Field(description="The reference passing says nothing of any other backend.")
    build: str | None = Field(description="As it described itself. Absent if it never did.")
    store: str = Field(description="`postgres` or `own`.")
    sources: list[str] = Field(description="The patterns that name its sources.")
    sources_digest: str | None = Field(description="Of those files, as the harness hashed them.")
    claimed: list[str] = Field(description="The modules that it serves.")
    borrowed: list[str] = Field(description="Those that the reference served for it. They get no verdicts.")
    upgrade_is_rehearsal: bool = Field(description="Whether the second build is the reference's rehearsal.")
    commit_witness: Literal["decoding", "files"] | None = Field(
        default=None,
        description="What checked that every commit was seen: PostgreSQL's logical decoding, or a comparison of the "
        "store's files between the commits that the backend announced. Absent if nothing did.",
    )
    survivors: list[str] = Field(default=[], description="The processes that the backend file spares from kills.")
    not_stores: list[str] = Field(default=[], description="The files that the backend file says hold no commits.")
    source_files: dict[str, str] = Field(default={}, description="The digest of each source, through links too.")
    launch: dict[str, str] | None = Field(
        default=None,
        description="For each key of the backend file that says how it is built, started or killed, a digest of the "
        "value, which may be a secret. Absent for a program, and in evidence of release 0.1.0.",
    )


class Support(Shape):
    """A catalogue row that a program's promise is said to bear on. It earns the row nothing."""

    row: str = Field(description="The row's id.")
    situation: str = Field(description="What happens in the row.")
    must_hold: str = Field(description="What must then be true.")
    promise: str = Field(description="The promise's id in this report.")


class ProgramUnderTest(Shape):
    """What a crash test adds. Its rows are the program's promises, and it has no modules."""

    file_digest: str = Field(description="Of what the program file says.")
    left_out: list[str] = Field(description="The commits and calls that were no crash points, each with the reason.")
    is_worker: bool = Field(description="Whether the file gives `done`. Only a worker is stalled beside a second one.")
    repeatable: list[str] = Field(description="The calls that may be made again with no harm, such as reads.")
    supports: list[Support] = Field(description="The catalogue rows that its promises name.")


class Suite(Shape):
    """The checks of the harness, or of one pack."""

    release: str = Field(description="The version of the distribution that they came with.")
    digest: str = Field(description="Of their code and their clauses.")


class Bindings(Shape):
    """With the backend, the grade and the seed: all that shards must share to be merged."""

    harness_version: str = Field(description="Of Freezeproof.")
    catalogue_digest: str = Field(description="Of the rows of the packs in play.")
    suite_digest: str = Field(description="Of the code of the harness and its checks.")
    services: dict[str, str] = Field(description="The real versions of Python, PostgreSQL and Toxiproxy.")
    checks: dict[str, Suite] = Field(default={}, description="Under `freezeproof`, and under `pack <name>` for each.")


class Surroundings(Shape):
    """What the seed chose for the backend to run in."""

    time_zone: str | None = Field(description="Its `TZ`. Absent: the backend file sets its own.")
    workers_share_a_name: bool = Field(description="Whether rival workers were given the same name.")


class Selection(Shape):
    """What was asked for."""

    packs: list[str] = Field(description="The packs in play.")
    modules: list[str] = Field(default=[], description="From --module.")
    only: list[str] = Field(default=[], description="From --only.")
    checks: list[str] = Field(default=[], description="From --check. A row with any other check cannot pass.")
    shards: list[str] = Field(default=[], description="From --shard, as K/N.")


class NotTested(Shape):
    """A selected row that does not apply to this backend."""

    id: str = Field(description="The row.")
    reason: str = Field(description="Why not.")


class Waiver(Shape):
    """Somebody's decision to go ahead for a while without a row or a clause."""

    covers: str = Field(description="The id of the row or clause.")
    owner: str = Field(description="Who answers for it.")
    reason: str = Field(description="Why it is acceptable.")
    expires: datetime.date = Field(description="The last day on which it counts, in UTC.")

    def __str__(self) -> str:
        return f"{self.covers}, waived by {self.owner} until {self.expires}: {self.reason}"


class Change(Shape):
    """A verdict or a readiness that is not what it was."""

    name: str = Field(description="The module, row or clause.")
    before: str = Field(description="What it was, or `not run`.")
    after: str = Field(description="What it is, or `not run`.")
    reason: str = Field(default="", description="Why a row does not pass now.")


class Changes(Shape):
    """How a run differs from an earlier one."""

    since: Timestamp = Field(description="When the earlier one finished.")
    bindings: list[str] = Field(description="What differs in the backend, the checks and the settings.")
    modules: list[Change] = Field(description="In readiness.")
    rows: list[Change] = Field(description="In the verdicts of rows.")
    clauses: list[Change] = Field(description="In the verdicts of clauses, for the rows that both have.")


class Paths(Shape):
    """As the user typed them, for commands that can be pasted. Nothing opens them."""

    evidence: str = Field(default="evidence", description="This folder.")
    file: str | None = Field(default=None, description="The backend or program file.")


class Report(Shape):
    """The outcome of a run."""

    format: Literal["freezeproof.report/1"] = Field(default="freezeproof.report/1", description="This layout.")
    grade: Grade = Field(description="Only freeze grade can make a module READY.")
    seed: int = Field(description="Steers the searches and the samples.")
    complete: bool = Field(description="False if the run was interrupted, or is still going.")
    halted: str | None = Field(default=None, description="Why checks were left unrun.")
    started_at: Timestamp = Field(description="When the run began.")
    finished_at: Timestamp = Field(description="When this was written.")
    backend: BackendUnderTest = Field(description="What was tested.")
    program: ProgramUnderTest | None = Field(default=None, description="Present if this is a crash test.")
    bindings: Bindings = Field(description="With what.")
    surroundings: Surroundings | None = Field(default=None, description="Absent if the seed chose none.")
    selection: Selection = Field(description="Which rows were asked for.")
    modules: list[ModuleResult] = Field(description="The modules under test.")
    requirements: list[RequirementResult] = Field(description="The selected rows.")
    not_tested: list[NotTested] = Field(description="Selected rows that do not apply.")
    waivers: list[Waiver] = Field(
        default=[], description="Those in force then. The gate reads the status file instead."
    )
    changes: Changes | None = Field(default=None, description="Present if an earlier folder was given.")
    paths: Paths = Field(default=Paths(), description="Where things were.")

    def to_json(self) -> str:
        return self.model_dump_json(by_alias=True, indent=1) + "\n"

    @property
    def runs(self) -> list[Run]:
        """Each once, though a check may prove several rows."""
        return list({run.task: run for row in self.requirements for c in row.checks for run in c.runs}.values())

    @property
    def exit_status(self) -> int:
        """A known row may fail or be blocked, and may not pass."""
        verdicts = {row.verdict for row in self.requirements if not row.known}
        if Verdict.FAIL in verdicts or any(row.known and row.verdict is Verdict.PASS for row in self.requirements):
            return 1
        return 3 if Verdict.BLOCKED in verdicts or self.halted or not self.complete else 0
