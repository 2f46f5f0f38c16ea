"""Taking a version of a tool out of service."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from freezeproof.checks import Driver, Intent, Model, Move, Stage, Step, check, machine
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.effects.lifecycles import TOOL
from freezeproof_contracts.effects.operations import TOOL_DRIFT
from freezeproof_contracts.effects.records import (
    Confirmation,
    Effect,
    Gate,
    Method,
    Outcome,
    RetrySafety,
    ToolState,
    ToolVersion,
)
from freezeproof_contracts.lifecycles import Lifecycle
from freezeproof_contracts.operations import AnyOperation, Call
from freezeproof_contracts.versions import V2
from freezeproof_contracts.world.tools import Status
from freezeproof_faults.world.tools import Tools
from freezeproof_scenarios._named_fields import expect_fields
from freezeproof_scenarios.effects import expect, given
from freezeproof_scenarios.security.given import allow_all


def _now(s: Stage, tool: ToolVersion) -> ToolVersion:
    return s.call(effects.tool(tool=tool.tool, version=tool.version))


@check("effects.tool-retired")
def an_adapter_goes_only_when_nothing_is_in_doubt(s: Stage) -> None:
    allow_all(s)
    old = given.tool(s, retry_safety=RetrySafety.SAFE_WITH_REMOTE_IDEMPOTENCY, reconcile_by=Method.LOOKUP)
    done, waiting, findable, untraceable = (s.call(given.proposal(s, old)) for _ in range(4))
    history = given.dispatch(s, done)
    given.lose_answer(s, findable)
    given.lose_answer(s, untraceable, applied=False)
    unsent, settled, last = s.clause("no-new-calls"), s.clause("doubts-settled"), s.clause("retired-last")

    with s.answer(given.INQUIRY, 503):
        retiring = s.call(given.retiring(old))
        last.expect("with outcomes in doubt it is retiring", retiring.state, equals=ToolState.RETIRING)
        expect.in_doubt(settled, given.dispatch(s, untraceable))

    unsent.expect("nothing is resent", given.sent(s, untraceable), equals=1)
    unsent.refused("nothing new is prepared", given.proposal(s, old), TOOL_DRIFT)
    expect.waits_at(unsent, given.dispatch(s, waiting), Gate.TOOL_VERSION)
    expect.nothing_sent(unsent, waiting)
    expect.executed_once(s, findable, Confirmation.RECONCILIATION, recorded=settled)
    left = given.listed(s, tool=old.tool, tool_version=old.version, effect=Effect.MANUAL)
    settled.expect("what the remote cannot settle awaits a person", [each.id for each in left], equals=[untraceable.id])
    s.require("an action awaits a person", left)
    last.expect("until then it is still retiring", _now(s, old).state, equals=ToolState.RETIRING)
    finding = effects.record_finding(
        idempotency_key=s.key(), action_id=untraceable.id, outcome=Outcome.NOT_EXECUTED, evidence="By phone."
    )
    settled.expect("whose finding settles it", s.call(finding).action.effect, equals=Effect.NOT_EXECUTED)
    last.expect("then it is retired", _now(s, old).state, equals=ToolState.RETIRED)

    kept = s.clause("history-kept")
    kept.expect("an old receipt reads as before", given.report(s, done), equals=history)
    expect_fields(kept, "and so does the version", _now(s, old), id=old.id, operations=old.operations)
    again = s.call(effects.register_tool(tool=old.tool, version=old.version, operations=old.operations))
    unsent.expect("registering it again does not revive it", again.state, equals=ToolState.RETIRED)
    successor = s.call(given.proposal(s, given.tool(s, old.tool, version="2")))
    given.dispatch(s, successor)
    expect.executed_once(s, successor)


_CALLS: dict[str, AnyOperation] = {
    "prepare": effects.prepare,
    "dispatch": effects.dispatch,
    "settle": effects.record_finding,
}


@dataclass(frozen=True)
class Adapter:
    state: str = "in_service"
    action: str = "ready"
    """Or blocked, attempting or finished."""


class RetirementModel(Model[Adapter]):
    """One version of a tool, with one action whose outcome only a person can settle."""

    initial = Adapter()
    pairs = frozenset(product(map(str, ToolState), ("retire_tool", "prepare", "dispatch")))

    def moves(self, state: Adapter) -> Sequence[Move]:
        return [("retire_tool",), ("prepare",), ("dispatch",), *[("settle",)] * (state.action == "attempting")]

    def step(self, state: Adapter, move: Move) -> Step[Adapter]:
        serving, covers = state.state == "in_service", ((state.state, move[0]),)
        match move[0]:
            case "retire_tool":
                state = replace(state, state="retiring" if state.action == "attempting" else "retired")
            case "prepare" if not serving:
                return Step(state, (TOOL_DRIFT,), covers)
            case "dispatch" if state.action == "ready":
                state = replace(state, action="attempting" if serving else "blocked")
            case "settle":
                return Step(Adapter("in_service" if serving else "retired", "finished"))
        return Step(state, covers=covers)

    def repeatable(self, move: Move) -> bool:
        return move[0] in ("retire_tool", "prepare")

    def lifecycle_states(self, state: Adapter) -> Mapping[str, tuple[Lifecycle, str | None]]:
        return {"tool": (TOOL, state.state)}

    def intent_of(self, state: Adapter, move: Move) -> Intent:
        if move[0] == "retire_tool":
            return Intent()
        return Intent("call", operation=_CALLS[move[0]], at=(), also=["settle"])


class RetirementDriver(Driver):
    def __init__(self, s: Stage) -> None:
        super().__init__(s)
        allow_all(s)
        self.tool = given.tool(s, retry_safety=RetrySafety.MANUAL_ONLY)
        s.world(Tools).tool(self.tool.tool).answers = Status.ACCEPTED
        self.action = s.call(given.proposal(s, self.tool))

    def prepare(self, move: Move) -> Call[Any] | Callable[[], object]:
        s = self.s
        match move[0]:
            case "retire_tool":
                return given.retiring(self.tool)
            case "prepare":
                return given.proposal(s, self.tool)
            case "dispatch":
                return given.dispatching(self.action)
        s.settle("effects")
        return effects.record_finding(
            idempotency_key=s.key(), action_id=self.action.id, outcome=Outcome.EXECUTED, evidence="By phone."
        )

    def observe(self) -> Adapter:
        return Adapter(str(_now(self.s, self.tool).state), str(given.report(self.s, self.action).action.state))


MACHINE = machine("effects.model", RetirementModel(), RetirementDriver, since=V2)
