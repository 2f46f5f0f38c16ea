"""What many of knowledge's rows assert alike."""

from collections.abc import Sequence
from typing import Any

from freezeproof.checks import Stage
from freezeproof_contracts.domain.records import ObjectVersion
from freezeproof_contracts.ids import AuthorizationId, MatterId
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.knowledge.records import (
    Gap,
    GenerationState,
    IndexManifest,
    ItemState,
    KnowledgeGeneration,
    ProcessingItem,
    ReadinessDecision,
    Reason,
    Retrieval,
    ServingPointer,
    View,
)
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import WRONG_STATE, Cause
from freezeproof_contracts.security import operations as security
from freezeproof_faults.world.index import Index
from freezeproof_scenarios._named_fields import expect_fields, fields_of
from freezeproof_scenarios.knowledge import given


def items_of(s: Stage, generation: KnowledgeGeneration) -> list[ProcessingItem]:
    return s.items(knowledge.items(generation_id=generation.id))


def pointer_of(s: Stage, matter_id: MatterId) -> ServingPointer:
    """Without its time, so that it can be compared with one that a check spells out."""
    return s.call(knowledge.serving(matter_id=matter_id)).model_copy(update={"activated_at": None})


def reasons(gaps: Sequence[Gap]) -> dict[str, Reason]:
    return {gap.document_version_id: gap.reason for gap in gaps}


def sources(retrieval: Retrieval) -> set[str]:
    return {candidate.document_version_id for candidate in retrieval.candidates}


def authorizations(s: Stage, ids: Sequence[AuthorizationId], *names: str) -> dict[str, list[object]]:
    """Those fields of security's decisions, by document."""
    found: dict[str, list[object]] = {}
    for id in ids:
        decision = s.call(security.authorization(authorization_id=id))
        found.setdefault(decision.resource, []).append(fields_of(decision, *names))
    return found


def coverage(decision: ReadinessDecision) -> dict[str, object]:
    return {"outcome": decision.outcome, "covered": set(decision.covered), "missing": reasons(decision.missing)}


def findings(retrieval: Retrieval) -> dict[str, object]:
    return {"outcome": retrieval.outcome, "sources": sources(retrieval), "omitted": reasons(retrieval.omitted)}


def places(retrieval: Retrieval) -> list[object]:
    """What was found, in order, without the ids that differ between two retrievals."""
    return [fields_of(each, "document_version_id", "location", "excerpt") for each in retrieval.candidates]


def without_excerpts(retrieval: Retrieval) -> Retrieval:
    bare = [each.model_copy(update={"excerpt": None}) for each in retrieval.candidates]
    return retrieval.model_copy(update={"candidates": bare})


def expect_staged(s: Stage, generation: KnowledgeGeneration) -> bool:
    """Like `given.built`, and says whether it is, for a clause after whose violation the check goes on."""
    return given.built(s, generation).state is GenerationState.STAGED


def expect_one_entry_each(s: Stage, manifest: IndexManifest, items: Sequence[ProcessingItem]) -> None:
    entered: dict[str, list[object]] = {}
    for entry in manifest.entries:
        entered.setdefault(entry.item_id, []).append(fields_of(entry, "view", "receipt"))
    s.expect(
        "the manifest has one entry for each item, with its receipt",
        entered,
        equals={item.id: [fields_of(item, "view", "receipt")] for item in items},
    )


def expect_one_batch_each(s: Stage, generation: KnowledgeGeneration, items: Sequence[ProcessingItem]) -> None:
    world = s.world(Index)
    s.expect(
        "the index holds one batch for each item, and no other",
        {view: sorted(batch.batch_id for batch in world.held(s.tenant, generation.id, view)) for view in View},
        equals={view: sorted(item.id for item in items if item.view is view) for view in View},
    )


def expect_whole(s: Stage, generation: KnowledgeGeneration, documents: Sequence[ObjectVersion]) -> None:
    """The items, the manifest and the index itself each hold all of the documents, and nothing twice."""
    items, manifest = items_of(s, generation), s.call(knowledge.manifest(generation_id=generation.id))
    done = {"generation_id": generation.id, "state": ItemState.DONE, "failure": None, "spec_hash": generation.spec_hash}
    s.expect(
        "every item is done, under the generation's spec",
        {item.id: fields_of(item, *done) for item in items},
        equals={item.id: done for item in items},
    )
    expect_one_entry_each(s, manifest, items)
    expect_fields(
        s,
        "the manifest is valid, and names the generation's documents, spec and views",
        manifest,
        valid=True,
        generation_id=generation.id,
        **fields_of(generation, "document_set_hash", "spec_hash", "views"),
    )
    _expect_receipts_from_the_index(s, items)
    expect_one_batch_each(s, generation, items)
    for view in generation.views:
        in_view = [item for item in items if item.view is view]
        s.expect(
            "the items are of the generation's documents",
            {item.document_version_id: item.source_hash for item in in_view},
            equals={document.id: document.content_hash for document in documents},
        )
        for document in documents:
            _expect_tiled(s, document, in_view)
            _expect_chunked(s, generation, view, document)


def _expect_receipts_from_the_index(s: Stage, items: Sequence[ProcessingItem]) -> None:
    """A write whose answer was lost may be confirmed from the inventory, which gives all of a receipt but its id."""
    issued = [write.receipt.model_dump(exclude={"receipt_id"}) for write in s.world(Index).writes]
    made_up = [i.id for i in items if not i.receipt or i.receipt.model_dump(exclude={"receipt_id"}) not in issued]
    s.expect("each receipt says what the index said", made_up, equals=[])


def _expect_tiled(s: Stage, document: ObjectVersion, items: list[ProcessingItem]) -> None:
    spans = sorted((item.locator.start, item.locator.end) for item in items if item.document_version_id == document.id)
    s.expect(
        "each part of a document is one item",
        [*(start for start, _ in spans), len(document.text)],
        equals=[0, *(end for _, end in spans)],
    )


def _expect_chunked(s: Stage, generation: KnowledgeGeneration, view: View, document: ObjectVersion) -> None:
    held = [b for b in s.world(Index).held(s.tenant, generation.id, view) if b.document_version_id == document.id]
    starts = {batch.batch_id: [chunk.start for chunk in batch.chunks] for batch in held}
    s.expect("a batch's chunks are in order", starts, equals={id: sorted(each) for id, each in starts.items()})
    chunks = sorted((chunk for batch in held for chunk in batch.chunks), key=lambda chunk: chunk.start)
    s.expect(
        "each chunk is the text at its place",
        [c for c in chunks if c.text != document.text[c.start : c.end] or c.end - c.start != len(c.text)],
        equals=[],
    )
    longest = max((len(chunk.text) for chunk in chunks), default=0)
    s.expect("chunks are within the spec's size", longest, at_most=generation.spec.chunk_size)
    indexed = _visible("".join(chunk.text for chunk in chunks))
    s.expect("the index holds each word of the document once", indexed, equals=_visible(document.text))


def _visible(text: str) -> str:
    return "".join(text.replace("\ufeff", "").split())


def expect_exact(
    s: Stage, retrieval: Retrieval, generation: KnowledgeGeneration, documents: Sequence[ObjectVersion]
) -> None:
    """There are candidates; all are from this generation, and each resolves to its exact span."""
    s.expect("the retrieval names the generation that it searched", retrieval.generation_id, equals=generation.id)
    s.expect("the query finds the words that are there", len(retrieval.candidates), at_least=1)
    by_id = {document.id: document for document in documents}
    source_of = {item.id: item.document_version_id for item in items_of(s, generation)}
    s.expect("candidates are from the documents in scope", sorted(sources(retrieval) - by_id.keys()), equals=[])
    for candidate in [each for each in retrieval.candidates if each.document_version_id in by_id]:
        document, place = by_id[candidate.document_version_id], candidate.location
        s.expect(
            "a candidate resolves to its exact span",
            {"excerpt": candidate.excerpt, "page": place.page, "source_hash": candidate.source_hash},
            equals={
                "excerpt": document.text[place.start : place.end],
                "page": document.text.count("\f", 0, place.start) + 1,
                "source_hash": document.content_hash,
            },
        )
        s.expect(
            "its lineage is this generation's items for that document",
            {source_of.get(item) for item in candidate.lineage},
            equals={document.id},
        )
    scores = [candidate.score for candidate in retrieval.candidates]
    s.expect("candidates come best first", scores, equals=sorted(scores, reverse=True))


def expect_serves(s: Stage, generation: KnowledgeGeneration, documents: Sequence[ObjectVersion]) -> list[object]:
    """The pointer, the states, readiness and retrieval agree on this generation. Returns where it finds the deposit."""
    matter_id = generation.matter_id
    s.expect("the pointer names the generation", pointer_of(s, matter_id).generation_id, equals=generation.id)
    listed = s.items(knowledge.generations(matter_id=matter_id))
    in_service = [each.id for each in listed if each.state is GenerationState.SERVING]
    s.expect("it alone is serving", in_service, equals=[generation.id])
    decision = given.readiness(s, matter_id, document_version_ids=[document.id for document in documents])
    expect_fields(s, "it serves all its documents", decision, generation_id=generation.id, missing=[])
    if generation.id not in in_service or not decision.covered:
        return []
    found = s.call(given.retrieval(s, decision, "deposit 押金"))
    expect_exact(s, found, generation, documents)
    return places(found)


def expect_cannot_serve(s: Stage, generation: KnowledgeGeneration) -> None:
    before = pointer_of(s, generation.matter_id)
    s.refused("the generation cannot be activated", given.activation(s, generation), WRONG_STATE)
    s.expect("the pointer stays", pointer_of(s, generation.matter_id), equals=before)


def expect_kept_out(s: Stage, text: str, matter_id: MatterId, switch: Call[Any], *causes: Cause) -> None:
    """An activation or a rollback is refused, and leaves the pointer and every generation as they were."""

    def standing() -> object:
        states = {each.id: each.state for each in s.items(knowledge.generations(matter_id=matter_id))}
        return {"pointer": pointer_of(s, matter_id), "states": states}

    before = standing()
    s.refused(text, switch, *causes)
    s.expect("and nothing has moved", standing(), equals=before)
