"""What the model gateway stores."""

from decimal import Decimal
from enum import StrEnum
from typing import Annotated, Literal, NewType

from pydantic import Field

from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.ids import (
    BudgetId,
    CapabilityInvocationId,
    EgressDecisionId,
    EvalRunId,
    InvocationId,
    MatterId,
    ModelAttemptId,
    ModelRequestId,
    PlanVersionId,
    ReleaseEvidenceId,
    RunId,
    SecretLeaseId,
    StepRunId,
    VersionId,
)
from freezeproof_contracts.values import Count, Hash, Json, Money, Name, Record, Shape, Text, Timestamp
from freezeproof_contracts.versions import V2, added, grew, since

QualificationId = NewType("QualificationId", Name)
PriceVersionId = NewType("PriceVersionId", Name)
QuotaId = NewType("QuotaId", Name)
RetirementId = NewType("RetirementId", Name)
RoutingId = NewType("RoutingId", Name)
UsageId = NewType("UsageId", Name)

Slug = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,79}$")]
"""A name that travels in a provider's path."""
Currency = Annotated[str, Field(pattern=r"^[A-Z]{3}$")]
Amount = Annotated[str, Field(pattern=r"^[0-9]{1,15}(\.[0-9]{1,12})?$")]
Rate = Annotated[str, Field(pattern=r"^[0-9]{1,6}(\.[0-9]{1,6})?$")]
"""Six decimals for a million tokens, so that every cost is exact in twelve."""
Quality = Annotated[int, Field(ge=0, le=100)]
Dimensions = Annotated[int, Field(ge=1, le=4096)]


class QualificationState(StrEnum):
    UNKNOWN = "unknown"
    QUALIFIED = "qualified"
    RESTRICTED = "restricted"
    DISABLED = "disabled"
    SUPERSEDED = "superseded"


class Measurement(StrEnum):
    NOT_RUN = "not_run"
    BLOCKED = "blocked"
    FAILED = "failed"
    PASSED = "passed"


class RequestState(StrEnum):
    PENDING = "pending"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"


@grew(V2, "SUBJECT_WITHHELD")
class Failure(StrEnum):
    NO_QUALIFIED_MODEL = "no_qualified_model"
    EGRESS_DENIED = "egress_denied"
    CREDENTIAL_UNAVAILABLE = "credential_unavailable"
    BUDGET_EXHAUSTED = "budget_exhausted"
    QUOTA_EXHAUSTED = "quota_exhausted"
    DEADLINE_PASSED = "deadline_passed"
    PROVIDER_FAILED = "provider_failed"
    INVALID_OUTPUT = "invalid_output"
    SUBJECT_WITHHELD = "subject_withheld"


class Exclusion(StrEnum):
    NOT_QUALIFIED = "not_qualified"
    BELOW_QUALITY_FLOOR = "below_quality_floor"
    UNSUPPORTED = "unsupported"
    OTHER_CURRENCY = "other_currency"
    REJECTED_BEFORE = "rejected_before"
    WAITING = "waiting"
    EGRESS_DENIED = "egress_denied"
    CREDENTIAL_UNAVAILABLE = "credential_unavailable"
    OVER_BUDGET = "over_budget"
    OVER_QUOTA = "over_quota"


class RoutingReason(StrEnum):
    PREFERRED = "preferred"
    FALLBACK = "fallback"
    RETRY = "retry"
    CACHED = "cached"
    NONE_ELIGIBLE = "none_eligible"


class AttemptState(StrEnum):
    CREATED = "created"
    IN_FLIGHT = "in_flight"
    COMPLETED = "completed"
    FAILED = "failed"
    TIMED_OUT = "timed_out"


class SchemaStatus(StrEnum):
    NOT_CHECKED = "not_checked"
    VALID = "valid"
    INVALID = "invalid"


class ErrorClass(StrEnum):
    NOT_SENT = "not_sent"
    NO_ANSWER = "no_answer"
    RATE_LIMITED = "rate_limited"
    SERVER_ERROR = "server_error"
    REJECTED = "rejected"
    MALFORMED = "malformed"
    OTHER_VERSION = "other_version"


class CancelState(StrEnum):
    NOT_REQUESTED = "not_requested"
    REQUESTED = "requested"
    CONFIRMED = "confirmed"
    COMPLETED_FIRST = "completed_first"
    UNKNOWN = "unknown"


class UsageState(StrEnum):
    RESERVED = "reserved"
    ESTIMATED = "estimated"
    REPORTED = "reported"
    UNKNOWN = "unknown"
    DISPUTED = "disputed"
    SETTLED = "settled"


class UsageSource(StrEnum):
    ESTIMATE = "estimate"
    PROVIDER_REPORTED = "provider_reported"
    SETTLED = "settled"


class Dispute(StrEnum):
    NONE = "none"
    OPEN = "open"
    RESOLVED = "resolved"


class RetirementState(StrEnum):
    DRAINING = "draining"
    RETIRED = "retired"


class ModelSettings(Shape):
    """What shapes every answer of a model. Each that is given goes to the provider in every chat, under its name."""

    top_p: float | None = Field(default=None, gt=0, le=1, description="The share of likely tokens that it draws from.")
    reasoning_effort: Literal["low", "medium", "high"] | None = Field(default=None, description="How long it reasons.")


class Price(Shape):
    """Rates for a million tokens. A cost is ((input - cached) * input + cached * cached + output * output) / 10^6."""

    currency: Currency = Field(default="USD", description="An ISO 4217 code.")
    input: Rate = Field(description="For input tokens that are not known to have been cached.")
    cached: Rate | None = Field(default=None, description="For cached input tokens. Absent: as for input.")
    output: Rate = Field(description="For output tokens, reasoning among them.")


class PriceVersion(Record):
    """One immutable price of a provider's model. An attempt keeps the version under which it was reserved."""

    id: PriceVersionId = Field(description="The price version's id.")
    provider: Slug = Field(description="The provider.")
    model: Slug = Field(description="The model, in all its versions.")
    number: Count = Field(description="From 1. The highest applies to new attempts.")
    price: Price = Field(description="The rates.")


class Qualification(Record):
    """What one version of a provider's model may be used for. It says nothing of any one answer."""

    id: QualificationId = Field(description="The qualification's id.")
    provider: Slug = Field(description="The provider.")
    model: Slug = Field(description="The model.")
    model_version: Slug = Field(description="The version. Another version needs another qualification.")
    roles: list[Name] = Field(description="The roles that it may fill.")
    structured_output: bool = Field(description="Whether it takes an output schema.")
    tool_support: bool = Field(description="Whether it can propose tool calls.")
    context_limit: Count = Field(description="The most input and output tokens of one call, together.")
    region: Name = Field(description="Where the provider processes data.")
    security_class: Name = Field(description="The provider's class, as the tenant's policy names it.")
    credential: Name = Field(description="The only secret that is ever sent to it.")
    evidence_id: ReleaseEvidenceId | None = Field(default=None, description="Evaluation's evidence of its quality.")
    quality: Quality = Field(description="The highest quality floor that it meets.")
    preference: Count = Field(description="Lower is tried first.")
    measurement: Measurement = Field(
        description="The last probe: `blocked` if it could not be made with a usable credential, `failed` if the "
        "provider does not serve this version."
    )
    valid_from: Timestamp | None = Field(default=None, description="When it was qualified.")
    valid_until: Timestamp | None = Field(default=None, description="From then on it is not chosen.")
    state: QualificationState = Field(description="A `restricted` one serves only requests that name its model.")
    dimensions: Dimensions | None = added(V2, "The length of its vectors, if it is an embedding model.")
    provider_version: Name | None = added(V2, "The provider's build, as it was registered.")
    settings: ModelSettings | None = added(V2, "As they were registered. Other settings need another qualification.")

    def disagreements(self) -> dict[str, str]:
        usable = self.state in (QualificationState.QUALIFIED, QualificationState.RESTRICTED)
        if usable and (self.measurement is not Measurement.PASSED or self.valid_until is None):
            return {"state": "a usable qualification has a passed measurement and a validity period"}
        return {}


@since(V2)
class Retirement(Record):
    """A provider is being taken out of use, or has been. Its records all stay."""

    id: RetirementId = Field(description="The retirement's id.")
    provider: Slug = Field(description="The provider.")
    state: RetirementState = Field(description="Once `retired`, the owner has nothing more to ask it, not even a bill.")
    open_attempts: list[ModelAttemptId] = Field(
        description="Its attempts whose usage is not settled now, oldest first. Those in flight are among them."
    )

    def disagreements(self) -> dict[str, str]:
        if self.state is RetirementState.RETIRED and self.open_attempts:
            return {"open_attempts": "a retired provider has none"}
        return {}


class Budget(Record):
    """Money that requests may spend. Nothing resets it."""

    id: BudgetId = Field(description="The budget's id.")
    limit: Amount = Field(description="No attempt begins if its reservation would take `reserved + spent` past this.")
    currency: Currency = Field(description="Only models priced in it are used.")
    run_id: RunId | None = Field(default=None, description="The run whose budget it is.")
    reserved: Money = Field(description="The sum of `reserved_cost` over its usages that have no cost yet.")
    spent: Money = Field(description="The sum of `cost` over its usages. A bill can take it past the limit.")
    remaining: Money = Field(description="`limit - reserved - spent`.")

    def disagreements(self) -> dict[str, str]:
        if Decimal(self.limit) - Decimal(self.reserved) - Decimal(self.spent) != Decimal(self.remaining):
            return {"remaining": "is not the limit less what is reserved and spent"}
        return {}


class QuotaLevel(Shape):
    """How much of a quota is taken."""

    token_limit: Count = Field(description="No attempt begins if it would take the two others, together, past this.")
    reserved_tokens: Count = Field(description="Held by attempts whose input or output tokens are not known.")
    used_tokens: Count = Field(description="The input and output tokens of the other attempts.")


class Quota(Record, QuotaLevel):
    """Tokens that all requests of one class share, counted since it was first set. A class without one is free."""

    id: QuotaId = Field(description="The quota's id.")
    quota_class: Name = Field(description="The class.")


@since(V2)
class Share(Record):
    """The most that all requests with one budget and one `step_run_id` may take together, whoever makes them.

    An attempt takes its cost or, until that is known, its reservation. A model that would pass it is `over_budget`.
    """

    id: Name = Field(description="The share's id.")
    budget_id: BudgetId = Field(description="The budget.")
    step_run_id: StepRunId = Field(description="The step run.")
    limit: Amount = Field(description="The limit, in the budget's currency.")


class Tokens(Shape):
    """Token counts. One that the provider did not give is absent, and never zero."""

    input: Count | None = Field(default=None, description="Input tokens, cached ones among them.")
    output: Count | None = Field(default=None, description="Output tokens, reasoning among them.")
    cached: Count | None = Field(default=None, description="Input tokens read from the provider's cache.")
    reasoning: Count | None = Field(default=None, description="Output tokens spent on reasoning.")


class UsageReceipt(Record):
    """What one attempt cost. Only the provider's bill settles a call that may have been sent."""

    id: UsageId = Field(description="The receipt's id.")
    attempt_id: ModelAttemptId = Field(description="The attempt.")
    state: UsageState = Field(
        description="`reported` if the answer gave input and output tokens, `estimated` if it left one out, "
        "`unknown` if no completion came, `disputed` while the bill contradicts the answer."
    )
    source: UsageSource = Field(description="Where the tokens and the cost come from.")
    reserved_cost: Money = Field(description="The most that the call was expected to cost.")
    reserved_tokens: Count = Field(description="The most input and output tokens that it was expected to take.")
    tokens: Tokens = Field(description="As the answer reported them; once settled, as billed.")
    cost: Money | None = Field(default=None, description="Exact. Absent while the state is `reserved` or `unknown`.")
    reported_cost: Money | None = Field(default=None, description="The cost by the answer's counts. It never changes.")
    billed_cost: Money | None = Field(default=None, description="The cost by the bill, once that has been read.")
    currency: Currency = Field(description="Of every amount here.")
    price_version_id: PriceVersionId = Field(description="The price in force at the reservation.")
    dispute: Dispute = Field(description="`resolved` once a disputed usage has been settled.")
    reported_at: Timestamp | None = added(V2, "When an answer's counts were stored. Absent with none, or before 2.0.")
    settled_at: Timestamp | None = added(V2, "When it was settled. Absent until then, or if that was before 2.0.")
    settled_by: Name | None = added(V2, "The principal, if it was settled by hand.")
    settled_from: Name | None = added(V2, "What that person went by, such as an invoice's number.")

    def disagreements(self) -> dict[str, str]:
        found = {}
        if (self.cost is None) != (self.state in (UsageState.RESERVED, UsageState.UNKNOWN)):
            found["cost"] = "is absent exactly while the usage is reserved or unknown"
        if (self.source is UsageSource.SETTLED) != (self.state is UsageState.SETTLED):
            found["source"] = "is `settled` exactly when the state is"
        if (self.dispute is Dispute.OPEN) != (self.state is UsageState.DISPUTED):
            found["dispute"] = "is open exactly while the usage is disputed"
        return found


class Estimate(Shape):
    """What an attempt would cost today. It is worked out on each read, and is no part of any account."""

    attempt_id: ModelAttemptId = Field(description="The attempt.")
    price_version_id: PriceVersionId = Field(description="The latest price of its model.")
    currency: Currency = Field(description="That price's.")
    cost: Money | None = Field(default=None, description="Of its usage's tokens. Absent while a count is unknown.")


class Candidate(Shape):
    """A model that is registered for the role and is not superseded, as one decision saw it."""

    qualification_id: QualificationId = Field(description="Its qualification.")
    provider: Slug = Field(description="The provider.")
    model: Slug = Field(description="The model.")
    model_version: Slug = Field(description="The version.")
    state: QualificationState = Field(description="The qualification's state at the time.")
    excluded: Exclusion | None = Field(default=None, description="Why it could not be used, if that was found.")


class RoutingDecision(Record):
    """Why one attempt went where it did, or why none could."""

    id: RoutingId = Field(description="The decision's id.")
    request_id: ModelRequestId = Field(description="The request.")
    candidates: list[Candidate] = Field(description="In order of preference, then of registration.")
    chosen: Candidate | None = Field(default=None, description="Absent if none was eligible.")
    reason: RoutingReason = Field(
        description="`preferred` for the first attempt; later, `retry` if this model was tried before, else `fallback`."
    )
    egress_decision_id: EgressDecisionId | None = Field(
        default=None, description="The allow to call it with this data."
    )
    secret_lease_id: SecretLeaseId | None = Field(default=None, description="The lease of its credential.")
    security_epoch: Count | None = Field(default=None, description="The epoch of those decisions.")
    quota: QuotaLevel | None = Field(default=None, description="The class's quota just before the reservation.")
    reserved_budget: Money = Field(description="What was reserved: at least the price of `max_output_tokens`.")
    fallback_policy_version: Name = Field(description="Names the rules by which the owner retries and falls back.")

    def disagreements(self) -> dict[str, str]:
        if (self.chosen is None) != (self.reason is RoutingReason.NONE_ELIGIBLE):
            return {"chosen": "is absent exactly when none was eligible"}
        if self.chosen and (self.chosen.excluded or self.chosen not in self.candidates):
            return {"chosen": "is one of the candidates, and not an excluded one"}
        return {}


class ModelCallAttempt(Record):
    """One call to a provider, stored before it is sent and never sent twice."""

    id: ModelAttemptId = Field(description="The attempt's id. The call carries it, and the bill is found by it.")
    request_id: ModelRequestId = Field(description="The request.")
    routing_id: RoutingId = Field(description="The decision that led to it.")
    number: Count = Field(description="From 1, within the request.")
    provider: Slug = Field(description="The provider.")
    model: Slug = Field(description="The model.")
    model_version: Slug = Field(description="The version asked for.")
    provider_request_id: Name | None = Field(default=None, description="The `id` of the provider's answer.")
    deadline: Timestamp = Field(description="An attempt still in flight after this has timed out.")
    state: AttemptState = Field(
        description="An owner may store `created` and `in_flight` in one commit. `timed_out` means that no answer "
        "was stored, and not that the provider did nothing."
    )
    transport_status: int | None = Field(default=None, ge=100, le=999, description="The HTTP status, if one came.")
    schema_status: SchemaStatus = Field(description="Whether the answer fits the output schema, if there are both.")
    result_hash: Hash | None = Field(default=None, description="The `text` hash of the answer.")
    error_class: ErrorClass | None = Field(default=None, description="Why it failed or timed out.")
    retry_at: Timestamp | None = Field(default=None, description="The request leaves this model alone until then.")
    cancel_state: CancelState = Field(description="`confirmed` only on the provider's word that it stopped the call.")
    usage: UsageReceipt = Field(description="What it cost.")
    ended_at: Timestamp | None = added(
        V2, "When it completed, failed or timed out; it began at `created_at`. Absent until then, or before 2.0."
    )

    def disagreements(self) -> dict[str, str]:
        found = {}
        if (self.result_hash is None) == (self.state is AttemptState.COMPLETED):
            found["result_hash"] = "is present exactly when the attempt completed"
        if (self.error_class is None) == (self.state in (AttemptState.FAILED, AttemptState.TIMED_OUT)):
            found["error_class"] = "is present exactly when the attempt failed or timed out"
        if self.state is AttemptState.COMPLETED and self.cancel_state is CancelState.CONFIRMED:
            found["cancel_state"] = "a call that completed was not cancelled"
        return found


class Result(Shape):
    """A model's answer. It is a candidate: nothing here says that it is good, accepted or admitted."""

    attempt_id: ModelAttemptId = Field(description="The attempt that got it. If cached, an earlier request's.")
    provider: Slug = Field(description="The provider.")
    model: Slug = Field(description="The model.")
    model_version: Slug = Field(description="The version that answered.")
    text: Text = Field(description="The answer.")
    output: Json = Field(default=None, description="With an output schema, the text parsed. It fits the schema.")
    result_hash: Hash = Field(description="The `text` hash of the answer.")
    cached: bool = Field(description="Whether it was reused, with no call and no cost.")
    vectors: list[list[float]] | None = added(V2, "Of `embed`: one for each text, in order. `text` is then empty.")
    withheld: bool | None = added(
        V2, "True if the answer may not be shown. `text` is then empty, with no `output` or `vectors`; the hash stays."
    )


class Streamed(Shape):
    """Part of an answer, as far as it has come. It is unchecked, and only the request's `result` is an answer."""

    state: RequestState = Field(description="The request's. Once it is not `pending`, no more text comes.")
    attempt_id: ModelAttemptId | None = Field(
        default=None,
        description="The result's attempt, or else the latest; absent before the first. When it changes, the text "
        "begins again: drop what was read, and read from 0.",
    )
    text: Text = Field(description="What that attempt has received, from `offset` on.")


class Causes(Shape):
    """What a request was made for. These are labels by which to find it; they prove nothing."""

    matter_id: MatterId | None = Field(default=None, description="The matter.")
    invocation_id: InvocationId | None = Field(default=None, description="The application's invocation.")
    run_id: RunId | None = Field(default=None, description="The run.")
    step_run_id: StepRunId | None = Field(default=None, description="The step.")
    capability_invocation_id: CapabilityInvocationId | None = Field(default=None, description="The capability's call.")
    eval_run_id: EvalRunId | None = Field(default=None, description="The evaluation run.")
    plan_version_id: PlanVersionId | None = added(V2, "The run's plan.")


class ModelRequest(Record, Causes):
    """One wish for a role's completion, with all that was done about it."""

    id: ModelRequestId = Field(description="The request's id.")
    idempotency_key: Name = Field(description="The command's key.")
    principal: Name = Field(description="For whom every attempt is authorized.")
    role: Name = Field(description="The role.")
    operation: Name = Field(description="What the caller is doing.")
    prompt_template_version: Name | None = Field(default=None, description="The template behind the messages.")
    request_hash: Hash = Field(description="The `model-gateway.request` hash of the command.")
    input_hash: Hash = Field(description="The `model-gateway.input` hash.")
    output_schema_hash: Hash | None = Field(default=None, description="The `model-gateway.output-schema` hash.")
    generation_config_hash: Hash = Field(description="The `model-gateway.generation` hash.")
    quality_floor: Quality = Field(description="The quality profile: no model below it is called.")
    deadline: Timestamp | None = Field(default=None, description="No attempt begins from then on.")
    budget_id: BudgetId = Field(description="The budget that pays.")
    budget_limit: Amount | None = Field(default=None, description="The most that this request may take from it.")
    quota_class: Name = Field(description="The quota that it draws on.")
    data_class: Name = Field(description="The class of the data in the messages.")
    egress_decision_id: EgressDecisionId | None = Field(default=None, description="That of the latest attempt.")
    credential: Name | None = Field(default=None, description="The name of the latest attempt's credential.")
    state: RequestState = Field(description="Only `pending` changes. Usage goes on settling after the end.")
    retry_at: Timestamp | None = Field(default=None, description="While pending, when it next moves on by itself.")
    failure: Failure | None = Field(default=None, description="Why it failed.")
    result: Result | None = Field(default=None, description="The answer. No later one replaces it.")
    routings: list[RoutingDecision] = Field(description="Oldest first.")
    attempts: list[ModelCallAttempt] = Field(description="Oldest first.")
    sources: list[VersionId] | None = added(V2, "As the command gave them.")

    def disagreements(self) -> dict[str, str]:
        found = {}
        if (self.result is None) == (self.state is RequestState.SUCCEEDED):
            found["result"] = "is present exactly when the request succeeded"
        elif self.result and self.result.withheld:
            if self.result.text or self.result.output is not None or self.result.vectors:
                found["result"] = "is withheld, and yet shows its answer"
        elif self.result and not TEXT_HASH.matches(self.result.result_hash, self.result):
            found["result"] = "its hash is not that of its text"
        if (self.failure is None) == (self.state is RequestState.FAILED):
            found["failure"] = "is present exactly when the request failed"
        return found
