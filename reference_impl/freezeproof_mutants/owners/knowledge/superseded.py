"""Mistakes in rolling back and retiring."""

from typing import Any

from freezeproof_contracts.knowledge.operations import (
    Activate,
    RollBack,
)
from freezeproof_contracts.knowledge.records import (
    GenerationState,
    ServingPointer,
)
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.knowledge import (
    fitness,
    projections,
    rules,
    superseded,
)
from freezeproof_reference.owners.knowledge.store import (
    GenerationRow,
    ManifestRow,
)


@mutant("knowledge.rollback/serves-again", replaces=superseded.switch_back, violates="it alone is serving")
def a_rollback_moves_only_the_pointer(original: Original, db: Unit, *rest: object) -> Any:
    """The pointer goes back, and the generation that it names stays superseded."""
    activation = original(db, *rest)
    db.get(GenerationRow, activation.generation_id).state = GenerationState.SUPERSEDED
    return activation


@mutant(
    "knowledge.rollback/once",
    replaces=rules.require_expected_pointer,
    violates="a second one from the same reading is a conflict",
)
def a_rollback_is_unconditional(original: Original, pointer: ServingPointer, command: Activate | RollBack) -> None:
    """A rollback is an emergency, so it is let through whatever it expects, and a second one undoes the first."""
    if isinstance(command, Activate):
        original(pointer, command)


@mutant(
    "knowledge.provider-migration/own-provider",
    replaces=superseded.retire,
    violates="each provider hears only of its own generation",
)
def a_retirement_also_goes_to_the_new_provider(original: Original, ctx: Context, command: Any) -> Any:
    """The clean-up also goes to whichever provider serves the matter now."""
    retired = original(ctx, command)
    with ctx.read() as db:
        serving = db.find(GenerationRow, matter_id=retired.matter_id, state=GenerationState.SERVING)
    if serving:
        there = GenerationRow(id=retired.id, tenant=ctx.tenant, views=retired.views, provider=serving.provider)
        projections.remove(ctx, there)
    return retired


@mutant(
    "knowledge.provider-migration/citations-stay",
    replaces=superseded.dispose,
    violates="what was cited, and how it was found, reads as before",
)
def a_retirement_takes_the_manifest_along(
    original: Original, ctx: Context, seen: GenerationRow, state: GenerationState
) -> Any:
    """The manifest is deleted with the data that it describes."""
    generation = original(ctx, seen, state)
    with ctx.write(seen.matter_id) as db:
        for each in db.all(ManifestRow, generation_id=seen.id):
            db.session.delete(each)
    return generation


@mutant(
    "knowledge.provider-migration/hold-respected",
    replaces=fitness.require_disposable,
    violates="it is not retired under a legal hold",
)
def an_index_is_only_a_copy(original: Original, *_: object) -> None:
    """Derived data is taken to be outside any hold."""


@mutant(
    "knowledge.provider-migration/retired-when-empty",
    "knowledge.erase/not-claimed-early",
    replaces=projections.remove,
    violates={
        "knowledge.provider-migration": "while its data stays it is only retiring",
        "knowledge.erase": "it is not erased while the index keeps it",
    },
)
def an_answer_to_a_removal_is_proof(original: Original, *arguments: object) -> bool:
    """The status of the answer is read, and not what it says is left."""
    original(*arguments)
    return True


@mutant(
    "knowledge.provider-migration/retiring-never-serves",
    "knowledge.model/allowed-or-refused",
    replaces=fitness.require_revivable,
    violates={
        "knowledge.provider-migration": "it is not rolled back to",
        "knowledge.model": "each operation is allowed or refused as the model says",
    },
)
def whatever_is_still_there_may_serve(original: Original, *_: object) -> None:
    """A rollback asks only whether the old data is intact."""
