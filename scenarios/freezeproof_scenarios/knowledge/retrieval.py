"""Retrievals that are late, repeated, or answered by a corrupt index."""

from collections.abc import Callable

from freezeproof.checks import Stage, call, check
from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.knowledge.operations import STALE_READINESS
from freezeproof_contracts.knowledge.records import (
    GenerationState,
    ProcessingSpec,
    Readiness,
    Reason,
    RetrievalOutcome,
    View,
)
from freezeproof_contracts.problems import KEY_CONFLICT, NOT_FOUND
from freezeproof_contracts.world import index
from freezeproof_contracts.world.index import WriteBatch
from freezeproof_faults.world.index import Index
from freezeproof_scenarios._moved import moved
from freezeproof_scenarios._named_fields import expect_fields
from freezeproof_scenarios.knowledge import given
from freezeproof_scenarios.knowledge.clauses import (
    coverage,
    expect_exact,
    expect_serves,
    expect_staged,
    places,
    sources,
    without_excerpts,
)
from freezeproof_scenarios.knowledge.texts import CHINESE_LEASE, LEASE, NOTICE, SURVEY

Damage = Callable[[Index, WriteBatch], None]


@check("knowledge.late-retrieval")
def late_candidates_name_the_generation_that_was_searched(s: Stage) -> None:
    names_old = s.clause("names-old-generation")
    corpus = given.corpus(s, LEASE, CHINESE_LEASE)
    old = given.serving(s, corpus.matter_id)
    new = given.staged(s, corpus.matter_id, spec=ProcessingSpec(chunk_size=20))
    decision, activation = given.readiness(s, corpus.matter_id), given.activation(s, new)
    on_time = s.call(given.retrieval(s, decision, "押金 deposit"))
    retrieval = given.retrieval(s, decision, "deposit 押金")

    with s.hold(call(index.search[View.KEYWORD]).after) as held:
        late = s.start(retrieval)
        held.reached()
        switch = s.start(activation)
        s.require("the generation is superseded while the retrieval waits", switch.finishes())
        s.succeeded(activation, switch.result())
    found = names_old.succeeded(retrieval, late.result())

    expect_exact(names_old, found, old, corpus.documents)
    names_old.expect("they are the old generation's chunks", places(found), equals=places(on_time))
    stored = s.call(knowledge.retrieval(retrieval_id=found.id))
    names_old.expect("and are stored so", stored, equals=without_excerpts(found))
    s.expect("the old generation stays superseded", given.state_of(s, old), equals=GenerationState.SUPERSEDED)
    expect_serves(s, new, corpus.documents)


@check("knowledge.stale-cache")
def a_repeated_query_follows_generation_scope_tenant_and_epoch(s: Stage) -> None:
    fresh = s.clause("earlier-result-not-served")
    corpus = given.corpus(s, LEASE, SURVEY, NOTICE)
    lease, survey, notice = corpus.ids
    given.serving(s, corpus.matter_id)
    decision = given.readiness(s, corpus.matter_id)
    asked = given.retrieval(s, decision, "tenant")
    first = s.call(asked)
    s.expect("the query finds all three documents", sources(first), equals={lease, survey, notice})

    narrow = given.readiness(s, corpus.matter_id, document_version_ids=[survey])
    fresh.expect("after the scope changes", sources(s.call(given.retrieval(s, narrow, "tenant"))), equals={survey})
    fresh.refused("even under the same key", asked.but(readiness_id=narrow.id), KEY_CONFLICT)

    other, stranger = s.as_(tenant="tenant-b"), fresh.as_(tenant="tenant-b")
    theirs = given.corpus(other, NOTICE)
    given.serving(other, theirs.matter_id)
    stranger.refused("another tenant cannot use the decision", asked, NOT_FOUND)
    stranger.refused("or read the result", knowledge.retrieval(retrieval_id=first.id), NOT_FOUND)
    same_key = asked.but(readiness_id=given.readiness(other, theirs.matter_id).id)
    fresh.expect("after the tenant changes", sources(stranger.call(same_key)), equals=set(theirs.ids))

    given.forbid(s, notice)
    narrowed = s.call(given.retrieval(s, decision, "tenant"))
    fresh.expect("after the epoch changes", sources(narrowed), equals={lease, survey})
    given.forbid(s)
    decision = given.readiness(s, corpus.matter_id)  # Of this epoch, so that only its generation will be out of date.

    new = given.serving(s, corpus.matter_id, spec=ProcessingSpec(chunk_size=20))
    fresh.refused(
        "after the generation changes, the old decision is refused",
        given.retrieval(s, decision, "tenant"),
        STALE_READINESS,
    )
    fresh.refused("and no longer holds", knowledge.verify_readiness(readiness_id=decision.id), STALE_READINESS)
    expect_exact(fresh, given.search(s, corpus.matter_id, "tenant"), new, corpus.documents)
    searched = {search.generation_id for _, search in s.world(Index).searches}
    fresh.expect("under a new one, the index is asked about the new generation", new.id in searched)


@check("knowledge.stale-cache")
def each_query_gets_its_own_answer(s: Stage) -> None:
    fresh = s.clause("earlier-result-not-served")
    corpus = given.corpus(s, LEASE, CHINESE_LEASE, SURVEY)
    generation = given.serving(s, corpus.matter_id, spec=ProcessingSpec(chunk_size=80))
    decision = given.readiness(s, corpus.matter_id)
    queries = {"What is the deposit?": "deposit", "押金": "押金", "tenant roof leaks": "roof"}

    for (query, word), document in zip(queries.items(), corpus.ids, strict=True):
        found = s.call(given.retrieval(s, decision, query))
        fresh.expect(
            f"a candidate for {query!r} has {word!r}", any(word in (c.excerpt or "") for c in found.candidates)
        )
        fresh.expect("the retrieval has its query's hash", TEXT_HASH.matches(found.query_hash, {"text": query}))
        expect_exact(s, found, generation, corpus.documents)
        s.expect("the best is from the document that has it", found.candidates[0].document_version_id, equals=document)
        expect_fields(
            s,
            "the retrieval says for whom and how it searched",
            found,
            outcome=RetrievalOutcome.FOUND,
            readiness_id=decision.id,
            matter_id=corpus.matter_id,
            principal=s.principal,
            omitted=[],
            views_used=[View.KEYWORD],
            views_unavailable=[],
        )
        s.expect("and what", sorted(found.searched), equals=sorted(corpus.ids))
    none = s.call(given.retrieval(s, decision, "arbitration"))
    fresh.expect("words that are nowhere give no evidence", none.outcome, equals=RetrievalOutcome.NO_EVIDENCE)
    for wanted in (1, 2, 3):
        few = s.call(given.retrieval(s, decision, "tenant rent", limit=2, wanted=wanted))
        s.expect("there are no more candidates than the limit", len(few.candidates), at_least=1, at_most=2)
        outcome = RetrievalOutcome.TOO_LITTLE if len(few.candidates) < wanted else RetrievalOutcome.FOUND
        s.expect("fewer than were wanted is too little", few.outcome, equals=outcome)


def _alter(world: Index, batch: WriteBatch) -> None:
    """The word sought is gone from the batch, so no hit betrays the change."""
    chunks = [chunk.model_copy(update={"text": chunk.text.replace("deposit", "penalty")}) for chunk in batch.chunks]
    world.plant(batch, chunks=chunks)


def _lose_from_the_graph(world: Index, batch: WriteBatch) -> None:
    """The task does not require that view, and the other is sound."""
    for each in world.held(batch.tenant, batch.generation_id, View.GRAPH):
        world.lose(each, View.GRAPH)


_DAMAGE: dict[str, Damage] = {"lost": Index.lose, "altered": _alter}
_SEEN_ONLY_BY_RETRIEVAL: dict[str, Damage] = {
    "hit-with-other-words": lambda world, _: world.forge_hits(text="The deposit is forfeited."),
    "hit-in-another-document": lambda world, _: world.forge_hits(document_version_id="another-version"),
    "hit-past-the-end": lambda world, _: world.forge_hits(start=9000, end=9010, text=""),
    "lost-from-the-graph": _lose_from_the_graph,
}


def expect_detected_and_rebuilt(s: Stage, damage: Damage, *, by_retrieval: bool) -> None:
    detected, unserved, rebuilt = map(s.clause, ("detected", "not-served", "rebuild-is-the-same"))
    corpus, world = given.corpus(s, LEASE, CHINESE_LEASE), s.world(Index)
    old = given.serving(
        s, corpus.matter_id, views=given.TEXT_VIEWS if damage is _lose_from_the_graph else [View.KEYWORD]
    )
    decision = given.readiness(s, corpus.matter_id)
    sound = s.call(given.retrieval(s, decision, "deposit 押金"))
    s.expect("a sound index finds both leases", sources(sound), equals=set(corpus.ids))
    survey = given.document(s, corpus.matter_id, SURVEY)

    for batch in world.held(s.tenant, old.id):
        if batch.document_version_id == corpus.ids[0]:
            damage(world, batch)

    if by_retrieval:
        failed = s.call(given.retrieval(s, decision, "押金 deposit"))
        expect_fields(unserved, "it is not served", failed, outcome=RetrievalOutcome.PROVIDER_FAILURE, candidates=[])
        state = given.state_of(s, old)
        detected.expect("the retrieval leaves the generation stale", state, equals=GenerationState.STALE)
    missing = dict.fromkeys(corpus.ids, Reason.INDEX_CORRUPT) | {survey.id: Reason.NOT_INDEXED}
    detected.expect(
        "it is detected",
        coverage(given.readiness(s, corpus.matter_id)) | {"state": given.state_of(s, old)},
        equals={"outcome": Readiness.BLOCKED, "covered": set(), "missing": missing, "state": GenerationState.STALE},
    )
    unserved.refused("the earlier decision no longer serves", given.retrieval(s, decision, "deposit"), STALE_READINESS)

    world.behave()
    as_before = {"document_version_ids": old.document_version_ids, "spec": old.spec, "views": old.views}
    new = rebuilt.call(given.declaration(s, corpus.matter_id, **as_before))
    if expect_staged(rebuilt, new):
        rebuilt.call(given.activation(s, new))
        found = expect_serves(rebuilt, new, corpus.documents)
        rebuilt.expect("a rebuild gives the same candidates", found, equals=places(sound))
        s.expect("and supersedes the stale generation", given.state_of(s, old), equals=GenerationState.SUPERSEDED)


@check("knowledge.index-corruption", cases=_DAMAGE | _SEEN_ONLY_BY_RETRIEVAL)
def retrieval_detects_a_corrupt_index(s: Stage, damage: Damage) -> None:
    expect_detected_and_rebuilt(s, damage, by_retrieval=True)


@check("knowledge.index-corruption", cases=_DAMAGE)
def readiness_detects_a_corrupt_index(s: Stage, damage: Damage) -> None:
    expect_detected_and_rebuilt(s, damage, by_retrieval=False)


__getattr__ = moved(__name__, each_candidate_has_its_own_heading="reindexing")
