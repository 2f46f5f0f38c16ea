"""Leases on secrets. Security asks the vault only for version names, so it never sees a secret."""

from freezeproof_contracts.problems import UNAVAILABLE
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security import requests
from freezeproof_contracts.security.lifecycles import LEASE
from freezeproof_contracts.security.records import Action, LeaseState, Outcome, SecretLease
from freezeproof_contracts.world.vault import CurrentVersion
from freezeproof_reference.kit import Context, Handlers, Unit, require_transition
from freezeproof_reference.owners.security import outside, rules, terms
from freezeproof_reference.owners.security.keys import key_columns, key_of
from freezeproof_reference.owners.security.policies import current_epoch, policy_of
from freezeproof_reference.owners.security.states import each_of, lease_now
from freezeproof_reference.owners.security.store import LeaseRow

handles = Handlers()
_LOCK = "secret-leases"  # One for the tenant, since a lease takes a key and may also revoke its credential's others.
LEASES = key_of(LeaseRow)


@handles(security.lease_secret)
def lease_secret(ctx: Context, command: requests.LeaseSecret) -> SecretLease:
    with ctx.read() as db:
        if row := LEASES.replayed(db, command, principal=ctx.principal):
            return lease_now(db, row)
    # The vault is asked last, so that a caller who may not have a credential cannot learn whether it exists.
    epoch = allowing_epoch(ctx, command)
    current = outside.current_version(ctx, command.credential)
    with ctx.write(_LOCK) as db:
        earlier = LEASES.replayed(db, command, principal=ctx.principal)
        return lease_now(db, earlier or issue(ctx, db, command, epoch, current))


def allowing_epoch(ctx: Context, command: requests.LeaseSecret) -> int:
    suspended = outside.is_suspended(ctx, Action.LEASE_SECRET)
    with ctx.read() as db:
        epoch = current_epoch(db)
        ruling = ruling_on(ctx, policy_of(db, epoch), command, suspended)
    if ruling.outcome is Outcome.DENY:
        raise security.NOT_AUTHORIZED(ruling.reason)
    return epoch.epoch


def ruling_on(ctx: Context, policy: terms.Policy, command: requests.LeaseSecret, suspended: bool) -> rules.Ruling:
    question = {
        "principal": ctx.principal,
        "action": Action.LEASE_SECRET,
        "resource": command.credential,
        "purpose": command.purpose,
    }
    classes = ["secret", *terms.classes_of(policy, command.credential)]
    return terms.judge_as(policy, question, classes, suspended=suspended)


def issue(ctx: Context, db: Unit, command: requests.LeaseSecret, epoch: int, current: CurrentVersion) -> LeaseRow:
    in_force = current_epoch(db)
    if in_force.epoch != epoch:  # A caller may use a new lease unchecked, so none is born revoked.
        raise UNAVAILABLE("the epoch rose while the vault was asked; send the call again")
    revoke_rotated(db, command.credential, current)
    allowing = ruling_on(ctx, policy_of(db, in_force), command, False).allowing
    return db.add(
        LeaseRow(
            **key_columns(ctx, command),
            **command.model_dump(include={"credential", "consumer", "operation_class"}),
            credential_version=current.version,
            rotation_epoch=current.rotation_epoch,
            epoch=epoch,
            expires_at=ctx.after(terms.lifetime(command.lifetime_seconds, allowing)),
            state=LeaseState.ACTIVE if command.use_now else LeaseState.ISSUED,
        )
    )


def revoke_rotated(db: Unit, credential: str, current: CurrentVersion) -> None:
    older = (LeaseRow.rotation_epoch < current.rotation_epoch, LeaseRow.expires_at > db.now)
    for row in db.all(LeaseRow, *older, credential=credential):
        if LEASE.allows(lease_now(db, row).state, "rotate"):
            row.state, row.revoked_at, row.revocation_reason = LeaseState.REVOKED, db.now, "the secret rotated"


@handles(security.use_lease)
def use_lease(ctx: Context, use: requests.UseLease) -> SecretLease:
    with ctx.read() as db:
        lease = lease_now(db, rules.require_same_consumer(db.find(LeaseRow, id=use.lease_id), ctx.principal, use))
    rules.require_unrotated(lease, outside.current_version(ctx, lease.credential))
    with ctx.write(_LOCK) as db:
        row = db.get(LeaseRow, lease.id)
        rules.require_live_lease(lease_now(db, row))
        row.state = LeaseState.ACTIVE
    return SecretLease.model_validate(row)


@handles(security.revoke_lease)
def revoke_lease(ctx: Context, command: requests.RevokeLease) -> SecretLease:
    with ctx.write(_LOCK) as db:
        row = db.get(LeaseRow, command.lease_id)
        lease = lease_now(db, row)
        require_transition(LEASE, lease.state, "revoke_lease")
        if lease.state is LeaseState.REVOKED:
            return lease
        row.state, row.revoked_at, row.revocation_reason = LeaseState.REVOKED, db.now, command.reason
    return SecretLease.model_validate(row)


handles.read(security.secret_lease, LeaseRow, show=lease_now)
handles.page(security.secret_leases, LeaseRow, show=each_of(lease_now))
