"""Another build opens knowledge's store."""

from freezeproof.checks import Stage, check
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.knowledge.records import GenerationState, ProcessingSpec
from freezeproof_contracts.problems import KEY_CONFLICT
from freezeproof_faults.world.index import Index
from freezeproof_scenarios.knowledge import given
from freezeproof_scenarios.knowledge.clauses import (
    expect_serves,
    expect_staged,
    expect_whole,
    items_of,
    places,
    pointer_of,
)
from freezeproof_scenarios.knowledge.texts import CHINESE_LEASE, LEASE


@check("knowledge.upgrade")
def generations_read_serve_and_finish_as_before(s: Stage) -> None:
    corpus = given.corpus(s, LEASE, CHINESE_LEASE)
    superseded = given.serving(s, corpus.matter_id)
    serving = given.staged(s, corpus.matter_id, spec=ProcessingSpec(chunk_size=60))
    activation = given.activation(s, serving)
    activated = s.call(activation)
    question = knowledge.decide_readiness(idempotency_key=s.key(), matter_id=corpus.matter_id)
    decision = s.call(question)
    retrieval = given.retrieval(s, decision, "deposit 押金")
    found = s.call(retrieval)
    s.require("the query finds something", found.candidates)
    s.world(Index).refuse(document=corpus.ids[1])
    declaration = given.declaration(s, corpus.matter_id, spec=ProcessingSpec(chunk_size=30))
    half_built = s.call(declaration)
    s.work("knowledge")
    s.world(Index).behave()
    s.require("one generation is half built", given.state_of(s, half_built) is GenerationState.PROCESSING)

    def stored() -> dict[str, object]:
        return {
            "generations": s.items(knowledge.generations(matter_id=corpus.matter_id)),
            "items": {item.id: item for each in (superseded, serving, half_built) for item in items_of(s, each)},
            "manifests": [s.call(knowledge.manifest(generation_id=each.id)) for each in (superseded, serving)],
            "pointer": pointer_of(s, corpus.matter_id),
            "readiness": s.call(knowledge.readiness(readiness_id=decision.id)),
            "retrieval": s.call(knowledge.retrieval(retrieval_id=found.id)),
        }

    before = stored()

    s.upgrade()

    same, unchanged, finishes = map(s.clause, ("read-as-before", "retrieval-unchanged", "half-built-finishes"))
    same.expect("all read as before, under their own hash algorithm", stored(), equals=before)
    keyed = {"activation": activation, "readiness": question, "retrieval": retrieval}
    same.expect(
        "old keys replay",
        {"declaration": same.call(declaration).id, **{name: same.call(each) for name, each in keyed.items()}},
        equals={"declaration": half_built.id, "activation": activated, "readiness": decision, "retrieval": found},
    )
    same.refused("and still conflict with another spec", declaration.but(spec=ProcessingSpec()), KEY_CONFLICT)
    again = unchanged.call(retrieval.but(idempotency_key=s.key()))
    unchanged.expect("retrieval is unchanged under the old decision", places(again), equals=places(found))
    unchanged.expect("and under a new one", expect_serves(unchanged, serving, corpus.documents), equals=places(found))
    if expect_staged(finishes, half_built):
        expect_whole(finishes, half_built, corpus.documents)
        finishes.call(given.activation(s, half_built))
        expect_serves(finishes, half_built, corpus.documents)
