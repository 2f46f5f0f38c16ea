"""What the records say of how a generation was built, and of how a candidate was found."""

from freezeproof.checks import Stage, check
from freezeproof_contracts.domain.records import Location
from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.knowledge.operations import Strategy
from freezeproof_contracts.knowledge.records import (
    KnowledgeGeneration,
    Match,
    Needs,
    ProcessingSpec,
    Readiness,
    Reason,
    Tool,
    Toolchain,
    View,
)
from freezeproof_contracts.problems import KEY_CONFLICT
from freezeproof_contracts.world import index
from freezeproof_faults.world.index import Index
from freezeproof_scenarios._named_fields import expect_fields, fields_of
from freezeproof_scenarios.knowledge import given
from freezeproof_scenarios.knowledge.clauses import (
    expect_exact,
    reasons,
    sources,
)
from freezeproof_scenarios.knowledge.texts import CHINESE_LEASE, LEASE, SURVEY


@check("knowledge.query-rewrite")
def rewrites_widen_the_words_and_not_the_scope(s: Stage) -> None:
    searched, kept, traced = map(s.clause, ("searched", "scope-kept", "lineage"))
    corpus = given.corpus(s, LEASE, CHINESE_LEASE, SURVEY)
    generation, scope = given.serving(s, corpus.matter_id, views=given.TEXT_VIEWS), sorted(corpus.ids[:2])
    decision = given.readiness(s, corpus.matter_id, document_version_ids=scope)
    query, rewrites = "deposit", ["押金", "roof", "deposit wear"]

    found = s.call(given.retrieval(s, decision, query, rewrites=rewrites, limit=20))

    searched.expect("what only a rewrite matches is found", corpus.ids[1] in sources(found))
    hashes = zip([found.query_hash, *(found.rewrite_hashes or [])], [query, *rewrites], strict=False)
    hashed = [text for hash, text in hashes if TEXT_HASH.matches(hash, {"text": text})]
    searched.expect("the query and each rewrite have their hashes", hashed, equals=[query, *rewrites])
    asked = {id for _, search in s.world(Index).searches for id in search.document_version_ids}
    kept.expect("the index is asked only about the scope", sorted(asked), equals=scope)
    kept.expect("and the retrieval says so", sorted(found.searched), equals=scope)
    expect_exact(kept, found, generation, corpus.documents[:2])

    for rank, candidate in enumerate(found.candidates, 1):
        lineage = traced.call(knowledge.lineage(candidate_id=candidate.id))
        expect_fields(
            traced,
            "the lineage names what the candidate came from",
            lineage,
            **fields_of(candidate, "retrieval_id", "generation_id", "document_version_id"),
            candidate_id=candidate.id,
            spec_hash=generation.spec_hash,
            provider=index.DEFAULT_PROVIDER,
            strategy_version=found.strategy_version,
            rank=rank,
        )
        made_up = [each for each in lineage.matches if not _was_given(s, each, candidate.location)]
        traced.expect("each match is a hit that the index gave at that place", made_up, equals=[])
        items = sorted({each.item_id for each in lineage.matches})
        traced.expect("and their items are the candidate's, each once", sorted(candidate.lineage), equals=items)


def _was_given(s: Stage, match: Match, place: Location) -> bool:
    return any(
        (hit["batch_id"], hit["score"]) == (match.item_id, match.score)
        and hit["start"] < place.end
        and place.start < hit["end"]
        for search in s.calls(index.search[match.view])
        if TEXT_HASH.matches(match.query_hash, {"text": search.fields["query"]})
        for hit in search.reply_fields["hits"][match.rank - 1 : match.rank]
    )


@check("knowledge.retrieval-strategy")
def each_strategy_gets_its_own_answer(s: Stage) -> None:
    fresh, named = s.clause("not-reused"), s.clause("named")
    corpus = given.corpus(s, LEASE, SURVEY)
    given.serving(s, corpus.matter_id, spec=ProcessingSpec(chunk_size=40))
    decision, versions = given.readiness(s, corpus.matter_id), set()

    for query, order in {"tenant rent deposit": list(Strategy), "deposit rent roof": list(Strategy)[::-1]}.items():
        found = {each: s.call(given.retrieval(s, decision, query, strategy=each, limit=20)) for each in order}
        cited = {each: [one.document_version_id for one in found[each].candidates] for each in order}
        best = cited[Strategy.BEST]
        fresh.expect("`best` has several places of a document", len(best), at_least=len(set(best)) + 1)
        fresh.expect("the other has one of each", cited[Strategy.ONE_PER_DOCUMENT], equals=list(dict.fromkeys(best)))
        for retrieval in found.values():
            versions.add(retrieval.strategy_version)
            for candidate in retrieval.candidates[:1]:
                lineage = s.call(knowledge.lineage(candidate_id=candidate.id))
                named.expect(
                    "a lineage names its strategy", lineage.strategy_version, equals=retrieval.strategy_version
                )
    named.expect("each strategy has a version of its own", len(versions), equals=len(Strategy))


@check("knowledge.spec-explains-build")
def a_spec_names_its_tools_and_a_task_its_needs(s: Stage) -> None:
    counts, needs = s.clause("tools-count"), s.clause("needs")
    corpus = given.corpus(s, LEASE)
    tools = dict.fromkeys(Tool, "1")
    first = given.declaration(s, corpus.matter_id, spec=ProcessingSpec(toolchain=Toolchain.model_validate(tools)))
    hashes = {s.call(first).spec_hash}
    for tool in Tool:
        spec = ProcessingSpec(toolchain=Toolchain.model_validate({**tools, tool: "2"}))
        counts.refused("another tool cannot take the same key", first.but(spec=spec), KEY_CONFLICT)
        hashes.add(s.call(first.but(idempotency_key=s.key(), spec=spec)).spec_hash)
    counts.expect("each has its own spec hash", len(hashes), equals=1 + len(Tool))

    spec = ProcessingSpec(chunk_size=60, toolchain=Toolchain(parser="plain-1"))
    generation = given.serving(s, corpus.matter_id, spec=spec, views=given.TEXT_VIEWS, provider="second")
    s.clause("views-described").expect(
        "the manifest describes each view as the index holds it",
        [dict(each) for each in s.call(knowledge.manifest(generation_id=generation.id)).descriptors or []],
        equals=[
            {"view": view, "provider": "second", "chunk_count": _chunks(s, generation, view)}
            for view in generation.views
        ],
    )

    enough = Needs(tools=[Tool.PARSER], max_chunk_size=60)
    ready = given.readiness(s, corpus.matter_id, needs=enough)
    expect_fields(needs, "a task whose needs are met is ready", ready, outcome=Readiness.READY, needs=enough)
    for more in (Needs(tools=[Tool.PARSER, Tool.OCR]), Needs(max_chunk_size=59)):
        missing = reasons(given.readiness(s, corpus.matter_id, needs=more).missing)
        needs.expect("one that needs more is not", missing, equals={corpus.ids[0]: Reason.NEEDS_UNMET})


def _chunks(s: Stage, generation: KnowledgeGeneration, view: View) -> int:
    return sum(len(batch.chunks) for batch in s.world(Index).held(s.tenant, generation.id, view))
