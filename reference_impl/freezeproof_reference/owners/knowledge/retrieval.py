"""Searches what a readiness decision covers, and trusts the index for nothing but the ranking."""

from dataclasses import dataclass, field

from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.ids import VersionId
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.knowledge.operations import RETRIEVAL_INPUT_HASH, STALE_READINESS, Retrieve
from freezeproof_contracts.knowledge.records import EvidenceCandidate, Gap, Reason, Retrieval, View
from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.security.operations import NOT_AUTHORIZED
from freezeproof_contracts.world import index
from freezeproof_reference.kit import (
    Context,
    Handlers,
    Key,
    Unit,
    same_hash,
)
from freezeproof_reference.owners.knowledge import (
    chunking,
    embedding,
    fitness,
    fusion,
    generations,
    lineage,
    peers,
    projections,
    rules,
)
from freezeproof_reference.owners.knowledge.store import (
    CandidateRow,
    GenerationRow,
    ItemRow,
    LineageRow,
    ReadinessRow,
    RetrievalRow,
)

handles = Handlers()
RETRIEVALS = Key(RetrievalRow, same_hash(RETRIEVAL_INPUT_HASH), per=("principal",))
Candidates = list[tuple[CandidateRow, LineageRow]]


@dataclass
class Answers:
    """What the views of one generation said."""

    hits: dict[tuple[View, str], list[index.Hit]] = field(default_factory=dict)
    """By view and query."""
    unavailable: list[View] = field(default_factory=list)
    corrupt: bool = False


@handles(knowledge.retrieve)
def retrieve(ctx: Context, command: Retrieve) -> Retrieval:
    with ctx.read() as db:
        earlier = retrieved_before(ctx, db, command)
        decision = db.get(ReadinessRow, command.readiness_id)
    documents = peers.documents_of(ctx, decision.matter_id)
    if earlier is None:
        row, candidates = search(ctx, command, decision, documents)
        with ctx.write(f"retrieval/{ctx.principal}/{command.idempotency_key}") as db:
            earlier = retrieved_before(ctx, db, command)
            if earlier is None:
                return with_excerpts(keep(db, row, candidates), documents)
    require_still_readable(ctx, earlier, decision)
    return with_excerpts(earlier, documents)


def retrieved_before(ctx: Context, db: Unit, command: Retrieve) -> Retrieval | None:
    row = RETRIEVALS.replayed(db, command, principal=ctx.principal)
    return Retrieval.model_validate(row) if row else None


def require_still_readable(ctx: Context, earlier: Retrieval, decision: ReadinessRow) -> None:
    quoted = sorted({each.document_version_id for each in earlier.candidates})
    if peers.access_to(ctx, decision.matter_id, quoted, decision.purpose).barred:
        raise NOT_AUTHORIZED("the first result quotes a document that may no longer be read; use a new key")


def search(
    ctx: Context, command: Retrieve, decision: ReadinessRow, documents: rules.Documents
) -> tuple[RetrievalRow, Candidates]:
    generation = rules.require_not_blocked(decision)
    rules.require_still_serving(generation)
    access = access_now(ctx, decision)
    fitness.require_up_to_date(generation, documents, access.withheld)
    searched, omitted = narrow(decision, access, documents)
    answers = ask_views(ctx, command, generation, {id: documents[id] for id in searched}) if searched else Answers()
    if answers.corrupt:
        generations.mark_stale(ctx, generation)
    failed = has_failed(answers, decision)
    places = [] if failed else fusion.choose(fusion.fuse(answers.hits.values(), command.limit), command.strategy)
    row = RetrievalRow(
        principal=ctx.principal,
        idempotency_key=command.idempotency_key,
        input_hash=ctx.hash(RETRIEVAL_INPUT_HASH, command),
        readiness_id=decision.id,
        matter_id=decision.matter_id,
        generation_id=generation.id,
        scope=decision.scope,
        query_hash=ctx.hash(TEXT_HASH, {"text": command.query}),
        rewrite_hashes=command.rewrites and [ctx.hash(TEXT_HASH, {"text": each}) for each in command.rewrites],
        strategy_version=fusion.version_of(command.strategy),
        authorization_ids=access.authorization_ids,
        security_epoch=access.epoch,
        searched=searched,
        omitted=omitted,
        views_used=list(dict.fromkeys(view for view, _ in answers.hits)),
        views_unavailable=answers.unavailable,
        outcome=rules.outcome_of(failed, omitted, len(places), command.wanted),
    )
    return row, [
        (new_candidate(ctx, place, documents), lineage.of(ctx, generation, place, answers.hits)) for place in places
    ]


def access_now(ctx: Context, decision: ReadinessRow) -> peers.Access:
    return peers.access_to(ctx, decision.matter_id, decision.covered, decision.purpose)


def narrow(
    decision: ReadinessRow, access: peers.Access, documents: rules.Documents
) -> tuple[list[VersionId], list[Gap]]:
    """What may be searched now, and the rest of the scope. Time can take from what a decision covers, never add."""
    current = set(rules.current(documents))
    reasons = {id: peers.reason_unreadable(id, access, current) for id in decision.covered}
    reasons |= {gap.document_version_id: gap.reason for gap in decision.missing}
    reasons |= dict.fromkeys(rules.joined_since(decision, documents), Reason.NOT_DECIDED)
    return [id for id in decision.covered if reasons[id] is None], rules.gaps(reasons)


def ask_views(ctx: Context, command: Retrieve, generation: GenerationRow, searched: rules.Documents) -> Answers:
    with ctx.read() as db:
        items = list(db.all(ItemRow, generation_id=generation.id))
    answers = Answers()
    for view in generation.views:
        try:
            by_query = search_view(ctx, command, generation, view, list(searched))
        except Refusal:
            answers.unavailable.append(view)
            continue
        for query, found in by_query.items():
            due, holdings = projections.without_erased(ctx, items, found.holdings)
            answers.hits[view, query] = found.hits
            answers.corrupt |= is_corrupt(found.model_copy(update={"holdings": holdings}), view, due, searched)
    return answers


def search_view(
    ctx: Context, command: Retrieve, generation: GenerationRow, view: View, searched: list[VersionId]
) -> dict[str, index.Found]:
    queries = list(dict.fromkeys([command.query, *(command.rewrites or [])]))
    vectors = embedding.of_queries(ctx, generation, command, queries) if view is View.VECTOR else {}
    scope = {**projections.collection(generation), "document_version_ids": searched, "limit": command.limit}
    return {query: ctx.world(index.search[view](**scope, query=query, vector=vectors.get(query))) for query in queries}


def is_corrupt(found: index.Found, view: View, items: list[ItemRow], searched: rules.Documents) -> bool:
    if rules.flaws(items, view, found.holdings):
        return True
    return not all(rules.is_genuine(hit, searched) for hit in found.hits)


def has_failed(answers: Answers, decision: ReadinessRow) -> bool:
    return answers.corrupt or any(view in decision.required_views for view in answers.unavailable)


def new_candidate(ctx: Context, place: fusion.Place, documents: rules.Documents) -> CandidateRow:
    document = documents[place.document_version_id]
    return CandidateRow(
        document_version_id=document.id,
        location=chunking.locate(document.text, place.start, place.end),
        source_hash=document.content_hash,
        excerpt_hash=ctx.hash(TEXT_HASH, {"text": document.text[place.start : place.end]}),
        lineage=list(dict.fromkeys(place.batch_ids)),
        score=place.score,
    )


def keep(db: Unit, row: RetrievalRow, candidates: Candidates) -> Retrieval:
    require_not_erased(db, row, candidates)
    db.add(row)
    for rank, (candidate, trail) in enumerate(candidates, 1):
        candidate.retrieval_id = trail.retrieval_id = row.id
        candidate.generation_id = trail.generation_id = row.generation_id
        trail.strategy_version = row.strategy_version
        trail.candidate_id, trail.rank = db.add(candidate).id, rank
        db.add(trail)
    return Retrieval.model_validate(row)


def require_not_erased(db: Unit, row: RetrievalRow, candidates: Candidates) -> None:
    """`erase` locks the generation too, so it finds these candidates if this does not find its tombstone."""
    db.locked(GenerationRow, row.generation_id)
    if projections.is_erased(db, *(candidate.document_version_id for candidate, _ in candidates)):
        raise STALE_READINESS("a document was erased while it was being searched")


def with_excerpts(retrieval: Retrieval, documents: rules.Documents) -> Retrieval:
    def quoted(candidate: EvidenceCandidate) -> EvidenceCandidate:
        text, place = documents[candidate.document_version_id].text, candidate.location
        return candidate.model_copy(update={"excerpt": text[place.start : place.end]})

    return retrieval.model_copy(update={"candidates": [quoted(each) for each in retrieval.candidates]})
