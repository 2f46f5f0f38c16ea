"""What capability answers."""

from enum import StrEnum

from pydantic import Field

from freezeproof_contracts.capability.definition import Definition
from freezeproof_contracts.capability.records import (
    DEFAULT_ENVIRONMENT,
    CapabilityInvocation,
    CapabilityOutput,
    CapabilityRequirement,
    CapabilityVersion,
    ConformanceResult,
    ConformanceResultId,
    EligibilityDecision,
    Evidence,
    Percent,
    ProviderBinding,
    ProviderType,
)
from freezeproof_contracts.erasure import declare_erase
from freezeproof_contracts.hashing import HashSpec
from freezeproof_contracts.ids import (
    AuthorizationId,
    BindingId,
    BudgetId,
    CapabilityInvocationId,
    CapabilityVersionId,
    EligibilityId,
    MatterId,
    PlanVersionId,
    ReleaseEvidenceId,
    RunId,
    StepRunId,
    VersionId,
)
from freezeproof_contracts.model_gateway.records import QualificationId
from freezeproof_contracts.operations import Role, Routes
from freezeproof_contracts.problems import BACKLOG_FULL, IMMUTABLE, KEY_CONFLICT, WRONG_STATE, Cause
from freezeproof_contracts.security.operations import EGRESS_DENIED, NOT_AUTHORIZED, SUBJECT_WITHHELD
from freezeproof_contracts.values import Command, Count, JsonObject, Name, Page, PageQuery, Request, Seconds, Shape
from freezeproof_contracts.versions import V2, added

MAX_CHILDREN = 8
"""How many model calls and actions a provider may ask for in one invocation."""

BAD_DEFINITION = Cause("bad_definition", 422, "A schema or the conformance suite breaks the rules for a definition")
NO_ELIGIBLE_PROVIDER = Cause("no_eligible_provider", 409, "No eligible binding meets the requirement; replan")
CAPABILITY_DRIFT = Cause("capability_drift", 409, "The capability no longer means what was planned for; replan")
STALE_EVIDENCE = Cause("stale_evidence", 409, "A document version that it rests on is no longer current")
BAD_EVIDENCE = Cause("bad_evidence", 422, "An excerpt is not at its place in a document version of this matter")


class DraftVersion(Command):
    """The next version of a capability, as a draft."""

    capability: Name = Field(description="The capability's name.")
    definition: Definition = Field(description="The contract.")


class VersionRef(Request):
    """Names a capability version."""

    version_id: CapabilityVersionId = Field(description="The version.")


class EditVersion(VersionRef):
    """Replace a draft's definition."""

    definition: Definition = Field(description="The new contract.")


class Move(StrEnum):
    REGISTER = "register"
    ACTIVATE = "activate"
    DEPRECATE = "deprecate"
    RETIRE = "retire"


class MoveVersion(VersionRef):
    """Take one step of the lifecycle. Repeating the step that led to the present state changes nothing."""

    move: Move = Field(description="The step. Activating a version deprecates the one that was active.")


class VersionsQuery(PageQuery):
    """The versions of a capability."""

    capability: Name = Field(description="The capability's name.")


class Bind(Command, VersionRef):
    """Bind a provider to a registered or active version. A rollback is a new binding to the earlier provider."""

    provider: Name = Field(description="The provider's name.")
    provider_version: Name = Field(description="The provider's version.")
    provider_type: ProviderType = Field(default=ProviderType.MODEL, description="What kind of provider it is.")
    skills: list[Name] = Field(default=[], max_length=50, description="The skills of which it is composed.")
    config: JsonObject = Field(default={}, description="Sent to the provider with every call.")
    config_version: Name = Field(default="1", description="Names that configuration.")
    supersedes_id: BindingId | None = Field(
        default=None, description="A binding of this version, not yet replaced. Its eligibility is superseded at once."
    )
    region: Name | None = added(V2, "Where the provider processes data. Egress is decided on it.")
    processing_class: Name | None = added(V2, "How it treats data, such as `no_retention`. Egress is decided on it.")


class BindingRef(Request):
    """Names a binding."""

    binding_id: BindingId = Field(description="The binding.")


class BindingsQuery(PageQuery, VersionRef):
    """The bindings of a version."""


class RunConformance(Command, BindingRef):
    """Call the provider with every case of the version's suite, and judge its replies.

    A reply from another version of the provider breaks `failure_behaviour`. A failed run suspends the binding's
    eligibility. If the provider cannot be reached, the call is refused as unavailable and no result is stored.
    """


class ConformanceRef(Request):
    """Names a conformance result."""

    conformance_result_id: ConformanceResultId = Field(description="The result.")


class DecideEligibility(Command, BindingRef):
    """Decide afresh, asking the provider for its version and evaluation for the evidence.

    A no is a stored decision, and no refusal. Any decision supersedes the binding's eligible one for the same
    environment and task class, and a restriction supersedes all of the binding's.
    """

    task_class: Name = Field(description="For what.")
    environment: Name = Field(default=DEFAULT_ENVIRONMENT, description="Where.")
    quality_floor: Percent = Field(default=0, description="The highest floor of a requirement that it may serve.")
    release_evidence_id: ReleaseEvidenceId | None = Field(
        default=None,
        description="It counts only if its subject names this provider, its version and the capability version's id.",
    )
    lifetime_seconds: Seconds = Field(default=30 * 86_400, description="How long the decision lasts.")
    qualification_id: QualificationId | None = added(
        V2, "A model's qualification that the provider relies on. Unless it is `qualified`, evidence is missing."
    )


class EligibilityRef(Request):
    """Names an eligibility decision."""

    eligibility_id: EligibilityId = Field(description="The decision.")


class EligibilitiesQuery(PageQuery, VersionRef):
    """The eligibility decisions on a version's bindings."""

    binding_id: BindingId | None = Field(default=None, description="Only on this binding.")


class Resolve(Request):
    """Which binding would serve this, now? Of those eligible, the one with the highest floor, then the newest."""

    requirement: CapabilityRequirement = Field(description="What is needed.")


class Invoke(Command, Resolve):
    """Choose a binding as `resolve` does, store the invocation, and take it as far as it can go in this call.

    It is authorized to `invoke_capability`, and to `read` each document version. The reply is the invocation, however
    it ended. While it is open, background work carries it on; a provider that gives no usable answer is tried
    `max_attempts` times in all. A repeat of the key gives that invocation as it now is, and resumes it if it is due.
    A repeat is authorized afresh unless the first allow still holds.
    """

    matter_id: MatterId = Field(description="The matter.")
    input: JsonObject = Field(description="If it misses the version's schema or size, it is an unsupported input.")
    evidence: list[Evidence] = Field(default=[], max_length=100, description="All that the answer may cite.")
    binding_id: BindingId | None = Field(default=None, description="Consider only this binding.")
    run_id: RunId | None = Field(default=None, description="The run that asks.")
    plan_version_id: PlanVersionId | None = Field(default=None, description="That run's plan.")
    step_run_id: StepRunId | None = Field(default=None, description="The step that asks.")
    budget_id: BudgetId | None = Field(default=None, description="The budget that pays for its model calls.")
    deadline_seconds: Seconds | None = Field(default=None, description="How long from now work may still start.")
    sources: list[VersionId] | None = added(
        V2,
        "The domain's versions whose text is in `input`, as labels. A seal or a purge goes by exactly these, so the "
        "caller names all that they draw on too. Evidence counts by itself.",
        max_length=900,
    )


INVOCATION_HASH = HashSpec(
    "capability.invocation",
    (
        "requirement",
        "matter_id",
        "input",
        "evidence",
        "binding_id",
        "run_id",
        "plan_version_id",
        "step_run_id",
        "budget_id",
        "sources",
    ),
    {
        "requirement": {"capability": "drafting", "task_class": "memo"},
        "matter_id": "matter-1",
        "input": {"question": "租金何时到期？"},
        "evidence": [],
        "binding_id": None,
        "deadline_seconds": 60,
    },
    added={"sources": V2},
)
"""Over the command with its defaults filled in. A retry with less time left is not another input."""


class InvocationRef(Request):
    """Names an invocation."""

    invocation_id: CapabilityInvocationId = Field(description="The invocation.")


class InvocationsQuery(PageQuery):
    """The invocations that match every field that is given."""

    idempotency_key: Name | None = Field(default=None, description="The command's key.")
    run_id: RunId | None = Field(default=None, description="The run.")
    binding_id: BindingId | None = added(V2, "The binding that serves it.")


class OutputUse(Shape):
    """An output that may be offered for a step's acceptance, now."""

    output: CapabilityOutput = Field(description="The output.")
    authorization_id: AuthorizationId = Field(description="A current allow for the token's principal.")
    security_epoch: Count = Field(description="The epoch of that allow.")


ROUTES = Routes("capability")
draft_version = ROUTES.write(
    "draft_version", DraftVersion, CapabilityVersion, "Draft a version.", KEY_CONFLICT, BAD_DEFINITION, role=Role.ADMIN
)
edit_version = ROUTES.write(
    "edit_version", EditVersion, CapabilityVersion, "Edit a draft.", IMMUTABLE, BAD_DEFINITION, role=Role.ADMIN
)
move_version = ROUTES.write(
    "move_version", MoveVersion, CapabilityVersion, "Change a version's state.", WRONG_STATE, role=Role.ADMIN
)
bind = ROUTES.write("bind", Bind, ProviderBinding, "Bind a provider.", KEY_CONFLICT, WRONG_STATE, role=Role.ADMIN)
run_conformance = ROUTES.write(
    "run_conformance", RunConformance, ConformanceResult, "Run the conformance suite.", KEY_CONFLICT, role=Role.ADMIN
)
decide_eligibility = ROUTES.write(
    "decide_eligibility", DecideEligibility, EligibilityDecision, "Decide eligibility.", KEY_CONFLICT, role=Role.ADMIN
)
resolve = ROUTES.write(
    "resolve",
    Resolve,
    EligibilityDecision,
    "Find the decision under which a requirement would be served. It stores nothing, and calls no provider.",
    NO_ELIGIBLE_PROVIDER,
    CAPABILITY_DRIFT,
)
invoke = ROUTES.write(
    "invoke",
    Invoke,
    CapabilityInvocation,
    "Invoke a capability by requirement.",
    KEY_CONFLICT,
    NO_ELIGIBLE_PROVIDER,
    CAPABILITY_DRIFT,
    BAD_EVIDENCE,
    STALE_EVIDENCE,
    NOT_AUTHORIZED,
    BACKLOG_FULL,
)
cancel = ROUTES.write(
    "cancel",
    InvocationRef,
    CapabilityInvocation,
    "Start no more work for an open invocation. What its children did stands. One that has ended is returned as it is.",
)
use_output = ROUTES.write(
    "use_output",
    InvocationRef,
    OutputUse,
    "Return a success's output if it may be relied on now: its documents are current, its version is active or has a "
    "compatible successor, and the use is authorized, afresh unless the first allow still holds.",
    WRONG_STATE,
    STALE_EVIDENCE,
    CAPABILITY_DRIFT,
    NOT_AUTHORIZED,
)
version = ROUTES.read("version", VersionRef, CapabilityVersion, "Read a version.")
versions = ROUTES.read("versions", VersionsQuery, Page[CapabilityVersion], "List versions.")
binding = ROUTES.read("binding", BindingRef, ProviderBinding, "Read a binding.")
bindings = ROUTES.read("bindings", BindingsQuery, Page[ProviderBinding], "List bindings.")
conformance = ROUTES.read("conformance", ConformanceRef, ConformanceResult, "Read a conformance result.")
eligibility = ROUTES.read("eligibility", EligibilityRef, EligibilityDecision, "Read an eligibility decision.")
eligibilities = ROUTES.read("eligibilities", EligibilitiesQuery, Page[EligibilityDecision], "List decisions.")
invocation = ROUTES.read("invocation", InvocationRef, CapabilityInvocation, "Read an invocation, with its output.")
invocations = ROUTES.read("invocations", InvocationsQuery, Page[CapabilityInvocation], "Find invocations.")

retire_binding = ROUTES.write(
    "retire_binding",
    BindingRef,
    ProviderBinding,
    "Take a binding out of service for good, and supersede its eligibility. Its open invocations end as "
    "`no_longer_eligible`, each once the outcome of its action is known. History stays. A repeat changes nothing.",
    role=Role.ADMIN,
    since=V2,
)
erase = declare_erase(
    ROUTES,
    "Erase the input, excerpts, prompts, children's results and output of each invocation that has the subject in its "
    "evidence or `sources`, and mark it `withheld`. One that is open ends as `not_authorized`.",
)

decide_eligibility.amend(
    V2,
    "A floor above zero needs evidence, as `needs_evaluation` does. Evidence counts only if its subject's "
    "`config_hash` is also the binding's `capability.config` hash. A regression stays with the provider's version "
    "through all its bindings of this capability version: each is restricted until newer evidence on it passes, and a "
    "restriction supersedes the decisions of all that have the same configuration. A retired binding is refused.",
    WRONG_STATE,
)
_HIDDEN = "security does not let them read one of its documents or `sources`, or one of those is barred"
_SHOWN = (
    "Unless the caller has the role `service`, the reply is `withheld` if `verify_read` refuses them the invocation in "
    f"its matter, or {_HIDDEN}. If security gives no answer it is `unavailable`, though the call may have acted."
)
_READ = (
    "Unless the caller has the role `service`, security is asked `verify_read` about the matter. An invocation is "
    f"`withheld` if {_HIDDEN}."
)
invoke.amend(
    V2,
    "A new invocation is refused if a document or source is barred, or was erased. Only a binding that an egress "
    "decision allows, by its provider, region and processing class, may be chosen; security is told the version's "
    "`data_class`, the matter, and the documents and sources. "
    "Before each turn that decision is verified or made afresh; once time has passed, afresh. An open invocation "
    "whose egress is denied, or whose text is barred, ends as `not_authorized` with nothing more sent. "
    "Fallback: an earlier try is an invocation of the same version, matter, run and input that ended as "
    "`provider_unavailable`. The bindings of earlier tries are chosen last, among those that meet the requirement. "
    "So one that begins on such a binding had no other left: if it too ends so, its advice is `replan`. "
    "Each model call has the requirement's `quality_floor`, and the binding's id as `prompt_template_version`. Each "
    f"model call and action has the documents and sources as its `sources`. {_SHOWN}",
    EGRESS_DENIED,
    SUBJECT_WITHHELD,
)
cancel.amend(V2, _SHOWN)
use_output.amend(
    V2,
    "Its binding must still have an eligibility that would serve its requirement; otherwise it is `capability_drift`. "
    "None of its documents and sources may be barred or erased. Unless the caller has the role `service`, "
    "`verify_read` must let them read the matter, and each of those.",
    SUBJECT_WITHHELD,
)
invocation.amend(V2, _READ, NOT_AUTHORIZED)
invocations.amend(V2, f"{_READ} Those of a matter that the caller may not read are left out.", NOT_AUTHORIZED)
