"""Security's work under failed calls and outages."""

from collections.abc import Sequence

from freezeproof.checks import Exchange, Failures, Stage, Write, call
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import OWNER_PREFIX, EnforcementState
from freezeproof_contracts.world import audit, stores
from freezeproof_faults.world.audit import AuditStore
from freezeproof_faults.world.stores import Stores
from freezeproof_scenarios.security import calls, given


def _purging(s: Stage) -> Write:
    subject, world = s.key("letter"), s.world(Stores)

    def purges_the_other_stores() -> bool:
        s.settle("security", until=lambda: set(world.holding(subject)) <= {"objects"})
        return set(world.holding(subject)) <= {"objects"}

    return Write(
        calls.small_purge(s, subject),
        lambda: s.call(security.lifecycle(subject=subject)),
        elsewhere=lambda: {"stores that still hold it": world.holding(subject)},
        starts_work=True,
        outage=call(stores.purge).where(lambda each: each.fields.get("store") == "objects"),
        bystander=purges_the_other_stores,
    )


def _auditing(s: Stage) -> Write:
    given.allow_all(s)
    requirement = s.call(calls.require_audit(s))
    return Write(
        calls.commit_audit(requirement),
        lambda: s.call(security.audit_requirement(requirement_id=requirement.id)),
        elsewhere=lambda: {"entries": sum(each.sent.tenant == s.tenant for each in s.world(AuditStore).entries())},
        outage=call(audit.append),
        bystander=lambda: s.call(calls.authorize(s)).state == "allowed",
    )


def _setback(s: Stage, write: Write, failed: Sequence[Exchange]) -> str | None:
    if write.call.operation not in (security.decide_lifecycle, security.retry_purge):
        return None
    subject = write.call.payload()["subject"]
    facts, holding = s.call(security.lifecycle(subject=subject)).enforcement, s.world(Stores).holding(subject)
    unreached = {each.fields.get("store") for each in failed if each.party == Stores.name}
    unreached |= {OWNER_PREFIX + each.party for each in failed}
    for each in facts:
        is_done = each.state is EnforcementState.ENFORCED and each.store not in holding
        if not (is_done or (each.state is EnforcementState.FAILED and each.store in unreached)):
            return None
    if all(each.state is EnforcementState.ENFORCED for each in facts):
        return None
    s.call(security.retry_purge(subject=subject))
    s.settle("security")
    purged = s.call(security.lifecycle(subject=subject)).purge_complete and not s.world(Stores).holding(subject)
    return "a failed purge, until it is retried" if purged else None


FAILURES = Failures(work={"a purge": _purging, "an audit record": _auditing}, setback=_setback)
