"""What the runtime stores."""

from enum import StrEnum
from typing import NewType

from pydantic import Field

from freezeproof_contracts.domain.operations import CONTENT_HASH, Write
from freezeproof_contracts.hashing import HashSpec
from freezeproof_contracts.ids import (
    ActionId,
    AdmissionReceiptId,
    AgentVersionId,
    AuthorizationId,
    BudgetId,
    CapabilityInvocationId,
    CapabilityVersionId,
    EffectReceiptId,
    GenerationId,
    HumanDecisionId,
    InvocationId,
    MatterId,
    ModelRequestId,
    PlanVersionId,
    ReadinessId,
    RetrievalId,
    RunId,
    StepRunId,
    ToolVersionId,
    VersionId,
)
from freezeproof_contracts.runtime.assessments import ActionEvaluation, Reflection, StepAcceptance
from freezeproof_contracts.runtime.graphs import NodeRule
from freezeproof_contracts.runtime.steps import StepDefinition, SubgraphVersionId, plan_fault
from freezeproof_contracts.values import Count, Hash, JsonObject, Money, Name, Record, Shape, Text, Timestamp
from freezeproof_contracts.versions import V2, added

InterruptId = NewType("InterruptId", Name)

PLAN_HASH = HashSpec(
    "runtime.plan", ("steps",), {"steps": [{"name": "起草", "task": {"type": "delegated"}, "depends_on": []}]}
)
"""Over the steps with their defaults filled in."""
INPUT_HASH = HashSpec("runtime.input", ("inputs",), {"inputs": {"query": "rent", "earlier": None}})
OUTPUT_HASH = HashSpec("runtime.output", ("output",), {"output": {"text": "Rent is due."}})


class RunState(StrEnum):
    CREATED = "created"
    PLANNING = "planning"
    RUNNING = "running"
    WAITING_FOR_INPUT = "waiting_for_input"
    WAITING_FOR_APPROVAL = "waiting_for_approval"
    WAITING_FOR_RECONCILIATION = "waiting_for_reconciliation"
    COMPLETED = "completed"
    FAILED = "failed"
    CANCELLED = "cancelled"
    ABSTAINED = "abstained"


ENDED = frozenset({RunState.COMPLETED, RunState.FAILED, RunState.CANCELLED, RunState.ABSTAINED})


class PlanState(StrEnum):
    DRAFT = "draft"
    ACTIVATED = "activated"
    SUPERSEDED = "superseded"


class StepState(StrEnum):
    PENDING = "pending"
    READY = "ready"
    DISPATCHED = "dispatched"
    RUNNING = "running"
    WAITING = "waiting"
    ACCEPTED = "accepted"
    RETRYABLE = "retryable"
    REPLAN_REQUIRED = "replan_required"
    FAILED = "failed"
    WITHDRAWN = "withdrawn"


class BranchState(StrEnum):
    IN_FLIGHT = "in_flight"
    ARRIVED = "arrived"
    ACCEPTED = "accepted"
    REJECTED_STALE = "rejected_stale"
    REEVALUATE = "reevaluate"
    CLOSED = "closed"


class Wait(StrEnum):
    INPUT = "input"
    APPROVAL = "approval"
    RECONCILIATION = "reconciliation"


class Premise(StrEnum):
    """Something that a result takes for granted."""

    CAUSE = "cause"
    PLAN = "plan"
    INPUT = "input"
    DOCUMENT = "document"
    GENERATION = "generation"
    CAPABILITY_VERSION = "capability_version"
    TOOL_VERSION = "tool_version"
    MODEL_VERSION = "model_version"
    EPOCH = "epoch"
    DOMAIN_VERSION = "domain_version"


class FailureClass(StrEnum):
    """Why a step was not accepted, or a run stopped. The first two lead to retry and to replan; the rest stop."""

    PASSING_FAULT = "passing_fault"
    BROKEN_ASSUMPTION = "broken_assumption"
    ATTEMPTS_EXHAUSTED = "attempts_exhausted"
    BUDGET_EXHAUSTED = "budget_exhausted"
    FORBIDDEN = "forbidden"
    REFUSED = "refused"
    NO_RECEIPT = "no_receipt"
    INSUFFICIENT_EVIDENCE = "insufficient_evidence"
    DECLINED = "declined"
    CANCELLED = "cancelled"
    INCOMPATIBLE_BUILD = "incompatible_build"


class DecisionKind(StrEnum):
    RETRY = "retry"
    REPLAN = "replan"
    RECONCILE = "reconcile"


class InterruptState(StrEnum):
    OPEN = "open"
    ANSWERED = "answered"
    WITHDRAWN = "withdrawn"


class AnswerPolicy(StrEnum):
    REQUIRE_EVIDENCE = "require_evidence"
    BEST_EFFORT = "best_effort"


class Redaction(StrEnum):
    """A record's text is left out. Its ids, names, states and hashes stay, so a hash may not fit what is shown.

    An object that must be there is then empty, and so is such a text; an optional one is absent.
    """

    WITHHELD = "withheld"
    """From this caller, for now."""
    ERASED = "erased"
    """By a purge, for good."""


class EffectReport(Shape):
    """What became of an action that the run prepared."""

    step_run_id: StepRunId = Field(description="The step run that asked for it.")
    action_id: ActionId = Field(description="The action.")
    executed: bool = Field(description="Whether effects has confirmed that it happened.")
    receipt_id: EffectReceiptId | None = Field(default=None, description="The receipt, if there is one.")


class RunOutcome(Shape):
    """How a run ended. It points at other owners' proofs, and is none itself."""

    outputs: dict[Name, JsonObject] = Field(description="The accepted outputs of the last plan, by step name.")
    final_step: Name | None = Field(default=None, description="If it completed, the last step in its plan's list.")
    admission_receipt_ids: list[AdmissionReceiptId] = Field(description="Its admissions, under any plan, in order.")
    effects: list[EffectReport] = Field(description="The actions of its steps, under any plan, used or not.")


class AgentRun(Record):
    """One task, driven to an end. Its checkpoints are listed by its id."""

    id: RunId = Field(description="The run's id.")
    matter_id: MatterId = Field(description="Its matter.")
    invocation_id: InvocationId | None = Field(default=None, description="The invocation that it serves.")
    agent_version_id: AgentVersionId | None = Field(default=None, description="The agent version. It never changes.")
    document_version_ids: list[VersionId] = Field(description="The documents in scope under the active plan.")
    input: JsonObject = Field(description="The task's input.")
    state: RunState = Field(
        description="`planning` while the replan barrier is up. A waiting state when nothing else is under way, "
        "reconciliation coming before approval, and approval before input."
    )
    active_plan_version_id: PlanVersionId = Field(description="The activated plan.")
    budget_limit: Money = Field(description="The most that it may spend on models.")
    budget_id: BudgetId | None = Field(default=None, description="Its budget in model-gateway, once it has begun.")
    answer_policy: AnswerPolicy = Field(description="Whether it abstains when retrieval finds too little.")
    principal: Name = Field(description="For whom it acts.")
    authorization_id: AuthorizationId = Field(description="The allow to start. Each step asks again.")
    security_epoch: Count = Field(description="The epoch of that allow.")
    trace_id: Name = Field(description="The W3C trace to which all its calls belong.")
    stop_reason: FailureClass | None = Field(
        default=None,
        description="Once set, nothing new starts, and the run ends when all in flight is settled: `cancelled` for "
        "that reason, `abstained` for insufficient evidence or a person's refusal, otherwise `failed`.",
    )
    outcome: RunOutcome | None = Field(default=None, description="Present exactly when it has ended.")
    ended_at: Timestamp | None = added(V2, "When it ended.")
    parent_run_id: RunId | None = added(V2, "For a subgraph's run, the run that called it.")
    parent_step_run_id: StepRunId | None = added(V2, "The step run that did.")
    subgraph_version_id: SubgraphVersionId | None = added(V2, "The subgraph.")
    redacted: Redaction | None = added(V2, "Present if its input and the outcome's outputs are left out.")

    def disagreements(self) -> dict[str, str]:
        if (self.state in ENDED) != (self.outcome is not None):
            return {"outcome": "must be present exactly when the run has ended"}
        if self.state in ENDED and (self.state is RunState.COMPLETED) != (self.stop_reason is None):
            return {"stop_reason": "must be present exactly when an ended run did not complete"}
        return {}


class PlanVersion(Record):
    """A graph of steps. Once activated it never changes, and it inherits no result from an earlier version."""

    id: PlanVersionId = Field(description="The plan version's id.")
    run_id: RunId = Field(description="Its run.")
    number: Count = Field(description="From 1.")
    status: PlanState = Field(description="A run has one activated plan, and at most one draft.")
    planner_attempt: Count = Field(description="From 1, rising with each edit that changes the draft.")
    steps: list[StepDefinition] = Field(description="The steps.")
    plan_hash: Hash = Field(description="The `runtime.plan` hash of the steps.")
    previous_version_id: PlanVersionId | None = Field(default=None, description="The plan that it replaces.")
    reason: Text | None = Field(default=None, description="Why the run was replanned.")
    document_version_ids: list[VersionId] = Field(description="The documents on which it works.")
    expected_domain_version: Count = Field(
        description="The matter's version when it was made. Its admissions expect this, plus those it has made itself."
    )
    activated_at: Timestamp | None = added(V2, "When it was activated.")
    superseded_at: Timestamp | None = added(V2, "When it was superseded.")
    planner_role: Name | None = added(V2, "If a plan step made it, that step's model role.")
    planner_step_run_id: StepRunId | None = added(V2, "The attempt that made it, which names the model request.")
    redacted: Redaction | None = added(
        V2, "Present if its reason and its tasks' queries, prompts, goals, inputs and parameters are left out."
    )

    def disagreements(self) -> dict[str, str]:
        if not self.redacted and not PLAN_HASH.matches(self.plan_hash, self):
            return {"plan_hash": "is not the hash of `steps`"}
        if (self.number > 1) != (self.previous_version_id is not None):
            return {"previous_version_id": "must be present exactly when this is not the first plan"}
        return {"steps": fault} if (fault := plan_fault(self.steps)) else {}


class InputVersion(Shape):
    """Which result of a dependency a step run was built on."""

    step: Name = Field(description="The dependency.")
    step_run_id: StepRunId = Field(description="Its accepted attempt.")
    output_hash: Hash = Field(description="The `runtime.output` hash of that attempt's output.")


class StepRefs(Shape):
    """The other owners' facts behind one attempt. They are kept whether or not its result is accepted."""

    authorization_id: AuthorizationId | None = Field(default=None, description="The allow to `run`, asked for it.")
    security_epoch: Count | None = Field(default=None, description="The epoch of that allow.")
    readiness_id: ReadinessId | None = Field(default=None, description="The readiness decision.")
    generation_id: GenerationId | None = Field(default=None, description="The generation read.")
    retrieval_id: RetrievalId | None = Field(default=None, description="The retrieval.")
    model_request_id: ModelRequestId | None = Field(default=None, description="The model request.")
    capability_version_id: CapabilityVersionId | None = Field(default=None, description="The capability version.")
    capability_invocation_id: CapabilityInvocationId | None = Field(default=None, description="The invocation.")
    tool_version_id: ToolVersionId | None = Field(default=None, description="The tool version.")
    action_id: ActionId | None = Field(default=None, description="The prepared action.")
    effect_receipt_id: EffectReceiptId | None = Field(default=None, description="The action's receipt.")
    human_decision_id: HumanDecisionId | None = Field(default=None, description="The human decision.")
    admission_receipt_id: AdmissionReceiptId | None = Field(default=None, description="The matching admission.")
    subgraph_run_id: RunId | None = added(V2, "The child run of a subgraph step.")


class ControllerLease(Shape):
    """Who drives a branch. Each write under it is checked against the token, in the same transaction."""

    holder: Name = Field(description="The worker that took it last.")
    fencing_token: Count = Field(description="Rises each time that the lease is taken.")
    expires_at: Timestamp | None = Field(default=None, description="When another may take it. Absent: no work is left.")


class BranchResult(Shape):
    """What came back. It never changes."""

    output: JsonObject = Field(description="The output.")
    output_hash: Hash = Field(description="Its `runtime.output` hash.")
    input_hash: Hash = Field(description="The `runtime.input` hash of the inputs from which it was made.")
    admission_receipt_id: AdmissionReceiptId | None = Field(default=None, description="The admission that it claims.")


class Dispatch(Record):
    """One attempt handed to a worker, as a branch of the run."""

    id: Name = Field(description="The dispatch's id.")
    plan_version_id: PlanVersionId = Field(description="The plan under which it went out.")
    group: Count = Field(description="The number of the checkpoint that sent it out, shared by those sent with it.")
    ready_snapshot: list[Name] = Field(description="The steps that were ready then.")
    conflict_keys: list[Name] = Field(description="The keys that it holds until its step run has ended.")
    branch: Name = Field(description="The step's name.")
    fencing_token: Count | None = Field(default=None, description="The token under which the attempt began.")
    lease: ControllerLease | None = Field(default=None, description="Absent until a worker has taken it.")
    state: BranchState = Field(
        description="A result of another attempt, plan or input is `rejected_stale`. One whose other premises have "
        "moved is left to `reevaluate`. `closed` is any other end without acceptance."
    )
    result: BranchResult | None = Field(default=None, description="What came back.")
    differences: list[Premise] = Field(description="The premises that no longer held when it was judged.")


class ControlDecision(Record):
    """What the controller chose to do about an attempt that did not simply succeed."""

    id: Name = Field(description="The decision's id.")
    kind: DecisionKind = Field(description="Retry is for passing faults, and never for an effect that is unknown.")
    failure_class: FailureClass | None = Field(default=None, description="For retry and replan, what went wrong.")
    budget_left: Money | None = Field(default=None, description="For retry, what the run may still spend.")
    attempts_left: Count | None = Field(default=None, description="For retry, how many attempts remain.")
    backoff_seconds: Count | None = Field(default=None, description="For retry, the wait before the next.")
    broken_assumption: Text | None = Field(default=None, description="For replan, what no longer holds.")
    affected_steps: list[Name] = Field(description="For replan, the step and all that depend on it, in plan order.")
    action_id: ActionId | None = Field(default=None, description="For reconcile, the prepared action.")
    next_step_run_id: StepRunId | None = added(V2, "For retry, the new attempt.")
    still_holds: list[Premise] | None = added(
        V2, "For retry, the premises that were found to hold, among them `plan`, `input` and `document`."
    )


class StepRun(Record):
    """One attempt at one step. Activating a plan stores the first attempt of each of its steps.

    The keys sent to other owners derive from its id, so repeating a call after a crash repeats nothing.
    """

    id: StepRunId = Field(description="The step run's id.")
    run_id: RunId = Field(description="Its run.")
    plan_version_id: PlanVersionId = Field(description="Its plan.")
    step: Name = Field(description="The step's name.")
    attempt: Count = Field(description="From 1. A retry is a new step run in the same plan.")
    state: StepState = Field(
        description="`ready`: its dependencies are accepted, and it waits for a conflict key. `withdrawn`: a replan or "
        "the run's stop left it with no part to play."
    )
    waits_for: Wait | None = Field(default=None, description="While it is waiting, for what.")
    inputs: JsonObject | None = Field(default=None, description="The selected values, once it is dispatched.")
    input_hash: Hash | None = Field(default=None, description="Their `runtime.input` hash.")
    input_versions: list[InputVersion] = Field(description="One for each dependency, once it is dispatched.")
    refs: StepRefs = Field(description="The other owners' facts.")
    effects: list[EffectReport] = Field(description="Its actions whose outcome is settled, a capability's among them.")
    output: JsonObject | None = Field(default=None, description="Present exactly when it is accepted.")
    accepted_at: Timestamp | None = Field(default=None, description="When it was accepted.")
    failure_class: FailureClass | None = Field(default=None, description="Why it was not.")
    detail: Text | None = Field(default=None, description="The cause, in words.")
    dispatch: Dispatch | None = Field(default=None, description="Its branch.")
    decisions: list[ControlDecision] = Field(description="What the controller decided about it, in order.")
    sources: list[VersionId] | None = added(
        V2,
        "Once it is dispatched, the versions on which it draws, each once: those that its definition names; the "
        "`sources` of each step run whose output it selects from, and the version that this admitted; and the "
        "documents in the `citations` of each such output, or of the run's input. An admit step's `decision` brings "
        "none. Every step also has the `sources` of the step run that made its plan or called its subgraph, and a "
        "subgraph step gains those of its child's steps. They go with its text to model-gateway, capability and "
        "effects; if it has inputs and no sources, the plan's documents go instead. With a source that a step "
        "names goes all that its draft rested on or cited, at any depth.",
    )
    left_out: list[Name] | None = added(
        V2, "With a join policy, once it is dispatched, the dependencies that it does without. A retry has the same."
    )
    started_at: Timestamp | None = added(V2, "When it began to run.")
    ended_at: Timestamp | None = added(V2, "When it reached a state that it never leaves.")
    evaluation: ActionEvaluation | None = added(
        V2,
        "Present once it waits for confirmation and, if it was dispatched, once it has ended, even as withdrawn.",
    )
    reflection: Reflection | None = added(V2, "Present if a trigger of its step held.")
    acceptance: StepAcceptance | None = added(V2, "Present once it has an evaluation and has ended.")
    redacted: Redaction | None = added(
        V2, "Present if its inputs, its output and result, and the words of its details and reasons are left out."
    )

    def disagreements(self) -> dict[str, str]:
        if (self.state is StepState.ACCEPTED) != (self.output is not None):
            return {"output": "must be present exactly when the step run is accepted"}
        if (self.state is StepState.WAITING) != (self.waits_for is not None):
            return {"waits_for": "must be present exactly when the step run is waiting"}
        if self.input_hash and not self.redacted and not INPUT_HASH.matches(self.input_hash, self):
            return {"input_hash": "is not the hash of `inputs`"}
        if self.acceptance and self.acceptance.accepted != (self.state is StepState.ACCEPTED):
            return {"acceptance": "must say `accepted` exactly when the step run is"}
        return {}


class Checkpoint(Record):
    """One step forward in a run's control state. It proves nothing about any other owner."""

    id: Name = Field(description="The checkpoint's id. `schema_version` is its format.")
    run_id: RunId = Field(description="The run, which is its thread.")
    number: Count = Field(description="From 1, without gaps.")
    plan_version_id: PlanVersionId = Field(description="The plan that was active.")
    state: RunState = Field(description="The run's state.")
    pending_writes: list[StepRunId] = Field(description="The step runs that were out, with their results still owed.")
    nodes: list[Name] | None = added(
        V2,
        "The nodes of the backend's own graph from which the run would go on: one at least, if any write is pending. "
        "The names are the backend's, and `schema_version` is the version of that graph.",
    )


class Resume(Shape):
    """The answer to an interrupt."""

    idempotency_key: Name = Field(description="The key of the command.")
    principal: Name = Field(description="Who answered.")
    payload: JsonObject = Field(description="The answer.")
    payload_version: Count = Field(description="The version of the payload's layout.")
    human_decision_id: HumanDecisionId | None = Field(default=None, description="The decision given.")
    expected_state: RunState | None = Field(default=None, description="The state in which the run had to be.")
    authorization_id: AuthorizationId = Field(description="The allow to `run`, asked afresh for who answered.")


class Interrupt(Record):
    """A question on which one step run waits."""

    id: InterruptId = Field(description="The interrupt's id.")
    run_id: RunId = Field(description="Its run.")
    step_run_id: StepRunId = Field(description="The step run that waits.")
    step: Name = Field(description="That step's name.")
    state: InterruptState = Field(description="It is answered at most once.")
    prompt: Text = Field(description="The question.")
    subject: JsonObject = Field(description="What it is about: the step's inputs, or the output to be confirmed.")
    proposal: Name | None = Field(default=None, description="If a human decision is needed, its `proposal`.")
    resume: Resume | None = Field(default=None, description="Present exactly when it is answered.")
    mutation: Write | None = added(
        V2, "If an admit step takes its `decision` from here, exactly what that step will ask the domain to write."
    )
    content_hash: Hash | None = added(V2, "The `domain.content` hash of `mutation`, to give to `domain.decide`.")
    payload_version: Count | None = added(V2, "The only layout of answer that it takes, if its step names one.")
    redacted: Redaction | None = added(
        V2, "Present if its prompt, subject, mutation and answer's payload are left out."
    )

    def disagreements(self) -> dict[str, str]:
        if self.mutation and not CONTENT_HASH.matches(self.content_hash or "", self):
            return {"content_hash": "is not the hash of `mutation`"}
        agrees = (self.state is InterruptState.ANSWERED) == (self.resume is not None)
        return {} if agrees else {"resume": "must be present exactly when the interrupt is answered"}


class Compatibility(Shape):
    """What a build says of stored runs, before it touches any."""

    checkpoint_versions: list[Count] = Field(
        description="The checkpoint formats from which it resumes. Other runs fail as `incompatible_build`."
    )
    nodes: list[NodeRule] | None = added(
        V2, "A rule for each node of this build, and for each that a checkpoint in one of those formats can name."
    )
