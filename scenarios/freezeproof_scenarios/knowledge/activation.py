"""Moving the serving pointer."""

from freezeproof.checks import Stage, check, commit
from freezeproof_contracts.knowledge.operations import ACTIVATION_CONFLICT
from freezeproof_contracts.knowledge.records import (
    Activation,
    GenerationState,
    KnowledgeGeneration,
    ProcessingSpec,
    ServingPointer,
)
from freezeproof_contracts.problems import KEY_CONFLICT, Problem
from freezeproof_scenarios._moved import moved
from freezeproof_scenarios._named_fields import expect_fields
from freezeproof_scenarios.knowledge import given
from freezeproof_scenarios.knowledge.clauses import expect_serves, pointer_of
from freezeproof_scenarios.knowledge.texts import CHINESE_LEASE, LEASE

SMALL_CHUNKS = ProcessingSpec(chunk_size=20)


def switched(old: KnowledgeGeneration, new: KnowledgeGeneration) -> ServingPointer:
    """`old` was the matter's first generation to serve."""
    return ServingPointer(
        matter_id=new.matter_id,
        profile=new.profile,
        generation_id=new.id,
        previous_generation_id=old.id,
        activation_version=2,
    )


def expect_switched(s: Stage, activation: Activation, old: KnowledgeGeneration, new: KnowledgeGeneration) -> None:
    s.expect("the pointer moved once", pointer_of(s, new.matter_id), equals=switched(old, new))
    expect_fields(s, "the activation says so", activation, **switched(old, new).model_dump(exclude_none=True))
    s.expect("the old generation is superseded", given.state_of(s, old), equals=GenerationState.SUPERSEDED)


@check("knowledge.activation-reply-lost")
def a_retry_returns_the_activation_that_happened(s: Stage) -> None:
    same, once = s.clause("same-activation"), s.clause("version-rises-once")
    corpus = given.corpus(s, LEASE)
    old, new = given.serving(s, corpus.matter_id), given.staged(s, corpus.matter_id)
    activation = given.activation(s, new)

    s.lose_reply(activation)

    s.expect("the pointer has moved", pointer_of(s, corpus.matter_id).generation_id, equals=new.id)
    outcome = s.attempt(activation)
    once.expect("the pointer moved once", pointer_of(s, corpus.matter_id), equals=switched(old, new))
    retried = same.succeeded(activation, outcome)
    expect_fields(
        same, "the retry returns that activation", retried, **switched(old, new).model_dump(exclude_none=True)
    )
    expect_serves(s, new, corpus.documents)

    newest = given.staged(s, corpus.matter_id)
    others = [activation.but(expected_activation_version=each) for each in (0, 2)]
    for other in (activation.but(generation_id=newest.id), *others):
        s.refused("the key with other input is a conflict", other, KEY_CONFLICT)
    s.call(given.activation(s, newest))
    same.expect("a still later retry returns the same activation", same.call(activation), equals=retried)
    pointer = pointer_of(s, corpus.matter_id)
    expect_fields(once, "and moves nothing", pointer, generation_id=newest.id, activation_version=3)


@check("knowledge.crash-around-activation", cases=["before", "after"])
def one_whole_generation_serves_throughout(s: Stage, side: str) -> None:
    corpus = given.corpus(s, LEASE, CHINESE_LEASE)
    old, new = given.serving(s, corpus.matter_id), given.staged(s, corpus.matter_id, spec=SMALL_CHUNKS)
    activation = given.activation(s, new)

    s.crash(activation, commit("knowledge").before if side == "before" else commit("knowledge").after)

    moved = pointer_of(s, corpus.matter_id).generation_id == new.id
    s.window(f"just {side} the pointer moves", moved == (side == "after"))
    expect_serves(s.clause("one-whole-generation"), new if moved else old, corpus.documents)
    converges = s.clause("retry-converges")
    expect_switched(converges, converges.call(activation), old, new)
    expect_serves(converges, new, corpus.documents)


@check("knowledge.concurrent-activation", cases=["first", "replacing"])
def of_two_activations_one_wins(s: Stage, case: str) -> None:
    corpus = given.corpus(s, LEASE)
    if case == "replacing":
        given.serving(s, corpus.matter_id)
    before = pointer_of(s, corpus.matter_id)
    rivals = [given.staged(s, corpus.matter_id) for _ in range(2)]
    activations = [given.activation(s, each) for each in rivals]

    with s.hold(commit("knowledge").before) as held:
        first = s.start(activations[0])
        held.reached()
        second = s.start(activations[1])
        second.settle()
    outcomes = [first.result(), second.result()]

    wins, refusals = s.clause("one-wins"), [each.code for each in outcomes if isinstance(each, Problem)]
    wins.expect("one wins", len(outcomes) - len(refusals), equals=1)
    s.clause("other-conflicts").expect("the other gets a conflict", refusals, equals=[ACTIVATION_CONFLICT.code])
    if len(refusals) != 1:
        return
    loser, winner = rivals if isinstance(outcomes[0], Problem) else reversed(rivals)
    moved = {"previous_generation_id": before.generation_id, "activation_version": before.activation_version + 1}
    expect_fields(wins, "the pointer moved once", pointer_of(s, corpus.matter_id), **moved)
    expect_serves(wins, winner, corpus.documents)
    wins.expect("the loser is still staged", given.state_of(s, loser), equals=GenerationState.STAGED)
    s.call(given.activation(s, loser))
    expect_serves(s, loser, corpus.documents)


__getattr__ = moved(
    __name__,
    a_new_spec_is_built_beside_the_serving_generation="reindexing",
    each_profile_has_its_own_pointer="reindexing",
)
