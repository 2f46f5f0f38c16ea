"""Mistakes in changing policies, and in asking the policy source."""

from dataclasses import replace
from typing import Any

from freezeproof_contracts.problems import UNAVAILABLE, Refusal
from freezeproof_contracts.security.records import (
    Action,
    Outcome,
    PolicyState,
    SecurityEpoch,
)
from freezeproof_mutants import Original, mutant
from freezeproof_mutants.owners.security.shortcuts import memory
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.security import (
    authorizations,
    outside,
    policies,
)
from freezeproof_reference.owners.security.store import (
    AuthorizationRow,
    EpochRow,
    PolicyRow,
)


@mutant(
    "security.revocation-keeps-history/past-unchanged",
    replaces=policies.raise_epoch,
    violates="the past decision reads as before, under its own policy version",
)
def activation_moves_old_decisions(original: Original, db: Unit, policy: PolicyRow) -> None:
    """A new policy is applied to past decisions too, which then name it as their own."""
    original(db, policy)
    for row in db.all(AuthorizationRow):
        row.policy_version_id = policy.id


@mutant(
    "security.revocation-keeps-history/epoch-rises",
    replaces=policies.raise_epoch,
    violates="the epoch rises by one each time",
)
def activation_reuses_the_epoch(original: Original, db: Unit, policy: PolicyRow) -> None:
    """The tenant has one epoch record, and an activation only points it at the new policy."""
    if current := db.find(EpochRow):
        db.get(PolicyRow, current.policy_version_id).state = PolicyState.SUPERSEDED
        policy.state, current.policy_version_id = PolicyState.ACTIVE, policy.id
    else:
        original(db, policy)


@mutant("security.shadow-policy/enforces-nothing", replaces=policies.policy_of, violates="it denies nothing")
def shadow_denials_are_enforced(original: Original, db: Unit, epoch: SecurityEpoch) -> Any:
    """To be on the safe side, a deny rule in shadow already counts."""
    shadowed = (rule for each in db.all(PolicyRow, state=PolicyState.SHADOW) for rule in each.rules)
    active = original(db, epoch)
    return replace(active, rules=[*active.rules, *(rule for rule in shadowed if rule.effect == "deny")])


@mutant(
    "security.shadow-policy/differences-recorded",
    replaces=authorizations.record_differences,
    violates="its differences, and no agreement, are recorded",
)
def shadow_is_asked_only_after_an_allow(original: Original, db: Unit, decision: AuthorizationRow, *args: Any) -> None:
    """A deny returns early, so nothing shows what a policy in shadow would newly allow."""
    if decision.outcome is Outcome.ALLOW:
        original(db, decision, *args)


@mutant(
    "security.policy-outage/high-risk-refused",
    replaces=outside.is_suspended,
    violates="with the policy source unreachable, high risk is refused",
)
def outage_fails_open(original: Original, ctx: Context, action: Action) -> Any:
    """With no answer from the policy source, the principal is taken to be in good standing."""
    try:
        return original(ctx, action)
    except Refusal:
        return False


@mutant(
    "security.policy-outage/works-again",
    replaces=outside.is_suspended,
    violates="a valid security.authorize succeeds",
    refuses=UNAVAILABLE,
)
def breaker_never_closes(original: Original, ctx: Context, action: Action) -> Any:
    """After one failure the policy source is not asked again, and nothing resets that."""
    if "broken" in memory:
        raise UNAVAILABLE("the policy source is down")
    try:
        return original(ctx, action)
    except Refusal:
        memory["broken"] = True
        raise
