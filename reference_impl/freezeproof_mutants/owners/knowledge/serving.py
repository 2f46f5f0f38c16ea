"""Mistakes in readiness and retrieval."""

from collections.abc import Mapping
from typing import Any

from freezeproof_contracts.ids import VersionId
from freezeproof_contracts.knowledge.operations import DecideReadiness, Retrieve
from freezeproof_contracts.knowledge.records import EvidenceCandidate, GenerationState, Reason, Retrieval, View
from freezeproof_contracts.world.index import Found
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.knowledge import chunking, generations, peers, readiness, retrieval, rules
from freezeproof_reference.owners.knowledge.store import GenerationRow, ReadinessRow, RetrievalRow

_cache: dict[object, Any] = {}


@mutant(
    "knowledge.partial-is-explained",
    replaces=rules.reason_unserved,
    violates="the decision is partial, and lists covered and missing",
)
def a_serving_generation_covers_everything(
    original: Original, document: VersionId, generation: GenerationRow | None, trouble: Reason | None
) -> Reason | None:
    """Readiness asks whether a generation serves, and not whether it has the document."""
    return trouble if generation else Reason.NOT_INDEXED


@mutant(
    "knowledge.upload-is-not-ready",
    replaces=readiness.generation_for,
    violates="readiness is blocked when a generation is only staged",
)
def staged_counts_as_ready(original: Original, db: Unit, command: DecideReadiness) -> Any:
    """Readiness takes the newest generation with a valid manifest, activated or not."""
    return db.find(GenerationRow, matter_id=command.matter_id, state=GenerationState.STAGED) or original(db, command)


@mutant(
    "knowledge.new-document-after-readiness",
    replaces=rules.joined_since,
    violates="it can no longer be relied on for the whole matter",
)
def the_scope_is_never_read_again(original: Original, *_: object) -> list[VersionId]:
    """A decision on the whole matter is taken to cover whatever the matter holds later."""
    return []


@mutant(
    "knowledge.revoked-after-readiness",
    "knowledge.stale-cache",
    replaces=retrieval.access_now,
    violates={
        "knowledge.revoked-after-readiness": "nothing that is now forbidden is returned",
        "knowledge.stale-cache": "after the epoch changes",
    },
)
def the_decisions_allows_are_reused(original: Original, ctx: Context, decision: ReadinessRow) -> peers.Access:
    """Retrieval relies on the authorizations that readiness obtained."""
    allows: list[Any] = decision.authorization_ids
    return peers.Access(allows, decision.security_epoch, {})


@mutant(
    "knowledge.revoked-after-readiness",
    replaces=retrieval.require_still_readable,
    violates="the earlier key does not bring the forbidden words back",
)
def a_replay_is_not_authorized(original: Original, *_: object) -> None:
    """A repeated key hands back the excerpts of a document that has since been forbidden."""


@mutant(
    "knowledge.late-retrieval", replaces=retrieval.keep, violates="the retrieval names the generation that it searched"
)
def candidates_are_labelled_on_return(original: Original, db: Unit, row: RetrievalRow, candidates: Any) -> Any:
    """A retrieval is labelled with the generation that serves when it is stored."""
    profile = db.get(GenerationRow, row.generation_id).profile
    row.generation_id = generations.pointer_of(db, row.matter_id, profile).generation_id or row.generation_id
    return original(db, row, candidates)


@mutant(
    "knowledge.stale-cache",
    replaces=retrieval.ask_views,
    violates="its lineage is this generation's items for that document",
)
def the_cache_key_lacks_the_generation(
    original: Original, ctx: Context, command: Retrieve, generation: GenerationRow, searched: Mapping[str, Any]
) -> Any:
    """Hits are cached by tenant, documents and query, and outlive the generation that gave them."""
    key = (ctx.tenant, tuple(searched), command.query, command.limit)
    return _cache.setdefault(key, original(ctx, command, generation, searched))


@mutant(
    "knowledge.stale-cache",
    replaces=rules.require_still_serving,
    violates="after the generation changes, the old decision is refused",
)
def an_old_decision_pins_its_generation(original: Original, *_: object) -> None:
    """A decision goes on being answered from its generation after another has been switched in."""


@mutant("knowledge.graph-provider-down", replaces=retrieval.has_failed, violates="they do not for one that does")
def keywords_always_stand_in(original: Original, answers: retrieval.Answers, decision: ReadinessRow) -> bool:
    """A retrieval succeeds if any view answers, even when the task requires the one that did not."""
    return answers.corrupt or (bool(answers.unavailable) and not answers.hits)


@mutant("knowledge.graph-provider-down", replaces=readiness.trouble_in_view, violates="whose readiness is blocked")
def silence_is_taken_for_health(original: Original, *arguments: object) -> Any:
    """Readiness passes over a view that does not answer."""
    trouble = original(*arguments)
    return None if trouble is Reason.VIEW_UNAVAILABLE else trouble


@mutant("knowledge.index-corruption", replaces=retrieval.is_corrupt, violates="it is not served")
def only_hits_are_checked(original: Original, found: Found, view: View, items: Any, searched: rules.Documents) -> bool:
    """Each hit is checked, and the inventory is not, so lost data reads as a lack of evidence."""
    return not all(rules.is_genuine(hit, searched) for hit in found.hits)


@mutant("knowledge.index-corruption", replaces=rules.is_genuine, violates="it is not served")
def hits_are_believed(original: Original, hit: Any, searched: rules.Documents) -> bool:
    """A hit's words are not compared with the document."""
    return hit.document_version_id in searched


@mutant("knowledge.reindex", replaces=retrieval.with_excerpts, violates="a candidate resolves to its exact span")
def offsets_count_utf16_units(original: Original, found: Retrieval, documents: rules.Documents) -> Retrieval:
    """Places are counted as JavaScript and Java count them, so a rare character shifts every citation after it."""

    def recounted(candidate: EvidenceCandidate) -> EvidenceCandidate:
        text, place = documents[candidate.document_version_id].text, candidate.location
        units = {edge: len(text[: getattr(place, edge)].encode("utf-16-le")) // 2 for edge in ("start", "end")}
        return candidate.model_copy(update={"location": place.model_copy(update=units)})

    return found.model_copy(update={"candidates": [recounted(each) for each in original(found, documents).candidates]})


@mutant("knowledge.stale-cache", replaces=chunking.locate, violates="a candidate names the heading above it")
def heading_is_kept_for_the_document(original: Original, text: str, start: int, end: int) -> Any:
    """The heading is looked up once for each document, at its start, and given to every candidate."""
    return original(text, start, end).model_copy(update={"section": original(text, 0, 1).section})
