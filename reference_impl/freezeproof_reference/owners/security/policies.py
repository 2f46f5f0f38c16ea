"""Policy versions, and the epoch."""

from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security import requests
from freezeproof_contracts.security.lifecycles import POLICY
from freezeproof_contracts.security.records import PolicyState, PolicyVersion, SecurityEpoch
from freezeproof_reference.kit import Context, Handlers, Unit, require_transition
from freezeproof_reference.owners.security.keys import key_columns, key_of
from freezeproof_reference.owners.security.store import DifferenceRow, EgressDifferenceRow, EpochRow, PolicyRow
from freezeproof_reference.owners.security.terms import Policy

handles = Handlers()
_LOCK = "policies"
POLICIES = key_of(PolicyRow)


def current_epoch(db: Unit) -> SecurityEpoch:
    row = db.find(EpochRow)
    return SecurityEpoch.model_validate(row) if row else SecurityEpoch(epoch=0)


def policy_of(db: Unit, epoch: SecurityEpoch) -> Policy:
    """A policy never changes, so a decision needs no lock: if an activation overtakes it, it is born superseded."""
    return as_policy(db.get(PolicyRow, epoch.policy_version_id)) if epoch.policy_version_id else Policy()


def in_shadow(db: Unit) -> dict[str, Policy]:
    return {row.id: as_policy(row) for row in db.all(PolicyRow, state=PolicyState.SHADOW)}


def as_policy(row: PolicyRow) -> Policy:
    return Policy(row.rules, row.classifications or (), row.audit_floor, row.max_approval_seconds)


@handles(security.propose_policy)
def propose_policy(ctx: Context, command: requests.ProposePolicy) -> PolicyVersion:
    with ctx.write(_LOCK) as db:
        row = POLICIES.replayed(db, command, principal=ctx.principal) or db.add(
            PolicyRow(
                **key_columns(ctx, command),
                number=db.count(PolicyRow) + 1,
                rules=command.rules,
                classifications=command.classifications,
                audit_floor=command.audit_floor,
                max_approval_seconds=command.max_approval_seconds,
                state=PolicyState.SHADOW,
            )
        )
    return PolicyVersion.model_validate(row)


@handles(security.activate_policy)
def activate_policy(ctx: Context, command: requests.PolicyRef) -> SecurityEpoch:
    with ctx.write(_LOCK) as db:
        row = db.get(PolicyRow, command.policy_version_id)
        require_transition(POLICY, row.state, "activate_policy")
        if row.state is PolicyState.SHADOW:
            raise_epoch(db, row)
        return current_epoch(db)


def raise_epoch(db: Unit, policy: PolicyRow) -> None:
    for earlier in db.all(PolicyRow, state=PolicyState.ACTIVE):
        earlier.state = PolicyState.SUPERSEDED
    policy.state = PolicyState.ACTIVE
    db.add(EpochRow(epoch=current_epoch(db).epoch + 1, policy_version_id=policy.id))


@handles(security.retire_policy)
def retire_policy(ctx: Context, command: requests.PolicyRef) -> PolicyVersion:
    with ctx.write(_LOCK) as db:
        row = db.get(PolicyRow, command.policy_version_id)
        require_transition(POLICY, row.state, "retire_policy")
        row.state = PolicyState.RETIRED
    return PolicyVersion.model_validate(row)


@handles(security.epoch)
def epoch(ctx: Context, query: requests.EpochQuery) -> SecurityEpoch:
    with ctx.read() as db:
        return current_epoch(db)


handles.read(security.policy, PolicyRow)
handles.page(security.policies, PolicyRow)
handles.page(security.shadow_differences, DifferenceRow, within=PolicyRow)
handles.page(security.egress_differences, EgressDifferenceRow, within=PolicyRow)
