"""Set-up that other checks need from security."""

from typing import Any

from freezeproof.checks import Stage
from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.ids import ActionId, ToolVersionId
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import (
    Action,
    ApprovalDecision,
    AuthorizationDecision,
    LifecycleDecision,
    LifecycleSummary,
    Outcome,
    Rule,
    SecurityEpoch,
)
from freezeproof_faults.world.policy import PolicySource
from freezeproof_scenarios.security import calls


def activated(s: Stage, *rules: Rule, **more: Any) -> SecurityEpoch:
    """Activate a policy of exactly these rules. `more` are its other fields."""
    proposed = s.call(security.propose_policy(idempotency_key=s.key(), rules=list(rules), **more))
    return s.call(security.activate_policy(policy_version_id=proposed.id))


def policy(s: Stage, *rules: Rule, **more: Any) -> SecurityEpoch:
    """Activate a policy that allows everything, but for these rules."""
    return activated(s, Rule(effect=Outcome.ALLOW), *rules, **more)


def allow_all(s: Stage) -> SecurityEpoch:
    return policy(s)


def deny(s: Stage, action: Action | None = None, resource: str | None = None) -> SecurityEpoch:
    """Revoke some access, which raises the epoch. It replaces any earlier denial."""
    return policy(s, Rule(effect=Outcome.DENY, action=action, resource=resource))


def new_epoch(s: Stage) -> SecurityEpoch:
    """Change the rules in a way that touches nothing in use."""
    return deny(s, resource=s.key("unrelated"))


def allow(s: Stage, action: Action, resource: str) -> AuthorizationDecision:
    """A fresh allow for the stage's principal."""
    decision = s.call(security.authorize(idempotency_key=s.key(), action=action, resource=resource))
    s.require(f"the policy allows {action}", decision.outcome is Outcome.ALLOW)
    return decision


def granted_approval(s: Stage, action_id: str) -> ApprovalDecision:
    """A grant, in force, for a made-up action."""
    asking = security.request_approval(
        idempotency_key=s.key(),
        action_id=ActionId(action_id),
        action_hash=TEXT_HASH.of({"text": action_id}),
        tool_version_id=ToolVersionId("tool-version-1"),
        operation="file",
        target="registry",
    )
    granting = security.decide_approval(idempotency_key=s.key(), approval_id=s.call(asking).id, outcome=Outcome.ALLOW)
    return s.as_("approver").call(granting)


def suspend(s: Stage, principal: str | None = None) -> None:
    """The policy source suspends a principal: by default, the stage's."""
    s.world(PolicySource).suspend(principal or s.principal)


def reinstate(s: Stage, principal: str | None = None) -> None:
    s.world(PolicySource).reinstate(principal or s.principal)


def seal(s: Stage, subject: str) -> LifecycleDecision:
    """The subject may no longer be recalled. Nothing is erased."""
    return s.call(calls.decide_lifecycle(s, subject, may_be_recalled=False))


def unseal(s: Stage, subject: str) -> LifecycleDecision:
    return s.call(calls.decide_lifecycle(s, subject))


def order_purge(s: Stage, subject: str) -> LifecycleDecision:
    """The subject is barred at once. Nothing is erased until security works."""
    return s.call(calls.purge(s, subject))


def purge(s: Stage, subject: str) -> LifecycleSummary:
    """Order a purge, and let security ask each store and owner once. The reply says whether it is complete."""
    order_purge(s, subject)
    s.work("security")
    return s.call(security.lifecycle(subject=subject))
