"""What capability stores."""

from enum import StrEnum
from typing import Annotated, Literal, NewType

from pydantic import Field

from freezeproof_contracts.capability.definition import SCHEMA_HASH, Definition, Grade
from freezeproof_contracts.domain.operations import Citation
from freezeproof_contracts.domain.records import Location
from freezeproof_contracts.hashing import HashSpec
from freezeproof_contracts.ids import (
    ActionId,
    AuthorizationId,
    BindingId,
    BudgetId,
    CandidateId,
    CapabilityInvocationId,
    CapabilityVersionId,
    EgressDecisionId,
    EligibilityId,
    GenerationId,
    MatterId,
    ModelRequestId,
    PlanVersionId,
    PolicyVersionId,
    ReleaseEvidenceId,
    RunId,
    StepRunId,
    VersionId,
)
from freezeproof_contracts.model_gateway.records import QualificationId
from freezeproof_contracts.values import Count, Hash, JsonObject, Name, Record, Shape, Text, Timestamp
from freezeproof_contracts.versions import V2, added

ConformanceResultId = NewType("ConformanceResultId", Name)
CapabilityOutputId = NewType("CapabilityOutputId", Name)
Percent = Annotated[int, Field(ge=0, le=100)]

DEFAULT_ENVIRONMENT = "production"
PAYLOAD_HASH = HashSpec("capability.payload", ("payload",), {"payload": {"text": "租金按月支付。", "notes": None}})
CONFIG_HASH = HashSpec(
    "capability.config", ("skills", "config"), {"skills": ["quote"], "config": {"heading": "摘要："}}, since=V2
)
"""Of a binding: what makes one version of a provider behave as it does. `config_version` is only a name for it."""


class VersionState(StrEnum):
    DRAFT = "draft"
    REGISTERED = "registered"
    ACTIVE = "active"
    DEPRECATED = "deprecated"
    RETIRED = "retired"


class BindingState(StrEnum):
    BOUND = "bound"
    AWAITING_CONFORMANCE = "awaiting_conformance"
    CONFORMANT = "conformant"
    NOT_CONFORMANT = "not_conformant"


class ProviderType(StrEnum):
    MODEL = "model"
    RULES = "rules"
    SERVICE = "service"


class Aspect(StrEnum):
    """What the conformance suite judges."""

    SCHEMA = "schema"
    SEMANTIC_GUARDS = "semantic_guards"
    FAILURE_BEHAVIOUR = "failure_behaviour"
    SIDE_EFFECTS = "side_effects"


class EligibilityState(StrEnum):
    UNKNOWN = "unknown"
    ELIGIBLE = "eligible"
    RESTRICTED = "restricted"
    INELIGIBLE = "ineligible"
    SUSPENDED = "suspended"
    SUPERSEDED = "superseded"


class EligibilityReason(StrEnum):
    """The first of these that applies is given. Only the last is eligible."""

    PROVIDER_UNREACHABLE = "provider_unreachable"
    """Unknown: the provider did not say which version it runs."""
    PROVIDER_CHANGED = "provider_changed"
    """Ineligible: it runs another version than the binding names."""
    BINDING_SUPERSEDED = "binding_superseded"
    """Ineligible."""
    NOT_CONFORMANT = "not_conformant"
    """Ineligible: the suite failed, or has not passed since the binding was made or last suspended."""
    TASK_CLASS_UNSUPPORTED = "task_class_unsupported"
    """Ineligible: the version does not list the task class."""
    QUALITY_REGRESSION = "quality_regression"
    """Restricted: the evidence fails, or the binding was restricted and no newer evidence passes."""
    EVIDENCE_MISSING = "evidence_missing"
    """Ineligible: evidence is needed or named, and none passes for the task class with every score at the floor."""
    REQUIREMENTS_MET = "requirements_met"


class InvocationState(StrEnum):
    CREATED = "created"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    INSUFFICIENT_EVIDENCE = "insufficient_evidence"
    UNSUPPORTED_INPUT = "unsupported_input"
    PROVIDER_FAILURE = "provider_failure"
    SEMANTIC_FAILURE = "semantic_failure"
    CANCELLED = "cancelled"


class Failure(StrEnum):
    """Why an invocation ended as a provider failure, or, for the last two, as a semantic failure.

    Those two, and a changed provider, suspend the binding's eligibility, and it must pass the suite again.
    """

    PROVIDER_UNAVAILABLE = "provider_unavailable"
    PROVIDER_CHANGED = "provider_changed"
    SCHEMA_MISMATCH = "schema_mismatch"
    TOO_MANY_CHILDREN = "too_many_children"
    CHILD_FAILED = "child_failed"
    """A model request failed or had no budget, or an action was refused, blocked or not executed."""
    NO_LONGER_ELIGIBLE = "no_longer_eligible"
    """While it was open its version was retired, or its binding was left with no eligibility that would serve it."""
    NOT_AUTHORIZED = "not_authorized"
    DEADLINE_PASSED = "deadline_passed"
    GUARD_BROKEN = "guard_broken"
    UNDECLARED_SIDE_EFFECT = "undeclared_side_effect"


class Advice(StrEnum):
    """What the caller should do next."""

    WAIT = "wait"
    """It is open. Send the same command again, or read it, later."""
    USE = "use"
    """It succeeded. Call `use_output` before relying on it."""
    RETRY = "retry"
    """The provider was unavailable and no tool was asked for. A new invocation may succeed."""
    REPLAN = "replan"
    """The same invocation would end the same way, or would repeat an effect."""
    RECONCILE = "reconcile"
    """It is open, and goes on once effects knows the outcome of its last child's action. Use no new key."""
    STOP = "stop"
    """It was cancelled, is not authorized, or is past its deadline."""


class ChildKind(StrEnum):
    MODEL = "model"
    TOOL = "tool"


class CapabilityVersion(Record):
    """One numbered contract of a capability. Past the draft, only `state` changes."""

    id: CapabilityVersionId = Field(description="The version's id.")
    capability: Name = Field(description="The capability's name.")
    number: Count = Field(description="From 1, rising by one with each version of the capability.")
    definition: Definition = Field(description="The contract.")
    input_schema_hash: Hash = Field(description="The `capability.schema` hash of the input schema.")
    output_schema_hash: Hash = Field(description="The `capability.schema` hash of the output schema.")
    state: VersionState = Field(description="Only the active version takes new invocations.")

    def disagreements(self) -> dict[str, str]:
        return {
            f"{name}_hash": f"is not the hash of `{name}`"
            for name in ("input_schema", "output_schema")
            if not SCHEMA_HASH.matches(getattr(self, f"{name}_hash"), {"schema": getattr(self.definition, name)})
        }


class CaseResult(Shape):
    """What one case of the suite showed."""

    name: Name = Field(description="The case.")
    broke: Aspect | None = Field(default=None, description="Absent when the provider did as the case expects.")
    detail: str = Field(default="", description="What was wrong.")


class ConformanceResult(Record):
    """One run of a version's suite against a bound provider. It never changes."""

    id: ConformanceResultId = Field(description="The result's id.")
    binding_id: BindingId = Field(description="The binding.")
    suite_version: Name = Field(description="The suite that was run.")
    aspects: dict[Aspect, bool] = Field(description="For each of the four, whether no case broke it.")
    cases: list[CaseResult] = Field(description="The evidence: every case, in the suite's order.")
    passed: bool = Field(description="Whether every case passed.")

    def disagreements(self) -> dict[str, str]:
        broken = {case.broke for case in self.cases}
        if self.aspects != {aspect: aspect not in broken for aspect in Aspect}:
            return {"aspects": "do not agree with the cases"}
        return {} if self.passed == (broken == {None}) else {"passed": "does not agree with the cases"}


class ProviderBinding(Record):
    """Says that one version of a provider, so configured, implements a capability version."""

    id: BindingId = Field(description="The binding's id.")
    version_id: CapabilityVersionId = Field(description="The capability version.")
    provider: Name = Field(description="The provider's name.")
    provider_type: ProviderType = Field(description="What kind of provider it is.")
    provider_version: Name = Field(description="The provider's version.")
    skills: list[Name] = Field(description="The skills of which it is composed.")
    config: JsonObject = Field(description="Sent to the provider with every call.")
    config_version: Name = Field(description="Names that configuration.")
    conformance_profile: Name = Field(description="The `suite_version` that it must pass.")
    supersedes_id: BindingId | None = Field(default=None, description="The binding that it replaced.")
    superseded: bool = Field(description="Whether a later binding has replaced it.")
    state: BindingState = Field(description="What the suite last found.")
    conformance_result_id: ConformanceResultId | None = Field(default=None, description="The latest result.")
    config_hash: Hash | None = added(V2, "The `capability.config` hash. Absent from a binding made before 2.0.")
    region: Name | None = added(V2, "Where the provider processes data.")
    processing_class: Name | None = added(V2, "How it treats data, such as `no_retention`.")
    retired_at: Timestamp | None = added(V2, "When it was taken out of service.")

    def disagreements(self) -> dict[str, str]:
        sound = self.config_hash is None or CONFIG_HASH.matches(self.config_hash, self)
        return {} if sound else {"config_hash": "is not the hash of `skills` and `config`"}


class EligibilityDecision(Record):
    """Whether a binding may serve a class of task in an environment. Only `state` changes."""

    id: EligibilityId = Field(description="The decision's id.")
    version_id: CapabilityVersionId = Field(description="The capability version.")
    binding_id: BindingId = Field(description="The binding. No other inherits the decision.")
    environment: Name = Field(description="Where.")
    task_class: Name = Field(description="For what.")
    quality_floor: Percent = Field(description="The highest floor of a requirement that it may serve.")
    conformance_result_id: ConformanceResultId | None = Field(default=None, description="The result considered.")
    release_evidence_id: ReleaseEvidenceId | None = Field(default=None, description="The evidence considered.")
    decided_by: Name = Field(description="The principal who asked for the decision.")
    security_epoch: Count = Field(description="The security epoch at the time. It authorizes nothing.")
    outcome: EligibilityState = Field(description="What was decided: unknown, eligible, restricted or ineligible.")
    reason: EligibilityReason = Field(description="Why.")
    expires_at: Timestamp = Field(description="After this it serves no invocation, whatever its state.")
    state: EligibilityState = Field(description="The outcome, until an eligible one is suspended or superseded.")
    policy_version_id: PolicyVersionId | None = added(V2, "The security policy that was active, if one was.")
    qualification_id: QualificationId | None = added(V2, "The qualification in model-gateway that was considered.")

    def disagreements(self) -> dict[str, str]:
        eligible = self.outcome is EligibilityState.ELIGIBLE
        if eligible != (self.reason is EligibilityReason.REQUIREMENTS_MET):
            return {"reason": "does not agree with the outcome"}
        if eligible and self.conformance_result_id is None:
            return {"conformance_result_id": "is absent from an eligible decision"}
        later = (EligibilityState.SUSPENDED, EligibilityState.SUPERSEDED) if eligible else ()
        return {} if self.state in (self.outcome, *later) else {"state": "cannot follow from the outcome"}


class CapabilityRequirement(Shape):
    """What a caller needs. It names no provider."""

    capability: Name = Field(description="The capability's name.")
    task_class: Name = Field(description="The kind of task.")
    version_id: CapabilityVersionId | None = Field(
        default=None, description="The version planned for. If it was replaced, only a compatible one may serve."
    )
    meaning: Count | None = Field(default=None, description="The semantic contract version that is needed.")
    environment: Name = Field(default=DEFAULT_ENVIRONMENT, description="Where it runs.")
    input_bytes: Count = Field(default=0, description="The version must take inputs of this size.")
    min_citations: Count = Field(default=0, description="The version's guards must demand at least so many.")
    quality_floor: Percent = Field(default=0, description="The eligibility's floor must be at least this.")
    cost_class: Grade = Field(default=Grade.HIGH, description="The version may cost at most this.")
    latency_class: Grade = Field(default=Grade.HIGH, description="The version may be at most this slow.")
    allowed_side_effects: list[Name] = Field(
        default=[], max_length=50, description="Must hold every tool that the version declares."
    )


class Evidence(Shape):
    """Words from a document, handed to a capability."""

    document_version_id: VersionId = Field(description="A current document version in the matter.")
    location: Location = Field(description="Where in it.")
    excerpt: Text = Field(description="The words at that place. They are compared with the domain's text.")
    generation_id: GenerationId | None = Field(default=None, description="The index generation that found it.")
    candidate_id: CandidateId | None = Field(default=None, description="The candidate. It is lineage, and no proof.")


class Child(Shape):
    """A model call or tool action that a provider asked for. The owner that made it has the facts."""

    kind: ChildKind = Field(description="Which.")
    model_request_id: ModelRequestId | None = Field(default=None, description="The request in model-gateway.")
    action_id: ActionId | None = Field(default=None, description="The action in effects.")


class CapabilityOutput(Record):
    """What a provider found. It never changes, and whatever it claims, it is not a formal fact."""

    id: CapabilityOutputId = Field(description="The output's id.")
    invocation_id: CapabilityInvocationId = Field(description="The invocation.")
    standing: Literal["proposal"] = Field(description="Only the domain can admit it.")
    output_schema_hash: Hash = Field(description="The schema that an answer's payload was found to fit.")
    payload: JsonObject = Field(description="The answer. Empty for an insufficiency.")
    payload_hash: Hash = Field(description="The `capability.payload` hash.")
    text: Text = Field(description="The payload's member `text` if that is a string; otherwise empty.")
    citations: list[Citation] = Field(description="The evidence cited, once each, ready for a draft in the domain.")
    confidence: Percent | None = Field(default=None, description="How sure the provider is.")
    insufficiency: Text | None = Field(default=None, description="Why the evidence fell short, when it did.")
    children: list[Child] = Field(description="The model calls and actions behind it, in order.")
    withheld: bool | None = added(
        V2, "True: `payload`, `text` and any `insufficiency` are left empty, and no citation has its `section`."
    )

    def disagreements(self) -> dict[str, str]:
        if self.insufficiency is not None and (self.payload or self.text or self.citations):
            return {"insufficiency": "stands beside an answer"}
        if self.withheld:
            return {"withheld": "stands beside text"} if self.payload or self.text or self.insufficiency else {}
        return {} if PAYLOAD_HASH.matches(self.payload_hash, self) else {"payload_hash": "is not the hash of `payload`"}


class CapabilityInvocation(Record):
    """One use of a capability. Its version and binding are chosen once, and never change."""

    id: CapabilityInvocationId = Field(description="The invocation's id. The provider is told it with every call.")
    idempotency_key: Name = Field(description="The key of the command.")
    input_hash: Hash = Field(description="The `capability.invocation` hash of the command.")
    matter_id: MatterId = Field(description="The matter.")
    requirement: CapabilityRequirement = Field(description="What was asked for.")
    version_id: CapabilityVersionId = Field(description="The version that serves it.")
    binding_id: BindingId = Field(description="The binding that serves it.")
    eligibility_id: EligibilityId = Field(description="The decision by which that binding was chosen.")
    provider: Name = Field(description="The binding's provider.")
    provider_version: Name = Field(description="The binding's provider version.")
    evidence: list[Evidence] = Field(description="The command's evidence, with its document and candidate refs.")
    run_id: RunId | None = Field(default=None, description="The run that asked.")
    plan_version_id: PlanVersionId | None = Field(default=None, description="That run's plan.")
    step_run_id: StepRunId | None = Field(default=None, description="The step that asked.")
    principal: Name = Field(description="For whom it runs.")
    authorization_id: AuthorizationId = Field(description="The allow under which it began.")
    security_epoch: Count = Field(description="The epoch of that allow.")
    deadline: Timestamp | None = Field(default=None, description="After this, no more work starts.")
    budget_id: BudgetId | None = Field(default=None, description="The budget that pays for its model calls.")
    failed_attempts: Count = Field(description="How often the provider gave no usable answer.")
    children: list[Child] = Field(description="Those asked for so far, in order. They outlast a cancel.")
    state: InvocationState = Field(description="Its progress, then its class of result. `created` need not be stored.")
    failure: Failure | None = Field(default=None, description="For a provider or semantic failure, why.")
    detail: str = Field(description="Why it ended so, in words. Empty while it is open, and on success.")
    advice: Advice = Field(description="Whether the caller should wait, use the output, retry, replan or reconcile.")
    output: CapabilityOutput | None = Field(
        default=None, description="Of a success or an insufficiency. Here it is history: see `use_output`."
    )
    sources: list[VersionId] | None = added(V2, "The command's sources.")
    egress_decision_id: EgressDecisionId | None = added(V2, "The egress decision under which its binding was chosen.")
    fallback_for: CapabilityInvocationId | None = added(V2, "The latest earlier try, if another binding failed that.")
    completed_at: Timestamp | None = added(V2, "When it ended. Absent while it is open, or if it ended before 2.0.")
    withheld: bool | None = added(
        V2,
        "True: its text is erased, or is not for this caller. The evidence has empty excerpts and no `section`, "
        "`detail` quotes nothing, and the output is `withheld` too.",
    )

    def disagreements(self) -> dict[str, str]:
        state = InvocationState
        if (self.output is not None) != (self.state in (state.SUCCEEDED, state.INSUFFICIENT_EVIDENCE)):
            return {"output": "is present exactly for a success or an insufficiency"}
        if (self.failure is not None) != (self.state in (state.PROVIDER_FAILURE, state.SEMANTIC_FAILURE)):
            return {"failure": "is present exactly for a provider or semantic failure"}
        if (self.advice is Advice.USE) != (self.state is state.SUCCEEDED):
            return {"advice": "is `use` exactly for a success"}
        shows_text = any(each.excerpt for each in self.evidence) or (self.output and not self.output.withheld)
        if self.withheld and shows_text:
            return {"withheld": "stands beside text"}
        if self.completed_at and self.state in (state.CREATED, state.RUNNING):
            return {"completed_at": "is absent while it is open"}
        return {}
