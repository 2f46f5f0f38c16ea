"""Effects against a pure model: one action that needs approval, on a remote that does not know a repeat."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from freezeproof.checks import Driver, Intent, Model, Move, Stage, Step, machine
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.effects.lifecycles import ACTION, EFFECT
from freezeproof_contracts.effects.records import ActionState, Effect, Gate, Outcome, PreparedAction
from freezeproof_contracts.ids import ActionId
from freezeproof_contracts.lifecycles import Lifecycle
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import NOT_FOUND, WRONG_STATE
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.world.tools import Status
from freezeproof_faults.world.policy import PolicySource
from freezeproof_faults.world.tools import Tools
from freezeproof_scenarios.effects import given
from freezeproof_scenarios.effects.given import INQUIRY, SEND
from freezeproof_scenarios.security.given import allow_all, new_epoch

_INQUIRIES = 2
_WAITING = ("awaiting_approval", "blocked", "ready")
_OPERATIONS = ("prepare", "dispatch", "cancel", "reconcile", "record_finding")
_FATES = ("answered", "refused", "reply_lost", "call_lost", "sender_dies")
"""A backend may inquire into a lost call before `dispatch` replies, or leave that to a worker. So the first inquiry is
part of the move, and is in vain. Only a sender's death leaves every backend resting at `unknown`."""


@dataclass(frozen=True)
class World:
    state: str = "proposed"
    effect: str = "unconfirmed"
    approval: str = "pending"
    """Or granted, or lapsed."""
    cancelling: bool = False
    inquiries: int = 0
    """In vain, since the latest attempt."""
    remote: str = "untouched"
    """Or what it really did: executed or not_executed."""


class EffectsModel(Model[World]):
    initial = World()
    # `prepared` passes within `prepare`, so no caller can hold a backend in it.
    pairs = frozenset(product({*map(str, ActionState), *map(str, Effect)} - {"prepared"}, _OPERATIONS))

    def moves(self, state: World) -> Sequence[Move]:
        waiting = state.state in _WAITING
        granted = waiting and state.approval == "granted"
        return [
            ("prepare",),
            *[("approve",)] * (waiting and state.approval == "pending"),
            *[("dispatch", fate) for fate in ((*_FATES, "suspended") if granted else _FATES[:1])],
            *[("new_epoch",)] * granted,
            ("reconcile", "remote_down"),
            ("reconcile", "remote_up"),
            ("record_finding", "executed" if state.remote == "executed" else "not_executed"),
            ("cancel",),
        ]

    def step(self, state: World, move: Move) -> Step[World]:
        event = move[0]
        if event in ("approve", "new_epoch"):
            return Step(replace(state, approval="granted" if event == "approve" else "lapsed"))
        if state.state == "proposed":
            after = replace(state, state="awaiting_approval") if event == "prepare" else state
            return Step(after, () if event in ("prepare", "reconcile") else (NOT_FOUND,), (("proposed", event),))
        covers = ((state.state, event), (state.effect, event))
        if (event, state.state) == ("dispatch", "cancelled") or (
            event == "record_finding" and state.effect != "manual"
        ):
            return Step(state, (WRONG_STATE,), covers)
        return Step(self._after(state, move), covers=covers)

    def _after(self, state: World, move: Move) -> World:
        match move:
            case ("dispatch", fate) if state.state in _WAITING:
                return self._dispatched(state, fate)
            case ("cancel",) if state.state in _WAITING:
                return replace(state, state="cancelled")
            case ("cancel",) if state.state == "attempting":
                return replace(state, cancelling=True)
            case ("reconcile", "remote_down") if state.effect in ("unknown", "reconciling"):
                made = state.inquiries + 1
                return replace(state, inquiries=made, effect="manual" if made == _INQUIRIES else "reconciling")
            case ("reconcile", "remote_up") if state.effect in ("unknown", "reconciling"):
                final = state.remote != "untouched" or state.cancelling
                effect = "executed" if state.remote == "executed" else "not_executed"
                return replace(state, state="finished" if final else "ready", effect=effect)
            case ("record_finding", outcome):
                return replace(state, state="finished", effect=outcome)
        return state

    def _dispatched(self, state: World, fate: str) -> World:
        if state.approval != "granted":
            return replace(state, state="awaiting_approval", approval="pending")
        if fate == "suspended":
            return replace(state, state="blocked")
        remote = {"refused": "not_executed", "call_lost": "untouched"}.get(fate, "executed")
        sent = replace(state, state="attempting", effect="unknown", inquiries=0, remote=remote)
        if fate.endswith("lost"):
            return replace(sent, effect="reconciling", inquiries=1)
        return sent if fate == "sender_dies" else replace(sent, state="finished", effect=remote)

    def view(self, state: World) -> object:
        return {
            "state": state.state,
            "effect": state.effect,
            "approval": state.approval if state.state in _WAITING else None,
            "cancelling": state.cancelling and state.state == "attempting",
            "effects": int(state.remote == "executed"),
        }

    def repeatable(self, move: Move) -> bool:
        return move[0] in ("prepare", "cancel", "record_finding")

    def interrupted(self, state: World, move: Move) -> Collection[World]:
        """A dispatch may also stop with its intent stored, before the remote has the call or after."""
        end = self.step(state, move).state
        if move[0] != "dispatch" or state.state not in _WAITING or end.state not in ("attempting", "finished"):
            return (state, end)
        in_flight = replace(end, state="attempting", effect="unknown", inquiries=0)
        return (state, replace(in_flight, remote="untouched"), in_flight, end)

    def overlapped(self, state: World, first: Move, second: Move) -> Collection[World]:
        if not {first, second} <= {("dispatch", "answered"), ("cancel",)}:
            return ()
        return [
            self.step(self.step(state, one).state, other).state for one, other in ((first, second), (second, first))
        ]

    def lifecycle_states(self, state: World) -> Mapping[str, tuple[Lifecycle, str | None]]:
        return {"action": (ACTION, state.state), "effect": (EFFECT, state.effect)}

    def intent_of(self, state: World, move: Move) -> Intent:
        if move[0] == "prepare":  # A repeat gets the action as it is.
            return Intent(operation=effects.prepare, at=None if state.state == "proposed" else (), then=["prepare"])
        return Intent(also=["attempt", "answer", "reconcile"]) if move[0] == "dispatch" else Intent()


class EffectsDriver(Driver):
    def __init__(self, s: Stage) -> None:
        super().__init__(s)
        s.require(f"the backend can stop after {_INQUIRIES} inquiries", s.limits.max_attempts == _INQUIRIES)
        allow_all(s)
        self.tool = given.tool(s, needs_approval=True)
        self.proposal = given.proposal(s, self.tool)
        self.action: PreparedAction | None = None
        self.receipt: object = None

    def prepare(self, move: Move) -> Call[Any] | Callable[[], object]:
        s, action_id = self.s, self.action.id if self.action else ActionId("not-prepared")
        match move:
            case ("prepare",):
                return self.proposal
            case ("dispatch", fate):
                return self._dispatch(effects.dispatch(action_id=action_id), fate)
            case ("cancel",):
                return effects.cancel(action_id=action_id)
            case ("record_finding", outcome):
                return effects.record_finding(
                    idempotency_key=s.key(), action_id=action_id, outcome=Outcome(outcome), evidence="By phone."
                )
            case ("reconcile", remote):
                s.advance(max(s.limits.lease_seconds, s.limits.retry_seconds) + 1)
                return lambda: self._reconcile(down=remote == "remote_down")
            case ("approve",) if self.action:
                given.approve(s, self.action)
            case _:
                new_epoch(s)
        return lambda: None  # These are security's moves, and no mishap of effects can befall them.

    def _dispatch(self, dispatch: Call[Any], fate: str) -> Call[Any] | Callable[[], object]:
        s, policy = self.s, self.s.world(PolicySource)
        (policy.suspend if fate == "suspended" else policy.reinstate)(s.principal)
        s.world(Tools).tool(self.tool.tool).answers = Status.REFUSED if fate == "refused" else Status.EXECUTED

        def through_a_failing_gateway() -> object:
            with s.answer(SEND.after if fate == "reply_lost" else SEND.before, 502), s.answer(INQUIRY, 503):
                outcome = s.attempt(dispatch)
                s.work("effects")
            return outcome

        if fate == "sender_dies":
            with s.hold(SEND.after) as held:
                s.start(dispatch)
                s.expect("an action whose gates are open is sent", held.was_reached())
                s.kill()
            s.restart()
            return lambda: None
        return through_a_failing_gateway if fate.endswith("lost") else dispatch

    def _reconcile(self, *, down: bool) -> None:
        with self.s.answer(INQUIRY, 503, times=None if down else 0):
            self.s.work("effects")

    def observe(self) -> object:
        s = self.s
        listed = given.listed(s)
        s.expect("one key is one action", len(listed), at_most=1)
        seen = {"effects": len(s.world(Tools).applied()), "approval": None, "cancelling": False}
        if not listed:
            return {**seen, "state": "proposed", "effect": "unconfirmed"}
        found = given.report(s, listed[0])
        action = self.action = found.action
        s.expect("every call has its attempt", len(found.attempts), at_least=given.sent(s, action))
        s.expect("only a finished action has a receipt", bool(found.receipt), equals=action.state == "finished")
        s.expect("a receipt never changes", self.receipt, one_of=[None, found.receipt])
        self.receipt = found.receipt
        awaits = action.state is ActionState.PREPARED or action.blocked_by is Gate.APPROVAL
        state = "awaiting_approval" if awaits else str(action.state)
        return {
            **seen,
            "state": state,
            "effect": str(action.effect),
            "approval": self._approval(action) if state in _WAITING else None,
            "cancelling": action.cancel_requested and state == "attempting",
        }

    def _approval(self, action: PreparedAction) -> str:
        state = action.approval_id and self.s.call(security.approval(approval_id=action.approval_id)).state
        return "pending" if state in (None, "pending") else "granted" if state == "granted" else "lapsed"


effects_agrees_with_its_model = machine(
    "effects.model", EffectsModel(), EffectsDriver, limits={"max_attempts": _INQUIRIES}
)
