"""Builds that would take more than their tenant or their provider may."""

from freezeproof.checks import Stage, call, check
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.knowledge.operations import (
    OVER_QUOTA,
)
from freezeproof_contracts.knowledge.records import (
    View,
)
from freezeproof_contracts.world import index
from freezeproof_scenarios.knowledge import given
from freezeproof_scenarios.knowledge.clauses import (
    items_of,
)
from freezeproof_scenarios.knowledge.texts import CHINESE_LEASE, LEASE, NOTICE, SURVEY


@check("knowledge.quotas")
def a_build_past_a_quota_waits_for_room(s: Stage) -> None:
    tenant, provider = s.clause("tenant"), s.clause("provider")
    matter, size = given.corpus(s, CHINESE_LEASE).matter_id, len(CHINESE_LEASE)
    s.call(knowledge.set_quota(max_characters=3 * size))
    s.call(given.declaration(s, matter, views=given.TEXT_VIEWS))
    s.call(given.declaration(s, matter, provider="second"))
    excess = given.declaration(s, matter)

    tenant.expect("each view of each build counts", s.call(knowledge.quota()).characters, equals=3 * size)
    problem = tenant.refused("a build past the tenant's quota is refused", excess, OVER_QUOTA)
    tenant.expect("with `retry_after_seconds`", problem.retry_after_seconds is not None)
    tenant.expect("and is not kept", len(s.items(knowledge.generations(matter_id=matter))), equals=2)
    other = tenant.as_(tenant="tenant-b")
    other.call(given.declaration(other, given.corpus(other, LEASE).matter_id, views=given.TEXT_VIEWS))
    s.settle("knowledge")
    given.built(tenant, tenant.call(excess))

    s.call(knowledge.set_quota())
    s.call(knowledge.set_quota(provider="main", max_characters=size))
    provider.call(given.declaration(s, matter, provider="second"))
    provider.call(given.declaration(s, matter))
    for named in (None, "main"):
        full = given.declaration(s, matter, provider=named)
        provider.refused("a build past its provider's quota is refused", full, OVER_QUOTA)
    provider.call(given.declaration(s, matter, provider="second"))


@check("knowledge.quotas")
def spare_workers_wait(s: Stage) -> None:
    s, write = s.clause("workers"), call(index.write[View.KEYWORD])
    s.call(knowledge.set_quota(max_workers=1))
    generation = s.call(given.declaration(s, given.corpus(s, LEASE, SURVEY, NOTICE).matter_id))

    with s.hold(write.before, times=None) as held:
        first = s.start(lambda: s.work("knowledge", worker="first"))
        held.reached()
        second = s.start(lambda: s.work("knowledge", worker="second"))
        second.settle()
        s.expect("one write is under way, and no other begins", held.count, equals=1)
    first.result()
    second.result()

    given.built(s, generation)
    s.expect("waiting uses up no attempt", {item.attempts for item in items_of(s, generation)}, equals={1})
