"""Retiring a provider against a pure model, from four attempts that are open in four ways."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

from freezeproof.checks import Driver, Intent, Model, Move, Stage, Step, machine, pairs_of
from freezeproof_contracts.lifecycles import Lifecycle
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.model_gateway.lifecycles import RETIREMENT, USAGE
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import WRONG_STATE
from freezeproof_contracts.versions import V2
from freezeproof_faults.world.models import Counts, Models
from freezeproof_scenarios.model_gateway import given
from freezeproof_scenarios.model_gateway.given import amount

_RETIRE = gateway.retire_provider(provider="alpha")
_SCRIPTS: dict[str, dict[str, Any]] = {
    "disputed": {"billed": Counts(input=1, output=99)},
    "reported": {},
    "estimated": {"omit": ("output",)},
    "unknown": {"status": 503},
}
"""One attempt is left in each of these states."""


@dataclass(frozen=True)
class Provider:
    retirement: str | None = None
    open: tuple[str, ...] = tuple(_SCRIPTS)

    def usage(self, attempt: str) -> str:
        return attempt if attempt in self.open else "settled"


class RetirementModel(Model[Provider]):
    initial = Provider()
    # A usage is `reserved` only while its call is in flight, which `provider-retired` sees to.
    pairs = pairs_of(RETIREMENT) | pairs_of(USAGE, "settle_by_hand", version=V2) - {("reserved", "settle_by_hand")}

    def moves(self, state: Provider) -> Sequence[Move]:
        return [("retire_provider",), *(("settle_by_hand", each) for each in _SCRIPTS), ("read_bill",)]

    def step(self, state: Provider, move: Move) -> Step[Provider]:
        if move[0] == "read_bill":
            return Step(replace(state, open=()))
        if move[0] == "retire_provider":
            covers = ((state.retirement, move[0]),) if state.retirement else ()
            return Step(replace(state, retirement="draining" if state.open else "retired"), covers=covers)
        if state.retirement is None:
            return Step(state, refused=(WRONG_STATE,))
        covers = ((state.usage(move[1]), move[0]),)
        if move[1] not in state.open:
            return Step(state, refused=(WRONG_STATE,), covers=covers)
        return Step(replace(state, open=tuple(each for each in state.open if each != move[1])), covers=covers)

    def view(self, state: Provider) -> object:
        return {"retirement": state.retirement, "usages": {each: state.usage(each) for each in _SCRIPTS}}

    def repeatable(self, move: Move) -> bool:
        return move != ("read_bill",)

    def interrupted(self, state: Provider, move: Move) -> Collection[Provider]:
        if move[0] != "read_bill":
            return super().interrupted(state, move)
        return [replace(state, open=left) for n in range(len(state.open) + 1) for left in combinations(state.open, n)]

    def lifecycle_states(self, state: Provider) -> Mapping[str, tuple[Lifecycle, str | None]]:
        return {"retirement": (RETIREMENT, state.retirement), **{each: (USAGE, state.usage(each)) for each in _SCRIPTS}}

    def intent_of(self, state: Provider, move: Move) -> Intent:
        return Intent(at=move[1:]) if move[0] == "settle_by_hand" else Intent()


class RetirementDriver(Driver):
    def __init__(self, s: Stage) -> None:
        super().__init__(s)
        given.model(s)
        self.budget = given.budget(s)
        self.attempts = {}
        for usage, script in _SCRIPTS.items():
            s.world(Models).script(**script)
            self.attempts[usage] = s.call(given.completion(s, self.budget, max_attempts=1)).attempts[0].id
            if usage == "disputed":
                given.read_one_bill(s)

    def prepare(self, move: Move) -> Call[Any] | Callable[[], object]:
        self.s.world(Models).withhold_bills("alpha", move[0] != "read_bill")
        if move[0] == "read_bill":
            return lambda: self.s.settle("model-gateway")
        return _RETIRE if move[0] == "retire_provider" else given.settlement(self.s, self.attempts[move[1]])

    def observe(self) -> object:
        s = self.s
        usages = {attempt.id: attempt.usage for each in s.items(gateway.requests()) for attempt in each.attempts}
        spent = sum(amount(each.cost) or 0 for each in usages.values())
        s.expect("the budget is the sum of its usage", given.balance(s, self.budget)["spent"], equals=spent)
        retirement = next(iter(s.items(gateway.retirements())), None)
        if retirement:
            unsettled = [id for id, each in usages.items() if each.state != "settled"]
            s.expect("the retirement names what is open", retirement.open_attempts, equals=unsettled)
        states = {name: usages[id].state for name, id in self.attempts.items()}
        return {"retirement": retirement and retirement.state, "usages": states}


retirement_agrees_with_its_model = machine("model-gateway.model", RetirementModel(), RetirementDriver, since=V2)
