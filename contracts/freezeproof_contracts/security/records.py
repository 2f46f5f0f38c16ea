"""What security stores."""

from enum import StrEnum
from typing import NewType

from pydantic import Field

from freezeproof_contracts.effects.records import EffectClass
from freezeproof_contracts.hashing import HashSpec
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
from freezeproof_contracts.values import Count, Hash, Name, Record, Seconds, Shape, Timestamp
from freezeproof_contracts.versions import V2, added, since

ShadowDifferenceId = NewType("ShadowDifferenceId", Name)
LifecycleDecisionId = NewType("LifecycleDecisionId", Name)
EnforcementId = NewType("EnforcementId", Name)
EgressDifferenceId = NewType("EgressDifferenceId", Name)

_CLASSIFIED_AS = "The classes that the policy gave to the data, sorted and each once. Absent if it gave none."

OWNER_PREFIX = "owner:"
"""With a module's name, it names that owner as a store."""

AUDIT_RECORD_HASH = HashSpec(
    "audit-record",
    ("tenant", "principal", "action_hash", "epoch", "facts", "durability"),
    {
        "tenant": "tenant-a",
        "principal": "clerk",
        "action_hash": f"sha256-jcs-1:{'0' * 64}",
        "epoch": 3,
        "facts": [{"name": "payee", "value": "房东"}],
        "durability": "immutable",
        "timing": "not covered",
    },
    since=V2,
)
"""All that an audit record says."""


class Action(StrEnum):
    """What a principal may be allowed to do."""

    REQUEST = "request"
    READ = "read"
    RUN = "run"
    INVOKE_CAPABILITY = "invoke_capability"
    CALL_MODEL = "call_model"
    LEASE_SECRET = "lease_secret"
    CALL_TOOL = "call_tool"
    RECONCILE = "reconcile"
    ADMIT = "admit"
    PUBLISH = "publish"


HIGH_RISK = frozenset({Action.CALL_MODEL, Action.LEASE_SECRET, Action.CALL_TOOL, Action.ADMIT, Action.PUBLISH})
"""No new decision on these is made without an answer from the world's policy source."""


class Outcome(StrEnum):
    ALLOW = "allow"
    DENY = "deny"


class PolicyState(StrEnum):
    SHADOW = "shadow"
    ACTIVE = "active"
    SUPERSEDED = "superseded"
    RETIRED = "retired"


class AuthorizationState(StrEnum):
    ALLOWED = "allowed"
    DENIED = "denied"
    EXPIRED = "expired"
    REVOKED = "revoked"
    SUPERSEDED = "superseded"


class ApprovalState(StrEnum):
    REQUIRED = "required"
    PENDING = "pending"
    GRANTED = "granted"
    DENIED = "denied"
    EXPIRED = "expired"
    REVOKED = "revoked"
    INVALIDATED = "invalidated"


class LeaseState(StrEnum):
    ISSUED = "issued"
    ACTIVE = "active"
    EXPIRED = "expired"
    REVOKED = "revoked"


class Durability(StrEnum):
    DURABLE = "durable"
    IMMUTABLE = "immutable"


class Timing(StrEnum):
    BEFORE_EFFECT = "before_effect"
    MAY_FOLLOW = "may_follow"


class EnforcementState(StrEnum):
    PENDING = "pending"
    ENFORCED = "enforced"
    FAILED = "failed"
    BLOCKED_BY_HOLD = "blocked_by_hold"


class FailureClass(StrEnum):
    REFUSED = "refused"
    UNREACHABLE = "unreachable"


class ReasonCode(StrEnum):
    """The first of these that is true of a question."""

    PRINCIPAL_SUSPENDED = "principal_suspended"
    RULE_DENIES = "rule_denies"
    NO_RULE_MATCHES = "no_rule_matches"
    RULE_ALLOWS = "rule_allows"


class InvalidationReason(StrEnum):
    """If both the hash and the tool version changed, it is the tool version."""

    TOOL_VERSION_CHANGED = "tool_version_changed"
    ACTION_CHANGED = "action_changed"
    EPOCH_ROSE = "epoch_rose"


class LifecycleReason(StrEnum):
    RETENTION_SCHEDULE = "retention_schedule"
    ERASURE_REQUEST = "erasure_request"
    LITIGATION = "litigation"
    AUTHORITY_ORDER = "authority_order"
    OTHER = "other"


class AuditOutcome(StrEnum):
    COMMITTED = "committed"
    REJECTED = "rejected"


class Rule(Shape):
    """Matches a question when every field that it has is equal. A deny beats an allow; no match is a deny."""

    effect: Outcome = Field(description="What a match means.")
    principal: Name | None = Field(default=None, description="Who asks.")
    action: Action | None = Field(default=None, description="What they would do.")
    resource: Name | None = Field(default=None, description="To what.")
    purpose: Name | None = Field(default=None, description="Why.")
    data_class: Name | None = Field(default=None, description="With which class of data.")
    provider: Name | None = Field(default=None, description="Through which provider.")
    region: Name | None = Field(default=None, description="In which region.")
    tool_class: Name | None = Field(default=None, description="With which class of tool.")
    processing_class: Name | None = Field(default=None, description="How an egress destination treats data.")
    matter_id: MatterId | None = added(
        V2, "In which matter. It matches a question that has this as its `matter_id`, or as its resource."
    )
    least_effect_class: EffectClass | None = added(
        V2, "A term, which takes no part in matching: what is allowed must be treated as at least this dangerous."
    )
    approval_required: bool | None = added(
        V2, "A term, which takes no part in matching. True: what is allowed needs an approval too."
    )
    max_lifetime_seconds: Seconds | None = added(
        V2, "A term, which takes no part in matching: the longest that an allow, egress decision or lease may last."
    )


class Classification(Shape):
    """The policy's own word on the class of some data, whatever a caller says.

    A question about that data is put to the rules once with each class that the policy gives it, and once with the
    class that the caller gave. It is allowed only if all of them are, and then on the strictest terms of any.
    """

    resource: Name = Field(description="What a question names as its resource, its matter or one of its sources.")
    data_class: Name = Field(description="Its class.")


class AuditFloor(Shape):
    """The least that every audit requirement must ask for."""

    facts: list[Name] = Field(default=[], max_length=50, description="The names of facts that it must have.")
    immutable: bool = Field(default=False, description="True: its durability is `immutable`, whatever was asked.")
    before_effect: bool = Field(default=False, description="True: its timing is `before_effect`, whatever was asked.")


class PolicyVersion(Record):
    """One immutable set of rules."""

    id: PolicyVersionId = Field(description="The policy version's id.")
    number: Count = Field(description="Rises by one with each version in the tenant.")
    rules: list[Rule] = Field(description="The rules.")
    state: PolicyState = Field(description="Only the active version is enforced.")
    classifications: list[Classification] | None = added(V2, "The classes that it gives to data.")
    audit_floor: AuditFloor | None = added(V2, "The least that an audit requirement must ask for.")
    max_approval_seconds: Seconds | None = added(V2, "The longest that a grant may last.")


class SecurityEpoch(Shape):
    """Rises whenever the meaning of the tenant's rules changes."""

    epoch: Count = Field(description="Zero until a policy is active.")
    policy_version_id: PolicyVersionId | None = Field(default=None, description="The active policy.")


class AuthorizationDecision(Record):
    """Whether a principal may do something. It never proves that anything was done."""

    id: AuthorizationId = Field(description="The decision's id.")
    principal: Name = Field(description="Who asked, or for whom an owner asked.")
    matter_id: MatterId | None = Field(default=None, description="The matter concerned.")
    resource: Name = Field(description="What is acted on: a matter, document version, tool, provider or credential.")
    resource_version: Name | None = Field(default=None, description="The version of the resource.")
    action: Action = Field(description="What would be done.")
    purpose: Name = Field(description="Why.")
    data_class: Name = Field(description="The class of the data involved.")
    policy_version_id: PolicyVersionId | None = Field(default=None, description="The policy that decided.")
    epoch: Count = Field(description="The security epoch at the time.")
    outcome: Outcome = Field(description="What was decided. It never changes.")
    reason: str = Field(description="Why, in words.")
    expires_at: Timestamp = Field(description="When an allow lapses.")
    state: AuthorizationState = Field(
        description="Whether it may still be relied on. An allow keeps the first end that it meets: its expiry, its "
        "revocation, or a later epoch, which supersedes it."
    )
    provider: Name | None = Field(default=None, description="The one provider to which an allow is limited.")
    region: Name | None = Field(default=None, description="The one region to which it is limited.")
    tool_class: Name | None = Field(default=None, description="The one class of tool to which it is limited.")
    revoked_at: Timestamp | None = Field(default=None, description="When it was revoked.")
    revocation_reason: Name | None = Field(default=None, description="Why it was revoked.")
    least_effect_class: EffectClass | None = added(
        V2, "On an allow: the most dangerous class that any matching allow rule names. Absent if none names one."
    )
    approval_required: bool | None = added(
        V2, "On an allow: true if any matching allow rule demands an approval. Otherwise absent or false."
    )
    reason_code: ReasonCode | None = added(V2, "Why, for a program. Absent only if it was decided under 1.0.")
    classified_as: list[Name] | None = added(V2, _CLASSIFIED_AS)

    def disagreements(self) -> dict[str, str]:
        if (self.outcome is Outcome.DENY) != (self.state is AuthorizationState.DENIED):
            return {"state": "must be denied exactly when the outcome is deny"}
        if self.reason_code and (self.reason_code is ReasonCode.RULE_ALLOWS) != (self.outcome is Outcome.ALLOW):
            return {"reason_code": "must be rule_allows exactly when the outcome is allow"}
        return _revocation(self.state is AuthorizationState.REVOKED, self.revoked_at)


class ShadowDifference(Record):
    """A policy in shadow would have decided otherwise. It changed nothing."""

    id: ShadowDifferenceId = Field(description="The difference's id.")
    policy_version_id: PolicyVersionId = Field(description="The policy in shadow.")
    authorization_id: AuthorizationId = Field(description="The decision that was really made.")
    enforced_outcome: Outcome = Field(description="What the active rules said.")
    shadow_outcome: Outcome = Field(description="What the rules in shadow said.")


class ApprovalDecision(Record):
    """Whether a person lets one exact action go ahead. It is neither an authorization nor a legal judgement."""

    id: ApprovalId = Field(description="The approval's id.")
    requested_by: Name = Field(description="The principal for whom it was requested.")
    action_id: ActionId = Field(description="The prepared action.")
    action_hash: Hash = Field(description="That action's hash, as effects gave it.")
    tool_version_id: ToolVersionId = Field(description="The tool version that would be called.")
    operation: Name = Field(description="The tool's operation.")
    target: Name = Field(description="What the operation acts on.")
    epoch: Count = Field(description="The security epoch when it was decided or, until then, requested.")
    state: ApprovalState = Field(
        description="A grant keeps the first end that it meets: its expiry, its revocation, or a change of the action "
        "or of the epoch, which invalidates it."
    )
    approver: Name | None = Field(default=None, description="Who decided.")
    outcome: Outcome | None = Field(default=None, description="What they decided. Once set, it never changes.")
    expires_at: Timestamp | None = Field(default=None, description="When a grant lapses.")
    revoked_at: Timestamp | None = Field(default=None, description="When it was revoked.")
    revocation_reason: Name | None = Field(default=None, description="Why it was revoked.")
    policy_version_id: PolicyVersionId | None = added(V2, "The policy that was active when it was decided.")
    decided_at: Timestamp | None = added(V2, "When it was granted or denied. Absent if that was under 1.0.")
    invalidation_reason: InvalidationReason | None = added(
        V2, "Why it is invalidated. It may be absent if it was decided or invalidated under 1.0."
    )

    def disagreements(self) -> dict[str, str]:
        if self.invalidation_reason and self.state is not ApprovalState.INVALIDATED:
            return {"invalidation_reason": "may be present only when the state is invalidated"}
        if (self.approver is None) != (self.outcome is None):
            return {"approver": "must be present exactly when there is an outcome"}
        if self.state is ApprovalState.GRANTED and (self.outcome is not Outcome.ALLOW or self.expires_at is None):
            return {"state": "a grant needs the outcome allow, and an expiry"}
        if (self.state is ApprovalState.DENIED) != (self.outcome is Outcome.DENY):
            return {"state": "must be denied exactly when the outcome is deny"}
        return _revocation(self.state is ApprovalState.REVOKED, self.revoked_at)


class Destination(Shape):
    """A place to which data might be sent."""

    provider: Name = Field(description="The provider's name.")
    region: Name | None = Field(default=None, description="Where it processes the data.")
    processing_class: Name | None = Field(default=None, description="How it treats the data, such as `no_retention`.")


class EgressDecision(Record):
    """Where some data may be sent. It never proves that any was."""

    id: EgressDecisionId = Field(description="The decision's id.")
    principal: Name = Field(description="Who asked, or for whom an owner asked.")
    data_class: Name = Field(description="The class of the data.")
    scope: Name | None = Field(default=None, description="Which data, such as a matter's or a request's.")
    purpose: Name = Field(description="Why.")
    allowed: list[Destination] = Field(description="The candidates that may have it, in their order. Maybe none.")
    policy_version_id: PolicyVersionId | None = Field(default=None, description="The policy that decided.")
    epoch: Count = Field(description="The security epoch at the time.")
    expires_at: Timestamp = Field(description="When it lapses.")
    matter_id: MatterId | None = added(V2, "The matter that the data belongs to.")
    sources: list[VersionId] | None = added(V2, "The versions whose text is in the data.")
    classified_as: list[Name] | None = added(V2, _CLASSIFIED_AS)


@since(V2)
class EgressDifference(Record):
    """A policy in shadow would have let some data go to other places. It changed nothing."""

    id: EgressDifferenceId = Field(description="The difference's id.")
    policy_version_id: PolicyVersionId = Field(description="The policy in shadow.")
    egress_decision_id: EgressDecisionId = Field(description="The decision that was really made.")
    enforced_allowed: list[Destination] = Field(description="The candidates that the active policy allowed.")
    shadow_allowed: list[Destination] = Field(description="Those that the policy in shadow allowed, in their order.")


class SecretLease(Record):
    """Leave to read one version of a secret from the vault. It never holds the secret."""

    id: SecretLeaseId = Field(description="The lease's id.")
    principal: Name = Field(description="For whom it was taken.")
    credential: Name = Field(description="The credential's name.")
    credential_version: Name = Field(description="The version that the vault called current.")
    rotation_epoch: Count = Field(description="How often the vault had rotated the credential by then.")
    consumer: Name = Field(description="The one owner that may use it.")
    operation_class: Name = Field(description="The one kind of use that it allows.")
    epoch: Count = Field(description="The security epoch at the time.")
    expires_at: Timestamp = Field(description="When it lapses.")
    state: LeaseState = Field(
        description="It keeps the first end that it meets. A later epoch revokes it, and so does a lease on a later "
        "version of the credential."
    )
    revoked_at: Timestamp | None = Field(default=None, description="When it was revoked.")
    revocation_reason: Name | None = Field(default=None, description="Why it was revoked.")

    def disagreements(self) -> dict[str, str]:
        return _revocation(self.state is LeaseState.REVOKED, self.revoked_at)


class Fact(Shape):
    """One thing to put on record. Never a secret, nor a document's text."""

    name: Name = Field(description="What it is.")
    value: Name = Field(description="Its value.")


class AuditReceipt(Record):
    """The audit store said that it holds the record."""

    id: AuditReceiptId = Field(description="The receipt's id.")
    requirement_id: AuditRequirementId = Field(description="The requirement that it meets.")
    audit_record_id: Name = Field(description="The audit store's id for the record.")
    action_hash: Hash = Field(description="The action on record.")
    epoch: Count = Field(description="The epoch of the requirement.")
    location: Name = Field(description="Where the audit store put it.")
    committed_at: Timestamp = Field(description="When, by the audit store's word.")
    outcome: AuditOutcome | None = added(V2, "The audit store's word: always `committed`. Absent if made under 1.0.")
    digest: Hash | None = added(V2, "The audit store's `audit-record` hash of what it holds. Absent if made under 1.0.")

    def disagreements(self) -> dict[str, str]:
        return {"outcome": "a rejected record has no receipt"} if self.outcome is AuditOutcome.REJECTED else {}


class AuditRequirement(Record):
    """What must be put on record for an action. It is no proof that anything was."""

    id: AuditRequirementId = Field(description="The requirement's id.")
    principal: Name = Field(description="Who would act.")
    action_hash: Hash = Field(description="The action.")
    epoch: Count = Field(description="The security epoch at the time.")
    facts: list[Fact] = Field(description="What to record.")
    durability: Durability = Field(description="How the record must be kept.")
    timing: Timing = Field(description="Whether the effect must wait for the receipt.")
    receipt: AuditReceipt | None = Field(default=None, description="Absent until the audit store has the record.")
    minimum_facts: list[Name] | None = added(V2, "The `facts` of the policy's audit floor, if it had one.")

    def disagreements(self) -> dict[str, str]:
        receipt, mine = self.receipt, (self.id, self.action_hash, self.epoch)
        if receipt and (receipt.requirement_id, receipt.action_hash, receipt.epoch) != mine:
            return {"receipt": "must be for this requirement, its action hash and its epoch"}
        if receipt and receipt.digest and not AUDIT_RECORD_HASH.matches(receipt.digest, self):
            return {"receipt": "its digest must be the audit-record hash of this requirement"}
        return {}


class LifecycleDecision(Record):
    """What is to become of some data. Hold, no-recall and purge are three facts, and none implies another."""

    id: LifecycleDecisionId = Field(description="The decision's id.")
    subject: Name = Field(description="The data, such as a document version's id.")
    number: Count = Field(description="Rises by one with each decision on the subject. The highest is in force.")
    decided_by: Name = Field(description="Who decided.")
    policy_version_id: PolicyVersionId | None = Field(default=None, description="The policy that was active.")
    retention_ends_at: Timestamp | None = Field(default=None, description="No store is purged before this.")
    may_be_recalled: bool = Field(description="False: retrieval must omit it.")
    must_be_purged: bool = Field(description="True: the stores are to erase it. It never proves that they did.")
    legal_holds: list[Name] = Field(description="The holds in force, sorted. While there is one, nothing is purged.")
    exceptions: list[Name] = Field(description="The stores from which this decision orders no purge.")
    reason: Name = Field(description="Why.")
    reason_code: LifecycleReason | None = added(V2, "Why, for a program, if whoever decided said.")
    exception_refs: list[Name] | None = added(V2, "The compliance rulings on which its exceptions rest.")


class EnforcementFact(Record):
    """How far one store has got with purging one subject."""

    id: EnforcementId = Field(description="The fact's id.")
    store: Name = Field(description="The store.")
    subject: Name = Field(description="The data.")
    decision_id: LifecycleDecisionId = Field(description="The decision that first ordered it.")
    state: EnforcementState = Field(description="Enforced only on the store's own word.")
    attempt: Count = Field(description="How many tries have ended.")
    failure_class: FailureClass | None = Field(default=None, description="Why it failed.")
    owner: Name | None = added(V2, "The module, if the store is an owner. The store's name is then `owner:<module>`.")
    completed_at: Timestamp | None = added(V2, "When it became enforced. Absent if that was under 1.0.")
    failed_at: Timestamp | None = added(V2, "While it is failed: since when. Absent if that was under 1.0.")

    def disagreements(self) -> dict[str, str]:
        if self.completed_at and self.state is not EnforcementState.ENFORCED:
            return {"completed_at": "may be present only when the state is enforced"}
        if self.failed_at and self.state is not EnforcementState.FAILED:
            return {"failed_at": "may be present only when the state is failed"}
        if (self.state is EnforcementState.FAILED) != (self.failure_class is not None):
            return {"failure_class": "must be present exactly when the state is failed"}
        return {}


class LifecycleSummary(Shape):
    """Where one subject stands."""

    decision: LifecycleDecision = Field(description="The decision in force.")
    enforcement: list[EnforcementFact] = Field(description="One for each store that was ever ordered to purge it.")
    purge_complete: bool = Field(description="Whether there is such a store, and every one has enforced it.")
    incomplete_stores: list[Name] = Field(description="Those that have not.")


def _revocation(revoked: bool, revoked_at: Timestamp | None) -> dict[str, str]:
    return {} if revoked == (revoked_at is not None) else {"revoked_at": "must be present exactly when it is revoked"}
