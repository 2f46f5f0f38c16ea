"""What security is asked."""

import re
from datetime import UTC, datetime

from pydantic import Field, field_validator

from freezeproof_contracts.ids import (
    ActionId,
    ApprovalId,
    AuditReceiptId,
    AuditRequirementId,
    AuthorizationId,
    EgressDecisionId,
    MatterId,
    PolicyVersionId,
    SecretLeaseId,
    ToolVersionId,
    VersionId,
)
from freezeproof_contracts.security.records import (
    Action,
    AuditFloor,
    Classification,
    Destination,
    Durability,
    Fact,
    LifecycleReason,
    Outcome,
    Rule,
    Timing,
)
from freezeproof_contracts.values import Command, Hash, Name, PageQuery, Request, Seconds, Timestamp
from freezeproof_contracts.versions import V2, added

DEFAULT_PURPOSE = "casework"
_DAY = 86_400


class ProposePolicy(Command):
    """A new policy version. It runs in shadow until it is activated or retired."""

    rules: list[Rule] = Field(max_length=500, description="The rules.")
    classifications: list[Classification] | None = added(V2, "The classes that it gives to data.", max_length=500)
    audit_floor: AuditFloor | None = added(V2, "The least that an audit requirement must ask for.")
    max_approval_seconds: Seconds | None = added(V2, "The longest that a grant may last.")


class PolicyRef(Request):
    """Names a policy version."""

    policy_version_id: PolicyVersionId = Field(description="The policy version.")


class PoliciesQuery(PageQuery):
    """The tenant's policy versions."""


class DifferencesQuery(PageQuery, PolicyRef):
    """The authorizations on which a policy, while in shadow, disagreed with the active one."""


class EgressDifferencesQuery(PageQuery, PolicyRef):
    """The egress decisions on which a policy, while in shadow, disagreed with the active one."""


class EpochQuery(Request):
    """No input."""


class Use(Request):
    """What an authorization is about."""

    action: Action = Field(description="What would be done.")
    resource: Name = Field(description="What is acted on.")
    resource_version: Name | None = Field(default=None, description="The version of the resource.")
    purpose: Name = Field(default=DEFAULT_PURPOSE, description="Why.")
    provider: Name | None = Field(default=None, description="Through which provider.")
    region: Name | None = Field(default=None, description="In which region.")
    tool_class: Name | None = Field(default=None, description="With which class of tool.")


class Authorize(Command, Use):
    """May the token's principal do this? A deny is a stored decision, and no refusal.

    For a high-risk action (`call_model`, `lease_secret`, `call_tool`, `admit`, `publish`) the policy source is asked
    too. A principal whom it has suspended is denied; with no answer the call is `unavailable`, and nothing is stored.
    """

    matter_id: MatterId | None = Field(default=None, description="The matter concerned. It is only recorded.")
    data_class: Name = Field(default="internal", description="The class of the data involved.")
    lifetime_seconds: Seconds = Field(default=_DAY, description="How long an allow lasts.")
    sources: list[VersionId] | None = added(V2, "The versions whose text is in the data.", max_length=1000)


class AuthorizationRef(Request):
    """Names an authorization."""

    authorization_id: AuthorizationId = Field(description="The decision.")


class AuthorizationsQuery(PageQuery):
    """The tenant's authorizations."""

    action: Action | None = Field(default=None, description="Only for this action.")
    resource: Name | None = Field(default=None, description="Only for this resource.")


class VerifyAuthorization(AuthorizationRef, Use):
    """Does this decision allow the token's principal to do this, now? Absent and present never match."""

    data_class: Name | None = Field(default=None, description="The class of the data. It is compared only if given.")
    matter_id: MatterId | None = added(V2, "If given, it must be the decision's `matter_id` or its resource.")


class VerifyRead(Request):
    """May the token's principal read this, now? Nothing is stored.

    The rules are asked about `read`, for the purpose `casework`. A rule's `resource` matches the resource or the
    matter. The data has the classes that the policy gives it or, if there are none, the class `internal`. The policy
    source is asked too: with no answer the call is `unavailable`.
    """

    matter_id: MatterId | None = Field(default=None, description="The matter that it belongs to, if it has one.")
    resource: Name | None = Field(default=None, description="The id of what is read.")


class Revocation(Request):
    """Revoking what is already revoked changes nothing."""

    reason: Name = Field(default="revoked", description="Why.")


class RevokeAuthorization(Revocation, AuthorizationRef):
    """End one allow. The epoch stays, and a new question is decided by the rules as ever."""


class ExactAction(Request):
    """A prepared action as it now is. Security binds to these values, and never asks effects about them."""

    action_id: ActionId = Field(description="The prepared action.")
    action_hash: Hash = Field(description="Its hash.")
    tool_version_id: ToolVersionId = Field(description="The tool version that would be called.")


class RequestApproval(Command, ExactAction):
    """An action needs approval. Its open or granted approvals with another hash or tool version are invalidated."""

    operation: Name = Field(description="The tool's operation.")
    target: Name = Field(description="What the operation acts on.")
    submit: bool = Field(default=True, description="False: it stays `required` until it is submitted.")


class ApprovalRef(Request):
    """Names an approval."""

    approval_id: ApprovalId = Field(description="The approval.")


class DecideApproval(Command, ApprovalRef):
    """The token's principal grants or denies a pending approval, under the current epoch."""

    outcome: Outcome = Field(description="`allow` grants it.")
    lifetime_seconds: Seconds = Field(default=_DAY, description="How long a grant lasts.")


class RevokeApproval(Revocation, ApprovalRef):
    """End a grant."""


class VerifyApproval(ApprovalRef, ExactAction):
    """Is this a grant, in force now and in this epoch, for exactly this action?"""


class ApprovalsQuery(PageQuery):
    """The tenant's approvals."""

    action_id: ActionId | None = Field(default=None, description="Only for this action.")


class DecideEgress(Command):
    """Where may the token's principal send this data?

    Each candidate is put to the rules as `call_model`, with its provider as both resource and provider. It is high
    risk, as in `authorize`.
    """

    data_class: Name = Field(default="internal", description="The class of the data.")
    scope: Name | None = Field(default=None, description="Which data.")
    purpose: Name = Field(default=DEFAULT_PURPOSE, description="Why.")
    candidates: list[Destination] = Field(max_length=100, description="The places that might get it.")
    lifetime_seconds: Seconds = Field(default=_DAY, description="How long the decision lasts.")
    matter_id: MatterId | None = added(V2, "The matter that the data belongs to.")
    sources: list[VersionId] | None = added(V2, "The versions whose text is in the data.", max_length=1000)


class EgressRef(Request):
    """Names an egress decision."""

    egress_decision_id: EgressDecisionId = Field(description="The decision.")


class VerifyEgress(EgressRef):
    """May the token's principal send this data to exactly this destination, now?"""

    provider: Name = Field(description="The provider's name.")
    region: Name | None = Field(default=None, description="Its region, as in the candidate.")
    processing_class: Name | None = Field(default=None, description="Its processing class, as in the candidate.")
    data_class: Name = Field(default="internal", description="The class of the data.")
    purpose: Name = Field(default=DEFAULT_PURPOSE, description="Why.")
    matter_id: MatterId | None = added(V2, "If given, it must be the decision's.")


class Consumption(Request):
    """Who uses a secret, and for what."""

    consumer: Name = Field(description="The owner that reads it, such as `effects`.")
    operation_class: Name = Field(description="The kind of use, such as `call_tool`.")


class LeaseSecret(Command, Consumption):
    """A lease on the version that the vault now calls current. Take a new one, with a new key, for each attempt.

    The rules are asked about `lease_secret` on the credential's name, with the data class `secret`. It is high risk, as
    in `authorize`. A repeat returns the first lease as it now stands, which may have ended.
    """

    credential: Name = Field(description="The credential's name.")
    purpose: Name = Field(default=DEFAULT_PURPOSE, description="Why.")
    lifetime_seconds: Seconds = Field(default=300, description="How long the lease lasts.")
    use_now: bool = Field(default=True, description="True: it is active at once. False: `issued`, until `use_lease`.")


class LeaseRef(Request):
    """Names a lease."""

    lease_id: SecretLeaseId = Field(description="The lease.")


class UseLease(LeaseRef, Consumption):
    """May this consumer use a lease that was taken earlier for the token's principal, now? The vault is asked too."""


class RevokeLease(Revocation, LeaseRef):
    """End a lease."""


class LeasesQuery(PageQuery):
    """The tenant's leases."""

    credential: Name | None = Field(default=None, description="Only on this credential.")


class RequireAudit(Command):
    """State what must be on record for an action, under the current epoch. This records nothing yet."""

    action_hash: Hash = Field(description="The action.")
    facts: list[Fact] = Field(default=[], max_length=50, description="What to record.")
    durability: Durability = Field(default=Durability.DURABLE, description="How the record must be kept.")
    timing: Timing = Field(
        default=Timing.BEFORE_EFFECT, description="With `may_follow`, background work commits it if nobody else does."
    )


class RequirementRef(Request):
    """Names an audit requirement."""

    requirement_id: AuditRequirementId = Field(description="The requirement.")


class VerifyAudit(RequirementRef):
    """Does this receipt meet this requirement, for this action, in the current epoch?"""

    receipt_id: AuditReceiptId = Field(description="The receipt.")
    action_hash: Hash = Field(description="The action that is about to be done.")


class SubjectRef(Request):
    """Names some data."""

    subject: Name = Field(description="The data, such as a document version's id.")


class DecideLifecycle(Command, SubjectRef):
    """The next decision on a subject.

    Holds last until they are released by name. A purge, once ordered, can be held but not withdrawn: `must_be_purged`
    must stay true. Ordering one makes an enforcement fact for each of the world's stores that has none and is no
    exception; background work then asks each store once, when retention has ended and no hold is left.
    A purge that has failed waits for `retry_purge`.
    """

    may_be_recalled: bool = Field(description="False: retrieval must omit it.")
    must_be_purged: bool = Field(default=False, description="True: the stores are to erase it.")
    place_holds: list[Name] = Field(default=[], max_length=50, description="Legal holds to add.")
    release_holds: list[Name] = Field(default=[], max_length=50, description="Earlier holds to end.")
    retention_ends_at: Timestamp | None = Field(
        default=None,
        ge=datetime(1970, 1, 1, tzinfo=UTC),
        le=datetime(9000, 1, 1, tzinfo=UTC),
        description="No store is purged before this. Between the years 1970 and 9000.",
    )
    exceptions: list[Name] = Field(default=[], max_length=50, description="Stores from which to order no purge.")
    reason: Name = Field(description="Why.")
    reason_code: LifecycleReason | None = added(V2, "Why, for a program.")
    exception_refs: list[Name] | None = added(V2, "The compliance rulings on which the exceptions rest.", max_length=50)

    @field_validator("retention_ends_at", mode="before")
    @classmethod
    def _only_rfc_3339(cls, value: object) -> object:
        """Pydantic would also take "2030" for seconds since 1970, and so for a retention that has ended."""
        if not isinstance(value, str):
            return value
        if not re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:[0-5]\d)", value.upper(), re.ASCII):
            raise ValueError("a time is written as in RFC 3339, such as 2030-01-31T09:00:00Z")
        return datetime.fromisoformat(value.upper())


class LifecycleQuery(PageQuery, SubjectRef):
    """Every decision on a subject."""


class WithheldQuery(PageQuery):
    """The decisions in force under which a subject may not be recalled."""


class BarredQuery(PageQuery):
    """The decisions in force under which a subject may not be recalled, or must be purged. One for each subject."""

    subject: Name | None = Field(default=None, description="Only for this subject.")
