"""A worker's turn at one attempt: what it knows when it begins, and the ways in which it can end."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from freezeproof_contracts.ids import ActionId, AdmissionReceiptId, BudgetId, VersionId
from freezeproof_contracts.runtime.assessments import Reflection
from freezeproof_contracts.runtime.records import EffectReport, FailureClass, Premise, StepRefs, Wait
from freezeproof_contracts.runtime.steps import StepDefinition
from freezeproof_reference.kit import Context
from freezeproof_reference.owners.runtime.store import Object, PlanRow, RunRow, StepRow


@dataclass
class Turn:
    """The rows are a snapshot. What the turn learns gathers in `refs` and `effects`, and is stored however it ends."""

    ctx: Context
    run: RunRow
    plan: PlanRow
    step: StepRow
    refs: StepRefs
    effects: list[EffectReport]
    own_admissions: int
    drawn_on: set[str] = field(default_factory=set)
    """All the versions on which the run draws."""
    sources: list[VersionId] | None = None
    """Those on which the step run does. None if it was dispatched under contract 1.0."""
    keys: list[str] = field(default_factory=list)
    """The undeclared conflict keys that it must take as it begins."""
    reflection: Reflection | None = None
    behind: list[VersionId] = field(default_factory=list)
    """What the sources that a caller or a planner named draw on in their turn."""

    @property
    def definition(self) -> StepDefinition:
        return self.plan.definition(self.step.step)

    @property
    def inputs(self) -> Object:
        return self.step.inputs or {}

    @property
    def budget_id(self) -> BudgetId:
        assert self.run.budget_id, "a run has its budget before any step is dispatched"
        return self.run.budget_id

    @property
    def expected_domain_version(self) -> int:
        return self.plan.expected_domain_version + self.own_admissions

    @property
    def labels(self) -> list[VersionId] | None:
        """The `sources` to send with the step's text. Inputs of unknown origin may come from any document in scope."""
        if self.sources is None:
            return None
        own = self.sources or (self.plan.document_version_ids if self.inputs else [])
        return list(dict.fromkeys([*own, *self.behind])) or None

    def note(self, **refs: Any) -> None:
        self.refs = self.refs.model_copy(update=refs)


def step_key(turn: Turn) -> str:
    """The same for every worker, and after every crash."""
    return f"step/{turn.step.id}"


@dataclass(frozen=True)
class Planned:
    steps: list[StepDefinition]
    domain_version: int


@dataclass(frozen=True)
class Output:
    output: Object
    claimed_receipt_id: AdmissionReceiptId | None = None
    differences: list[Premise] = field(default_factory=list)
    planned: Planned | None = None


@dataclass(frozen=True)
class Pause:
    until: datetime | None
    waits_for: Wait | None = None
    action_id: ActionId | None = None


@dataclass(frozen=True)
class Ask:
    prompt: str
    subject: Object
    proposal: str | None = None
    payload_version: int | None = None


@dataclass(frozen=True)
class Descend:
    """Start the subgraph's run if there is none, and wait for its end."""


@dataclass(frozen=True)
class Setback:
    failure: FailureClass
    detail: str
    differences: list[Premise] = field(default_factory=list)
    budget_left: str | None = None
    output: Object | None = None
    """A result that was not good enough. It is kept as history."""


@dataclass(frozen=True)
class Dropped:
    """The attempt was given up, and nothing of it is in flight."""


Ending = Output | Pause | Ask | Descend | Setback | Dropped


def poll_later(turn: Turn, waits_for: Wait | None = None, action_id: ActionId | None = None) -> Pause:
    return Pause(turn.ctx.after(turn.ctx.limits.retry_seconds), waits_for, action_id)


def broken(detail: str, *differences: Premise) -> Setback:
    return Setback(FailureClass.BROKEN_ASSUMPTION, detail, list(differences))


def try_again(turn: Turn, detail: str, output: Object | None) -> Setback:
    """Another attempt would repeat what this one has done, so after an effect or an admission it takes a new plan."""
    has_acted = turn.refs.admission_receipt_id or any(each.executed for each in turn.effects)
    return Setback(FailureClass.BROKEN_ASSUMPTION if has_acted else FailureClass.PASSING_FAULT, detail, output=output)
