"""A pure model of one request across the owners, from the question to a person to the acknowledged notice."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from freezeproof.checks import Intent, Model, Move, Step
from freezeproof_contracts.application.lifecycles import INVOCATION
from freezeproof_contracts.domain.lifecycles import VERSION
from freezeproof_contracts.effects.lifecycles import EFFECT
from freezeproof_contracts.lifecycles import Lifecycle

CANCEL, RUN, DELIVER = ("cancel",), ("run",), ("deliver",)


@dataclass(frozen=True)
class Case:
    request: str = "working"
    run: str = "asked"
    """Or going, completed, or why it stopped."""
    product: str = "none"
    effect: str = "none"
    denied: str = "nothing"
    filed: int = 0
    """By the tool's ledger."""
    delivered: int = 0
    """By the host's ledger, as is `told`."""
    notices: int = 0
    told: int = 0
    acknowledged: bool = False

    @property
    def stage(self) -> str:
        if self.notices:
            return "told" if self.told else "notice queued"
        if self.delivered:
            return "delivered" if self.product == "current" else "invalidated"
        going = "answered" if self.run == "going" else self.run
        stage = going if self.request == "working" else self.request
        return f"{stage}, in doubt" if self.effect == "unknown" else stage


def _running(state: Case) -> list[Case]:
    """What the work of the runtime and of effects passes through, in order."""
    if state.effect == "unknown":
        known = replace(state, effect="executed")
        return [state, known, replace(known, run="completed" if state.run == "going" else state.run)]
    if state.run != "going":
        return [state]
    if state.denied == "admit":
        return [state, replace(state, run="forbidden")]
    admitted = replace(state, product="current")
    if state.denied == "call_tool":
        return [state, admitted, replace(admitted, run="forbidden")]
    sending = replace(admitted, effect="unknown")
    return [state, admitted, sending, *_running(replace(sending, filed=1))]


def _delivering(state: Case) -> list[Case]:
    """What the work of application passes through, in order."""
    if state.request != "working" or state.run in ("asked", "going"):
        return [state, replace(state, told=state.notices)]
    if state.run != "completed":
        return [state, replace(state, request="failed")]
    if state.denied == "publish" or state.product != "current":
        return [state, replace(state, request="withheld")]
    return [state, replace(state, request="published"), replace(state, request="published", delivered=1)]


def _cancelling(state: Case) -> list[Case]:
    if state.request in ("published", "failed"):
        return [state]
    asked = replace(state, request="cancelled")
    return [state, asked, replace(asked, run="cancelled") if state.run in ("asked", "going") else asked]


_PATHS = {RUN: _running, DELIVER: _delivering, CANCEL: _cancelling}


class Journeys(Model[Case]):
    initial = Case()
    pairs = frozenset(
        [
            *((stage, "cancel") for stage in ("answered, in doubt", "completed", "delivered", "notice queued", "told")),
            ("cancelled, in doubt", "run"),
            ("cancelled", "deliver"),
            ("answered, call_tool revoked", "run"),
            ("forbidden", "deliver"),
            ("delivered", "revoke"),
            ("delivered", "wait"),
            ("invalidated", "notify"),
            ("notice queued", "deliver"),
            ("told", "acknowledge"),
        ]
    )

    def moves(self, state: Case) -> Sequence[Move]:
        moves: list[Move] = [("answer",)] if state.run == "asked" else []
        moves += [RUN, DELIVER, ("notify",), CANCEL, ("wait",)]
        if state.run == "going" and state.product == "none" and state.denied not in ("admit", "call_tool"):
            moves.append(("lose_the_tools_answer",))
        if state.run != "going" and state.effect != "unknown":  # A new epoch would make a step's result late.
            moves += [("revoke", each) for each in ("publish", "call_tool", "admit", "nothing") if each != state.denied]
        if state.product == "current" and state.denied != "admit":
            moves.append(("contradict",))
        return [*moves, ("acknowledge",)] if state.told else moves

    def step(self, state: Case, move: Move) -> Step[Case]:
        covers = ((state.stage, move[0]), (f"{state.stage}, {state.denied} revoked", move[0]))
        return Step(self._after(state, move), covers=covers)

    def _after(self, state: Case, move: Move) -> Case:
        match move:
            case ("answer",):
                return replace(state, run="going")
            case ("lose_the_tools_answer",):
                return replace(state, product="current", effect="unknown", filed=1)
            case ("revoke", action):
                return replace(state, denied=action)
            case ("contradict",):
                return replace(state, product="review_required")
            case ("notify",) if state.product == "review_required":
                return replace(state, notices=state.delivered)
            case ("acknowledge",):
                return replace(state, acknowledged=True)
        return _PATHS[move](state)[-1] if move in _PATHS else state

    def repeatable(self, move: Move) -> bool:
        return True

    def stride(self, move: Move) -> int:
        return {RUN: 9, DELIVER: 7}.get(move, 1)

    def interrupted(self, state: Case, move: Move) -> Collection[Case]:
        return _PATHS[move](state) if move in _PATHS else super().interrupted(state, move)

    def overlapped(self, state: Case, first: Move, second: Move) -> Collection[Case]:
        """A cancellation lands at some point of the work, which then sees through what it had begun."""
        if CANCEL not in (first, second) or not {first, second} <= _PATHS.keys():
            return ()
        work = second if first == CANCEL else first
        if work != RUN:
            return [self._after(self._after(state, a), b) for a, b in ((first, second), (second, first))]
        cancelled = [_cancelling(each)[-1] for each in _running(state)]
        return [_running(each)[-1] for each in cancelled if each.filed or each.effect == "none"]

    def lifecycle_states(self, state: Case) -> Mapping[str, tuple[Lifecycle, str | None]]:
        return {
            "request": (INVOCATION, state.request),
            "product": (VERSION, None if state.product == "none" else state.product),
            "effect": (EFFECT, "unconfirmed" if state.effect == "none" else state.effect),
        }

    def intent_of(self, state: Case, move: Move) -> Intent:
        return {
            "run": Intent(also=["attempt", "answer", "reconcile"]),
            "lose_the_tools_answer": Intent("attempt"),
            "deliver": Intent(also=["publish", "fail"]),
            "contradict": Intent("add_evidence"),
        }.get(move[0], Intent())
