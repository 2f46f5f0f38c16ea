"""What security answers."""

from freezeproof_contracts.operations import Role, Routes
from freezeproof_contracts.problems import KEY_CONFLICT, WRONG_STATE, Cause
from freezeproof_contracts.security import requests
from freezeproof_contracts.security.records import (
    ApprovalDecision,
    AuditReceipt,
    AuditRequirement,
    AuthorizationDecision,
    EgressDecision,
    EgressDifference,
    LifecycleDecision,
    LifecycleSummary,
    PolicyVersion,
    SecretLease,
    SecurityEpoch,
    ShadowDifference,
)
from freezeproof_contracts.values import Page
from freezeproof_contracts.versions import V2

DEFAULT_PURPOSE = requests.DEFAULT_PURPOSE

NOT_AUTHORIZED = Cause("not_authorized", 403, "No allow covers this: it is unknown, denied or for something else")
AUTHORIZATION_EXPIRED = Cause("authorization_expired", 403, "The allow has expired")
AUTHORIZATION_REVOKED = Cause("authorization_revoked", 403, "The allow was revoked")
STALE_EPOCH = Cause("stale_epoch", 403, "The decision is from an earlier security epoch")
NOT_APPROVED = Cause("not_approved", 403, "No grant is in force: it is unknown, undecided, denied or has ended")
APPROVAL_MISMATCH = Cause("approval_mismatch", 403, "The approval is for another action, hash or tool version")
EGRESS_DENIED = Cause("egress_denied", 403, "No egress decision lets this data go there")
NO_SUCH_CREDENTIAL = Cause("no_such_credential", 409, "The vault has no secret under this name")
SECRET_LEASE_ENDED = Cause("secret_lease_ended", 403, "The lease has expired or was revoked, or its secret rotated")
AUDIT_MISMATCH = Cause("audit_mismatch", 409, "No audit record matches this requirement and action")
SUBJECT_WITHHELD = Cause("subject_withheld", 403, "It is, or rests on, data that is sealed or ordered purged")

#: How `verify_authorization` refuses. An owner that asks it passes these on to its own caller.
AUTHORIZATION_REFUSALS = (NOT_AUTHORIZED, AUTHORIZATION_EXPIRED, AUTHORIZATION_REVOKED, STALE_EPOCH)
APPROVAL_REFUSALS = (NOT_APPROVED, APPROVAL_MISMATCH, STALE_EPOCH)
EGRESS_REFUSALS = (EGRESS_DENIED, AUTHORIZATION_EXPIRED, STALE_EPOCH)
LEASE_REFUSALS = (NOT_AUTHORIZED, NO_SUCH_CREDENTIAL, SECRET_LEASE_ENDED)
AUDIT_REFUSALS = (AUDIT_MISMATCH, STALE_EPOCH)

ROUTES = Routes("security")

propose_policy = ROUTES.write(
    "propose_policy", requests.ProposePolicy, PolicyVersion, "Store a policy, in shadow.", KEY_CONFLICT, role=Role.ADMIN
)
activate_policy = ROUTES.write(
    "activate_policy",
    requests.PolicyRef,
    SecurityEpoch,
    "Enforce a policy that is in shadow, and raise the epoch by one. Activating the active one changes nothing.",
    WRONG_STATE,
    role=Role.ADMIN,
)
retire_policy = ROUTES.write(
    "retire_policy",
    requests.PolicyRef,
    PolicyVersion,
    "Put away a policy that is not active. It stays readable.",
    WRONG_STATE,
    role=Role.ADMIN,
)
policy = ROUTES.read("policy", requests.PolicyRef, PolicyVersion, "Read a policy version.")
policies = ROUTES.read("policies", requests.PoliciesQuery, Page[PolicyVersion], "List policy versions.")
shadow_differences = ROUTES.read(
    "shadow_differences", requests.DifferencesQuery, Page[ShadowDifference], "List where a policy in shadow disagreed."
)
egress_differences = ROUTES.read(
    "egress_differences",
    requests.EgressDifferencesQuery,
    Page[EgressDifference],
    "List where a policy in shadow would have let data go elsewhere.",
    since=V2,
)
epoch = ROUTES.read("epoch", requests.EpochQuery, SecurityEpoch, "Read the tenant's current epoch.")

authorize = ROUTES.write("authorize", requests.Authorize, AuthorizationDecision, "Decide, and store it.", KEY_CONFLICT)
revoke_authorization = ROUTES.write(
    "revoke_authorization",
    requests.RevokeAuthorization,
    AuthorizationDecision,
    "Revoke an allow.",
    WRONG_STATE,
    role=Role.ADMIN,
)
authorization = ROUTES.read("authorization", requests.AuthorizationRef, AuthorizationDecision, "Read a decision.")
authorizations = ROUTES.read(
    "authorizations", requests.AuthorizationsQuery, Page[AuthorizationDecision], "List decisions."
)
verify_authorization = ROUTES.read(
    "verify_authorization",
    requests.VerifyAuthorization,
    AuthorizationDecision,
    "Return the decision if it is a current allow for exactly this use; refuse otherwise.",
    *AUTHORIZATION_REFUSALS,
)
verify_read = ROUTES.read(
    "verify_read",
    requests.VerifyRead,
    SecurityEpoch,
    "Return the current epoch if the principal is in good standing and the policy lets them read this; refuse "
    "otherwise. An owner asks this before it shows text. It says nothing of seals: `barred` lists those.",
    NOT_AUTHORIZED,
    since=V2,
)

request_approval = ROUTES.write(
    "request_approval", requests.RequestApproval, ApprovalDecision, "Ask for an action's approval.", KEY_CONFLICT
)
submit_approval = ROUTES.write(
    "submit_approval", requests.ApprovalRef, ApprovalDecision, "Put a required approval to the approvers.", WRONG_STATE
)
decide_approval = ROUTES.write(
    "decide_approval",
    requests.DecideApproval,
    ApprovalDecision,
    "Grant or deny.",
    KEY_CONFLICT,
    WRONG_STATE,
    role=Role.APPROVER,
)
revoke_approval = ROUTES.write(
    "revoke_approval", requests.RevokeApproval, ApprovalDecision, "Revoke a grant.", WRONG_STATE, role=Role.APPROVER
)
approval = ROUTES.read("approval", requests.ApprovalRef, ApprovalDecision, "Read an approval.")
approvals = ROUTES.read("approvals", requests.ApprovalsQuery, Page[ApprovalDecision], "List approvals.")
verify_approval = ROUTES.read(
    "verify_approval",
    requests.VerifyApproval,
    ApprovalDecision,
    "Return the approval if it is a current grant for exactly this action; refuse otherwise. A grant that a later "
    "epoch ended is `stale_epoch`.",
    *APPROVAL_REFUSALS,
)

decide_egress = ROUTES.write(
    "decide_egress", requests.DecideEgress, EgressDecision, "Decide where data may go, and store it.", KEY_CONFLICT
)
egress_decision = ROUTES.read("egress_decision", requests.EgressRef, EgressDecision, "Read an egress decision.")
verify_egress = ROUTES.read(
    "verify_egress",
    requests.VerifyEgress,
    EgressDecision,
    "Return the decision if it is current and allows exactly this; refuse otherwise.",
    *EGRESS_REFUSALS,
)

lease_secret = ROUTES.write(
    "lease_secret",
    requests.LeaseSecret,
    SecretLease,
    "Take a lease. The consumer then reads that version from the vault itself.",
    KEY_CONFLICT,
    NOT_AUTHORIZED,
    NO_SUCH_CREDENTIAL,
)
use_lease = ROUTES.write(
    "use_lease",
    requests.UseLease,
    SecretLease,
    "Return the lease, now active, if it still holds for this use. One that is unknown or for another use is "
    "`not_authorized`.",
    *LEASE_REFUSALS,
)
revoke_lease = ROUTES.write(
    "revoke_lease", requests.RevokeLease, SecretLease, "Revoke a lease.", WRONG_STATE, role=Role.ADMIN
)
secret_lease = ROUTES.read("secret_lease", requests.LeaseRef, SecretLease, "Read a lease.")
secret_leases = ROUTES.read("secret_leases", requests.LeasesQuery, Page[SecretLease], "List leases.")

require_audit = ROUTES.write(
    "require_audit", requests.RequireAudit, AuditRequirement, "Store an audit requirement.", KEY_CONFLICT
)
commit_audit = ROUTES.write(
    "commit_audit",
    requests.RequirementRef,
    AuditReceipt,
    "Write the record to the audit store, and only then store a receipt. A repeat returns that receipt. If the store "
    "gives no answer, or confirms another action, there is none.",
    AUDIT_MISMATCH,
)
audit_requirement = ROUTES.read(
    "audit_requirement", requests.RequirementRef, AuditRequirement, "Read a requirement, with its receipt."
)
verify_audit = ROUTES.read(
    "verify_audit",
    requests.VerifyAudit,
    AuditReceipt,
    "Return the receipt if it meets the requirement; refuse otherwise.",
    *AUDIT_REFUSALS,
)

decide_lifecycle = ROUTES.write(
    "decide_lifecycle",
    requests.DecideLifecycle,
    LifecycleDecision,
    "Decide on a subject's holds, recall and purge.",
    KEY_CONFLICT,
    WRONG_STATE,
    role=Role.ADMIN,
)
retry_purge = ROUTES.write(
    "retry_purge",
    requests.SubjectRef,
    LifecycleSummary,
    "Make the subject's failed purges pending again. Others are left as they are.",
    role=Role.ADMIN,
)
lifecycle = ROUTES.read("lifecycle", requests.SubjectRef, LifecycleSummary, "Read where a subject stands.")
lifecycle_decisions = ROUTES.read(
    "lifecycle_decisions", requests.LifecycleQuery, Page[LifecycleDecision], "List the decisions on a subject."
)
withheld = ROUTES.read("withheld", requests.WithheldQuery, Page[LifecycleDecision], "List what retrieval must omit.")
barred = ROUTES.read(
    "barred",
    requests.BarredQuery,
    Page[LifecycleDecision],
    "List the subjects that are sealed or ordered purged. No owner may show, cite, use or send their text.",
    since=V2,
)

_LIFETIME = "It lasts as long as was asked, but no longer than the `max_lifetime_seconds` of any rule that allows it."

authorize.amend(
    V2,
    "The policy source is asked about `read` too, as for what is high risk. Rules match on `matter_id`, and the "
    f"policy's classifications of the resource, the matter and the sources count. {_LIFETIME} A deny for a "
    "suspension also revokes each high-risk allow of that principal that is in force, as `revoke_authorization` does. "
    "Until then such an allow holds, since `verify_authorization` need not ask the policy source.",
)
decide_egress.amend(
    V2,
    "Rules match on `matter_id`, and the policy's classifications of the matter and the sources count. "
    f"{_LIFETIME} Each policy in shadow that would allow other candidates gets an egress difference.",
)
lease_secret.amend(V2, f"{_LIFETIME} For a call to a model, model-gateway asks for the operation class `call_model`.")
decide_approval.amend(V2, "A grant lasts no longer than the active policy's `max_approval_seconds`.")
require_audit.amend(
    V2,
    "The active policy's audit floor raises its durability and timing. If it lacks a fact that the floor names, it is "
    "`audit_mismatch`, and nothing is stored.",
    AUDIT_MISMATCH,
)
commit_audit.amend(
    V2,
    "Unless the store's outcome is `committed`, and its digest is the `audit-record` hash of the requirement, it is "
    "`audit_mismatch`, and there is no receipt. The receipt has both.",
)
decide_lifecycle.amend(
    V2,
    "A decision is in force from its `created_at`. Each owner whose contract has `erase` is a store too, named "
    "`owner:<module>`, and is asked by that operation. Its fact is enforced only once it has answered `erased: true`; "
    "`false` is the failure `refused`. Holds, retention and exceptions apply to owners as to other stores.",
)
lifecycle.amend(
    V2, "A purge that was ordered under 1.0 has asked no owner: each that is no exception is an incomplete store."
)
retry_purge.amend(V2, "A purge that was ordered under 1.0 is extended to each owner that is no exception.")
