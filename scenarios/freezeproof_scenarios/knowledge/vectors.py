"""The vector view, whose embeddings come through the gateway."""

from freezeproof.checks import Stage, call, check
from freezeproof_contracts.knowledge.records import (
    GenerationState,
    KnowledgeGeneration,
    ProcessingSpec,
    RetrievalOutcome,
    View,
)
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.model_gateway.records import Failure
from freezeproof_contracts.problems import INVALID_REQUEST
from freezeproof_contracts.security.records import Action
from freezeproof_contracts.world import index
from freezeproof_faults.world.index import Index
from freezeproof_faults.world.models import Models
from freezeproof_scenarios._named_fields import expect_fields
from freezeproof_scenarios.knowledge import given
from freezeproof_scenarios.knowledge.clauses import (
    expect_exact,
    expect_staged,
    expect_whole,
    items_of,
)
from freezeproof_scenarios.knowledge.texts import LEASE, SURVEY
from freezeproof_scenarios.model_gateway import given as gateway_given
from freezeproof_scenarios.security import given as security_given

_NEEDS_VECTORS = {"required_views": [View.VECTOR]}


@check("knowledge.vector-view")
def vectors_come_from_the_specs_model(s: Stage) -> None:
    through, one_space = s.clause("through-gateway"), s.clause("one-space")
    corpus, models = given.corpus(s, LEASE, SURVEY), s.world(Models)
    gateway_given.embedder(s, "beta", preference=1)
    fields = given.with_vectors(s)
    declaration = given.declaration(s, corpus.matter_id, **fields)
    s.refused("the view needs a model", declaration.but(spec=ProcessingSpec()), INVALID_REQUEST)
    s.refused("and a budget", declaration.but(budget_id=None), INVALID_REQUEST)
    generation = s.call(declaration)

    with s.answer(call(index.write[View.VECTOR]).after, 503, times=1):
        given.built(s, generation)

    held = s.world(Index).held(s.tenant, generation.id, View.VECTOR)
    embedded = sorted(text for each in models.completions() for text in each.embedded)
    chunks = sorted(chunk.text for batch in held for chunk in batch.chunks)
    s.clause("paid-once").expect("each chunk is embedded once, though a write was redone", embedded, equals=chunks)
    expect_whole(s, generation, corpus.documents)
    through.expect(
        "each chunk has the gateway's vector, with its document as the source",
        {c.text: {"vector": c.vector, "sources": [b.document_version_id]} for b in held for c in b.chunks},
        equals=_embedded_by_the_gateway(s),
    )

    s.call(given.activation(s, generation))
    decision = given.readiness(s, corpus.matter_id, **_NEEDS_VECTORS)
    found = s.call(given.retrieval(s, decision, "the roof leaks above the stair"))
    expect_exact(s, found, generation, corpus.documents)
    views = {item.id: item.view for item in items_of(s, generation)}
    best = {
        "source": found.candidates[0].document_version_id,
        "views": sorted(map(views.__getitem__, found.candidates[0].lineage)),
    }
    through.expect(
        "the nearest chunk is found by its vector", best, equals={"source": corpus.ids[1], "views": fields["views"]}
    )
    one_space.expect("no other model is asked", set(gateway_given.called(s)), equals={"alpha"})

    with s.answer(gateway_given.embeddings("alpha").before, 503, times=None):
        needing = s.call(given.retrieval(s, decision, "roof"))
        plain = given.search(s, corpus.matter_id, "roof")
    one_space.expect("not even while that one is down", set(gateway_given.called(s)), equals={"alpha"})
    fallback, down = s.clause("no-silent-fallback"), {"views_unavailable": [View.VECTOR]}
    expect_fields(
        fallback, "a task that needs vectors fails", needing, outcome=RetrievalOutcome.PROVIDER_FAILURE, **down
    )
    expect_fields(fallback, "keywords serve one that does not", plain, outcome=RetrievalOutcome.FOUND, **down)

    other, earlier = s.as_(tenant="tenant-b"), len(models.completions())
    given.staged(other, given.corpus(other, LEASE, SURVEY).matter_id, **given.with_vectors(other))
    anew = sorted(text for each in models.completions()[earlier:] for text in each.embedded)
    s.clause("own-vectors").expect("another tenant's equal text is embedded anew", anew, equals=chunks)


def _embedded_by_the_gateway(s: Stage) -> dict[str, object]:
    """By text. The provider's ledger has the texts, and the gateway's records have the rest."""
    texts: dict[str | None, tuple[str, ...]] = {
        each.attempt_id: each.embedded for each in s.world(Models).completions()
    }
    return {
        text: {"vector": vector, "sources": request.sources}
        for request in s.items(gateway.requests())
        if request.result
        for text, vector in zip(texts[request.result.attempt_id], request.result.vectors or [], strict=True)
    }


@check("knowledge.vector-view")
def an_item_without_vectors_holds_the_build_back(s: Stage) -> None:
    located, bounded = s.clause("failure-located"), s.clause("within-budget")
    corpus, fields = given.corpus(s, LEASE), given.with_vectors(s)

    def failures(generation: KnowledgeGeneration) -> set[tuple[View, str | None]]:
        return {(item.view, item.failure) for item in items_of(s, generation)}

    poor = s.call(
        given.declaration(s, corpus.matter_id, **fields).but(budget_id=gateway_given.budget(s, "0.000000001"))
    )
    s.settle("knowledge")
    bounded.expect("no model is called past the budget", gateway_given.called(s), equals=[])
    wanted = {(View.KEYWORD, None), (View.VECTOR, Failure.BUDGET_EXHAUSTED.value)}
    located.expect("the item has the gateway's failure", failures(poor), equals=wanted)
    ends = [GenerationState.FAILED, GenerationState.PARTLY_BUILT]
    located.expect("and the generation does not stage", given.state_of(s, poor), one_of=ends)

    security_given.deny(s, Action.CALL_MODEL)
    denied = s.call(given.declaration(s, corpus.matter_id, **fields))
    s.work("knowledge")
    wanted = {(View.KEYWORD, None), (View.VECTOR, Failure.EGRESS_DENIED.value)}
    located.expect("so has one whose text may not leave", failures(denied), equals=wanted)
    security_given.allow_all(s)
    if expect_staged(located, denied):
        expect_whole(located, denied, corpus.documents)
