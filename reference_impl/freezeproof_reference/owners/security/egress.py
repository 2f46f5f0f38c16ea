"""Where data may go."""

from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security import requests
from freezeproof_contracts.security.records import (
    Action,
    Destination,
    EgressDecision,
    Outcome,
    Rule,
)
from freezeproof_reference.kit import Context, Handlers, Unit
from freezeproof_reference.owners.security import outside, rules, terms
from freezeproof_reference.owners.security.keys import key_columns, key_lock, key_of
from freezeproof_reference.owners.security.policies import current_epoch, in_shadow, policy_of
from freezeproof_reference.owners.security.states import standing
from freezeproof_reference.owners.security.store import EgressDifferenceRow, EgressRow

handles = Handlers()
EGRESSES = key_of(EgressRow)


@handles(security.decide_egress)
def decide_egress(ctx: Context, command: requests.DecideEgress) -> EgressDecision:
    with ctx.read() as db:
        if row := EGRESSES.replayed(db, command, principal=ctx.principal):
            return EgressDecision.model_validate(row)
    suspended = outside.is_suspended(ctx, Action.CALL_MODEL)
    with ctx.write(key_lock(ctx, command)) as db:
        earlier = EGRESSES.replayed(db, command, principal=ctx.principal)
        row = earlier or new_egress(ctx, db, command, suspended)
    return EgressDecision.model_validate(row)


def new_egress(ctx: Context, db: Unit, command: requests.DecideEgress, suspended: bool) -> EgressRow:
    epoch = current_epoch(db)
    policy = policy_of(db, epoch)
    allowed, allowing = allowed_places(ctx, policy, command, suspended)
    row = db.add(
        EgressRow(
            **key_columns(ctx, command),
            **command.model_dump(include={"data_class", "scope", "purpose", "matter_id", "sources"}),
            **dict(epoch),
            allowed=allowed,
            classified_as=classes_sent(policy, command) or None,
            expires_at=ctx.after(terms.lifetime(command.lifetime_seconds, allowing)),
        )
    )
    record_differences(db, row, ctx, command, suspended)
    return row


def classes_sent(policy: terms.Policy, command: requests.DecideEgress) -> list[str]:
    return terms.classes_of(policy, command.matter_id, *command.sources or ())


def allowed_places(
    ctx: Context, policy: terms.Policy, command: requests.DecideEgress, suspended: bool
) -> tuple[list[Destination], list[Rule]]:
    """The candidates that may have the data, and the rules that say so."""
    classes = [command.data_class, *classes_sent(policy, command)]
    rulings = {
        place: terms.judge_as(policy, egress_question(ctx, command, place), classes, suspended=suspended)
        for place in command.candidates
    }
    allowed = [place for place in command.candidates if rulings[place].outcome is Outcome.ALLOW]
    return allowed, [rule for each in rulings.values() for rule in each.allowing]


def record_differences(
    db: Unit, decision: EgressRow, ctx: Context, command: requests.DecideEgress, suspended: bool
) -> None:
    for policy_version_id, shadow in in_shadow(db).items():
        allowed, _ = allowed_places(ctx, shadow, command, suspended)
        if allowed != decision.allowed:
            db.add(
                EgressDifferenceRow(
                    policy_version_id=policy_version_id,
                    egress_decision_id=decision.id,
                    enforced_allowed=decision.allowed,
                    shadow_allowed=allowed,
                )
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


handles.read(security.egress_decision, EgressRow)
