"""Declaring, cancelling and activating generations. Every change of a generation's state holds its matter's lock."""

from freezeproof_contracts.ids import MatterId
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.knowledge.lifecycles import GENERATION
from freezeproof_contracts.knowledge.operations import DECLARATION_HASH, Activate, Declare
from freezeproof_contracts.knowledge.records import (
    DOCUMENT_SET_HASH,
    SPEC_HASH,
    Activation,
    GenerationState,
    ItemState,
    KnowledgeGeneration,
    ServingPointer,
    StaleReason,
)
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.versions import V2
from freezeproof_reference.kit import (
    Context,
    Handlers,
    Key,
    Unit,
    require_reader,
    require_transition,
    same_hash,
)
from freezeproof_reference.owners.knowledge import chunking, fitness, guards, peers, quotas, rules
from freezeproof_reference.owners.knowledge.store import ActivationRow, GenerationRow, ItemRow

handles = Handlers()
DECLARATIONS = Key(GenerationRow, same_hash(DECLARATION_HASH), per=("matter_id",))
ACTIVATIONS = Key(ActivationRow, rules.is_same_activation, per=("matter_id",))


@handles(knowledge.declare)
def declare(ctx: Context, command: Declare) -> KnowledgeGeneration:
    with ctx.read() as db:
        generation = DECLARATIONS.replayed(db, command)
    if generation is None:
        rules.require_embeddable(command)
        documents = documents_for(ctx, command)
        if command.budget_id:
            ctx.call(gateway.budget(budget_id=command.budget_id))
        with ctx.write(quotas.LOCK) as db:
            generation = DECLARATIONS.replayed(db, command) or add_generation(ctx, db, command, documents)
    return KnowledgeGeneration.model_validate(generation)


def documents_for(ctx: Context, command: Declare) -> rules.Documents:
    documents = peers.documents_of(ctx, command.matter_id)
    if not ctx.speaks(V2):
        return documents
    require_reader(ctx, command.matter_id)
    withheld = peers.withheld(ctx)
    fitness.require_recallable(documents.keys() & (command.document_version_ids or ()), withheld)
    return {id: document for id, document in documents.items() if id not in withheld}


def add_generation(ctx: Context, db: Unit, command: Declare, documents: rules.Documents) -> GenerationRow:
    chosen = rules.scope_of(command.document_version_ids, documents)
    rules.require_indexable(chosen, documents)
    rules.require_room(db.count(GenerationRow, quotas.BUILDING), ctx.limits)
    characters = sum(len(documents[id].text) for id in chosen) * len(set(command.views))
    quotas.require_within(ctx, db, command.provider, characters)
    generation = db.add(
        GenerationRow(
            matter_id=command.matter_id,
            idempotency_key=command.idempotency_key,
            input_hash=ctx.hash(DECLARATION_HASH, command),
            principal=ctx.principal,
            profile=command.profile,
            document_version_ids=chosen,
            document_set_hash=ctx.hash(DOCUMENT_SET_HASH, {"document_version_ids": chosen}),
            spec=command.spec,
            spec_hash=ctx.hash(SPEC_HASH, command.spec),
            views=sorted(set(command.views)),
            state=GenerationState.DECLARED,
            provider=command.provider,
            budget_id=command.budget_id,
            strict=command.strict,
            whole_matter=command.document_version_ids is None,
            characters=characters,
        )
    )
    add_items(db, generation, documents)
    return generation


def add_items(db: Unit, generation: GenerationRow, documents: rules.Documents) -> None:
    for id in generation.document_version_ids:
        for part in chunking.parts(documents[id].text):
            for view in generation.views:
                db.add(
                    ItemRow(
                        generation_id=generation.id,
                        document_version_id=id,
                        view=view,
                        start_offset=part.start,
                        end_offset=part.end,
                        source_hash=documents[id].content_hash,
                        spec_hash=generation.spec_hash,
                        state=ItemState.PENDING,
                        attempts=0,
                        provider=generation.provider,
                        due_at=db.now,
                    )
                )


def matter_of(ctx: Context, generation_id: str) -> MatterId:
    with ctx.read() as db:
        return db.get(GenerationRow, generation_id).matter_id


@handles(knowledge.cancel)
def cancel(ctx: Context, command: knowledge.GenerationRef) -> KnowledgeGeneration:
    with ctx.write(matter_of(ctx, command.generation_id)) as db:
        generation = db.get(GenerationRow, command.generation_id)
        require_transition(GENERATION, generation.state, "cancel")
        generation.state, generation.due_at = GenerationState.CANCELLED, None
        for item in db.all(ItemRow, ItemRow.due_at.is_not(None), generation_id=generation.id):
            item.state, item.due_at = ItemState.CANCELLED, None
    return KnowledgeGeneration.model_validate(generation)


@handles(knowledge.activate)
def activate(ctx: Context, command: Activate) -> Activation:
    with ctx.read() as db:
        generation = db.get(GenerationRow, command.generation_id)
        known = {"matter_id": generation.matter_id, "rolled_back": None}
        if earlier := ACTIVATIONS.replayed(db, command, **known):
            return Activation.model_validate(earlier)
        pointer_to_move(db, generation, command)
    found = guards.survey(ctx, generation) if ctx.speaks(V2) else None
    if found and found.flaws:
        have_looked_at(ctx, generation)
    with ctx.write(generation.matter_id) as db:
        activation = ACTIVATIONS.replayed(db, command, **known) or switch_in(ctx, db, command, found)
    return Activation.model_validate(activation)


def have_looked_at(ctx: Context, seen: GenerationRow) -> None:
    """A refusal changes no business fact, so it is left to a worker to confirm the damage and fail the generation."""
    with ctx.write(seen.matter_id) as db:
        generation = db.get(GenerationRow, seen.id)
        if generation.state is GenerationState.STAGED and generation.due_at is None:
            generation.due_at = db.now


def pointer_to_move(db: Unit, generation: GenerationRow, command: Activate) -> ServingPointer:
    require_transition(GENERATION, generation.state, "activate")
    pointer = pointer_of(db, generation.matter_id, generation.profile)
    rules.require_expected_pointer(pointer, command)
    return pointer


def switch_in(ctx: Context, db: Unit, command: Activate, found: guards.Survey | None) -> ActivationRow:
    generation = db.get(GenerationRow, command.generation_id)
    pointer = pointer_to_move(db, generation, command)
    guards.require_fit(db, generation, found)
    generation.state = GenerationState.SERVING
    activation = move_pointer(db, pointer, command)
    activation.activated_at = db.now if ctx.speaks(V2) else None
    return activation


def move_pointer(db: Unit, pointer: ServingPointer, command: Activate) -> ActivationRow:
    if pointer.generation_id:
        db.get(GenerationRow, pointer.generation_id).state = GenerationState.SUPERSEDED
    return db.add(
        ActivationRow(
            matter_id=pointer.matter_id,
            profile=pointer.profile,
            idempotency_key=command.idempotency_key,
            generation_id=command.generation_id,
            previous_generation_id=pointer.generation_id,
            activation_version=pointer.activation_version + 1,
        )
    )


def pointer_of(db: Unit, matter_id: MatterId, profile: str) -> ServingPointer:
    newest = db.find(ActivationRow, matter_id=matter_id, profile=profile)
    if newest is None:
        return ServingPointer(matter_id=matter_id, profile=profile, activation_version=0)
    return ServingPointer.model_validate(newest)


def mark_stale(ctx: Context, seen: GenerationRow, reason: StaleReason = StaleReason.CORRUPT) -> GenerationRow:
    """One that was superseded while its index was being read stays superseded."""
    with ctx.write(seen.matter_id) as db:
        generation = db.get(GenerationRow, seen.id)
        if generation.state is GenerationState.SERVING:
            generation.state = GenerationState.STALE
            generation.stale_reason = reason if ctx.speaks(V2) or reason is not StaleReason.CORRUPT else None
    return generation
