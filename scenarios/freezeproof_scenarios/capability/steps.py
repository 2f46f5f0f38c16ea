"""Steps and assertions that capability's own checks share."""

from typing import Any

from freezeproof.checks import Stage, call
from freezeproof_contracts.capability import operations as capability
from freezeproof_contracts.capability.records import (
    Advice,
    CapabilityInvocation,
    EligibilityDecision,
    EligibilityState,
    Failure,
    InvocationState,
)
from freezeproof_contracts.operations import AnyOperation, Call
from freezeproof_contracts.problems import WRONG_STATE
from freezeproof_contracts.world import providers
from freezeproof_contracts.world.providers import Answer
from freezeproof_scenarios._named_fields import expect_fields
from freezeproof_scenarios.capability import given

TURN = call(providers.turn)
TOOL = "registry"


def answer(text: Any = "Sixty days.", **fields: Any) -> Answer:
    return Answer(**{"type": "answered", "payload": {"text": text}, "cites": [0], "confidence": 80, **fields})


def using(invocation: CapabilityInvocation) -> Call[capability.OutputUse]:
    return capability.use_output(invocation_id=invocation.id)


def standing(s: Stage, decision: EligibilityDecision) -> EligibilityState:
    return s.call(capability.eligibility(eligibility_id=decision.id)).state


def waiting(s: Stage, invoke: Call[CapabilityInvocation]) -> CapabilityInvocation:
    """An invocation that is open, because its provider answered 503."""
    with s.answer(TURN, 503):
        invocation = s.call(invoke)
    s.expect("after one 503 the invocation is open", invocation.state, one_of=given.OPEN)
    return invocation


def keys_sent(s: Stage, operation: AnyOperation) -> set[str]:
    """How many things a peer was asked for: a repeat under one key asks for no more."""
    return {each.fields["idempotency_key"] for each in s.calls(operation)}


def expect_success(s: Stage, clause: str, invocation: CapabilityInvocation) -> None:
    s.expect(clause, invocation.state, equals=InvocationState.SUCCEEDED)
    s.expect("and its output may be used", s.call(using(invocation)).output, equals=invocation.output)


def expect_failure(
    s: Stage, clause: str, invocation: CapabilityInvocation, failure: Failure, advice: Advice = Advice.REPLAN
) -> None:
    semantic = failure in (Failure.GUARD_BROKEN, Failure.UNDECLARED_SIDE_EFFECT)
    state = InvocationState.SEMANTIC_FAILURE if semantic else InvocationState.PROVIDER_FAILURE
    expect_fields(s, clause, invocation, state=state, failure=failure, advice=advice, output=None)
    s.expect("it says why", invocation.detail, differs_from="")
    s.refused("it has no output to use", using(invocation), WRONG_STATE)
