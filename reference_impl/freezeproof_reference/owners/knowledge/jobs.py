"""Knowledge's background work: the index is written first, and only then is the manifest validated."""

from collections.abc import Sequence

from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.knowledge.lifecycles import GENERATION
from freezeproof_contracts.knowledge.records import (
    LINEAGE_HASH,
    MANIFEST_HASH,
    GenerationState,
    ItemState,
    ManifestEntry,
    ManifestFlaw,
    View,
    ViewDescriptor,
)
from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.security.operations import SUBJECT_WITHHELD
from freezeproof_contracts.versions import V2
from freezeproof_contracts.world import index
from freezeproof_contracts.world.index import DEFAULT_PROVIDER, Chunk, WriteReceipt
from freezeproof_reference.kit import Claim, Context, Unit
from freezeproof_reference.owners.knowledge import chunking, embedding, peers, projections, quotas, rules
from freezeproof_reference.owners.knowledge.store import GenerationRow, ItemRow, ManifestRow


def process_item(ctx: Context, claim: Claim) -> None:
    with ctx.read() as db:
        item = db.get(ItemRow, claim.id)
        generation = db.get(GenerationRow, item.generation_id)
        limited = any(each.max_workers for each in quotas.binding(db, item.provider))
    if limited and not quotas.take_turn(ctx, claim):
        return
    digest, answer = attempt(ctx.acting_for(generation.principal), generation, item)
    take_back(ctx, generation, item)
    with ctx.write(generation.matter_id) as db:
        record_attempt(ctx, db, claimed_item(db, claim), digest, answer)


def attempt(ctx: Context, generation: GenerationRow, item: ItemRow) -> tuple[str, WriteReceipt | Refusal]:
    """The digest of what was sent, and the answer. An outage of the domain or of security uses up no attempt."""
    if peers.is_withheld(ctx, item.document_version_id):
        return "", SUBJECT_WITHHELD()
    document = ctx.call(domain.version(version_id=item.document_version_id))
    if not TEXT_HASH.matches(item.source_hash, document):
        return "", SUBJECT_WITHHELD("the domain no longer gives the text")
    chunks = chunking.chunks(document.text, item.locator, generation.spec.chunk_size)
    try:
        if item.view is View.VECTOR:
            chunks = embedding.with_vectors(ctx, generation, item, chunks)
        return index.digest(chunks), write_batch(ctx, item, chunks)
    except Refusal as refusal:
        return "", refusal


def take_back(ctx: Context, generation: GenerationRow, item: ItemRow) -> None:
    """The document may have been erased, or the generation retired, while the write was on its way."""
    with ctx.read() as db:
        retired = db.get(GenerationRow, generation.id).state in (GenerationState.RETIRING, GenerationState.RETIRED)
        erased = projections.is_erased(db, item.document_version_id)
    if retired or erased:
        projections.remove(ctx, generation, item.document_version_id)


def write_batch(ctx: Context, item: ItemRow, chunks: list[Chunk]) -> WriteReceipt:
    """Under the item's own id, so that doing it again replaces the batch and adds none."""
    return ctx.world(
        index.write[item.view](
            tenant=ctx.tenant,
            generation_id=item.generation_id,
            provider=item.provider,
            batch_id=item.id,
            document_version_id=item.document_version_id,
            source_hash=item.source_hash,
            spec_hash=item.spec_hash,
            chunks=chunks,
        )
    )


def claimed_item(db: Unit, claim: Claim) -> ItemRow:
    return db.claimed(ItemRow, claim)


def record_attempt(ctx: Context, db: Unit, item: ItemRow, digest: str, answer: WriteReceipt | Refusal) -> None:
    generation = db.get(GenerationRow, item.generation_id)
    item.busy_until = None
    if not may_go_on(generation, "process"):
        return
    generation.state = GenerationState.PROCESSING
    item.attempts += 1
    if isinstance(answer, Refusal):
        record_failure(ctx, item, answer)
    else:
        item.state, item.receipt, item.sent_digest = ItemState.DONE, answer, digest
        item.failure = item.due_at = None
    if not db.count(ItemRow, ItemRow.due_at.is_not(None), generation_id=generation.id):
        generation.due_at = db.now


def may_go_on(generation: GenerationRow, event: str) -> bool:
    """It may have been cancelled while the worker waited for the index."""
    return GENERATION.allows(generation.state, event)


def record_failure(ctx: Context, item: ItemRow, refusal: Refusal) -> None:
    item.failure = refusal.problem.code
    item.state = rules.state_after_failure(item, ctx.limits)
    item.due_at = ctx.after(ctx.limits.retry_seconds) if item.state is ItemState.RETRYING else None


def validate(ctx: Context, claim: Claim) -> None:
    with ctx.read() as db:
        generation = db.get(GenerationRow, claim.id)
        items = db.all(ItemRow, generation_id=generation.id)
    flaws = [flaw for view in generation.views for flaw in projections.inspect(ctx, generation, items, view)]
    with ctx.write(generation.matter_id) as db:
        generation = db.claimed(GenerationRow, claim)
        generation.due_at = None
        if may_go_on(generation, "validate"):
            manifest = db.add(new_manifest(ctx, generation, items, flaws))
            generation.state = rules.state_after_validation(items, manifest.valid)
        elif flaws and generation.state is GenerationState.STAGED and ctx.speaks(V2):
            generation.state = GenerationState.FAILED


def describe(generation: GenerationRow, entries: list[ManifestEntry]) -> list[ViewDescriptor]:
    return [
        ViewDescriptor(
            view=view,
            provider=generation.provider or DEFAULT_PROVIDER,
            chunk_count=sum(each.receipt.chunk_count for each in entries if each.view is view),
        )
        for view in generation.views
    ]


def new_manifest(
    ctx: Context, generation: GenerationRow, items: Sequence[ItemRow], flaws: list[ManifestFlaw]
) -> ManifestRow:
    entries = [ManifestEntry(item_id=item.id, view=item.view, receipt=item.receipt) for item in items if item.receipt]
    hashed = {
        "generation_id": generation.id,
        "document_set_hash": generation.document_set_hash,
        "spec_hash": generation.spec_hash,
        "views": generation.views,
        "failed_item_ids": [item.id for item in items if item.state is ItemState.FAILED],
        "lineage_digest": ctx.hash(LINEAGE_HASH, {"entries": entries}),
        "valid": not flaws,
        "descriptors": describe(generation, entries) if ctx.speaks(V2) else None,
    }
    return ManifestRow(**hashed, entries=entries, flaws=flaws, manifest_hash=ctx.hash(MANIFEST_HASH, hashed))
