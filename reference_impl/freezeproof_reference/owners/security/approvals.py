"""Whether a person lets one exact action go ahead."""

from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security import requests
from freezeproof_contracts.security.lifecycles import APPROVAL
from freezeproof_contracts.security.records import ApprovalDecision, ApprovalState, Outcome
from freezeproof_contracts.versions import V2
from freezeproof_reference.kit import Context, Handlers, Key, Unit, require_transition
from freezeproof_reference.owners.security import rules, terms
from freezeproof_reference.owners.security.keys import input_spec, key_columns, key_of
from freezeproof_reference.owners.security.policies import current_epoch, policy_of
from freezeproof_reference.owners.security.states import approval_now, each_of
from freezeproof_reference.owners.security.store import ApprovalRow

handles = Handlers()
_LOCK = "approvals"  # One for the tenant, since a request takes a key and also changes its action's other approvals.
APPROVALS = key_of(ApprovalRow)
DECISIONS = Key(
    ApprovalRow, lambda row, asked: input_spec(asked).matches(row.decision_hash or "", asked), ("id",), "decision_key"
)


@handles(security.request_approval)
def request_approval(ctx: Context, command: requests.RequestApproval) -> ApprovalDecision:
    with ctx.write(_LOCK) as db:
        if row := APPROVALS.replayed(db, command, principal=ctx.principal):
            return approval_now(db, row)
        invalidate_drifted(ctx, db, command)
        row = ApprovalRow(
            **key_columns(ctx, command),
            **command.model_dump(exclude={"idempotency_key", "submit"}),
            epoch=current_epoch(db).epoch,
            state=ApprovalState.PENDING if command.submit else ApprovalState.REQUIRED,
        )
        return ApprovalDecision.model_validate(db.add(row))


def invalidate_drifted(ctx: Context, db: Unit, action: requests.ExactAction) -> None:
    for earlier in db.all(ApprovalRow, action_id=action.action_id):
        if rules.has_drifted(earlier, action) and APPROVAL.allows(approval_now(db, earlier).state, "drift"):
            earlier.state = ApprovalState.INVALIDATED
            earlier.invalidation_reason = rules.drift_reason(earlier, action) if ctx.speaks(V2) else None


def approval_for(db: Unit, approval_id: str, event: str) -> ApprovalRow:
    row = db.get(ApprovalRow, approval_id)
    require_transition(APPROVAL, approval_now(db, row).state, event)
    return row


@handles(security.submit_approval)
def submit_approval(ctx: Context, command: requests.ApprovalRef) -> ApprovalDecision:
    with ctx.write(_LOCK) as db:
        row = approval_for(db, command.approval_id, "submit_approval")
        row.state = ApprovalState.PENDING
    return ApprovalDecision.model_validate(row)


@handles(security.decide_approval)
def decide_approval(ctx: Context, command: requests.DecideApproval) -> ApprovalDecision:
    with ctx.write(_LOCK) as db:
        row = db.get(ApprovalRow, command.approval_id)
        if not DECISIONS.replayed(db, command, id=row.id, approver=ctx.principal):
            record_decision(ctx, db, approval_for(db, row.id, "decide_approval"), command)
        return approval_now(db, row)


def record_decision(ctx: Context, db: Unit, row: ApprovalRow, command: requests.DecideApproval) -> None:
    epoch = current_epoch(db)
    row.epoch = epoch.epoch
    if ctx.speaks(V2):
        row.policy_version_id, row.decided_at = epoch.policy_version_id, db.now
    row.approver, row.outcome = ctx.principal, command.outcome
    row.decision_key, row.decision_hash = command.idempotency_key, ctx.hash(input_spec(command), command)
    if command.outcome is Outcome.ALLOW:
        seconds = terms.approval_lifetime(command.lifetime_seconds, policy_of(db, epoch))
        row.state, row.expires_at = ApprovalState.GRANTED, ctx.after(seconds)
    else:
        row.state = ApprovalState.DENIED
    db.session.flush()


@handles(security.revoke_approval)
def revoke_approval(ctx: Context, command: requests.RevokeApproval) -> ApprovalDecision:
    with ctx.write(_LOCK) as db:
        row = approval_for(db, command.approval_id, "revoke_approval")
        if row.revoked_at is None:
            row.state, row.revoked_at, row.revocation_reason = ApprovalState.REVOKED, db.now, command.reason
    return ApprovalDecision.model_validate(row)


@handles(security.verify_approval)
def verify_approval(ctx: Context, use: requests.VerifyApproval) -> ApprovalDecision:
    with ctx.read() as db:
        row = db.find(ApprovalRow, id=use.approval_id)
        if row is None:
            raise security.NOT_APPROVED()
        rules.require_same_action(row, use)
        approval = approval_now(db, row)
    require_granted(row, approval)
    return approval


def require_granted(stored: ApprovalRow, now: ApprovalDecision) -> None:
    if stored.state is ApprovalState.GRANTED and now.state is ApprovalState.INVALIDATED:
        raise security.STALE_EPOCH(f"it was granted in epoch {now.epoch}")
    if now.state is not ApprovalState.GRANTED:
        raise security.NOT_APPROVED(f"it is {now.state}")


handles.read(security.approval, ApprovalRow, show=approval_now)
handles.page(security.approvals, ApprovalRow, show=each_of(approval_now))
