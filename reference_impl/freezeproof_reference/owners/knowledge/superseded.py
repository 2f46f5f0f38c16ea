"""What becomes of a generation that no longer serves: it is rolled back to, or retired."""

from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.knowledge.lifecycles import GENERATION
from freezeproof_contracts.knowledge.operations import Activate, RollBack
from freezeproof_contracts.knowledge.records import Activation, GenerationState, KnowledgeGeneration
from freezeproof_contracts.problems import WRONG_STATE
from freezeproof_reference.kit import Context, Handlers, Key, Unit, require_transition
from freezeproof_reference.owners.knowledge import fitness, generations, guards, peers, projections, rules
from freezeproof_reference.owners.knowledge.store import ActivationRow, GenerationRow

handles = Handlers()
ROLLBACKS = Key(ActivationRow, rules.is_same_rollback, per=("matter_id",))


@handles(knowledge.roll_back)
def roll_back(ctx: Context, command: RollBack) -> Activation:
    with ctx.read() as db:
        if earlier := ROLLBACKS.replayed(db, command):
            return Activation.model_validate(earlier)
        previous = previous_of(db, command)
    found = guards.survey(ctx, previous)
    with ctx.write(command.matter_id) as db:
        activation = ROLLBACKS.replayed(db, command) or switch_back(db, command, found)
    return Activation.model_validate(activation)


def previous_of(db: Unit, command: RollBack) -> GenerationRow:
    pointer = generations.pointer_of(db, command.matter_id, command.profile)
    rules.require_expected_pointer(pointer, command)
    if pointer.previous_generation_id is None:
        raise WRONG_STATE("the pointer has no previous generation")
    previous = db.get(GenerationRow, pointer.previous_generation_id)
    fitness.require_revivable(previous)
    return previous


def switch_back(db: Unit, command: RollBack, found: guards.Survey) -> ActivationRow:
    previous = previous_of(db, command)
    guards.require_fit(db, previous, found)
    previous.state = GenerationState.SERVING
    move = Activate(**command.model_dump(exclude={"matter_id", "profile"}), generation_id=previous.id)
    activation = generations.move_pointer(db, generations.pointer_of(db, command.matter_id, command.profile), move)
    activation.activated_at, activation.rolled_back = db.now, True
    return activation


@handles(knowledge.retire)
def retire(ctx: Context, command: knowledge.GenerationRef) -> KnowledgeGeneration:
    with ctx.read() as db:
        generation = db.get(GenerationRow, command.generation_id)
    require_transition(GENERATION, generation.state, "retire")
    fitness.require_disposable(peers.lifecycles_of(ctx, generation.document_version_ids), ctx.now())
    generation = dispose(ctx, generation, GenerationState.RETIRING)
    if projections.remove(ctx, generation):
        generation = dispose(ctx, generation, GenerationState.RETIRED)
    return KnowledgeGeneration.model_validate(generation)


def dispose(ctx: Context, seen: GenerationRow, state: GenerationState) -> GenerationRow:
    with ctx.write(seen.matter_id) as db:
        generation = db.get(GenerationRow, seen.id)
        require_transition(GENERATION, generation.state, "retire")
        if generation.state is not GenerationState.RETIRED:
            generation.state = state
    return generation
