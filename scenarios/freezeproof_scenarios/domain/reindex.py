"""Citations outlive the index through which they were found."""

from freezeproof.checks import Stage, check
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.records import Validity
from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.knowledge.records import ProcessingSpec
from freezeproof_faults.world.index import Index
from freezeproof_scenarios.knowledge import given
from freezeproof_scenarios.knowledge.texts import CHINESE_LEASE, LEASE


@check("domain.citations-survive-reindex")
def bindings_resolve_after_the_chunks_have_moved(s: Stage) -> None:
    corpus, world = given.corpus(s, LEASE, CHINESE_LEASE), s.world(Index)
    documents = {document.id: document for document in corpus.documents}
    old = given.serving(s, corpus.matter_id)
    cited = given.search(s, corpus.matter_id, "deposit 押金").candidates
    s.require("both documents are cited", {each.document_version_id for each in cited} == documents.keys())
    before = given.product_citing(s, corpus.matter_id, cited)

    new = given.serving(s, corpus.matter_id, spec=ProcessingSpec(chunk_size=20))
    for batch in world.held(s.tenant, old.id):
        world.lose(batch)
    s.work()

    spans = {(b.document_version_id, c.start, c.end) for b in world.held(s.tenant, new.id) for c in b.chunks}
    moved = not any((each.document_version_id, each.location.start, each.location.end) in spans for each in cited)
    s.require("no chunk has the bounds of a cited place any more", moved)
    after = s.call(domain.version(version_id=before.id))
    bindings = {binding.lineage: binding for binding in after.citations}
    same = s.clause("same-place")
    same.expect("each citation has its binding", set(bindings), equals={each.id for each in cited})
    for candidate in (each for each in cited if each.id in bindings):
        binding, document = bindings[candidate.id], documents[candidate.document_version_id]
        place = {
            "document_version_id": document.id,
            "source_hash": document.content_hash,
            "location": candidate.location,
        }
        found = {name: getattr(binding, name) for name in place}
        same.expect("it resolves to the same document version and place", found, equals=place)
        words = s.call(domain.version(version_id=document.id)).text[binding.location.start : binding.location.end]
        same.expect("the same words stand there", words, equals=candidate.excerpt)
        same.expect("and its excerpt hash is theirs", TEXT_HASH.matches(binding.excerpt_hash, {"text": words}))
    same.expect("the bindings read as before", after.citations, equals=before.citations)
    s.expect("the product reads as before", after, equals=before)
    s.expect("and is current", after.validity, equals=Validity.CURRENT)
