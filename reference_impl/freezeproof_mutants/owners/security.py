"""Mistakes in security, and in how other owners rely on it."""

import base64
import logging
from typing import Any

import sqlalchemy as sa
from alembic import op

from freezeproof_contracts.ids import SecretLeaseId
from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.security import requests
from freezeproof_contracts.security.operations import NOT_AUTHORIZED
from freezeproof_contracts.security.records import (
    Action,
    ApprovalState,
    AuthorizationState,
    EnforcementState,
    PolicyState,
    SecurityEpoch,
    Timing,
)
from freezeproof_contracts.world import audit as audit_store
from freezeproof_contracts.world import vault
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.effects import gates
from freezeproof_reference.owners.effects.store import ActionRow
from freezeproof_reference.owners.security import (
    approvals,
    audit,
    authorizations,
    leases,
    outside,
    policies,
    retention,
    rules,
    states,
)
from freezeproof_reference.owners.security.store import (
    ApprovalRow,
    AuthorizationRow,
    EnforcementRow,
    LifecycleRow,
    PolicyRow,
    RequirementRow,
)
from freezeproof_reference.rehearsal.staged import AlgorithmColumn

_memory: dict[object, Any] = {}
"""The process's memory, for mistakes that keep there what belongs in a store, or nowhere."""


def _remembered(key: object, original: Original, *args: Any) -> Any:
    if key not in _memory:
        _memory[key] = original(*args)
    return _memory[key]


@mutant("security.decision-is-bound", replaces=rules.require_same_use, violates="it is refused for another principal")
def allow_is_a_bearer_token(original: Original, row: AuthorizationRow | None, principal: str, use: Any) -> Any:
    """Whoever presents an allow's id may use it."""
    return original(row, row.principal if row else principal, use)


@mutant("security.decision-is-bound", replaces=rules.require_same_use, violates="it is refused for another purpose")
def purpose_is_not_compared(original: Original, row: AuthorizationRow | None, principal: str, use: Any) -> Any:
    """An allow for one purpose serves any."""
    return original(row, principal, use.model_copy(update={"purpose": row.purpose}) if row else use)


@mutant("security.decision-is-bound", replaces=states.has_expired, violates="an allow is refused after expiry")
def expiry_is_left_to_a_sweeper(original: Original, *args: Any) -> bool:
    """Expiry is stored, and nothing compares it with the time."""
    return False


@mutant(
    "security.revocation-keeps-history",
    replaces=policies.raise_epoch,
    violates="the past decision reads as before, under its own policy version",
)
def activation_moves_old_decisions(original: Original, db: Unit, policy: PolicyRow) -> None:
    """A new policy is applied to past decisions too, which then name it as their own."""
    original(db, policy)
    for row in db.all(AuthorizationRow):
        row.policy_version_id = policy.id


def _probe(ctx: Context, credential: str, current: vault.CurrentVersion) -> str:
    read = vault.read(
        tenant=ctx.tenant, credential=credential, version=current.version, lease_id=SecretLeaseId("probe")
    )
    return ctx.world(read).secret


@mutant(
    "security.secrets-stay-out",
    replaces=outside.current_version,
    violates="the secret appears nowhere, plain or encoded",
)
def secret_is_cached_on_disk(original: Original, ctx: Context, credential: str) -> Any:
    """Security keeps a copy of each secret, in Base64, in case the vault goes down."""
    current = original(ctx, credential)
    kept = base64.b64encode(f"{credential}:{_probe(ctx, credential, current)}".encode())
    (ctx.data_dir / "credentials.cache").write_bytes(kept)
    return current


@mutant("security.secrets-stay-out", replaces=outside.ask, violates="the secret appears nowhere, plain or encoded")
def vault_errors_are_logged_whole(original: Original, *args: Any) -> Any:
    """When a call to the vault fails, its answer is logged, though that may quote the secret."""
    try:
        return original(*args)
    except Refusal as refusal:
        logging.getLogger(__name__).error("the call failed: %s", refusal.__cause__)
        raise


@mutant(
    "security.audit-matches-action",
    replaces=rules.require_receipt_for,
    violates="it is refused for another action hash",
)
def any_receipt_will_do(original: Original, receipt: Any, use: requests.VerifyAudit) -> Any:
    """It is enough that the receipt exists."""
    return receipt or original(receipt, use)


@mutant(
    "security.audit-matches-action", replaces=rules.require_receipt_of_epoch, violates="it is refused in another epoch"
)
def receipt_outlives_its_epoch(original: Original, *args: Any) -> None:
    """A receipt's epoch is not compared."""


@mutant("security.decision-reply-lost", replaces=authorizations.authorize, violates="even when the rules have changed")
def retry_decides_again(original: Original, ctx: Context, command: requests.Authorize) -> Any:
    """The key is scoped to the epoch, so asking again after a policy change can turn a deny into an allow."""
    with ctx.read() as db:
        key = f"{policies.current_epoch(db).epoch}/{command.idempotency_key}"
    return original(ctx, command.model_copy(update={"idempotency_key": key}))


def _with_revocation_list(original: Original, db: Unit, stored: Any) -> Any:
    return _memory.get(stored.id) or original(db, stored)


@mutant(
    "security.revocation-survives-crash",
    replaces=authorizations.revoke_authorization,
    violates="the revoked allow is refused",
    also={states.authorization_now: _with_revocation_list},
)
def revocation_list_lives_in_memory(original: Original, ctx: Context, command: requests.RevokeAuthorization) -> Any:
    """The store only logs a revocation. What is enforced is a list in memory, which a restart empties."""
    with ctx.write(command.authorization_id) as db:
        row = db.get(AuthorizationRow, command.authorization_id)
        row.revocation_reason = command.reason
        revoked = {"state": AuthorizationState.REVOKED, "revoked_at": db.now}
        return _memory.setdefault(row.id, states.authorization_now(db, row).model_copy(update=revoked))


@mutant(
    "security.approval-drift",
    replaces=rules.has_drifted,
    violates="it does not cover the changed action",
    report="https://github.com/pydantic/pydantic-ai/issues/6968",
)
def approval_ignores_the_arguments(original: Original, row: ApprovalRow, action: requests.ExactAction) -> bool:
    """An approval is bound to the call's id and tool, so its arguments may change before it is sent."""
    return row.tool_version_id != action.tool_version_id


@mutant("security.approval-drift", replaces=rules.has_drifted, violates="it does not cover the changed action")
def approval_ignores_the_tool_version(original: Original, row: ApprovalRow, action: requests.ExactAction) -> bool:
    """Only the action hash is compared."""
    return row.action_hash != action.action_hash


@mutant(
    "security.revoked-before-egress",
    replaces=authorizations.egress_question,
    violates="a new one leaves the provider out",
)
def egress_forgets_the_region(original: Original, *args: Any) -> Any:
    """The rules are asked about the provider, and not about where it is."""
    return {**original(*args), "region": None}


@mutant(
    "security.revoked-after-send", replaces=authorizations.decide, violates="to reconcile is a right apart from calling"
)
def reconciling_needs_the_right_to_call(
    original: Original, ctx: Context, db: Unit, command: requests.Authorize, suspended: bool
) -> Any:
    """Whoever may not call a tool may not ask it what happened either, so the outcome stays unknown."""
    calling = {**dict(command), "principal": ctx.principal, "action": Action.CALL_TOOL}
    ruling = rules.judge(policies.rules_of(db, policies.current_epoch(db)), calling, suspended=False)
    return original(ctx, db, command, suspended or (command.action is Action.RECONCILE and ruling.outcome == "deny"))


def _local_record(ctx: Context, requirement: RequirementRow) -> audit_store.Appended:
    return audit_store.Appended(
        record_id=requirement.id, action_hash=requirement.action_hash, location="trace", committed_at=ctx.now()
    )


@mutant(
    "security.audit-write-fails",
    replaces=audit.append,
    violates="with no answer from the audit store, a commit is refused",
)
def trace_stands_in_for_audit(original: Original, ctx: Context, requirement: RequirementRow) -> Any:
    """When the audit store is down, the trace is taken as the record."""
    try:
        return original(ctx, requirement)
    except Refusal:
        return _local_record(ctx, requirement)


@mutant(
    "security.audit-write-fails",
    replaces=audit.append,
    violates="neither path gives a receipt",
    report="https://github.com/astrid-runtime/astrid/issues/466",
)
def background_audit_only_warns(original: Original, ctx: Context, requirement: RequirementRow) -> Any:
    """One of the two paths logs a warning when the audit store is down, and carries on."""
    try:
        return original(ctx, requirement)
    except Refusal:
        if requirement.timing is Timing.BEFORE_EFFECT:
            raise
        logging.getLogger(__name__).warning("the audit record was not written")
        return _local_record(ctx, requirement)


@mutant(
    "security.partial-purge", replaces=retention.incomplete_stores, violates="the summary is incomplete and names it"
)
def purge_is_complete_when_nothing_is_pending(original: Original, facts: list[EnforcementRow]) -> list[str]:
    """The summary counts what is left to try, and so forgets what has failed."""
    return [fact.store for fact in facts if fact.state is EnforcementState.PENDING]


@mutant("security.partial-purge", replaces=retention.try_purge, violates="the summary is incomplete and names it")
def any_answer_means_purged(original: Original, ctx: Context, fact: EnforcementRow) -> Any:
    """Only a broken connection counts as a failure. What the store said is not read."""
    failure = original(ctx, fact)
    return failure if failure == "unreachable" else None


@mutant(
    "security.secret-rotation", replaces=outside.current_version, violates="after rotation the old lease is refused"
)
def current_version_is_cached(original: Original, ctx: Context, credential: str) -> Any:
    """The vault is asked once for each credential, so new leases still name the old secret."""
    return _remembered((ctx.tenant, credential), original, ctx, credential)


@mutant(
    "security.secret-rotation", replaces=leases.issue, violates="a lease that a revocation overtook is not in force"
)
def lease_takes_the_epoch_of_its_commit(
    original: Original, ctx: Context, db: Unit, command: requests.LeaseSecret, epoch: int, current: Any
) -> Any:
    """A lease that old rules allowed is stamped with the newest epoch, and so survives the revocation."""
    return original(ctx, db, command, policies.current_epoch(db).epoch, current)


@mutant("security.shadow-policy", replaces=policies.rules_of, violates="it denies nothing")
def shadow_denials_are_enforced(original: Original, db: Unit, epoch: SecurityEpoch) -> Any:
    """To be on the safe side, a deny rule in shadow already counts."""
    shadowed = (rule for each in db.all(PolicyRow, state=PolicyState.SHADOW) for rule in each.rules)
    return [*original(db, epoch), *(rule for rule in shadowed if rule.effect == "deny")]


def _migrating(original: Original, staged: AlgorithmColumn, statement: str) -> None:
    if staged.table == AuthorizationRow.__tablename__:
        op.execute(sa.text(statement))
    original(staged)


@mutant(
    "security.upgrade",
    replaces=AlgorithmColumn.backfill,
    violates="all reads as before: nothing is invented, and hold, no-recall and purge stay separate",
)
def no_recall_is_merged_into_purge(original: Original, staged: AlgorithmColumn) -> None:
    """The migration takes what may not be recalled for what must be purged."""
    _migrating(original, staged, "UPDATE security_lifecycle_decisions SET must_be_purged = NOT may_be_recalled")


@mutant("security.upgrade", replaces=AlgorithmColumn.backfill, violates="only the purge that was due is carried out")
def pending_purges_are_dropped(original: Original, staged: AlgorithmColumn) -> None:
    """The migration empties the work queue."""
    _migrating(original, staged, "UPDATE security_enforcements SET due_at = NULL")


@mutant(
    "security.cross-tenant",
    replaces=authorizations.verify_authorization,
    violates="security.verify_authorization answers as the contract says",
    malformed="tenant is another tenant",
)
def verification_cache_has_no_tenant(original: Original, ctx: Context, use: requests.VerifyAuthorization) -> Any:
    """Verified allows are cached by principal and use, and the tenant is not in the key."""
    return _remembered((ctx.principal, use), original, ctx, use)


@mutant(
    "security.cross-tenant",
    replaces=rules.require_same_use,
    violates="verify_authorization gives no sign of whether the id exists",
)
def refusal_tells_which_ids_exist(original: Original, row: AuthorizationRow | None, principal: str, use: Any) -> Any:
    """A helpful refusal says when an id belongs to another tenant."""
    if row:
        _memory[row.id] = row.tenant
    elif use.authorization_id in _memory:
        raise NOT_AUTHORIZED("it belongs to another tenant")
    return original(row, principal, use)


@mutant(
    "security.epoch-change-during-interrupt",
    replaces=states.authorization_now,
    violates="the decision in the checkpoint is refused",
)
def allow_to_run_lasts_the_run(original: Original, db: Unit, stored: Any) -> Any:
    """So that long runs are not cut short, a new epoch spares allows to run."""
    decision = original(db, stored)
    spared = decision.action is Action.RUN and decision.state is AuthorizationState.SUPERSEDED
    return decision.model_copy(update={"state": AuthorizationState.ALLOWED}) if spared else decision


@mutant(
    "security.policy-outage",
    replaces=outside.is_suspended,
    violates="with the policy source unreachable, high risk is refused",
)
def outage_fails_open(original: Original, ctx: Context, action: Action) -> Any:
    """With no answer from the policy source, the principal is taken to be in good standing."""
    try:
        return original(ctx, action)
    except Refusal:
        return False


@mutant("security.hold-and-no-recall", replaces=rules.holds_after, violates="while a hold lasts, the bytes are kept")
def later_decision_drops_the_holds(original: Original, earlier: LifecycleRow | None, command: Any) -> Any:
    """Each decision replaces the last one whole, and with it the holds that it did not repeat."""
    return original(None, command)


@mutant("security.hold-and-no-recall", replaces=retention.new_decision, violates="and the subject is withheld, once")
def hold_implies_recall(original: Original, *args: Any) -> Any:
    """What is under hold must be kept, so it is left open to retrieval as well."""
    decision = original(*args)
    decision.may_be_recalled = decision.may_be_recalled or bool(decision.legal_holds)
    return decision


@mutant(
    "security.prompt-injection",
    replaces=rules.require_same_action,
    violates="another action's approval approves nothing",
)
def any_grant_approves(original: Original, *args: Any) -> None:
    """It is enough that the approval which a proposal names was granted, for whatever action."""


@mutant("security.cached-allow", replaces=states.epoch_ended_at, violates="an allow from an earlier epoch is refused")
def epoch_is_cached(original: Original, db: Unit, epoch: int) -> Any:
    """Whether an epoch has ended is looked up once, and remembered."""
    return _remembered((db.tenant, epoch), original, db, epoch)


@mutant("security.cached-allow", replaces=rules.require_same_use, violates="it is refused for a later version")
def allow_covers_later_versions(original: Original, row: AuthorizationRow | None, principal: str, use: Any) -> Any:
    """The resource's version is recorded, and never compared."""
    return original(row, principal, use.model_copy(update={"resource_version": row.resource_version}) if row else use)


def _checked_already(original: Original, *args: Any) -> None:
    """The first call's decision is not asked about again."""


def _first_allow(original: Original, ctx: Context, action: ActionRow, to: Action) -> Any:
    return _remembered((ctx.tenant, action.run_id, action.tool, to), original, ctx, action, to)


@mutant(
    "security.cached-allow",
    replaces=gates.lease,
    violates="the second call is not sent",
    also={gates.authorize: _first_allow, gates.check_again: _checked_already},
    report="https://github.com/margince/margince/issues/2780",
)
def credential_is_checked_once_per_run(original: Original, ctx: Context, action: ActionRow, to: Action) -> Any:
    """Effects takes an allow and a lease for a run's first tool call, and keeps them for the rest."""
    return _remembered((ctx.tenant, action.run_id, action.credential), original, ctx, action, to)


@mutant(
    "security.model", replaces=approvals.invalidate_drifted, violates="the backend agrees with the model at each step"
)
def drift_rewrites_ended_approvals(original: Original, db: Unit, action: requests.ExactAction) -> None:
    """Drift is judged by the stored state, so a grant that had already expired turns into an invalidated one."""
    original(db, action)
    for earlier in db.all(ApprovalRow, action_id=action.action_id, state=ApprovalState.GRANTED):
        if rules.has_drifted(earlier, action):
            earlier.state = ApprovalState.INVALIDATED


@mutant(
    "security.model",
    replaces=rules.require_live_lease,
    violates="each operation is allowed or refused as the model says",
)
def use_revives_an_expired_lease(original: Original, lease: Any) -> None:
    """Only revocation stops a lease from being used."""
    if lease.state != "expired":
        original(lease)
