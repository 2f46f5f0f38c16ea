"""A model of one capability version, with its latest binding, eligibility decision and invocation."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from freezeproof.checks import Driver, Intent, Model, Move, Stage, Step, call, machine, pairs_of
from freezeproof_contracts.capability import lifecycles
from freezeproof_contracts.capability import operations as capability
from freezeproof_contracts.capability.operations import CAPABILITY_DRIFT, NO_ELIGIBLE_PROVIDER
from freezeproof_contracts.capability.records import CapabilityInvocation, CapabilityRequirement, ProviderBinding
from freezeproof_contracts.lifecycles import Lifecycle
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import IMMUTABLE, UNAVAILABLE, WRONG_STATE
from freezeproof_contracts.versions import V2, includes
from freezeproof_contracts.world.providers import Decline
from freezeproof_faults.world.providers import AnyStep, Providers
from freezeproof_scenarios.capability import given
from freezeproof_scenarios.capability.steps import answer, using
from freezeproof_scenarios.domain import given as domain

#: For each move of a version, the states that allow it. The last is the one that it leads to.
_LADDER = {
    "register": ("draft", "registered"),
    "activate": ("registered", "active"),
    "deprecate": ("active", "deprecated"),
    "retire": ("active", "deprecated", "retired"),
}
#: For each thing that a provider may do, the state in which it leaves an invocation.
_RESULTS = {
    "sound": "succeeded",
    "short": "insufficient_evidence",
    "puzzled": "unsupported_input",
    "garbled": "provider_failure",
    "drifting": "semantic_failure",
    "down": "running",
}
_ANSWERS: dict[str, AnyStep] = {
    "short": Decline(type="insufficient_evidence", reason="Too little."),
    "puzzled": Decline(type="unsupported_input", reason="Not my field."),
    "garbled": answer(60),
    "drifting": answer(cites=[7]),
}
_INTENTS = {
    "bind": Intent(also=["supersede"], makes=["binding"]),
    "examine": Intent("run_conformance", also=["drift"]),
    "decide": Intent(operation=capability.decide_eligibility, at=(), makes=["eligibility"]),
    "invoke": Intent(operation=capability.invoke, also=["start", "finish", "drift"], makes=["invocation"]),
    "use": Intent(operation=capability.use_output),
    "work": Intent("finish"),
}


@dataclass(frozen=True)
class Seen:
    version: str = "draft"
    meaning: int = 1
    binding: str | None = None
    eligibility: str | None = None
    invocation: str | None = None
    oddities: tuple[str, ...] = ()


@dataclass(frozen=True)
class State:
    seen: Seen = Seen()
    regressed: bool = False
    rebound: bool = False
    """Whether the latest invocation's binding has been replaced, while that still matters."""
    strict: bool = True
    """From contract 2.0 on, a regression outlasts its binding, and an output is usable only while its binding is."""

    def showing(self, **changes: Any) -> "State":
        return replace(self, seen=replace(self.seen, **changes))

    def withdrawn(self, to: str) -> "State":
        return self.showing(eligibility=to) if self.seen.eligibility == "eligible" else self


class CapabilityModel(Model[State]):
    initial = State()
    pairs = (
        pairs_of(lifecycles.VERSION)
        | pairs_of(lifecycles.BINDING, "examine", "decide")
        | pairs_of(lifecycles.ELIGIBILITY, "invoke", "examine", "bind")
        # A backend need not store `created`.
        | frozenset(product((*_RESULTS.values(), "cancelled"), ("cancel", "use", "work")))
    )

    def at(self, version: str) -> "CapabilityModel":
        model = CapabilityModel()
        model.initial = State(strict=includes(version, V2))
        return model

    def view(self, state: State) -> Seen:
        return state.seen

    def moves(self, state: State) -> Sequence[Move]:
        seen = state.seen
        moves: list[Move] = [("edit", 3 - seen.meaning), ("bind",), *((name,) for name in _LADDER)]
        if seen.binding:
            moves += [("examine", mood) for mood in ("sound", "garbled", "down")]
            moves += [("decide", "sound"), ("decide", "down")]
        if seen.binding == "conformant":
            moves.append(("decide", "regressed"))
        if seen.invocation != "running":
            moves += [("invoke", mood) for mood in (_RESULTS if seen.eligibility == "eligible" else ["sound"])]
        if seen.invocation:
            moves += [("cancel",), ("use",), ("work",)]
        return moves

    def step(self, state: State, move: Move) -> Step[State]:
        name, seen = move[0], state.seen
        if name in _LADDER:
            covers = ((seen.version, name),)
            if seen.version not in _LADDER[name]:
                return Step(state, (WRONG_STATE,), covers)
            return Step(state.showing(version=_LADDER[name][-1]), covers=covers)
        return _RULES[name](state, *move[1:])

    def repeatable(self, move: Move) -> bool:
        """A repeated invoke gets the invocation as it is, which after a kill may be open."""
        return move[0] not in ("invoke", "work")

    def interrupted(self, state: State, move: Move) -> Collection[State]:
        step = self.step(state, move)
        begun = [_invoke(state, "down").state] if move[0] == "invoke" else []
        return (state, *begun, step.state)

    def overlapped(self, state: State, first: Move, second: Move) -> Collection[State]:
        if not {first[0], second[0]} <= {"edit", "cancel", *_LADDER}:
            return ()
        return [
            self.step(self.step(state, one).state, other).state for one, other in ((first, second), (second, first))
        ]

    def lifecycle_states(self, state: State) -> Mapping[str, tuple[Lifecycle, str | None]]:
        return {
            "version": (lifecycles.VERSION, state.seen.version),
            "binding": (lifecycles.BINDING, state.seen.binding),
            "eligibility": (lifecycles.ELIGIBILITY, state.seen.eligibility),
            "invocation": (lifecycles.INVOCATION, state.seen.invocation),
        }

    def intent_of(self, state: State, move: Move) -> Intent:
        if move == ("examine", "down"):
            return Intent("provider_unreachable", operation=capability.run_conformance, at=())
        return _INTENTS.get(move[0], Intent())


def _covers(name: str, *states: str | None) -> tuple[tuple[str, str], ...]:
    return tuple((state, name) for state in states if state)


def _edit(state: State, meaning: int) -> Step[State]:
    covers = _covers("edit", state.seen.version)
    if state.seen.version != "draft":
        return Step(state, (IMMUTABLE,), covers)
    return Step(state.showing(meaning=meaning), covers=covers)


def _bind(state: State) -> Step[State]:
    seen = state.seen
    if seen.version not in ("registered", "active"):
        return Step(state, (WRONG_STATE,), _covers("bind", seen.version))
    after = replace(
        state.withdrawn("superseded").showing(binding="bound"),
        regressed=state.regressed and state.strict,
        rebound=seen.invocation == "running" or (seen.invocation == "succeeded" and state.strict),
    )
    return Step(after, covers=_covers("bind", seen.version, seen.eligibility))


def _examine(state: State, mood: str) -> Step[State]:
    if mood == "down":
        awaited = state.showing(binding="awaiting_conformance") if state.seen.binding == "bound" else state
        return Step(awaited, (UNAVAILABLE,))
    if mood == "sound":
        return Step(state.showing(binding="conformant"), covers=_covers("examine", state.seen.binding))
    failed = state.withdrawn("suspended").showing(binding="not_conformant")
    return Step(failed, covers=_covers("examine", state.seen.eligibility))


def _decide(state: State, mood: str) -> Step[State]:
    if mood == "down":
        return Step(state.showing(eligibility="unknown"))
    after = replace(state, regressed=state.regressed or mood == "regressed")
    outcome = "ineligible" if state.seen.binding != "conformant" else "restricted" if after.regressed else "eligible"
    return Step(after.showing(eligibility=outcome), covers=_covers("decide", state.seen.binding))


def _invoke(state: State, mood: str) -> Step[State]:
    seen = state.seen
    covers = _covers("invoke", seen.eligibility) if seen.version == "active" else ()
    if (seen.version, seen.eligibility) != ("active", "eligible"):
        return Step(state, (NO_ELIGIBLE_PROVIDER,), covers)
    after = replace(state.showing(invocation=_RESULTS[mood]), rebound=False)
    if mood == "drifting":
        after = after.showing(eligibility="suspended", binding="awaiting_conformance")
    return Step(after, covers=covers)


def _cancel(state: State) -> Step[State]:
    after = state.showing(invocation="cancelled") if state.seen.invocation == "running" else state
    return Step(after, covers=_covers("cancel", state.seen.invocation))


def _use(state: State) -> Step[State]:
    succeeded = state.seen.invocation == "succeeded"
    if state.seen.version != "active":
        return Step(state, (CAPABILITY_DRIFT,) if succeeded else (CAPABILITY_DRIFT, WRONG_STATE))
    if state.strict and (state.rebound or state.seen.eligibility != "eligible"):
        return Step(state, (CAPABILITY_DRIFT,) if succeeded else (WRONG_STATE,), _covers("use", state.seen.invocation))
    return Step(state, () if succeeded else (WRONG_STATE,), _covers("use", state.seen.invocation))


def _work(state: State) -> Step[State]:
    seen, after = state.seen, state
    if seen.invocation == "running":
        served = seen.version != "retired" and seen.eligibility == "eligible" and not state.rebound
        after = state.showing(invocation="succeeded" if served else "provider_failure")
    return Step(after, covers=_covers("work", seen.invocation))


_RULES: dict[str, Callable[..., Step[State]]] = {
    "edit": _edit,
    "bind": _bind,
    "examine": _examine,
    "decide": _decide,
    "invoke": _invoke,
    "cancel": _cancel,
    "use": _use,
    "work": _work,
}


class CapabilityDriver(Driver):
    def __init__(self, s: Stage) -> None:
        super().__init__(s)
        self.matter = domain.matter(s)
        self.version = given.draft(s)
        self.bindings: list[ProviderBinding] = []
        self.invocations: list[CapabilityInvocation] = []
        self.records = self.most_records = 0

    def prepare(self, move: Move) -> Call[Any] | Callable[[], object]:
        s, name, mood = self.s, move[0], move[-1]
        self.most_records = self.records + 1
        s.world(Providers).provider(given.PROVIDER).answers = _ANSWERS.get(mood)
        if name == "work":
            if self.invocations[-1].state in given.OPEN:
                s.advance(max(s.limits.lease_seconds, s.limits.retry_seconds) + 1)
            return lambda: s.work("capability")
        action = self._call(name, mood)

        def in_an_outage() -> object:
            with s.answer(call(Providers), 503):
                return s.attempt(action)

        def to_its_end() -> object:
            """An answer that cannot be used may be asked for again."""
            outcome = s.attempt(action)
            return given.ended(s, outcome) if isinstance(outcome, CapabilityInvocation) else outcome

        if move == ("invoke", "garbled"):
            return to_its_end
        return in_an_outage if mood == "down" else action

    def _call(self, name: str, argument: Any) -> Call[Any]:
        s, version = self.s, self.version
        match name:
            case "edit":
                return capability.edit_version(version_id=version.id, definition=given.definition(meaning=argument))
            case "bind":
                return given.binding(s, version, supersedes_id=self.bindings[-1].id if self.bindings else None)
            case "examine":
                return capability.run_conformance(idempotency_key=s.key(), binding_id=self.bindings[-1].id)
            case "decide":
                evidence = given.measured(s, self.bindings[-1], right=1) if argument == "regressed" else None
                return given.deciding(s, self.bindings[-1], release_evidence_id=evidence)
            case "invoke":
                requirement = CapabilityRequirement(capability=given.DRAFTING, task_class=given.MEMO)
                return capability.invoke(
                    idempotency_key=s.key(), requirement=requirement, matter_id=self.matter, input={**given.QUESTION}
                )
            case "cancel":
                return capability.cancel(invocation_id=self.invocations[-1].id)
            case "use":
                return using(self.invocations[-1])
        return capability.move_version(version_id=version.id, move=capability.Move(name))

    def observe(self) -> Seen:
        s, version_id = self.s, self.version.id
        version = s.call(capability.version(version_id=version_id))
        decisions = s.items(capability.eligibilities(version_id=version_id))
        ended = [each for each in self.invocations if each.state not in given.OPEN]
        self.bindings = s.items(capability.bindings(version_id=version_id))
        self.invocations = given.witness(s).items(capability.invocations())
        self.records = len(self.bindings) + len(decisions) + len(self.invocations)
        oddities = {
            "one move made two records": self.records > self.most_records,
            "a replaced binding is in force": not all(each.superseded for each in self.bindings[:-1]),
            "a replaced decision is eligible": any(each.state == "eligible" for each in decisions[:-1]),
            "an invocation changed after its end": any(each not in self.invocations for each in ended),
        }
        return Seen(
            version.state.value,
            version.definition.meaning,
            self.bindings[-1].state.value if self.bindings else None,
            decisions[-1].state.value if decisions else None,
            self.invocations[-1].state.value.replace("created", "running") if self.invocations else None,
            tuple(oddity for oddity, found in oddities.items() if found),
        )


MACHINE = machine("capability.model", CapabilityModel(), CapabilityDriver)
