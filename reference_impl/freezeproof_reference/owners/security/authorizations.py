"""Whether a principal may do something."""

from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security import requests
from freezeproof_contracts.security.lifecycles import AUTHORIZATION
from freezeproof_contracts.security.records import (
    HIGH_RISK,
    Action,
    AuthorizationDecision,
    AuthorizationState,
    Outcome,
    SecurityEpoch,
)
from freezeproof_contracts.versions import V2
from freezeproof_reference.kit import Context, Handlers, Unit, require_transition
from freezeproof_reference.owners.security import outside, rules, terms
from freezeproof_reference.owners.security.keys import key_columns, key_lock, key_of
from freezeproof_reference.owners.security.policies import current_epoch, in_shadow, policy_of
from freezeproof_reference.owners.security.states import authorization_now, each_of
from freezeproof_reference.owners.security.store import AuthorizationRow, DifferenceRow

handles = Handlers()
AUTHORIZATIONS = key_of(AuthorizationRow)


@handles(security.authorize)
def authorize(ctx: Context, command: requests.Authorize) -> AuthorizationDecision:
    with ctx.read() as db:
        if row := AUTHORIZATIONS.replayed(db, command, principal=ctx.principal):
            return authorization_now(db, row)
    suspended = outside.is_suspended(ctx, command.action)
    with ctx.write(key_lock(ctx, command)) as db:
        earlier = AUTHORIZATIONS.replayed(db, command, principal=ctx.principal)
        row = earlier or decide(ctx, db, command, suspended)
        if suspended and not earlier and ctx.speaks(V2):
            revoke_risky_allows(db, ctx.principal)
        return authorization_now(db, row)


def revoke_risky_allows(db: Unit, principal: str) -> None:
    risky = AuthorizationRow.action.in_(sorted(HIGH_RISK)), AuthorizationRow.expires_at > db.now
    in_force = {"state": AuthorizationState.ALLOWED, "epoch": current_epoch(db).epoch}
    for row in db.all(AuthorizationRow, *risky, principal=principal, **in_force):
        row.state, row.revoked_at = AuthorizationState.REVOKED, db.now
        row.revocation_reason = "the principal was suspended"


def decide(ctx: Context, db: Unit, command: requests.Authorize, suspended: bool) -> AuthorizationRow:
    epoch = current_epoch(db)
    policy = policy_of(db, epoch)
    ruling = ruling_on(ctx, policy, command, suspended)
    row = db.add(
        AuthorizationRow(
            **key_columns(ctx, command),
            **command.model_dump(exclude={"idempotency_key", "lifetime_seconds", "sources"}),
            **dict(epoch),
            **terms.effect_terms(ruling.allowing),
            outcome=ruling.outcome,
            reason=ruling.reason,
            reason_code=ruling.code if ctx.speaks(V2) else None,
            classified_as=classified(policy, command) or None,
            expires_at=ctx.after(terms.lifetime(command.lifetime_seconds, ruling.allowing)),
            state=AuthorizationState.ALLOWED if ruling.outcome is Outcome.ALLOW else AuthorizationState.DENIED,
        )
    )
    record_differences(db, row, ctx, command, suspended)
    return row


def classified(policy: terms.Policy, command: requests.Authorize) -> list[str]:
    return terms.classes_of(policy, command.resource, command.matter_id, *command.sources or ())


def ruling_on(ctx: Context, policy: terms.Policy, command: requests.Authorize, suspended: bool) -> rules.Ruling:
    classes = [command.data_class, *classified(policy, command)]
    return terms.judge_as(policy, {**dict(command), "principal": ctx.principal}, classes, suspended=suspended)


def record_differences(
    db: Unit, decision: AuthorizationRow, ctx: Context, command: requests.Authorize, suspended: bool
) -> None:
    for policy_version_id, shadow in in_shadow(db).items():
        outcome = ruling_on(ctx, shadow, command, suspended).outcome
        if outcome is not decision.outcome:
            db.add(
                DifferenceRow(
                    policy_version_id=policy_version_id,
                    authorization_id=decision.id,
                    enforced_outcome=decision.outcome,
                    shadow_outcome=outcome,
                )
            )


@handles(security.revoke_authorization)
def revoke_authorization(ctx: Context, command: requests.RevokeAuthorization) -> AuthorizationDecision:
    with ctx.write(command.authorization_id) as db:
        row = db.get(AuthorizationRow, command.authorization_id)
        require_transition(AUTHORIZATION, authorization_now(db, row).state, "revoke_authorization")
        if row.revoked_at is None:
            row.state, row.revoked_at, row.revocation_reason = AuthorizationState.REVOKED, db.now, command.reason
    return AuthorizationDecision.model_validate(row)


@handles(security.verify_authorization)
def verify_authorization(ctx: Context, use: requests.VerifyAuthorization) -> AuthorizationDecision:
    with ctx.read() as db:
        row = rules.require_same_use(db.find(AuthorizationRow, id=use.authorization_id), ctx.principal, use)
        decision = authorization_now(db, row)
    rules.require_allowed(decision.state)
    return decision


@handles(security.verify_read)
def verify_read(ctx: Context, use: requests.VerifyRead) -> SecurityEpoch:
    suspended = outside.stands_suspended(ctx)
    with ctx.read() as db:
        epoch = current_epoch(db)
        policy = policy_of(db, epoch)
    classes = terms.classes_of(policy, use.resource, use.matter_id) or ["internal"]
    ruling = terms.judge_as(policy, read_question(ctx, use), classes, suspended=suspended)
    if ruling.outcome is Outcome.DENY:
        raise security.NOT_AUTHORIZED(ruling.reason)
    return epoch


def read_question(ctx: Context, use: requests.VerifyRead) -> rules.Question:
    asked = {"principal": ctx.principal, "action": Action.READ, "purpose": requests.DEFAULT_PURPOSE}
    return {**dict(use), **asked, "within": use.matter_id}


handles.read(security.authorization, AuthorizationRow, show=authorization_now)
handles.page(security.authorizations, AuthorizationRow, show=each_of(authorization_now))
