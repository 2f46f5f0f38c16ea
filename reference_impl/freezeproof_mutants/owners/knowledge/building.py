"""Mistakes in declaring, building, validating and activating a generation."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from alembic import op

from freezeproof_contracts.hashing import Algorithm
from freezeproof_contracts.knowledge.operations import Activate, Declare
from freezeproof_contracts.knowledge.records import SPEC_HASH, Flaw, GenerationState, ItemState, ServingPointer
from freezeproof_contracts.lifecycles import Lifecycle
from freezeproof_contracts.problems import WRONG_STATE, Refusal
from freezeproof_contracts.world import index
from freezeproof_contracts.world.index import Chunk, Holding, WriteReceipt
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Claim, Context, Unit, require_transition
from freezeproof_reference.owners.knowledge import generations, jobs, rules
from freezeproof_reference.owners.knowledge.store import ActivationRow, GenerationRow, ItemRow
from freezeproof_reference.rehearsal.staged import AlgorithmColumn

_GENERATIONS = GenerationRow.__tablename__


@mutant(
    "knowledge.item-identity",
    replaces=jobs.new_manifest,
    violates="the manifest has one entry for each item, with its receipt",
)
def an_entry_for_each_delivery(
    original: Original, ctx: Context, generation: GenerationRow, items: Sequence[ItemRow], flaws: Any
) -> Any:
    """The manifest is drawn up from attempts, so work that was delivered twice is entered twice."""
    return original(ctx, generation, [item for item in items for _ in range(item.attempts)], flaws)


@mutant("knowledge.backlog-is-explicit", replaces=rules.require_room, violates="a build past the limit is refused")
def the_queue_has_no_bound(original: Original, *_: object) -> None:
    """Builds are accepted however many are waiting."""


@mutant(
    "knowledge.crash-after-provider-write", replaces=jobs.write_batch, violates="a build that nothing hinders is staged"
)
def a_new_batch_after_a_crash(original: Original, ctx: Context, item: ItemRow, chunks: list[Chunk]) -> Any:
    """A batch is named for the lease that wrote it, so work that is redone after a crash is indexed twice."""
    receipt = original(ctx, item, chunks)
    if item.fence > item.attempts + 1:
        batch = receipt.model_dump(include={"document_version_id", "source_hash", "spec_hash"})
        batch |= {"tenant": ctx.tenant, "generation_id": item.generation_id, "batch_id": f"{item.id}/{item.fence}"}
        ctx.world(index.write[item.view](**batch, chunks=chunks))
    return receipt


@mutant("knowledge.crash-after-provider-write", replaces=jobs.write_batch, violates="that item does not count")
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
    "knowledge.late-worker",
    replaces=jobs.claimed_item,
    violates="the late result changes nothing",
    report="https://github.com/etcd-io/etcd/issues/11456",
)
def the_lease_is_not_checked_again(original: Original, db: Unit, claim: Claim) -> ItemRow:
    """A worker's result is recorded without a look at who holds the lease now, over whatever the item had."""
    item = db.get(ItemRow, claim.id)
    item.state, item.receipt = ItemState.PENDING, None
    return item


@mutant("knowledge.late-worker", replaces=jobs.claimed_item, violates="the late result changes nothing")
def the_first_result_wins(original: Original, db: Unit, claim: Claim) -> Any:
    """A result under an old lease is refused only if the item is already done."""
    item = db.get(ItemRow, claim.id)
    return original(db, claim) if item.state is ItemState.DONE else item


@mutant(
    "knowledge.cancelled-build",
    "knowledge.model",
    replaces=require_transition,
    violates={
        "knowledge.cancelled-build": "the generation cannot be activated",
        "knowledge.model": "each operation is allowed or refused as the model says",
    },
)
def a_valid_manifest_is_enough(original: Original, lifecycle: Lifecycle, state: str, event: str) -> None:
    """Activation does not look at whether the generation has been cancelled."""
    if state is not GenerationState.CANCELLED or event != "activate":
        original(lifecycle, state, event)


@mutant("knowledge.cancelled-build", replaces=jobs.may_go_on, violates="it is cancelled for good")
def a_worker_revives_the_build(original: Original, *_: object) -> bool:
    """A worker that was waiting for the index carries on with a build that was cancelled meanwhile."""
    return True


@mutant(
    "knowledge.same-id-other-spec",
    replaces=generations.DECLARATIONS.replayed,
    violates="the same key with another spec is a conflict",
)
def the_key_alone_is_compared(original: Original, db: Unit, command: Declare) -> GenerationRow | None:
    """A declaration under a used key gets the first generation, whatever spec it asks for."""
    return db.find(GenerationRow, matter_id=command.matter_id, idempotency_key=command.idempotency_key)


@mutant("knowledge.item-failure", replaces=jobs.record_failure, violates="the failure is located, with its cause")
def a_failed_item_is_given_up_at_once(original: Original, ctx: Context, item: ItemRow, refusal: Refusal) -> None:
    """An item that the index refuses once is never tried again."""
    item.state, item.failure, item.due_at = ItemState.FAILED, refusal.problem.code, None


@mutant(
    "knowledge.partial-index-write",
    "knowledge.item-failure",
    replaces=rules.state_after_validation,
    violates="the generation does not stage",
    report="https://github.com/langgenius/dify/issues/26382",
)
def staged_although_writes_were_refused(original: Original, items: Sequence[ItemRow], valid: bool) -> Any:
    """A build is staged once its items have ended, even if the index refused them."""
    return original(items, valid or any(item.state is ItemState.FAILED for item in items))


@mutant("knowledge.partial-index-write", replaces=rules.flaw_in_item, violates="the generation does not stage")
def receipts_are_believed(original: Original, item: ItemRow, holding: Holding | None) -> Any:
    """Validation takes the receipts for proof, and never compares them with what the index holds."""
    return original(item, item.receipt)


@mutant("knowledge.manifest-mismatch", replaces=rules.flaw_in_account, violates="the generation does not stage")
def receipts_are_only_counted(original: Original, item: ItemRow, account: Holding | None) -> Any:
    """Validation checks that the chunks arrived, and not for which source or spec the index took them."""
    flaw = original(item, account)
    return None if flaw in (Flaw.OTHER_SOURCE, Flaw.OTHER_SPEC) else flaw


@mutant(
    "knowledge.activation-reply-lost",
    replaces=generations.ACTIVATIONS.replayed,
    violates="a valid knowledge.activate succeeds",
    refuses=WRONG_STATE,
    report="https://github.com/delta-io/delta/pull/7345",
)
def a_retry_meets_its_own_activation(original: Original, *_: object, **__: object) -> None:
    """The key is not looked up, so a retry is refused because of the activation that it made itself."""


@mutant(
    "knowledge.concurrent-activation",
    replaces=rules.require_expected_pointer,
    violates="one wins; the other gets a conflict",
    report="https://github.com/Eventuous/eventuous/pull/582",
)
def the_last_activation_wins(original: Original, *_: object) -> None:
    """The pointer is set without being compared, so both rivals are told that they won."""


@mutant(
    "knowledge.crash-around-activation",
    replaces=generations.activate,
    violates="it alone is serving",
    report="https://github.com/datahub-project/datahub/pull/18598",
)
def marked_serving_before_the_pointer_moves(original: Original, ctx: Context, command: Activate) -> Any:
    """The generation is marked as serving in one commit, and the pointer is moved in the next."""
    matter_id = generations.matter_of(ctx, command.generation_id)
    with ctx.write(matter_id) as db:
        generation = db.get(GenerationRow, command.generation_id)
        pointer = generations.pointer_of(db, matter_id, generation.profile)
        staged = generation.state is GenerationState.STAGED
        fresh = staged and not generations.ACTIVATIONS.replayed(db, command, matter_id=matter_id)
        if fresh:
            rules.require_expected_pointer(pointer, command)
            generation.state = GenerationState.SERVING
    if fresh:
        with ctx.write(matter_id) as db:
            generations.move_pointer(db, pointer, command)
    return original(ctx, command)


@mutant("knowledge.model", replaces=generations.move_pointer, violates="the backend agrees with the model at each step")
def a_stale_generation_is_never_superseded(
    original: Original, db: Unit, pointer: ServingPointer, command: Activate
) -> ActivationRow:
    """Activation supersedes the generation at the pointer only if it is still serving."""
    old = db.find(GenerationRow, id=pointer.generation_id, state=GenerationState.STALE)
    activation: ActivationRow = original(db, pointer, command)
    if old:
        old.state = GenerationState.STALE
    return activation


@mutant("knowledge.reindex", replaces=generations.add_generation, violates="the old one is as it was")
def the_serving_generation_takes_the_new_spec(
    original: Original, ctx: Context, db: Unit, command: Declare, documents: rules.Documents
) -> Any:
    """The spec is kept as a setting of the matter, so declaring a new one rewrites the generation that serves."""
    for serving in db.all(GenerationRow, matter_id=command.matter_id, state=GenerationState.SERVING):
        serving.spec, serving.spec_hash = command.spec, ctx.hash(SPEC_HASH, command.spec)
    return original(ctx, db, command, documents)


@mutant(
    "knowledge.upgrade",
    replaces=AlgorithmColumn.backfill,
    violates="all read as before, under their own hash algorithm",
)
def specs_are_rehashed(original: Original, staged: AlgorithmColumn) -> None:
    """The migration hashes every stored spec again, under the new algorithm."""
    if staged.table == _GENERATIONS:
        rows = sa.table(_GENERATIONS, sa.column("id"), sa.column("spec", sa.JSON), sa.column("spec_hash"))
        for id, spec in op.get_bind().execute(sa.select(rows.c.id, rows.c.spec)).all():
            op.execute(rows.update().where(rows.c.id == id).values(spec_hash=SPEC_HASH.of(spec, Algorithm.V2)))
    original(staged)


@mutant("knowledge.upgrade", replaces=AlgorithmColumn.backfill, violates="a build that nothing hinders is staged")
def waiting_items_are_dropped_from_the_queue(original: Original, staged: AlgorithmColumn) -> None:
    """The migration clears the queue, so a half-built generation never finishes."""
    if staged.table == _GENERATIONS:
        op.execute(sa.table(ItemRow.__tablename__, sa.column("due_at")).update().values(due_at=None))
    original(staged)
