"""Whether a principal may do something, and where data may go."""

from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security import requests
from freezeproof_contracts.security.lifecycles import AUTHORIZATION
from freezeproof_contracts.security.records import (
    Action,
    AuthorizationDecision,
    AuthorizationState,
    Destination,
    EgressDecision,
    Outcome,
    PolicyState,
    SecurityEpoch,
)
from freezeproof_reference.kit import Context, Handlers, Unit, require_transition
from freezeproof_reference.owners.security import outside, rules
from freezeproof_reference.owners.security.keys import key_columns, key_lock, key_of
from freezeproof_reference.owners.security.policies import current_epoch, rules_of
from freezeproof_reference.owners.security.states import authorization_now, each_of, standing
from freezeproof_reference.owners.security.store import AuthorizationRow, DifferenceRow, EgressRow, PolicyRow

handles = Handlers()
AUTHORIZATIONS = key_of(AuthorizationRow)
EGRESSES = key_of(EgressRow)


@handles(security.authorize)
def authorize(ctx: Context, command: requests.Authorize) -> AuthorizationDecision:
    with ctx.read() as db:
        if row := AUTHORIZATIONS.replayed(db, command, principal=ctx.principal):
            return authorization_now(db, row)
    suspended = outside.is_suspended(ctx, command.action)
    with ctx.write(key_lock(ctx, command)) as db:
        earlier = AUTHORIZATIONS.replayed(db, command, principal=ctx.principal)
        row = earlier or decide(ctx, db, command, suspended)
        return authorization_now(db, row)


def decide(ctx: Context, db: Unit, command: requests.Authorize, suspended: bool) -> AuthorizationRow:
    epoch = current_epoch(db)
    question = {**dict(command), "principal": ctx.principal}
    ruling = rules.judge(rules_of(db, epoch), question, suspended=suspended)
    row = db.add(
        AuthorizationRow(
            **key_columns(ctx, command),
            **command.model_dump(exclude={"idempotency_key", "lifetime_seconds"}),
            **dict(epoch),
            outcome=ruling.outcome,
            reason=ruling.reason,
            least_effect_class=ruling.least_effect_class,
            approval_required=ruling.approval_required,
            expires_at=ctx.after(command.lifetime_seconds),
            state=AuthorizationState.ALLOWED if ruling.outcome is Outcome.ALLOW else AuthorizationState.DENIED,
        )
    )
    record_differences(db, row, question, suspended)
    return row


def record_differences(db: Unit, decision: AuthorizationRow, question: rules.Question, suspended: bool) -> None:
    for shadow in db.all(PolicyRow, state=PolicyState.SHADOW):
        outcome = rules.judge(shadow.rules, question, suspended=suspended).outcome
        if outcome is not decision.outcome:
            db.add(
                DifferenceRow(
                    policy_version_id=shadow.id,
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
    asked = {"principal": ctx.principal, "action": Action.READ, "purpose": requests.DEFAULT_PURPOSE}
    question = {**dict(use), **asked, "data_class": "internal", "is_plain_read": True}
    with ctx.read() as db:
        epoch = current_epoch(db)
        ruling = rules.judge(rules_of(db, epoch), question, suspended=suspended)
    if ruling.outcome is Outcome.DENY:
        raise security.NOT_AUTHORIZED(ruling.reason)
    return epoch


@handles(security.decide_egress)
def decide_egress(ctx: Context, command: requests.DecideEgress) -> EgressDecision:
    with ctx.read() as db:
        if row := EGRESSES.replayed(db, command, principal=ctx.principal):
            return EgressDecision.model_validate(row)
    suspended = outside.is_suspended(ctx, Action.CALL_MODEL)
    with ctx.write(key_lock(ctx, command)) as db:
        earlier = EGRESSES.replayed(db, command, principal=ctx.principal)
        row = earlier or db.add(new_egress(ctx, db, command, suspended))
    return EgressDecision.model_validate(row)


def new_egress(ctx: Context, db: Unit, command: requests.DecideEgress, suspended: bool) -> EgressRow:
    epoch = current_epoch(db)
    in_force = rules_of(db, epoch)
    allowed = [
        place
        for place in command.candidates
        if rules.judge(in_force, egress_question(ctx, command, place), suspended=suspended).outcome is Outcome.ALLOW
    ]
    return EgressRow(
        **key_columns(ctx, command),
        **command.model_dump(include={"data_class", "scope", "purpose"}),
        **dict(epoch),
        allowed=allowed,
        expires_at=ctx.after(command.lifetime_seconds),
    )


def egress_question(ctx: Context, command: requests.DecideEgress, place: Destination) -> rules.Question:
    who = {"principal": ctx.principal, "action": Action.CALL_MODEL, "resource": place.provider}
    return {**dict(command), **dict(place), **who}


@handles(security.verify_egress)
def verify_egress(ctx: Context, use: requests.VerifyEgress) -> EgressDecision:
    with ctx.read() as db:
        row = rules.require_destination(db.find(EgressRow, id=use.egress_decision_id), ctx.principal, use)
        rules.require_allowed(standing(db, row.epoch, row.expires_at))
    return EgressDecision.model_validate(row)


handles.read(security.authorization, AuthorizationRow, show=authorization_now)
handles.page(security.authorizations, AuthorizationRow, show=each_of(authorization_now))
handles.read(security.egress_decision, EgressRow)
