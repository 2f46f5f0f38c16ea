"""A pure model of one step run, with its branch and its interrupt.

Most events of those three lifecycles are the controller's own, so the model tries what brings them about: work and the
passing of time, a result, a resume, and a cancel or a replan.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from freezeproof.checks import Intent, Model, Move, Step, pairs_of
from freezeproof_contracts.lifecycles import Lifecycle
from freezeproof_contracts.problems import LEASE_LOST, WRONG_STATE, Cause
from freezeproof_contracts.runtime.lifecycles import BRANCH, INTERRUPT, STEP
from freezeproof_contracts.runtime.operations import RESULT_CONFLICT, report_result
from freezeproof_scenarios.runtime.either import Either

_NOT_OUT = Either(None)
_CLOSED = Either("closed")
_GIVEN_UP = Either("withdrawn", "running", "replan_required")
_SET_BACK = Either("replan_required", "retryable", "failed")
_TOO_LATE = Either("rejected_stale", "reevaluate", "arrived", "closed")

#: For each phase, the states of the step run and of its branch.
_PHASES = {
    "nothing": (Either(None), _NOT_OUT),
    "pending": (Either("pending"), _NOT_OUT),
    "ready": (Either("ready"), _NOT_OUT),
    "unblocked": (Either("dispatched", "pending", "ready", "running"), Either("in_flight", None)),
    "running": (Either("running"), Either("in_flight")),
    "reported": (Either("running"), Either("arrived")),
    "asking": (Either("waiting"), Either("in_flight")),
    "answered": (Either("accepted", "waiting", "running"), Either("accepted", "in_flight", "arrived")),
    "accepted": (Either("accepted"), Either("accepted")),
    "stale": (_SET_BACK, Either("rejected_stale")),
    "outdated": (_SET_BACK, Either("reevaluate")),
    "timed out": (Either("retryable"), _CLOSED),
    "failed": (Either("failed"), _CLOSED),
    "broken": (Either("replan_required"), Either("closed", None)),
    "never sent": (Either("withdrawn"), _NOT_OUT),
    "called back": (Either("withdrawn", "running"), Either("closed", "in_flight", None)),
    "unasked": (Either("withdrawn"), _CLOSED),
    "given up": (_GIVEN_UP, Either("closed", "in_flight")),
}
_WITHDRAWN = {
    "pending": "never sent",
    "ready": "never sent",
    "unblocked": "called back",
    "asking": "unasked",
    "running": "given up",
    "reported": "given up",
}
_JUDGED = {"right": "accepted", "stale": "stale", "outdated": "outdated"}
_TIMED_OUT = {"timed": "timed out", "last try": "failed"}
_ENDED_EARLY = ("timed out", "failed", "given up")
_BIRTHS = [
    ("new", "delegated", "pending"),
    ("new", "delegated", "running"),
    ("new", "interrupt", "pending"),
    ("new", "interrupt", "ready"),
    ("new", "timed", "running"),
    ("new", "last try", "running"),
    ("new", "drifted", "broken"),
]
_INTENTS = {
    "new": Intent(also=["join", "dispatch", "begin", "break", "close"], makes=["step", "branch", "interrupt"]),
    "unblock": Intent(also=["join", "dispatch"]),
    "work": Intent(also=["begin", "wait", "accept", "retry", "break", "fail", "judge", "close"]),
    "resume": Intent(also=["accept", "arrive", "judge"]),
    "report_result": Intent(operation=report_result, also=["arrive", "judge"]),
    "withdraw": Intent(also=["close", "judge"]),
}


@dataclass(frozen=True)
class Attempt:
    kind: str = "nothing"
    phase: str = "nothing"
    result: str | None = None
    """What an outside worker reported: a key of `_JUDGED`."""
    interrupt: str | None = None

    @property
    def shown(self) -> dict[str, Either]:
        step, branch = _PHASES[self.phase]
        late = self.result and self.phase in _ENDED_EARLY
        return {"step": step, "branch": _TOO_LATE if late else branch, "interrupt": Either(self.interrupt)}

    @property
    def takes_results(self) -> bool:
        return self.phase in ("running", *_ENDED_EARLY) or self.result is not None

    def worked(self) -> "Attempt":
        match self.phase:
            case "unblocked" if self.kind == "interrupt":
                return replace(self, phase="asking", interrupt="open")
            case "unblocked":
                return replace(self, phase="running")
            case "running":
                return replace(self, phase=_TIMED_OUT.get(self.kind, "running"))
            case "reported":
                return replace(self, phase=_JUDGED[self.result or ""])
            case "answered":
                return replace(self, phase="accepted")
        return self


class StepModel(Model[Attempt]):
    initial = Attempt()
    pairs = frozenset(
        (f"{lifecycle.name} {state}", event)
        for lifecycle, events in (
            (STEP, ("work", "report_result", "withdraw")),
            (BRANCH, ("work", "report_result", "withdraw")),
            (INTERRUPT, ("resume", "withdraw")),
        )
        for state, event in pairs_of(lifecycle, *events)
    )

    def moves(self, state: Attempt) -> Sequence[Move]:
        if state.phase == "nothing":
            return _BIRTHS
        moves: list[Move] = [("work",)]
        if state.phase == "running" and state.kind in _TIMED_OUT:
            return moves
        if state.phase in ("pending", "ready"):
            moves += [("unblock",)]
        if state.interrupt:
            moves += [("resume",)]
        if state.takes_results:
            moves += [("report_result", "right"), ("report_result", "stale")]
            moves += [("report_result", "outdated")] * (state.phase == "running")
        else:
            moves += [("report_result", "unasked for")]
        # Whether a cancel waits for an outside worker is the backend's choice, and so is an answer not yet acted on.
        if state.phase != "answered":
            moves += [("withdraw", "replan")]
            moves += [("withdraw", "cancel")] * (state.phase not in ("running", "reported"))
        return [*moves, *_BIRTHS]

    def step(self, state: Attempt, move: Move) -> Step[Attempt]:
        if move[0] == "new":
            return Step(Attempt(*move[1:]))
        covers = tuple((f"{name} {each.states[0]}", move[0]) for name, each in state.shown.items())
        after = self._after(state, move)
        return Step(after, covers=covers) if isinstance(after, Attempt) else Step(state, after, covers)

    def _after(self, state: Attempt, move: Move) -> Attempt | tuple[Cause, ...]:
        match move:
            case ("unblock",):
                return replace(state, phase="unblocked")
            case ("resume",):
                answered = replace(state, phase="answered", interrupt="answered")
                return answered if state.interrupt == "open" else (WRONG_STATE,)
            case ("report_result", "unasked for"):
                return WRONG_STATE, LEASE_LOST
            case ("report_result", result) if state.result:
                return state if result == state.result else (RESULT_CONFLICT,)
            case ("report_result", result):
                return replace(state, phase="reported" if state.phase == "running" else state.phase, result=result)
            case ("withdraw", _):
                interrupt = "withdrawn" if state.interrupt == "open" else state.interrupt
                return replace(state, phase=_WITHDRAWN.get(state.phase, state.phase), interrupt=interrupt)
        return state.worked()

    def view(self, state: Attempt) -> object:
        return {**state.shown, "reported": state.result}

    def repeatable(self, move: Move) -> bool:
        return move[0] not in ("new", "withdraw")

    def interrupted(self, state: Attempt, move: Move) -> Sequence[Attempt]:
        after = self.step(state, move).state
        return [state, after] if self.repeatable(move) else [after]

    def lifecycle_states(self, state: Attempt) -> Mapping[str, tuple[Lifecycle, str | None]]:
        return {each.name: (each, state.shown[each.name].states[0]) for each in (STEP, BRANCH, INTERRUPT)}

    def intent_of(self, state: Attempt, move: Move) -> Intent:
        return _INTENTS[move[0]]
