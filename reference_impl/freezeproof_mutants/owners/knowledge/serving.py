"""Mistakes in readiness and retrieval."""

from collections.abc import Mapping
from typing import Any

from freezeproof_contracts.ids import VersionId
from freezeproof_contracts.knowledge.operations import DecideReadiness, Retrieve
from freezeproof_contracts.knowledge.records import (
    EvidenceCandidate,
    GenerationState,
    ReadinessDecision,
    Reason,
    Retrieval,
    View,
)
from freezeproof_contracts.values import Record
from freezeproof_contracts.world.index import Found
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.knowledge import chunking, generations, peers, readiness, retrieval, rules
from freezeproof_reference.owners.knowledge.store import GenerationRow, ReadinessRow, RetrievalRow

_cache: dict[object, Any] = {}


@mutant(
    "knowledge.partial-is-explained/partial",
    "knowledge.partial-is-explained/lists-covered-and-missing",
    replaces=rules.reason_unserved,
    violates="it lists covered and missing",
)
def a_serving_generation_covers_everything(
    original: Original, document: VersionId, generation: GenerationRow | None, trouble: Reason | None
) -> Reason | None:
    """Readiness asks whether a generation serves, and not whether it has the document."""
    return trouble if generation else Reason.NOT_INDEXED


def _staged_is_enough(original: Original, generation: GenerationRow) -> None:
    if generation.state is not GenerationState.STAGED:
        original(generation)


@mutant(
    "knowledge.upload-is-not-ready/not-ready",
    "knowledge.upload-is-not-ready/not-retrieved",
    replaces=readiness.generation_for,
    violates="readiness is blocked when a generation is only staged",
    also={rules.require_still_serving: _staged_is_enough},
)
def staged_counts_as_ready(original: Original, db: Unit, command: DecideReadiness) -> Any:
    """Readiness and retrieval take the newest generation with a valid manifest, activated or not."""
    return db.find(GenerationRow, matter_id=command.matter_id, state=GenerationState.STAGED) or original(db, command)


@mutant(
    "knowledge.new-document-after-readiness/not-covered",
    replaces=rules.joined_since,
    violates="it can no longer be relied on for the whole matter",
)
def the_scope_is_never_read_again(original: Original, *_: object) -> list[VersionId]:
    """A decision on the whole matter is taken to cover whatever the matter holds later."""
    return []


@mutant(
    "knowledge.revoked-after-readiness/authorized-afresh",
    "knowledge.revoked-after-readiness/nothing-forbidden",
    "knowledge.stale-cache/earlier-result-not-served",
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
    "knowledge.revoked-after-readiness/nothing-forbidden",
    replaces=retrieval.require_still_readable,
    violates="the earlier key does not bring the forbidden words back",
)
def a_replay_is_not_authorized(original: Original, *_: object) -> None:
    """A repeated key hands back the excerpts of a document that has since been forbidden."""


@mutant(
    "knowledge.late-retrieval/names-old-generation",
    replaces=retrieval.keep,
    violates="the retrieval names the generation that it searched",
)
def candidates_are_labelled_on_return(original: Original, db: Unit, row: RetrievalRow, candidates: Any) -> Any:
    """A retrieval is labelled with the generation that serves when it is stored."""
    profile = db.get(GenerationRow, row.generation_id).profile
    row.generation_id = generations.pointer_of(db, row.matter_id, profile).generation_id or row.generation_id
    return original(db, row, candidates)


@mutant(
    "knowledge.stale-cache/earlier-result-not-served",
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
    "knowledge.stale-cache/earlier-result-not-served",
    replaces=rules.require_still_serving,
    violates="after the generation changes, the old decision is refused",
)
def an_old_decision_pins_its_generation(original: Original, *_: object) -> None:
    """A decision goes on being answered from its generation after another has been switched in."""


@mutant(
    "knowledge.graph-provider-down/keywords-only-if-enough",
    replaces=retrieval.has_failed,
    violates="they do not for one that does",
)
def keywords_always_stand_in(original: Original, answers: retrieval.Answers, decision: ReadinessRow) -> bool:
    """A retrieval succeeds if any view answers, even when the task requires the one that did not."""
    return answers.corrupt or (bool(answers.unavailable) and not answers.hits)


@mutant(
    "knowledge.graph-provider-down/otherwise-not-ready",
    replaces=readiness.trouble_in_view,
    violates="readiness is blocked for a task that requires the graph",
)
def silence_is_taken_for_health(original: Original, *arguments: object) -> Any:
    """Readiness passes over a view that does not answer."""
    trouble = original(*arguments)
    return None if trouble is Reason.VIEW_UNAVAILABLE else trouble


@mutant(
    "knowledge.index-corruption/detected",
    "knowledge.index-corruption/not-served",
    replaces=retrieval.is_corrupt,
    violates="it is not served",
)
def only_hits_are_checked(original: Original, found: Found, view: View, items: Any, searched: rules.Documents) -> bool:
    """Each hit is checked, and the inventory is not, so lost data reads as a lack of evidence."""
    return not all(rules.is_genuine(hit, searched) for hit in found.hits)


@mutant(
    "knowledge.index-corruption/detected",
    "knowledge.index-corruption/not-served",
    replaces=rules.is_genuine,
    violates="it is not served",
)
def hits_are_believed(original: Original, hit: Any, searched: rules.Documents) -> bool:
    """A hit's words are not compared with the document."""
    return hit.document_version_id in searched


@mutant(
    "knowledge.reindex/citations-resolve",
    replaces=retrieval.with_excerpts,
    violates="a candidate resolves to its exact span",
)
def offsets_count_utf16_units(original: Original, found: Retrieval, documents: rules.Documents) -> Retrieval:
    """Places are counted as JavaScript and Java count them, so a rare character shifts every citation after it."""

    def recounted(candidate: EvidenceCandidate) -> EvidenceCandidate:
        text, place = documents[candidate.document_version_id].text, candidate.location
        units = {edge: len(text[: getattr(place, edge)].encode("utf-16-le")) // 2 for edge in ("start", "end")}
        return candidate.model_copy(update={"location": place.model_copy(update=units)})

    return found.model_copy(update={"candidates": [recounted(each) for each in original(found, documents).candidates]})


@mutant(
    "knowledge.reindex/citations-resolve", replaces=chunking.locate, violates="a candidate names the heading above it"
)
def heading_is_kept_for_the_document(original: Original, text: str, start: int, end: int) -> Any:
    """The heading is looked up once for each document, at its start, and given to every candidate."""
    return original(text, start, end).model_copy(update={"section": original(text, 0, 1).section})


@mutant(
    "knowledge.partial-is-explained/narrower-scope-is-new",
    "knowledge.partial-is-explained/first-left-alone",
    replaces=readiness.decide_readiness,
    violates="the first is left alone",
)
def a_named_scope_has_one_decision(original: Original, ctx: Context, command: DecideReadiness) -> Any:
    """A decision is kept under its scope's name, so asking again with fewer documents overwrites it."""
    fresh = readiness.decide(ctx, command)
    with ctx.write(command.matter_id) as db:
        kept = db.find(ReadinessRow, matter_id=command.matter_id, scope=command.scope) if command.scope else None
        if kept:
            for name in ReadinessDecision.model_fields.keys() - {"id", *Record.model_fields}:
                setattr(kept, name, getattr(fresh, name))
    return ReadinessDecision.model_validate(kept) if kept else original(ctx, command)


def _unbuilt_is_sound(original: Original, ctx: Context, generation: GenerationRow, required: list[View]) -> Any:
    return None if generation.state is GenerationState.DECLARED else original(ctx, generation, required)


@mutant(
    "knowledge.backlog-is-explicit/queued-is-not-ready",
    replaces=readiness.generation_for,
    also={readiness.trouble_with: _unbuilt_is_sound},
    violates="readiness claims nothing that is queued",
)
def accepted_counts_as_indexed(original: Original, db: Unit, command: DecideReadiness) -> Any:
    """Readiness asks whether a build has accepted the documents, and not whether it has finished."""
    return original(db, command) or db.find(GenerationRow, matter_id=command.matter_id, state=GenerationState.DECLARED)
