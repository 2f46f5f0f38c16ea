"""Each writing operation of knowledge, killed at every boundary."""

from dataclasses import replace
from typing import Any

from freezeproof.checks import Stage, Write, sweep
from freezeproof_contracts.ids import GenerationId, MatterId
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.knowledge.records import GenerationState
from freezeproof_contracts.operations import Call
from freezeproof_contracts.versions import V2, since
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


def _roll_back(s: Stage) -> Write:
    matter = given.serving(s, _served(s)).matter_id
    return _write(s, matter, given.rollback(s, matter))


def _retire(s: Stage) -> Write:
    old = given.serving(s, given.corpus(s, LEASE).matter_id)
    given.serving(s, old.matter_id)

    def is_retiring() -> bool:
        return s.call(knowledge.generation(generation_id=old.id)).state is GenerationState.RETIRING

    return replace(_write(s, old.matter_id, knowledge.retire(generation_id=old.id)), midway=is_retiring)


def _set_profile(s: Stage) -> Write:
    matter = _served(s)
    write = _write(s, matter, knowledge.set_profile(matter_id=matter, withdrawn_revisions=["1"]))
    return replace(write, records=lambda: [write.records(), s.call(knowledge.profile(matter_id=matter))])


def _set_quota(s: Stage) -> Write:
    return Write(knowledge.set_quota(max_characters=1000, max_workers=2), lambda: s.call(knowledge.quota()))


def _erase(s: Stage) -> Write:
    """Its steps show in no record of a generation, so it may take as many as it likes."""
    corpus = given.corpus(s, LEASE, CHINESE_LEASE)
    given.serving(s, corpus.matter_id)
    return replace(_write(s, corpus.matter_id, knowledge.erase(subject=corpus.ids[0])), midway=lambda: False)


@since(V2)
def _declare_with_vectors(s: Stage) -> Write:
    matter = given.corpus(s, LEASE).matter_id
    return _write(s, matter, given.declaration(s, matter, **given.with_vectors(s)), starts_work=True)


SWEEP = sweep(
    "knowledge.model",
    {
        knowledge.declare: _declare,
        knowledge.cancel: _cancel,
        knowledge.activate: _activate,
        knowledge.decide_readiness: _decide_readiness,
        knowledge.retrieve: _retrieve,
        knowledge.roll_back: _roll_back,
        knowledge.retire: _retire,
        knowledge.set_profile: _set_profile,
        knowledge.set_quota: _set_quota,
        knowledge.erase: _erase,
    },
    forms={knowledge.declare: [_declare_with_vectors]},
    populate=populate,
    failures=outages.FAILURES,
)
