"""Knowledge's work under failed calls and outages."""

from collections.abc import Sequence

from freezeproof.checks import Exchange, Failures, Stage, Write, call
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.knowledge.records import GenerationState, ItemState, Reason, RetrievalOutcome, View
from freezeproof_contracts.world import index
from freezeproof_faults.world.index import Index
from freezeproof_scenarios.domain.given import LEASE
from freezeproof_scenarios.knowledge import given


def _building(s: Stage) -> Write:
    matter = given.corpus(s, LEASE).matter_id
    listing = knowledge.generations(matter_id=matter)

    def ending() -> object:
        built = s.items(listing)
        return {
            "generations": [each.state for each in built],
            "items": [item.state for each in built for item in s.items(knowledge.items(generation_id=each.id))],
            "batches": [len(s.world(Index).held(s.tenant, each.id, view)) for each in built for view in View],
        }

    def builds_without_the_graph() -> bool:
        other = s.call(given.declaration(s, given.corpus(s, LEASE).matter_id, views=[View.KEYWORD]))
        s.settle("knowledge", until=lambda: given.state_of(s, other) is GenerationState.STAGED)
        return given.state_of(s, other) is GenerationState.STAGED

    return Write(
        given.declaration(s, matter, views=given.TEXT_VIEWS),
        lambda: s.items(listing),
        ending=ending,
        starts_work=True,
        outage=call(index.write[View.GRAPH]),
        bystander=builds_without_the_graph,
    )


def _setback(s: Stage, write: Write, failed: Sequence[Exchange]) -> str | None:
    """An answer that says that the index was away is stored, and a new key then gets a whole one."""
    operation, lacks_index = write.call.operation, any(each.party == Index.name for each in failed)
    if operation is knowledge.decide_readiness and lacks_index:
        first, second = s.call(write.call), s.call(write.call.but(idempotency_key=s.key()))
        said = {gap.reason for gap in first.missing} == {Reason.VIEW_UNAVAILABLE}
        return "not ready, since a view was unavailable" if said and not second.missing else None
    if operation is knowledge.retrieve and lacks_index:
        first, second = s.call(write.call), s.call(write.call.but(idempotency_key=s.key()))
        said = first.outcome is RetrievalOutcome.PROVIDER_FAILURE and not first.candidates
        return "a provider failure" if said and second.candidates else None
    if operation is knowledge.declare and len(failed) >= s.limits.max_attempts:
        generation = s.call(knowledge.generation(generation_id=s.call(write.call).id))
        items = {each.state for each in s.items(knowledge.items(generation_id=generation.id))}
        ended = generation.state in (GenerationState.FAILED, GenerationState.PARTLY_BUILT)
        if ended and ItemState.FAILED in items and items <= {ItemState.FAILED, ItemState.DONE}:
            return "not built, with an item's attempts used up"
    return None


FAILURES = Failures(work={"the build of two views": _building}, setback=_setback)
