"""Each writing operation of knowledge, killed at every boundary."""

from typing import Any

from freezeproof.checks import Stage, Write, sweep
from freezeproof_contracts.ids import GenerationId, MatterId
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.operations import Call
from freezeproof_faults.world.index import Index
from freezeproof_scenarios.domain.given import LEASE
from freezeproof_scenarios.knowledge import given, outages
from freezeproof_scenarios.knowledge.population import populate
from freezeproof_scenarios.knowledge.texts import CHINESE_LEASE


def _write(s: Stage, matter: MatterId, call: Call[Any], *, starts_work: bool = False) -> Write:
    listing = knowledge.generations(matter_id=matter)

    def items(generation: GenerationId) -> object:
        """Those of one declaration are equally old, so their order may follow their random ids."""
        listed = s.items(knowledge.items(generation_id=generation))
        if starts_work and not s.description("knowledge").workers_pausable:  # A kill costs the workers their leases.
            listed = [each.model_copy(update={"fence": 0}) for each in listed]
        return sorted(listed, key=lambda each: (each.source_hash, each.view, each.locator.start))

    def records() -> object:
        generations = s.items(listing)
        return {
            "pointer": s.call(knowledge.serving(matter_id=matter)),
            "generations": generations,
            "items": [items(each.id) for each in generations],
        }

    def batches() -> object:
        return [len(s.world(Index).held(s.tenant, each.id)) for each in s.items(listing) if each.state != "cancelled"]

    return Write(call, records, elsewhere=batches, starts_work=starts_work)


def _served(s: Stage) -> MatterId:
    return given.serving(s, given.corpus(s, LEASE).matter_id).matter_id


def _declare(s: Stage) -> Write:
    matter = given.corpus(s, LEASE, CHINESE_LEASE).matter_id
    return _write(s, matter, given.declaration(s, matter), starts_work=True)


def _cancel(s: Stage) -> Write:
    matter = given.corpus(s, LEASE, CHINESE_LEASE).matter_id
    return _write(s, matter, knowledge.cancel(generation_id=s.call(given.declaration(s, matter)).id))


def _activate(s: Stage) -> Write:
    matter = _served(s)
    return _write(s, matter, given.activation(s, given.staged(s, matter)))


def _decide_readiness(s: Stage) -> Write:
    matter = _served(s)
    return _write(s, matter, knowledge.decide_readiness(idempotency_key=s.key(), matter_id=matter))


def _retrieve(s: Stage) -> Write:
    matter = _served(s)
    return _write(s, matter, given.retrieval(s, given.readiness(s, matter), "written notice"))


SWEEP = sweep(
    "knowledge.model",
    {
        knowledge.declare: _declare,
        knowledge.cancel: _cancel,
        knowledge.activate: _activate,
        knowledge.decide_readiness: _decide_readiness,
        knowledge.retrieve: _retrieve,
    },
    populate=populate,
    failures=outages.FAILURES,
)
