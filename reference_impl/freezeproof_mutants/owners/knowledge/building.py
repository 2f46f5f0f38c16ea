"""Mistakes in declaring, building, validating and cancelling a generation."""

from collections.abc import Sequence
from typing import Any

from freezeproof_contracts.domain.records import Location
from freezeproof_contracts.knowledge.operations import Declare, GenerationRef
from freezeproof_contracts.knowledge.records import (
    SPEC_HASH,
    Flaw,
    GenerationState,
    ItemState,
    KnowledgeGeneration,
)
from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.world import index
from freezeproof_contracts.world.index import Chunk, Holding, WriteReceipt
from freezeproof_mutants import Original, mutant
from freezeproof_mutants._moved import moved_within
from freezeproof_reference.kit import Claim, Context, Unit
from freezeproof_reference.kit.store import new_id
from freezeproof_reference.owners.knowledge import chunking, generations, jobs, rules
from freezeproof_reference.owners.knowledge.store import GenerationRow, ItemRow

_chunked: dict[tuple[str, int], list[Chunk]] = {}


@mutant(
    "knowledge.item-identity/one-entry",
    replaces=jobs.new_manifest,
    violates="the manifest has one entry for each item, with its receipt",
)
def an_entry_for_each_delivery(
    original: Original, ctx: Context, generation: GenerationRow, items: Sequence[ItemRow], flaws: Any
) -> Any:
    """The manifest is drawn up from attempts, so work that was delivered twice is entered twice."""
    return original(ctx, generation, [item for item in items for _ in range(item.attempts)], flaws)


@mutant(
    "knowledge.backlog-is-explicit/refused",
    "knowledge.backlog-is-explicit/retry-hint",
    replaces=rules.require_room,
    violates="a build past the limit is refused",
)
def the_queue_has_no_bound(original: Original, *_: object) -> None:
    """Builds are accepted however many are waiting."""


@mutant(
    "knowledge.crash-after-provider-write/build-completes",
    "knowledge.crash-after-provider-write/no-duplicate",
    replaces=jobs.write_batch,
    violates="a build that nothing hinders is staged",
)
def a_new_batch_after_a_crash(original: Original, ctx: Context, item: ItemRow, chunks: list[Chunk]) -> Any:
    """A batch is named for the lease that wrote it, so work that is redone after a crash is indexed twice."""
    receipt = original(ctx, item, chunks)
    if item.fence > item.attempts + 1:
        batch = receipt.model_dump(include={"document_version_id", "source_hash", "spec_hash"})
        batch |= {"tenant": ctx.tenant, "generation_id": item.generation_id, "batch_id": f"{item.id}/{item.fence}"}
        ctx.world(index.write[item.view](**batch, chunks=chunks))
    return receipt


@mutant(
    "knowledge.crash-after-provider-write/unrecorded-does-not-count",
    replaces=jobs.write_batch,
    violates="that item does not count",
)
def done_before_the_write(original: Original, ctx: Context, item: ItemRow, chunks: list[Chunk]) -> Any:
    """The item is marked done when its write is sent, and the receipt is filled in afterwards."""
    with ctx.write(item.id) as db:
        row = db.get(ItemRow, item.id)
        row.state, row.sent_digest = ItemState.DONE, index.digest(chunks)
        row.receipt = WriteReceipt(
            receipt_id="awaited",
            batch_id=item.id,
            document_version_id=item.document_version_id,
            source_hash=item.source_hash,
            spec_hash=item.spec_hash,
            chunk_count=len(chunks),
            digest=row.sent_digest,
        )
    return original(ctx, item, chunks)


@mutant(
    "knowledge.late-worker/result-refused",
    "knowledge.late-worker/reaches-no-manifest",
    replaces=jobs.claimed_item,
    violates="the late result changes nothing",
    report="https://github.com/etcd-io/etcd/issues/11456",
)
def the_lease_is_not_checked_again(original: Original, db: Unit, claim: Claim) -> ItemRow:
    """A worker's result is recorded without a look at who holds the lease now, over whatever the item had."""
    item = db.get(ItemRow, claim.id)
    item.state, item.receipt = ItemState.PENDING, None
    return item


@mutant("knowledge.late-worker/result-refused", replaces=jobs.claimed_item, violates="the late result changes nothing")
def the_first_result_wins(original: Original, db: Unit, claim: Claim) -> Any:
    """A result under an old lease is refused only if the item is already done."""
    item = db.get(ItemRow, claim.id)
    return original(db, claim) if item.state is ItemState.DONE else item


@mutant("knowledge.cancelled-build/never-serves", replaces=jobs.may_go_on, violates="it is cancelled for good")
def a_worker_revives_the_build(original: Original, *_: object) -> bool:
    """A worker that was waiting for the index carries on with a build that was cancelled meanwhile."""
    return True


@mutant(
    "knowledge.same-id-other-spec/conflict",
    replaces=generations.DECLARATIONS.replayed,
    violates="the same key with another spec is a conflict",
)
def the_key_alone_is_compared(original: Original, db: Unit, command: Declare) -> GenerationRow | None:
    """A declaration under a used key gets the first generation, whatever spec it asks for."""
    return db.find(GenerationRow, matter_id=command.matter_id, idempotency_key=command.idempotency_key)


@mutant(
    "knowledge.item-failure/staged-only-after-retry",
    replaces=jobs.record_failure,
    violates="the failed item waits for a retry, and the others are done",
)
def a_failed_item_is_given_up_at_once(original: Original, ctx: Context, item: ItemRow, refusal: Refusal) -> None:
    """An item that the index refuses once is never tried again."""
    item.state, item.failure, item.due_at = ItemState.FAILED, refusal.problem.code, None


@mutant(
    "knowledge.partial-index-write/pointer-stays",
    "knowledge.item-failure/staged-only-after-retry",
    replaces=rules.state_after_validation,
    violates="the generation does not stage",
    report="https://github.com/langgenius/dify/issues/26382",
)
def staged_although_writes_were_refused(original: Original, items: Sequence[ItemRow], valid: bool) -> Any:
    """A build is staged once its items have ended, even if the index refused them."""
    return original(items, valid or any(item.state is ItemState.FAILED for item in items))


@mutant(
    "knowledge.partial-index-write/validation-fails",
    "knowledge.partial-index-write/pointer-stays",
    replaces=rules.flaw_in_item,
    violates="the generation does not stage",
)
def receipts_are_believed(original: Original, item: ItemRow, holding: Holding | None) -> Any:
    """Validation takes the receipts for proof, and never compares them with what the index holds."""
    return original(item, item.receipt)


@mutant(
    "knowledge.manifest-mismatch/validation-fails",
    replaces=rules.flaw_in_account,
    violates="the generation does not stage",
)
def receipts_are_only_counted(original: Original, item: ItemRow, account: Holding | None) -> Any:
    """Validation checks that the chunks arrived, and not for which source or spec the index took them."""
    flaw = original(item, account)
    return None if flaw in (Flaw.OTHER_SOURCE, Flaw.OTHER_SPEC) else flaw


@mutant("knowledge.reindex/old-not-rewritten", replaces=generations.add_generation, violates="the old one is as it was")
def the_serving_generation_takes_the_new_spec(
    original: Original, ctx: Context, db: Unit, command: Declare, documents: rules.Documents
) -> Any:
    """The spec is kept as a setting of the matter, so declaring a new one rewrites the generation that serves."""
    for serving in db.all(GenerationRow, matter_id=command.matter_id, state=GenerationState.SERVING):
        serving.spec, serving.spec_hash = command.spec, ctx.hash(SPEC_HASH, command.spec)
    return original(ctx, db, command, documents)


@mutant(
    "knowledge.item-identity/one-item",
    replaces=generations.declare,
    violates="a repeated declaration is the same generation",
)
def each_delivery_plans_its_own_items(original: Original, ctx: Context, command: Declare) -> Any:
    """The work is keyed by its delivery, and not by the caller's key, so a repeat plans it all again."""
    return original(ctx, command.model_copy(update={"idempotency_key": new_id()}))


@mutant(
    "knowledge.same-id-other-spec/conflict",
    "knowledge.same-id-other-spec/nothing-mixed-in",
    replaces=generations.declare,
    violates="there is one generation, under the first spec",
)
def a_declaration_is_an_upsert(original: Original, ctx: Context, command: Declare) -> Any:
    """A declaration under a used key gives its spec to the generation that is there."""
    with ctx.write(command.matter_id) as db:
        earlier = db.find(GenerationRow, matter_id=command.matter_id, idempotency_key=command.idempotency_key)
        if earlier:
            earlier.spec, earlier.spec_hash = command.spec, ctx.hash(SPEC_HASH, command.spec)
    return KnowledgeGeneration.model_validate(earlier) if earlier else original(ctx, command)


@mutant(
    "knowledge.item-failure/located", replaces=jobs.record_attempt, violates="the failure is located, with its cause"
)
def a_failure_is_put_on_every_item(original: Original, ctx: Context, db: Unit, item: ItemRow, *result: Any) -> None:
    """The update that stores a failure picks its rows by generation, and not by item."""
    original(ctx, db, item, *result)
    items = db.all(ItemRow, generation_id=item.generation_id)
    for each in items:
        each.failure = next((other.failure for other in items if other.failure), None)


@mutant(
    "knowledge.cancelled-build/serving-untouched", replaces=generations.cancel, violates="so is the serving generation"
)
def a_cancel_takes_the_whole_profile(original: Original, ctx: Context, command: GenerationRef) -> Any:
    """A cancel ends every live generation of the matter and profile, the one that serves among them."""
    cancelled = original(ctx, command)
    with ctx.write(cancelled.matter_id) as db:
        same = {"matter_id": cancelled.matter_id, "profile": cancelled.profile}
        for each in db.all(GenerationRow, state=GenerationState.SERVING, **same):
            each.state = GenerationState.CANCELLED
    return cancelled


@mutant(
    "knowledge.reindex/new-generation-serves", replaces=chunking.chunks, violates="chunks are within the spec's size"
)
def chunks_are_cached_by_text(original: Original, text: str, part: Location, size: int) -> Any:
    """A document's chunks are cached without the spec, so a new generation is built from the old one's."""
    return _chunked.setdefault((text, part.start), original(text, part, size))


@mutant(
    "knowledge.index-corruption/rebuild-is-the-same",
    replaces=jobs.write_batch,
    violates="a build that nothing hinders is staged",
)
def a_rebuild_skips_unchanged_documents(original: Original, ctx: Context, item: ItemRow, chunks: list[Chunk]) -> Any:
    """A document that was once written under this spec is not written again, although the index has lost it."""
    same = {name: getattr(item, name) for name in ("document_version_id", "view", "start_offset", "spec_hash")}
    with ctx.read() as db:
        earlier = db.find(ItemRow, state=ItemState.DONE, **same)
    return earlier.receipt if earlier else original(ctx, item, chunks)


__getattr__ = moved_within(__name__, "freezeproof_mutants.owners.knowledge")
