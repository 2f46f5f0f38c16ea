"""What application stores."""

from enum import StrEnum
from typing import NewType

from pydantic import Field

from freezeproof_contracts.application.hosts import PAYLOAD_HASH, Subject
from freezeproof_contracts.domain.operations import Citation
from freezeproof_contracts.domain.records import Validity
from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.ids import (
    ActionId,
    AdmissionReceiptId,
    AgentVersionId,
    AuthorizationId,
    DeliveryId,
    EligibilityId,
    InvalidationId,
    InvocationId,
    MatterId,
    ModelRequestId,
    PublicationId,
    ReadinessId,
    RequestId,
    RetrievalId,
    RunId,
    VersionId,
)
from freezeproof_contracts.model_gateway.records import Amount, QualificationId, Quality
from freezeproof_contracts.runtime.steps import MAX_STEPS, StepDefinition
from freezeproof_contracts.values import Count, Hash, JsonObject, Name, Record, Shape, Text, Timestamp
from freezeproof_contracts.versions import V2, added, grew, since

ScopeId = NewType("ScopeId", Name)
AckId = NewType("AckId", Name)
DeliveryAttemptId = NewType("DeliveryAttemptId", Name)
SettlementId = NewType("SettlementId", Name)
ReplanningId = NewType("ReplanningId", Name)


class ResultType(StrEnum):
    ANSWER = "answer"
    WORK_PRODUCT = "work_product"


class AgentState(StrEnum):
    DRAFT = "draft"
    ACTIVE = "active"
    RETIRED = "retired"


class RequestState(StrEnum):
    RECEIVED = "received"
    NORMALISED = "normalised"
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    NEEDS_CLARIFICATION = "needs_clarification"


class Route(StrEnum):
    SIMPLE = "simple"
    RUNTIME = "runtime"
    WAIT = "wait"
    REVIEW = "review"
    REJECT = "reject"


class InvocationState(StrEnum):
    ROUTING = "routing"
    WAITING = "waiting"
    WORKING = "working"
    PUBLISHED = "published"
    WITHHELD = "withheld"
    DECLINED = "declined"
    FAILED = "failed"
    CANCELLED = "cancelled"


class PublicationState(StrEnum):
    DRAFT = "draft"
    ELIGIBLE = "eligible"
    PUBLISHED = "published"
    REJECTED = "rejected"
    REVIEW_REQUIRED = "review_required"


@grew(V2, "SUBJECT_WITHHELD")
class PublicationReason(StrEnum):
    ELIGIBLE = "eligible"
    NOT_AUTHORIZED = "not_authorized"
    NO_ADMISSION = "no_admission"
    NOT_CURRENT = "not_current"
    NO_CITATIONS = "no_citations"
    PARTIAL_COVERAGE = "partial_coverage"
    SUBJECT_WITHHELD = "subject_withheld"


class DeliveryState(StrEnum):
    PENDING = "pending"
    IN_FLIGHT = "in_flight"
    SENT = "sent"
    FAILED = "failed"
    OUTCOME_UNKNOWN = "outcome_unknown"
    RETRYING = "retrying"


@grew(V2, "SUBJECT_WITHHELD")
class DeliveryError(StrEnum):
    UNREACHABLE = "unreachable"
    NO_REPLY = "no_reply"
    REFUSED = "refused"
    NOT_AUTHORIZED = "not_authorized"
    NOT_CURRENT = "not_current"
    SUBJECT_WITHHELD = "subject_withheld"


class Observed(StrEnum):
    UNKNOWN = "unknown"
    ACKNOWLEDGED = "acknowledged"
    NO_ACKNOWLEDGEMENT = "no_acknowledgement"
    INVALID = "invalid"


class Awaited(StrEnum):
    DOCUMENTS = "documents"
    CAPABILITY = "capability"
    MODEL = "model"
    REPLAN = "replan"


class Removal(StrEnum):
    """Why a reply lacks some text. The first of these that applies is given.

    `erased`: `erase` took it. `sealed`: security lists one of the result's sources as barred. `not_authorized`:
    `verify_read` refuses the caller its matter, its work product or a document that it cites. `unpublished`: it is a
    draft that no decision has published, and the caller lacks the role `reviewer`. Only `erased` applies to a caller
    with the role `service`.

    A heading is text too, so the citations beside a removed text have no `location.section`. For any but the last
    reason, nor have those of the decisions on that result.
    """

    ERASED = "erased"
    SEALED = "sealed"
    NOT_AUTHORIZED = "not_authorized"
    UNPUBLISHED = "unpublished"


class Disposition(StrEnum):
    RECEIVED = "received"
    NOT_RECEIVED = "not_received"
    SEND_AGAIN = "send_again"


class HostContractState(StrEnum):
    SERVED = "served"
    DRAINING = "draining"
    RETIRED = "retired"


class AnswerPolicy(Shape):
    """What a result must be to be published. One that falls short is sent to review."""

    require_citations: bool = Field(default=True, description="Whether it must cite something.")
    allow_partial: bool = Field(
        default=True,
        description="Whether it may cover only some documents in scope, naming the rest. If not, an invocation waits "
        "until all are ready.",
    )


class TaskClass(Shape):
    """One kind of task that an agent takes."""

    name: Name = Field(description="What requests call it.")
    result_type: ResultType = Field(description="What it yields. A request must want just this.")
    plan: list[StepDefinition] = Field(
        default=[],
        max_length=MAX_STEPS,
        description="Its runtime profile: the steps of the run, whose input has `question`, `locale` and "
        "`constraints`. An answer is the `text` of the last step, with that step's `citations` or else the retrieve "
        "steps'. With no steps, the answer is one completion over one retrieval, and cites its candidates.",
    )


class AgentDefinition(Shape):
    """All that decides how an agent behaves."""

    task_classes: list[TaskClass] = Field(min_length=1, max_length=20, description="The tasks that it takes.")
    capability_profile: Name = Field(default="default", description="Names the capabilities that its plans use.")
    model_role: Name = Field(default="default", description="The model role that gives a simple answer.")
    budget: Amount = Field(default="100", description="The most that one invocation may spend on models.")
    security_profile: Name = Field(default="internal", description="The data class under which it asks security.")
    answer_policy: AnswerPolicy = Field(default_factory=AnswerPolicy, description="What may be published.")
    compatibility: list[Name] = Field(
        default=["1", "2"], min_length=1, max_length=20, description="The host contract versions that it serves."
    )
    quality_floor: Quality | None = added(V2, "No model below it gives a simple answer. Absent: 0.")


class AgentVersion(Record):
    """One version of an agent. Once activated, its definition never changes."""

    id: AgentVersionId = Field(description="The agent version's id.")
    agent: Name = Field(description="Names the agent across versions.")
    version: Name = Field(description="Names this version, within the agent.")
    definition: AgentDefinition = Field(description="Its task classes, profiles and answer policy.")
    state: AgentState = Field(description="New requests take the one active version.")
    activated_at: Timestamp | None = Field(default=None, description="When it became active.")
    retired_at: Timestamp | None = Field(default=None, description="When another took its place.")

    def disagreements(self) -> dict[str, str]:
        if (self.activated_at is None) != (self.state is AgentState.DRAFT):
            return {"activated_at": "is present exactly when the version is no draft"}
        if (self.retired_at is None) == (self.state is AgentState.RETIRED):
            return {"retired_at": "is present exactly when the version is retired"}
        return {}


class NormalisedInput(Shape):
    """A host's input, under the current names."""

    question: Text = Field(description="What is asked, with outer white space removed. Empty if it was not given.")
    locale: Text = Field(description="The language of the answer; `en` if it was not given.")


class ExternalRequest(Record):
    """What a host asked for. Only `state` changes."""

    id: RequestId = Field(description="The request's id.")
    idempotency_key: Name = Field(description="The key of the command.")
    task_hash: Hash = Field(description="The `application.task` hash of the command.")
    host: Name = Field(description="The host that asked.")
    host_contract_version: Name = Field(description="The version that it speaks.")
    identity_assertion: Name = Field(description="Who vouched for the principal: the token's actor, or `bearer`.")
    principal: Name = Field(description="The token's principal. All later work is done for them.")
    matter_id: MatterId | None = Field(default=None, description="The matter.")
    task_class: Name = Field(description="The kind of task.")
    wanted: ResultType = Field(description="The type of result wanted.")
    agent_version_id: AgentVersionId = Field(description="The version that was active when it arrived.")
    raw_input: dict[Name, Text] = Field(description="The input as it was sent.")
    normalised_input: NormalisedInput = Field(description="The input as it was understood.")
    state: RequestState = Field(description="Normalised until the invocation is first routed.")
    text_removed: Removal | None = added(
        V2, "`not_authorized`, if this reply has an empty `raw_input` and `question` since its matter may not be read."
    )


class TaskScope(Record):
    """The bounds of a task. It never changes: a task with more documents has a new scope."""

    id: ScopeId = Field(description="The scope's id.")
    request_id: RequestId = Field(description="The request that it was made for.")
    matter_id: MatterId | None = Field(default=None, description="The matter.")
    document_version_ids: list[VersionId] = Field(description="The documents chosen, in order, each once.")
    allowed_result: ResultType = Field(description="The only type of result that may be published.")
    locale: Text = Field(description="The language of the answer.")
    security_scopes: list[Name] = Field(description="The data classes that it may touch: the agent's profile.")
    constraints: list[Name] = Field(description="The caller's instructions on the form of the result.")
    widens_scope_id: ScopeId | None = Field(default=None, description="The earlier scope that it adds documents to.")


class Result(Shape):
    """A draft: what the work yielded. It is not published by being here."""

    text: Text = Field(description="The answer, or the text of the work product as the domain has it.")
    text_hash: Hash = Field(description="The `text` hash of it.")
    citations: list[Citation] = Field(description="What it cites.")
    retrieval_id: RetrievalId | None = Field(default=None, description="On the simple route, the retrieval.")
    model_request_id: ModelRequestId | None = Field(default=None, description="On the simple route, the model call.")
    version_id: VersionId | None = Field(default=None, description="The work product version, once it is proved.")
    sources: list[VersionId] | None = added(
        V2,
        "The versions whose words it may hold: what it cites, what was retrieved for it, the documents that its run "
        "was given, the `sources` of its steps with all that those rest on in the domain, and its work product. "
        "A seal or a purge goes by them. A result from before 2.0 has none, and is "
        "taken to rest on what it cites, the documents in scope that it covers, and its work product.",
    )
    text_removed: Removal | None = added(V2, "Why `text` is empty here. `text_hash` is still that of the text.")


class Target(Shape):
    """Where a delivery goes."""

    host: Name = Field(description="The consumer.")
    host_contract_version: Name = Field(description="The version that it speaks.")
    tool: Name | None = Field(
        default=None,
        description="Makes the delivery a side effect. Effects then carries it, as this tool's `deliver` operation "
        "with the host as target and the payload as parameters, and application itself sends the host nothing.",
    )


class Invocation(Record):
    """The handling of one request."""

    id: InvocationId = Field(description="The invocation's id.")
    request: ExternalRequest = Field(description="What was asked.")
    scope: TaskScope = Field(description="Within which bounds.")
    agent_version_id: AgentVersionId = Field(description="The version that serves it from first to last.")
    target: Target = Field(description="Where its result goes when it is published.")
    route: Route | None = Field(
        default=None,
        description="Absent until it is routed. Review: the request needs clarification. Reject: security denied "
        "`request`. Wait: the documents are not ready enough, and it will be routed again. Then runtime for a task "
        "class with a plan, and simple for one without. Only the last two call a model or start a run.",
    )
    authorization_id: AuthorizationId | None = Field(default=None, description="The decision on `request`.")
    readiness_id: ReadinessId | None = Field(default=None, description="The readiness decision that it was routed on.")
    missing_document_version_ids: list[VersionId] = Field(description="The documents in scope that it does not cover.")
    eligibility_ids: list[EligibilityId] = Field(default=[], description="Capability's decisions, if routing used any.")
    run_id: RunId | None = Field(default=None, description="Its one run.")
    state: InvocationState = Field(
        description="Declined: routed to reject or review. Failed: the work ended with no result. Withheld: there is "
        "a result, and the latest decision did not publish it."
    )
    failure: Name | None = Field(default=None, description="If it failed, the other owner's word for why.")
    result: Result | None = Field(default=None, description="The draft, once there is one.")
    publication_id: PublicationId | None = Field(default=None, description="The one decision that published it.")
    waits_for: Awaited | None = added(
        V2,
        "While it is waiting, for what. `replan`: its plan no longer fits, and only `replan` or `cancel` moves it on. "
        "One that is working shows `replan` too, once its run is found `planning`.",
    )
    qualification_ids: list[QualificationId] | None = added(
        V2, "Once it is working: for each model role that it needs, a qualification that routing found fit."
    )
    plan_agent_version_id: AgentVersionId | None = added(V2, "After `replan`, the version whose plan it follows.")
    accepted_at: Timestamp | None = added(V2, "When its request was first accepted.")
    ended_at: Timestamp | None = added(V2, "When it was published, declined or cancelled, or failed.")

    def disagreements(self) -> dict[str, str]:
        if (self.publication_id is None) == (self.state is InvocationState.PUBLISHED):
            return {"publication_id": "is present exactly when the invocation is published"}
        if self.run_id and self.route is not Route.RUNTIME:
            return {"run_id": "is present on a route that starts no run"}
        if self.result and self.result.text_removed:
            return {"result": "has a text that is said to be removed"} if self.result.text else {}
        if self.result and not TEXT_HASH.matches(self.result.text_hash, self.result):
            return {"result": "its `text_hash` is not the hash of its `text`"}
        return {}


class PublicationDecision(Record):
    """Whether a draft may leave, judged on the owners' facts at that moment. It admits nothing, and never changes."""

    id: PublicationId = Field(description="The decision's id.")
    invocation_id: InvocationId = Field(description="The invocation.")
    draft_hash: Hash = Field(description="The `text_hash` of its result.")
    answer_policy: AnswerPolicy = Field(description="The policy of the invocation's agent version.")
    authorization_id: AuthorizationId = Field(
        description="The decision on `publish`, asked for this judgement; or the deny of a `read` that stopped it."
    )
    readiness_id: ReadinessId = Field(description="The readiness decision that the work was routed on.")
    missing_document_version_ids: list[VersionId] = Field(description="The documents in scope that are not covered.")
    citations: list[Citation] = Field(description="What the draft cites.")
    admission_receipt_id: AdmissionReceiptId | None = Field(
        default=None, description="For a work product, the domain's receipt that names the invocation's run."
    )
    version_id: VersionId | None = Field(default=None, description="The work product version in that receipt.")
    outcome: PublicationState = Field(description="Published, rejected or review required.")
    reason: PublicationReason = Field(
        description="The first that applies. Rejected: `publish`, or `read` of a cited document, is denied; a work "
        "product has no matching receipt. Review required: the product or a cited document is not current; the "
        "answer policy wants citations, or full coverage."
    )

    def disagreements(self) -> dict[str, str]:
        if (self.outcome is PublicationState.PUBLISHED) != (self.reason is PublicationReason.ELIGIBLE):
            return {"reason": "is `eligible` exactly when the outcome is published"}
        if (self.version_id is None) != (self.admission_receipt_id is None):
            return {"version_id": "is present exactly when the receipt is"}
        return {}


class Delivery(Record):
    """One message for one consumer. It commits with the publication that calls for it, and is its own outbox row.

    It is sent at least once, always with the same key and payload. An outage never uses up its attempts. Before each
    attempt to send a result, `publish` is authorized afresh and a work product must still be current; a notice is sent
    whatever has changed.
    """

    id: DeliveryId = Field(description="The delivery's id.")
    subject: Subject = Field(description="What it carries.")
    invocation_id: InvocationId = Field(description="The invocation behind it.")
    publication_id: PublicationId = Field(description="The publication that it carries, or gives notice about.")
    version_id: VersionId | None = Field(default=None, description="The work product version.")
    invalidation_id: InvalidationId | None = Field(default=None, description="For a notice, the domain's fact.")
    target: Target = Field(description="The consumer, and the host contract version.")
    payload_schema_version: Count = Field(description="The layout of the payload under that version.")
    payload: JsonObject = Field(description="A `Payload`, under the names of that version.")
    payload_hash: Hash = Field(description="Its `application.payload` hash.")
    idempotency_key: Name = Field(description="The key that the host, or effects, gets with every attempt.")
    state: DeliveryState = Field(
        description="Retrying and failed say that the consumer does not have it. Once it may have, the outcome is "
        "unknown until the host or effects says otherwise. A product's staleness never shows here."
    )
    attempt_number: Count = Field(description="How many attempts have begun.")
    next_retry_at: Timestamp | None = Field(default=None, description="When it is next tried. Absent: never.")
    action_id: ActionId | None = Field(default=None, description="For a side effect, the prepared action.")
    remote_correlation: Name | None = Field(default=None, description="What the consumer calls it.")
    last_error: DeliveryError | None = Field(default=None, description="Why the latest attempt did not end in sent.")
    observation: Observed = Field(description="The latest observation, except that acknowledged stays.")
    text_removed: Removal | None = added(
        V2, "Why `payload` lacks the result's text here. `payload_hash` is still that of the whole payload."
    )

    def disagreements(self) -> dict[str, str]:
        if not (self.text_removed or PAYLOAD_HASH.matches(self.payload_hash, self)):
            return {"payload_hash": "is not the hash of `payload`"}
        if (self.invalidation_id is None) == (self.subject is Subject.INVALIDATION):
            return {"invalidation_id": "is present exactly in a notice"}
        return {}


class AckObservation(Record):
    """What was heard from a consumer. It changes neither the delivery's state nor any fact of the domain."""

    id: AckId = Field(description="The observation's id.")
    delivery_id: DeliveryId = Field(description="The delivery.")
    remote_correlation: Name = Field(description="What the consumer called it.")
    observed: Observed = Field(description="Invalid if the delivery is known under another correlation.")
    raw_hash: Hash | None = Field(default=None, description="The `text` hash of the raw acknowledgement.")


@since(V2)
class DeliveryAttempt(Record):
    """What one attempt at a delivery relied on. It commits before anything leaves, and never changes."""

    id: DeliveryAttemptId = Field(description="The attempt's id.")
    delivery_id: DeliveryId = Field(description="The delivery.")
    number: Count = Field(description="The delivery's `attempt_number` from then on.")
    authorization_id: AuthorizationId | None = Field(
        default=None, description="The allow to `publish`, asked for this attempt. A notice needs none."
    )
    version_id: VersionId | None = Field(default=None, description="The work product version, if that is what it sent.")
    validity: Validity | None = Field(default=None, description="What the domain said of that version: `current`.")
    domain_version: Count | None = Field(
        default=None, description="The matter's domain version, read for this attempt just before the validity."
    )

    def disagreements(self) -> dict[str, str]:
        if len({self.version_id is None, self.validity is None, self.domain_version is None}) > 1:
            return {"validity": "is present exactly when `version_id` and `domain_version` are"}
        return {}


@since(V2)
class Settlement(Record):
    """A person's word on a delivery that was still open. It never changes."""

    id: SettlementId = Field(description="The settlement's id.")
    delivery_id: DeliveryId = Field(description="The delivery.")
    disposition: Disposition = Field(description="What they decided.")
    evidence: Text = Field(description="How they know.")
    settled_by: Name = Field(description="The token's principal.")


@since(V2)
class Replanning(Record):
    """Somebody's decision that an invocation is to follow another version's plan. It never changes."""

    id: ReplanningId = Field(description="The decision's id.")
    invocation_id: InvocationId = Field(description="The invocation.")
    agent_version_id: AgentVersionId = Field(description="The version whose plan it takes.")
    decided_by: Name = Field(description="The token's principal.")


@since(V2)
class HostContractStanding(Shape):
    """Where one version of the host contract stands in this tenant, and what still depends on it."""

    version: Name = Field(description="The version.")
    state: HostContractState = Field(description="Only a served version takes new requests and further deliveries.")
    open_invocation_ids: list[InvocationId] = Field(
        description="The oldest hundred that may yet publish in it: routing, waiting, working or withheld."
    )
    open_delivery_ids: list[DeliveryId] = Field(
        description="The oldest hundred in it that are neither sent nor failed."
    )
