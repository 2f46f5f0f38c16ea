"""What the model gateway answers."""

from typing import Annotated, Literal

from pydantic import Field

from freezeproof_contracts.erasure import declare_erase
from freezeproof_contracts.hashing import HashSpec
from freezeproof_contracts.ids import (
    BudgetId,
    ModelAttemptId,
    ModelRequestId,
    ReleaseEvidenceId,
    RunId,
    StepRunId,
    VersionId,
)
from freezeproof_contracts.model_gateway.records import (
    Amount,
    Budget,
    Causes,
    Currency,
    Dimensions,
    Estimate,
    ModelRequest,
    ModelSettings,
    Price,
    PriceVersion,
    Qualification,
    QualificationId,
    Quality,
    Quota,
    RequestState,
    Retirement,
    Share,
    Slug,
    Streamed,
    UsageReceipt,
)
from freezeproof_contracts.operations import Role, Routes
from freezeproof_contracts.problems import BACKLOG_FULL, KEY_CONFLICT, WRONG_STATE, Cause
from freezeproof_contracts.security.operations import NOT_AUTHORIZED, SUBJECT_WITHHELD
from freezeproof_contracts.values import (
    Command,
    Count,
    JsonObject,
    Name,
    Page,
    PageQuery,
    Request,
    Seconds,
    Shape,
    Text,
)
from freezeproof_contracts.versions import V2, added, since_of
from freezeproof_contracts.world.models import TokenCount

BAD_OUTPUT_SCHEMA = Cause("bad_output_schema", 422, "The output schema is not a self-contained JSON Schema 2020-12")
BAD_EVIDENCE = Cause("bad_evidence", 422, "Evaluation has no such evidence, or it does not show a pass")


class RegisterModel(Command):
    """A version of a provider's model, whose qualification is `unknown`. It supersedes that model's earlier one."""

    provider: Slug = Field(description="The provider, as the world names it.")
    model: Slug = Field(description="The model.")
    model_version: Slug = Field(default="1", description="The version.")
    roles: list[Name] = Field(min_length=1, max_length=50, description="The roles that it may fill.")
    price: Price = Field(description="Stored as the model's next price version.")
    credential: Name = Field(description="The name of its secret in the vault.")
    region: Name = Field(default="local", description="Where the provider processes data.")
    security_class: Name = Field(default="standard", description="The provider's class.")
    structured_output: bool = Field(default=True, description="Whether it takes an output schema.")
    tool_support: bool = Field(default=False, description="Whether it can propose tool calls.")
    context_limit: Count = Field(default=200_000, description="The most tokens of one call.")
    quality: Quality = Field(default=50, description="The highest quality floor that it meets.")
    evidence_id: ReleaseEvidenceId | None = Field(default=None, description="It is checked with evaluation.")
    preference: Count = Field(default=100, description="Lower is tried first.")
    valid_seconds: Seconds = Field(default=365 * 86_400, description="How long it stays qualified.")
    dimensions: Dimensions | None = added(
        V2,
        "Makes it an embedding model, whose vectors have this length. Such a model is `unsupported` for `complete`, "
        "and any other is for `embed`.",
    )
    provider_version: Name | None = added(
        V2,
        "The provider's build, as its answers name it in `system_fingerprint`. If this is given, an answer that names "
        "another is `other_version`: it is not used, and the qualification is never chosen again.",
    )
    settings: ModelSettings | None = added(V2, "To change them, register the model again, and qualify it anew.")


CONFIGURATION_HASH = HashSpec(
    "model-gateway.configuration",
    ("provider", "provider_version", "model", "model_version", "dimensions", "settings"),
    {"provider": "alpha", "model": "writer", "model_version": "1", "settings": {"top_p": 0.5}, "quality": 90},
    since=V2,
)
"""Over a registration with its defaults filled in: all that shapes the model's answers."""


class QualificationRef(Request):
    """Names a qualification."""

    qualification_id: QualificationId = Field(description="The qualification.")


class QualificationsQuery(PageQuery):
    """The tenant's qualifications."""

    provider: Slug | None = Field(default=None, description="Only this provider's.")
    model: Slug | None = Field(default=None, description="Only this model's.")


class SetPrice(Command):
    """The next price version of a registered model. Attempts that have begun keep theirs."""

    provider: Slug = Field(description="The provider.")
    model: Slug = Field(description="The model.")
    price: Price = Field(description="The rates.")


class RetireProvider(Request):
    """Take a provider out of use for good.

    At once, each of its qualifications that is not superseded is disabled, so no attempt begins there. It is `retired`
    if it has no open attempt, and otherwise `draining`. Calls in flight may end, and bills are still read. When what
    was open has been settled, by its bill or by hand, send this again: nothing else retires a draining provider.
    """

    provider: Slug = Field(description="The provider. One that was never registered is `not_found`.")


class RetirementsQuery(PageQuery):
    """The tenant's providers that are draining or retired."""

    provider: Slug | None = Field(default=None, description="Only this provider.")


class AttemptRef(Request):
    """Names an attempt."""

    attempt_id: ModelAttemptId = Field(description="The attempt.")


class SettleByHand(Command, AttemptRef):
    """A person gives the counts that a draining provider's bill has not. They stand as a bill would, and for good.

    It is `wrong_state` unless the provider is draining and the lifecycle of the usage allows it. It is that too for a
    call that had no reply and may still land: until `limits.lease_seconds` past the attempt's deadline.
    """

    input: TokenCount = Field(description="Input tokens, cached ones among them.")
    output: TokenCount = Field(description="Output tokens.")
    cached: TokenCount | None = Field(default=None, description="Cached input tokens. They count up to `input`.")
    settled_from: Name = Field(description="What the person goes by, such as an invoice's number.")


class QuotaRef(Request):
    """Names a quota."""

    quota_class: Name = Field(description="The class.")


class SetQuota(QuotaRef):
    """Set a class's limit. What is reserved and used stays."""

    token_limit: Count = Field(description="The limit.")


class OpenBudget(Command):
    """A new budget. A repeat returns it as it now stands."""

    limit: Amount = Field(description="The most to spend.")
    currency: Currency = Field(default="USD", description="An ISO 4217 code.")
    run_id: RunId | None = Field(default=None, description="The run whose budget it is.")


class BudgetRef(Request):
    """Names a budget."""

    budget_id: BudgetId = Field(description="The budget.")


class ShareRef(BudgetRef):
    """Names a step run's share of a budget."""

    step_run_id: StepRunId = Field(description="The step run, as a label.")


class SetShare(ShareRef):
    """Set or replace a share's limit. What its requests have taken already counts against it."""

    limit: Amount = Field(description="The limit.")


class Message(Shape):
    """One turn of a chat."""

    role: Literal["system", "user", "assistant"] = Field(description="Who speaks.")
    content: Text = Field(description="What is said.")


_SOURCES = (
    "The versions in the domain whose text is in the input, in whole or in part. A seal or a purge goes by exactly "
    "these, so the caller names all that they draw on too."
)


_NEEDS_EVIDENCE = (
    "True: only measured quality counts, so a model with no `evidence_id` is `below_quality_floor`, whatever it claims."
)


class Complete(Command, Causes):
    """Ask for a role's completion.

    Before every attempt, retries and fallbacks too, the owner asks security afresh whether the principal may call that
    provider and send it the data, leases that model's credential, and reserves budget and quota. A candidate that
    fails one of these is passed over. With none left the request fails, which is a stored outcome and no refusal.

    The preferred candidate is tried first. After a failed attempt one that has not been tried is called at once; a
    model is tried again only after `limits.retry_seconds` or its Retry-After, whichever is longer, and never after it
    rejected the call. While only waiting is left, the reply is `pending`, and a worker goes on. A repeat returns the
    request as it stands, after taking any step that is due.
    """

    role: Name = Field(description="The role to fill, such as `drafter` or `judge`.")
    messages: list[Message] = Field(min_length=1, max_length=200, description="The chat so far.")
    budget_id: BudgetId = Field(description="The budget that pays.")
    operation: Name = Field(default="chat", description="What the caller is doing.")
    prompt_template_version: Name | None = Field(default=None, description="The template behind the messages.")
    output_schema: JsonObject | None = Field(default=None, description="A JSON Schema that the answer must fit.")
    max_output_tokens: int = Field(default=1024, ge=1, le=200_000, description="The longest answer.")
    temperature: float = Field(default=0, ge=0, le=2, description="Passed to the provider.")
    seed: Count | None = Field(default=None, description="Passed to the provider.")
    quality_floor: Quality = Field(default=0, description="No model below it is called.")
    needs_tools: bool = Field(default=False, description="Whether only a model with tool support will do.")
    provider: Slug | None = Field(default=None, description="Only this provider is a candidate.")
    model: Slug | None = Field(default=None, description="Only this model is a candidate.")
    model_version: Slug | None = Field(default=None, description="Only this version is a candidate.")
    deadline_seconds: Seconds | None = Field(default=None, description="From the first call; then no attempt begins.")
    max_attempts: int = Field(default=100, ge=1, le=100, description="`limits.max_attempts` applies if it is lower.")
    budget_limit: Amount | None = Field(default=None, description="The most that this request may take.")
    quota_class: Name = Field(default="default", description="The quota to draw on.")
    data_class: Name = Field(default="internal", description="The class of the data in the messages.")
    use_cache: bool = Field(
        default=False,
        description="Whether the owner may reuse this principal's earlier answer to the same messages, schema and "
        "generation settings. It must come from the qualification that would be chosen now.",
    )
    sources: list[VersionId] | None = added(V2, _SOURCES, max_length=1000)
    needs_evidence: bool | None = added(V2, _NEEDS_EVIDENCE)
    stream: bool | None = added(
        V2,
        "True: this call and its repeats only return the request, and a worker makes the attempts. It asks for "
        "server-sent events with usage, and `streamed` shows the text as it comes. A stream that ends short of "
        "`[DONE]` is a call with no answer. A client that leaves sends `cancel`, or just stops reading; either way "
        "the attempt is settled from its bill.",
    )


class Embed(Command, Causes):
    """Ask for a vector for each text. It is routed, gated, budgeted, retried and billed as `Complete` is.

    It shares that command's keys and hashes, and reserves at least one input token for each text, and no output.
    Vectors of two models cannot be compared, so a caller that adds to an index names the provider, the model and the
    version that made the index.
    """

    role: Name = Field(description="The role to fill, such as `embedder`.")
    texts: list[Annotated[Text, Field(min_length=1)]] = Field(min_length=1, max_length=200, description="The texts.")
    budget_id: BudgetId = Field(description="The budget that pays.")
    operation: Name = Field(default="embed", description="What the caller is doing.")
    quality_floor: Quality = Field(default=0, description="No model below it is called.")
    provider: Slug | None = Field(default=None, description="Only this provider is a candidate.")
    model: Slug | None = Field(default=None, description="Only this model is a candidate.")
    model_version: Slug | None = Field(default=None, description="Only this version is a candidate.")
    deadline_seconds: Seconds | None = Field(default=None, description="From the first call; then no attempt begins.")
    max_attempts: int = Field(default=100, ge=1, le=100, description="`limits.max_attempts` applies if it is lower.")
    budget_limit: Amount | None = Field(default=None, description="The most that this request may take.")
    quota_class: Name = Field(default="default", description="The quota to draw on.")
    data_class: Name = Field(default="internal", description="The class of the data in the texts.")
    sources: list[VersionId] | None = Field(default=None, max_length=1000, description=_SOURCES)
    needs_evidence: bool | None = Field(default=None, description=_NEEDS_EVIDENCE)


_EXAMPLE = {
    "idempotency_key": "not covered",
    "role": "drafter",
    "messages": [{"role": "user", "content": "总结租约"}],
    "budget_id": "budget-1",
    "output_schema": {"type": "object", "default": None},
    "max_output_tokens": 256,
    "temperature": 0.5,
    "seed": None,
}
REQUEST_HASH = HashSpec(
    "model-gateway.request",
    (*(name for name in Complete.model_fields if name != "idempotency_key"), "texts"),
    _EXAMPLE,
    added={name: V2 for name, field in Complete.model_fields.items() if since_of(field)} | {"texts": V2},
)
"""Over the command with its defaults filled in."""
INPUT_HASH = HashSpec("model-gateway.input", ("messages", "texts"), _EXAMPLE, added={"texts": V2})
OUTPUT_SCHEMA_HASH = HashSpec("model-gateway.output-schema", ("output_schema",), _EXAMPLE)
GENERATION_HASH = HashSpec("model-gateway.generation", ("max_output_tokens", "temperature", "seed"), _EXAMPLE)


class RequestRef(Request):
    """Names a request."""

    request_id: ModelRequestId = Field(description="The request.")


class StreamedQuery(RequestRef):
    """The text that a request has so far. One that does not stream has none until it has its result."""

    offset: Count = Field(default=0, description="How many Unicode code points to skip.")


class RequestsQuery(PageQuery, Causes):
    """The requests that match every field that is given."""

    idempotency_key: Name | None = Field(default=None, description="The command's key.")
    budget_id: BudgetId | None = Field(default=None, description="The budget.")
    state: RequestState | None = Field(default=None, description="The state.")


ROUTES = Routes("model-gateway")
register_model = ROUTES.write(
    "register_model",
    RegisterModel,
    Qualification,
    "Register a version of a model, with its price.",
    KEY_CONFLICT,
    BAD_EVIDENCE,
    role=Role.ADMIN,
)
qualify = ROUTES.write(
    "qualify",
    QualificationRef,
    Qualification,
    "Lease the model's credential and ask the provider for that version. If it is served, the model is qualified; "
    "otherwise it stays unknown, and the measurement says why. A qualified model is returned as it is.",
    WRONG_STATE,
    role=Role.ADMIN,
)
restrict = ROUTES.write(
    "restrict",
    QualificationRef,
    Qualification,
    "Keep a qualified model for requests that name it.",
    WRONG_STATE,
    role=Role.ADMIN,
)
disable = ROUTES.write("disable", QualificationRef, Qualification, "Stop using a model.", WRONG_STATE, role=Role.ADMIN)
set_price = ROUTES.write("set_price", SetPrice, PriceVersion, "Change a price.", KEY_CONFLICT, role=Role.ADMIN)
set_quota = ROUTES.write("set_quota", SetQuota, Quota, "Limit the tokens of a quota class.", role=Role.ADMIN)
open_budget = ROUTES.write("open_budget", OpenBudget, Budget, "Open a budget.", KEY_CONFLICT)
complete = ROUTES.write(
    "complete",
    Complete,
    ModelRequest,
    "Ask for a role's completion. Workers then settle each attempt from its provider's bill. A bill that contradicts "
    "the answer is disputed, and settles when a later reading agrees with it. After a call with no answer, the lack of "
    "a bill is believed only from `limits.lease_seconds` past the attempt's deadline.",
    KEY_CONFLICT,
    BAD_OUTPUT_SCHEMA,
    BACKLOG_FULL,
)
embed = ROUTES.write(
    "embed",
    Embed,
    ModelRequest,
    "Ask for the vectors of some texts. An answer with the wrong number or length of vectors is `malformed`.",
    KEY_CONFLICT,
    BACKLOG_FULL,
    NOT_AUTHORIZED,
    SUBJECT_WITHHELD,
    since=V2,
)
cancel = ROUTES.write(
    "cancel",
    RequestRef,
    ModelRequest,
    "End a pending request, and ask the provider to stop a call in flight. Its cost is still settled. A request that "
    "has ended is returned as it is.",
)
request = ROUTES.read("request", RequestRef, ModelRequest, "Read a request, with its routing, attempts and usage.")
requests = ROUTES.read("requests", RequestsQuery, Page[ModelRequest], "Find requests by key, budget or cause.")
budget = ROUTES.read("budget", BudgetRef, Budget, "Read a budget.")
quota = ROUTES.read("quota", QuotaRef, Quota, "Read a quota.")
qualifications = ROUTES.read("qualifications", QualificationsQuery, Page[Qualification], "List qualifications.")
streamed = ROUTES.read(
    "streamed",
    StreamedQuery,
    Streamed,
    "Read an answer while it comes, without waiting for more. Text is guarded as in `request`.",
    NOT_AUTHORIZED,
    SUBJECT_WITHHELD,
    since=V2,
)
estimate = ROUTES.read("estimate", AttemptRef, Estimate, "Price an attempt's tokens as of today.", since=V2)
set_share = ROUTES.write(
    "set_share", SetShare, Share, "Limit what a step run may take from a budget.", role=Role.SERVICE, since=V2
)
share = ROUTES.read("share", ShareRef, Share, "Read a share, if one was set.", since=V2)
retire_provider = ROUTES.write(
    "retire_provider", RetireProvider, Retirement, "Drain a provider, and retire it.", role=Role.ADMIN, since=V2
)
settle_by_hand = ROUTES.write(
    "settle_by_hand",
    SettleByHand,
    UsageReceipt,
    "Settle an attempt that keeps a provider from retiring, at the price under which it was reserved.",
    KEY_CONFLICT,
    WRONG_STATE,
    role=Role.ADMIN,
    since=V2,
)
retirements = ROUTES.read("retirements", RetirementsQuery, Page[Retirement], "List retirements.", since=V2)
erase = declare_erase(
    ROUTES,
    "Erase the input, the output schema, the answer and the streamed text of each request that has the subject among "
    "its `sources`. One that is pending, or comes later, stores no answer and fails as `subject_withheld`.",
)

register_model.amend(
    V2,
    "Evidence must be about this very model: its subject has this `provider` and `model_version`, and the "
    "`model-gateway.configuration` hash of the command as its `config_hash`. Each role must be among its task classes, "
    "and `quality` may not exceed 100 times its lowest score. A provider that is draining or retired is `wrong_state`.",
    WRONG_STATE,
)
complete.amend(
    V2,
    "Each egress decision is asked for with the request's `matter_id` and `sources`. "
    "Before every attempt, and before it reuses an answer, the owner asks `security.barred`. If one of the `sources` "
    "is there, the request fails as `subject_withheld`. An answer is reused only if the role, the data class, the "
    "matter, the prompt template's version and the sources are the same too. A reply that would hold a result is "
    "guarded as in `request`, except that only a repeat asks `verify_read`.",
    NOT_AUTHORIZED,
    SUBJECT_WITHHELD,
)
request.amend(
    V2,
    "A request that has a result is refused unless `security.verify_read` allows it for the request's matter, which is "
    "not asked for a caller with the role `service`. It is refused to all if one of its `sources` is in "
    "`security.barred`, or was erased; `requests` still shows its state and its usage.",
    NOT_AUTHORIZED,
    SUBJECT_WITHHELD,
)
requests.amend(
    V2,
    "A page that has a result is refused unless `security.verify_read` allows it for the query's `matter_id`, or for "
    "no matter if there is none; a `service` is exempt. A result that `request` would refuse is shown as `withheld`.",
    NOT_AUTHORIZED,
)
cancel.amend(V2, "A result that `request` would refuse is shown as `withheld`.")
