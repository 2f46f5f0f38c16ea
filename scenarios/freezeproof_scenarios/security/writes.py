"""Each writing operation of security, killed at every boundary."""

from collections.abc import Callable
from typing import Any

from freezeproof.checks import Stage, Write, sweep
from freezeproof_contracts.operations import AnyOperation, Call
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import ApprovalDecision, Outcome, Rule
from freezeproof_faults.world.audit import AuditStore
from freezeproof_faults.world.stores import Stores
from freezeproof_scenarios.security import calls, given, outages
from freezeproof_scenarios.security.population import populate

_DENY_ALL = Rule(effect=Outcome.DENY)


def _deciding(make: Callable[[Stage], Call[Any]], principal: str | None = None) -> Callable[[Stage], Write]:
    """For an operation on policies, decisions, approvals or leases."""

    def situation(s: Stage) -> Write:
        given.allow_all(s)
        lists: list[Call[Any]] = [
            security.policies(),
            security.authorizations(),
            security.approvals(),
            security.secret_leases(),
        ]

        def records() -> object:
            return {"epoch": s.call(security.epoch()), **{each.operation.name: s.items(each) for each in lists}}

        return Write(make(s), records, principal=principal)

    return situation


def _granted(s: Stage) -> ApprovalDecision:
    return s.as_("approver").call(calls.grant(s, s.call(calls.request_approval(s))))


def _activating(s: Stage) -> Call[Any]:
    """It also ends an allow, a grant and a lease."""
    s.call(calls.authorize(s))
    s.call(calls.lease(s))
    _granted(s)
    return security.activate_policy(policy_version_id=s.call(calls.propose(s, _DENY_ALL)).id)


def _asking_anew(s: Stage) -> Call[Any]:
    """It also ends the grant for the action's earlier hash."""
    return calls.request_approval(s, action_id=_granted(s).action_id, action_hash=calls.OTHER_HASH)


_DECISIONS: dict[AnyOperation, Callable[[Stage], Call[Any]]] = {
    security.propose_policy: lambda s: calls.propose(s, _DENY_ALL),
    security.activate_policy: _activating,
    security.retire_policy: lambda s: security.retire_policy(policy_version_id=s.call(calls.propose(s)).id),
    security.authorize: calls.authorize,
    security.revoke_authorization: lambda s: security.revoke_authorization(
        authorization_id=s.call(calls.authorize(s)).id
    ),
    security.request_approval: _asking_anew,
    security.submit_approval: lambda s: security.submit_approval(
        approval_id=s.call(calls.request_approval(s, submit=False)).id
    ),
    security.decide_egress: calls.decide_egress,
    security.lease_secret: calls.lease,
    security.use_lease: lambda s: calls.use(s.call(calls.lease(s, use_now=False))),
    security.revoke_lease: lambda s: security.revoke_lease(lease_id=s.call(calls.lease(s)).id),
    security.require_audit: calls.require_audit,
}
_APPROVERS: dict[AnyOperation, Callable[[Stage], Call[Any]]] = {
    security.decide_approval: lambda s: calls.grant(s, s.call(calls.request_approval(s))),
    security.revoke_approval: lambda s: security.revoke_approval(approval_id=_granted(s).id),
}


def _commit_audit(s: Stage) -> Write:
    given.allow_all(s)
    requirement = s.call(calls.require_audit(s))
    return Write(
        calls.commit_audit(requirement),
        lambda: s.call(security.audit_requirement(requirement_id=requirement.id)),
        elsewhere=lambda: sum(each.sent.tenant == s.tenant for each in s.world(AuditStore).entries()),
    )


def _purging(s: Stage, subject: str, call: Call[Any]) -> Write:
    def records() -> object:
        decisions = s.items(security.lifecycle_decisions(subject=subject))
        return {"decisions": decisions, "summary": s.call(security.lifecycle(subject=subject))}

    return Write(call, records, elsewhere=lambda: s.world(Stores).holding(subject), starts_work=True)


def _decide_lifecycle(s: Stage) -> Write:
    subject = s.key("letter")
    s.call(calls.decide_lifecycle(s, subject))
    return _purging(s, subject, calls.small_purge(s, subject))


def _retry_purge(s: Stage) -> Write:
    subject, world = s.key("letter"), s.world(Stores)
    for store in ("objects", "search"):
        world.refuse(store)
    s.call(calls.small_purge(s, subject))
    s.work("security")
    for store in ("objects", "search"):
        world.mend(store)
    return _purging(s, subject, security.retry_purge(subject=subject))


SWEEP = sweep(
    "security.model",
    {
        **{operation: _deciding(make) for operation, make in _DECISIONS.items()},
        **{operation: _deciding(make, "approver") for operation, make in _APPROVERS.items()},
        security.commit_audit: _commit_audit,
        security.decide_lifecycle: _decide_lifecycle,
        security.retry_purge: _retry_purge,
    },
    populate=populate,
    failures=outages.FAILURES,
)
