"""Mistakes in moving the serving pointer."""

from typing import Any

from freezeproof_contracts.knowledge.operations import Activate
from freezeproof_contracts.knowledge.records import GenerationState, ServingPointer
from freezeproof_contracts.lifecycles import Lifecycle
from freezeproof_contracts.problems import WRONG_STATE
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Unit, require_transition
from freezeproof_reference.kit.store import new_id
from freezeproof_reference.owners.knowledge import generations, rules
from freezeproof_reference.owners.knowledge.store import ActivationRow, GenerationRow

_answered: set[str] = set()


@mutant(
    "knowledge.cancelled-build/never-serves",
    "knowledge.model/allowed-or-refused",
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


@mutant(
    "knowledge.activation-reply-lost/same-activation",
    replaces=generations.ACTIVATIONS.replayed,
    violates="a valid knowledge.activate succeeds",
    refuses=WRONG_STATE,
    report="https://github.com/delta-io/delta/pull/7345",
)
def a_retry_meets_its_own_activation(original: Original, *_: object, **__: object) -> None:
    """The key is not looked up, so a retry is refused because of the activation that it made itself."""


@mutant(
    "knowledge.concurrent-activation/one-wins",
    "knowledge.concurrent-activation/other-conflicts",
    replaces=rules.require_expected_pointer,
    violates="one wins",
    report="https://github.com/Eventuous/eventuous/pull/582",
)
def the_last_activation_wins(original: Original, *_: object) -> None:
    """The pointer is set without being compared, so both rivals are told that they won."""


@mutant(
    "knowledge.crash-around-activation/one-whole-generation",
    "knowledge.crash-around-activation/retry-converges",
    replaces=generations.activate,
    violates="it alone is serving",
    report="https://github.com/datahub-project/datahub/pull/18598",
    refuses=WRONG_STATE,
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


@mutant(
    "knowledge.model/agrees-with-model",
    replaces=generations.move_pointer,
    violates="the backend agrees with the model at each step",
)
def a_stale_generation_is_never_superseded(
    original: Original, db: Unit, pointer: ServingPointer, command: Activate
) -> ActivationRow:
    """Activation supersedes the generation at the pointer only if it is still serving."""
    old = db.find(GenerationRow, id=pointer.generation_id, state=GenerationState.STALE)
    activation: ActivationRow = original(db, pointer, command)
    if old:
        old.state = GenerationState.STALE
    return activation


@mutant(
    "knowledge.activation-reply-lost/version-rises-once",
    replaces=generations.activate,
    violates="the pointer moved once",
)
def a_retry_sets_the_pointer_again(original: Original, ctx: Context, command: Activate) -> Any:
    """Pointing at the generation that already serves is taken to be harmless, so a retry raises the version."""
    activation = original(ctx, command)
    if command.idempotency_key in _answered:
        with ctx.write(activation.matter_id) as db:
            pointer = generations.pointer_of(db, activation.matter_id, activation.profile)
            raised = dict(pointer) | {"activation_version": pointer.activation_version + 1}
            db.add(ActivationRow(**raised, idempotency_key=new_id()))
    _answered.add(command.idempotency_key)
    return activation
