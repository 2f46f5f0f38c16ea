"""Decides whether a task may rely on the index."""

from collections.abc import Sequence

from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.knowledge.operations import READINESS_INPUT_HASH, DecideReadiness
from freezeproof_contracts.knowledge.records import (
    FINGERPRINT_HASH,
    GenerationState,
    ReadinessDecision,
    Reason,
    StaleReason,
    View,
    readiness_of,
)
from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.security.operations import NOT_AUTHORIZED
from freezeproof_contracts.versions import V2
from freezeproof_reference.kit import (
    Context,
    Handlers,
    Key,
    Unit,
    same_hash,
)
from freezeproof_reference.owners.knowledge import fitness, generations, peers, projections, rules
from freezeproof_reference.owners.knowledge.store import GenerationRow, ItemRow, ReadinessRow

handles = Handlers()
DECISIONS = Key(ReadinessRow, same_hash(READINESS_INPUT_HASH), per=("principal",))


@handles(knowledge.decide_readiness)
def decide_readiness(ctx: Context, command: DecideReadiness) -> ReadinessDecision:
    with ctx.read() as db:
        decision = DECISIONS.replayed(db, command, principal=ctx.principal)
    if decision is None:
        fresh = decide(ctx, command)
        with ctx.write(f"readiness/{ctx.principal}/{command.idempotency_key}") as db:
            decision = DECISIONS.replayed(db, command, principal=ctx.principal) or db.add(fresh)
    return ReadinessDecision.model_validate(decision)


def decide(ctx: Context, command: DecideReadiness) -> ReadinessRow:
    with ctx.read() as db:  # First, so that the documents are no older than the generation.
        generation = generation_for(db, command)
    documents = peers.documents_of(ctx, command.matter_id)
    scope, current = rules.scope_of(command.document_version_ids, documents), set(rules.current(documents))
    access = peers.access_to(ctx, command.matter_id, scope, command.purpose)
    views = sorted(set(command.required_views))
    trouble = None
    if generation:
        generation = reviewed(ctx, generation, documents, access)
        trouble = trouble_with(ctx, generation, views)
        if not trouble and command.needs and not fitness.meets(generation, command.needs):
            trouble = Reason.NEEDS_UNMET
    reasons = {
        id: peers.reason_unreadable(id, access, current) or rules.reason_unserved(id, generation, trouble)
        for id in scope
    }
    covered, missing = [id for id in scope if reasons[id] is None], rules.gaps(reasons)
    inputs = {
        "document_version_ids": scope,
        "scope": command.scope,
        "required_views": views,
        "generation_id": generation and generation.id,
        "authorization_ids": access.authorization_ids,
        "security_epoch": access.epoch,
        "needs": command.needs,
    }
    return ReadinessRow(
        **inputs,
        **command.model_dump(include={"idempotency_key", "matter_id", "profile", "purpose"}),
        principal=ctx.principal,
        input_hash=ctx.hash(READINESS_INPUT_HASH, command),
        whole_matter=command.document_version_ids is None,
        fingerprint=ctx.hash(FINGERPRINT_HASH, inputs),
        outcome=readiness_of(covered, missing),
        covered=covered,
        missing=missing,
    )


def generation_for(db: Unit, command: DecideReadiness) -> GenerationRow | None:
    """The one at the pointer, and no other: what is only staged or queued is not ready."""
    pointer = generations.pointer_of(db, command.matter_id, command.profile)
    return db.get(GenerationRow, pointer.generation_id) if pointer.generation_id else None


def reviewed(
    ctx: Context, generation: GenerationRow, documents: rules.Documents, access: peers.Access
) -> GenerationRow:
    """The generation, made stale if its sources have left it behind."""
    if generation.state is not GenerationState.SERVING:
        return generation
    reason = fitness.strictly_outdated(generation, documents, access.withheld)
    if reason is None and ctx.speaks(V2):
        with ctx.read() as db:
            reason = fitness.used_up(generation, documents, projections.erased(db))
    return generations.mark_stale(ctx, generation, reason) if reason else generation


def trouble_with(ctx: Context, generation: GenerationRow, required: list[View]) -> Reason | None:
    if generation.stale_reason not in (None, StaleReason.CORRUPT):
        return Reason.OUTDATED
    if generation.state is GenerationState.STALE:
        return Reason.INDEX_CORRUPT
    with ctx.read() as db:
        items = db.all(ItemRow, generation_id=generation.id)
    troubles = {trouble_in_view(ctx, generation, items, view) for view in required}
    if Reason.INDEX_CORRUPT in troubles:
        generations.mark_stale(ctx, generation)
    return next((reason for reason in Reason if reason in troubles), None)


def trouble_in_view(ctx: Context, generation: GenerationRow, items: Sequence[ItemRow], view: View) -> Reason | None:
    if view not in generation.views:
        return Reason.VIEW_NOT_BUILT
    try:
        return Reason.INDEX_CORRUPT if projections.inspect(ctx, generation, items, view) else None
    except Refusal:
        return Reason.VIEW_UNAVAILABLE


@handles(knowledge.verify_readiness)
def verify_readiness(ctx: Context, query: knowledge.ReadinessRef) -> ReadinessDecision:
    with ctx.read() as db:
        decision = db.get(ReadinessRow, query.readiness_id)
    if decision.principal != ctx.principal:
        raise NOT_AUTHORIZED("the decision was made for another principal")
    generation = rules.require_not_blocked(decision)
    rules.require_still_serving(generation)
    documents, withheld = peers.documents_of(ctx, decision.matter_id), peers.withheld(ctx)
    rules.require_same_documents(decision, documents, withheld)
    fitness.require_up_to_date(generation, documents, withheld)
    rules.require_same_epoch(decision, peers.epoch(ctx))
    return ReadinessDecision.model_validate(decision)
