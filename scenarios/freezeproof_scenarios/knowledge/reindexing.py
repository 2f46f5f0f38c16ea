"""Building under another spec, and the citations that outlive it."""

from freezeproof.checks import Stage, check
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.knowledge.records import ProcessingSpec
from freezeproof_faults.world.index import Index
from freezeproof_scenarios._named_fields import expect_fields
from freezeproof_scenarios.knowledge import given
from freezeproof_scenarios.knowledge.activation import SMALL_CHUNKS, expect_switched
from freezeproof_scenarios.knowledge.clauses import (
    expect_exact,
    expect_serves,
    expect_staged,
    expect_whole,
    items_of,
    places,
    without_excerpts,
)
from freezeproof_scenarios.knowledge.texts import CHINESE_LEASE, HEADINGS, LEASE


@check("knowledge.reindex")
def a_new_spec_is_built_beside_the_serving_generation(s: Stage) -> None:
    anew, kept, cited = map(s.clause, ("new-generation-serves", "old-not-rewritten", "citations-resolve"))
    corpus, world = given.corpus(s, LEASE, CHINESE_LEASE), s.world(Index)
    old = given.serving(s, corpus.matter_id)
    found = given.search(s, corpus.matter_id, "deposit 押金")
    expect_exact(cited, found, old, corpus.documents)
    product = given.product_citing(s, corpus.matter_id, found.candidates)

    def old_build() -> dict[str, object]:
        return {
            "items": {item.id: item for item in items_of(s, old)},
            "manifest": s.call(knowledge.manifest(generation_id=old.id)),
            "batches": world.held(s.tenant, old.id),
        }

    as_built, written = old_build(), len(world.writes)

    new = anew.call(given.declaration(s, corpus.matter_id, spec=SMALL_CHUNKS))

    anew.expect("the new spec makes a new generation", new.id, differs_from=old.id)
    anew.expect("under that spec", new.spec, equals=SMALL_CHUNKS)
    staged = expect_staged(anew, new)
    kept.expect("the old one is as it was", s.call(knowledge.generation(generation_id=old.id)), equals=old)
    kept.expect("and serves as before", expect_serves(kept, old, corpus.documents), equals=places(found))
    if staged:
        expect_switched(anew, anew.call(given.activation(s, new)), old, new)
        s.settle("knowledge")
        expect_whole(anew, new, corpus.documents)
        expect_serves(anew, new, corpus.documents)
    rewritten = [write.batch.batch_id for write in world.writes[written:] if write.batch.generation_id == old.id]
    kept.expect("nothing is written to the old one", rewritten, equals=[])
    kept.expect("the old build is not rewritten", old_build(), equals=as_built)

    stored = cited.call(knowledge.retrieval(retrieval_id=found.id))
    cited.expect("the candidates that were cited read as before", stored, equals=without_excerpts(found))
    product_now = s.call(domain.version(version_id=product.id))
    cited.expect("so do the citations", product_now, equals=product, by="domain")
    texts = {document.id: document.text for document in corpus.documents}
    cited.expect(
        "each still resolves to its candidate's words",
        {c.lineage: texts[c.document_version_id][c.location.start : c.location.end] for c in product_now.citations},
        equals={candidate.id: candidate.excerpt for candidate in found.candidates},
    )


@check("knowledge.reindex")
def each_profile_has_its_own_pointer(s: Stage) -> None:
    corpus = given.corpus(s, LEASE)
    usual = given.serving(s, corpus.matter_id)

    trial = given.serving(s, corpus.matter_id, spec=SMALL_CHUNKS, profile="trial")

    now = s.call(knowledge.generation(generation_id=usual.id))
    s.clause("old-not-rewritten").expect("a spec tried under another profile supersedes nothing", now, equals=usual)
    for profile, generation in {knowledge.DEFAULT_PROFILE: usual, "trial": trial}.items():
        own = {"profile": profile, "generation_id": generation.id}
        decision = given.readiness(s, corpus.matter_id, profile=profile)
        expect_fields(s, "each profile is served by its own generation", decision, **own)
        pointer = s.call(knowledge.serving(matter_id=corpus.matter_id, profile=profile))
        expect_fields(s, "through its own pointer", pointer, **own, previous_generation_id=None, activation_version=1)


@check("knowledge.reindex")
def each_candidate_has_its_own_heading(s: Stage) -> None:
    corpus = given.corpus(s, LEASE, CHINESE_LEASE)
    given.serving(s, corpus.matter_id, spec=ProcessingSpec(chunk_size=30))
    decision = given.readiness(s, corpus.matter_id)
    texts = {each.id: each.text for each in corpus.documents}

    named, above = {}, {}
    for query in ("late interest", "deposit wear ground", "违约金", "押金 损耗"):
        for candidate in s.call(given.retrieval(s, decision, query)).candidates:
            text, place = texts[candidate.document_version_id], candidate.location
            begun = [each for each in HEADINGS if 0 <= text.find(each) < place.end]
            if begun and begun[-1] in text[: place.start]:  # One that holds part of a heading could name either.
                named[candidate.excerpt], above[candidate.excerpt] = place.section, begun[-1]

    s.require("some candidate lies between two headings, or below the last", bool(named))
    s.clause("citations-resolve").expect("a candidate names the heading above it", named, equals=above)
