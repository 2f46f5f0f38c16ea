"""The model gateway against a pure model: one qualification, and one request at a time with two attempts at most."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from freezeproof.checks import Driver, Intent, Model, Move, Stage, Step, machine, pairs_of
from freezeproof_contracts.lifecycles import Lifecycle
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.model_gateway.lifecycles import QUALIFICATION, REQUEST, USAGE
from freezeproof_contracts.model_gateway.records import ModelRequest
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import WRONG_STATE
from freezeproof_contracts.security.records import Action
from freezeproof_faults.world.models import Counts, Models
from freezeproof_scenarios.model_gateway import given
from freezeproof_scenarios.model_gateway.given import amount
from freezeproof_scenarios.security import given as security

_ATTEMPTS = 2
_ANSWERS: dict[str, dict[str, Any]] = {
    "reported": {},
    "estimated": {"omit": ("output",)},
    "misbilled": {"billed": Counts(input=1, output=99)},
    "unknown": {"status": 503},
}
"""How the provider is scripted, by the usage that it leaves."""
_QUALIFICATION = {
    "qualify": ("qualified", {"unknown", "qualified"}),
    "restrict": ("restricted", {"qualified", "restricted"}),
    "disable": ("disabled", {"unknown", "qualified", "restricted", "disabled"}),
}


@dataclass(frozen=True)
class Gateway:
    qualification: str = "unknown"
    allowed: bool = True
    request: str | None = None
    usages: tuple[str, ...] = ()
    """One for each attempt."""

    @property
    def seen_usages(self) -> list[str]:
        return ["reported" if each == "misbilled" else each for each in self.usages]


def _request_steps(state: Gateway, answer: str) -> Iterator[Gateway]:
    """What one `complete` passes through, in order."""
    state = replace(state, request=state.request or "pending")
    yield state
    if state.request != "pending":
        return
    if len(state.usages) < _ATTEMPTS and state.allowed and state.qualification == "qualified":
        yield replace(state, usages=(*state.usages, "reserved"))
        state = replace(
            state, usages=(*state.usages, answer), request="pending" if answer == "unknown" else "succeeded"
        )
        yield state
        if state.request == "succeeded" or len(state.usages) < _ATTEMPTS:
            return
    yield replace(state, request="failed")


def _background(start: Gateway) -> list[Gateway]:
    """Every state that workers can pass through, in whatever order they take their work."""
    following = {"reserved": "unknown", "misbilled": "disputed"}
    found = [start]
    for state in found:
        usages = state.usages
        steps = [
            replace(state, usages=(*usages[:n], following.get(u, "settled"), *usages[n + 1 :]))
            for n, u in enumerate(usages)
        ]
        if state.request == "pending" and "reserved" not in usages:
            steps += _request_steps(state, "reported")
        found += [each for each in dict.fromkeys(steps) if each not in found]
    return found


def _recovered(state: Gateway) -> Gateway:
    if state.request == "pending":
        *_, state = _request_steps(state, "reported")
    return replace(state, usages=("settled",) * len(state.usages))


class GatewayModel(Model[Gateway]):
    initial = Gateway()
    # A usage rests as `reserved` only after a kill, which a tour cannot plan. The crash rows see to that state.
    pairs = pairs_of(QUALIFICATION) | pairs_of(REQUEST) | pairs_of(USAGE, "read_bill") - {("reserved", "read_bill")}

    def moves(self, state: Gateway) -> Sequence[Move]:
        answers = ["reported"] if state.request not in (None, "pending") else list(_ANSWERS)
        moves: list[Move] = [("complete", each) for each in answers if "reserved" not in state.usages]
        if state.request:
            moves += [("cancel",), ("settle",)]
        if state.usages == ("misbilled",):
            moves.append(("read_bill",))
        if state.request and state == _recovered(state):
            moves.append(("next_request",))
        return [
            *moves,
            *((event,) for event in _QUALIFICATION),
            ("supersede",),
            ("revoke" if state.allowed else "allow",),
        ]

    def step(self, state: Gateway, move: Move) -> Step[Gateway]:
        event = move[0]
        on_request = ((state.request, event),) if state.request else ()
        match event:
            case "complete":
                *_, end = _request_steps(state, move[1])
                return Step(end, covers=on_request)
            case "cancel":
                return Step(
                    replace(state, request="cancelled") if state.request == "pending" else state, covers=on_request
                )
            case "settle":
                return Step(_recovered(state), covers=tuple((usage, "read_bill") for usage in state.seen_usages))
            case "read_bill":
                return Step(replace(state, usages=("disputed",)))
            case "next_request":
                return Step(replace(state, request=None, usages=()))
            case "revoke" | "allow":
                return Step(replace(state, allowed=event == "allow"))
        covers = ((state.qualification, event),)
        if event == "supersede":
            return Step(replace(state, qualification="superseded"), covers=covers)
        target, sources = _QUALIFICATION[event]
        if state.qualification not in sources:
            return Step(state, refused=(WRONG_STATE,), covers=covers)
        return Step(replace(state, qualification=target), covers=covers)

    def view(self, state: Gateway) -> object:
        return {"qualification": state.qualification, "request": state.request, "usages": state.seen_usages}

    def repeatable(self, move: Move) -> bool:
        return move[0] in (*_QUALIFICATION, "supersede", "cancel")

    def interrupted(self, state: Gateway, move: Move) -> Collection[Gateway]:
        if move[0] == "complete":
            return [state, *_request_steps(state, move[1])]
        return _background(state) if move[0] == "settle" else super().interrupted(state, move)

    def lifecycle_states(self, state: Gateway) -> Mapping[str, tuple[Lifecycle, str | None]]:
        usages = {f"usage {number}": (USAGE, each) for number, each in enumerate(state.seen_usages)}
        return {"qualification": (QUALIFICATION, state.qualification), "request": (REQUEST, state.request), **usages}

    def intent_of(self, state: Gateway, move: Move) -> Intent:
        also = {"complete": ["answer"], "settle": ["complete", "answer", "time_out", "read_bill"]}
        return Intent(also=also.get(move[0], ()))


class GatewayDriver(Driver):
    def __init__(self, s: Stage) -> None:
        super().__init__(s)
        security.allow_all(s)
        self.model = s.call(given.registration(s)).id
        self.budget = given.budget(s)
        self.complete = given.completion(s, self.budget, max_attempts=_ATTEMPTS)
        self.request: ModelRequest | None = None

    def prepare(self, move: Move) -> Call[Any] | Callable[[], object]:
        s, request = self.s, self.request
        s.world(Models).script(**_ANSWERS[move[1]] if move[0] == "complete" else {})
        match move[0]:
            case "complete":
                if request and request.retry_at:
                    s.advance(max(0, (request.retry_at - s.now()).total_seconds()) + 0.01)
                return self.complete
            case "cancel" if request:
                return gateway.cancel(request_id=request.id)
            case "settle":
                return lambda: s.settle("model-gateway")
            case "read_bill":
                return lambda: given.read_one_bill(s)
            case "supersede":
                return given.registration(s, model_version="2")
            case "next_request":
                self.complete = self.complete.but(idempotency_key=s.key())
            case "revoke":
                security.deny(s, Action.CALL_MODEL)
            case "allow":
                security.allow_all(s)
            case event:
                operations = {"qualify": gateway.qualify, "restrict": gateway.restrict, "disable": gateway.disable}
                return operations[event](qualification_id=self.model)
        return lambda: None

    def observe(self) -> object:
        s = self.s
        requests = s.items(gateway.requests())
        usages = {attempt.id: attempt.usage for each in requests for attempt in each.attempts}
        sent = [attempt_id for _, attempt_id in given.sent(s)]
        s.expect("every call has an attempt of its own", len(sent), equals=len(usages.keys() & sent))
        sums = {
            "reserved": sum(amount(each.reserved_cost) or 0 for each in usages.values() if each.cost is None),
            "spent": sum(amount(each.cost) or 0 for each in usages.values()),
        }
        s.expect("the budget is the sum of its usage", given.balance(s, self.budget), equals=sums)
        bills = {each.attempt_id: given.cost(each.billed) for each in s.world(Models).completions()}
        settled = {key: amount(each.cost) for key, each in usages.items() if each.state == "settled"}
        s.expect("what is settled is what was billed", settled, equals={key: bills.get(key, 0) for key in settled})
        key = self.complete.payload()["idempotency_key"]
        request = self.request = next((each for each in requests if each.idempotency_key == key), None)
        qualification = next(each.state for each in s.items(gateway.qualifications()) if each.id == self.model)
        return {
            "qualification": qualification,
            "request": request and request.state,
            "usages": [each.usage.state for each in request.attempts] if request else [],
        }


gateway_agrees_with_its_model = machine("model-gateway.model", GatewayModel(), GatewayDriver)
