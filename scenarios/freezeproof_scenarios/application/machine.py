"""Application against a pure model: one invocation with its delivery, and one version of another agent."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

from freezeproof.checks import Driver, HttpReply, Intent, Model, Move, Stage, Step, check, machine, pairs_of
from freezeproof_contracts.application import operations as application
from freezeproof_contracts.application.lifecycles import AGENT, DELIVERY, INVOCATION, OBSERVATION
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.lifecycles import Lifecycle
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import BACKLOG_FULL, IMMUTABLE, KEY_CONFLICT, UNAVAILABLE, WRONG_STATE
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.security.records import Action
from freezeproof_contracts.world.hosts import MESSAGE_REFUSED
from freezeproof_scenarios.application import agents
from freezeproof_scenarios.application.given import RECEIVE, Journey
from freezeproof_scenarios.security import given as security

_ENDED = ("published", "declined", "failed")
_DOUBT = ("in_flight", "outcome_unknown")
_HOST_ANSWERS = {
    "busy": (RECEIVE.before, BACKLOG_FULL),
    "refuses": (RECEIVE.before, MESSAGE_REFUSED),
    "applies and fails": (RECEIVE.after, UNAVAILABLE),
}


@dataclass(frozen=True)
class Desk:
    agent: str = "draft"
    budget: str = "1"
    denied: str = "nothing"
    indexed: bool = False
    invocation: str = "waiting"
    run: str = "none"
    decisions: int = 0
    delivery: str = "none"
    due: bool = False
    applied: int = 0
    observation: str = "unknown"


def _judged(state: Desk) -> Desk:
    if state.denied == "publish":
        return replace(state, invocation="withheld", decisions=state.decisions + 1)
    return replace(state, invocation="published", decisions=state.decisions + 1, delivery="pending", due=True)


def _advanced(state: Desk) -> Desk:
    if state.invocation == "waiting" and state.denied == "request":
        return replace(state, invocation="declined")
    if state.invocation == "waiting" and state.indexed:
        return replace(state, invocation="working", run="going")
    if state.invocation == "working" and state.run != "going":
        return _judged(state) if state.run == "completed" else replace(state, invocation="failed")
    return state


def _attempted(state: Desk, host: str) -> Desk:
    def unsent(otherwise: str) -> str:
        return "outcome_unknown" if state.delivery in _DOUBT else otherwise

    if not state.due:
        return state
    if state.denied == "publish" or host == "refuses":
        return replace(state, delivery=unsent("failed"), due=False)
    if host == "busy":
        return replace(state, delivery=unsent("retrying"))
    return replace(state, applied=1, delivery="sent" if host == "up" else "outcome_unknown", due=host != "up")


class ApplicationModel(Model[Desk]):
    initial = Desk()
    only_counted = ("decisions",)
    pairs = frozenset(
        (state, event)
        for state, event in pairs_of(AGENT, "edit", "activate_agent")
        | pairs_of(INVOCATION, "publish", "cancel")
        | pairs_of(DELIVERY, "acknowledge")
        | pairs_of(OBSERVATION)
        if state not in ("routing", "in_flight")  # No backend need rest in these; the check below catches them.
    )

    def moves(self, state: Desk) -> Sequence[Move]:
        moves: list[Move] = [("work", "up"), ("publish",), ("cancel",), ("resubmit",), ("reuse_key",)]
        moves += [("edit", "2" if state.budget == "1" else "1"), ("activate_agent",)]
        moves += [("replace",)] if state.agent == "active" else []
        moves += [("deny", what) for what in ("nothing", "request", "publish") if what != state.denied]
        moves += [] if state.indexed else [("index",)]
        moves += [("finish_run",), ("stop_run",)] if state.run == "going" else []
        moves += [("work", host) for host in _HOST_ANSWERS] if state.due else []
        if state.delivery != "none":
            moves += [("acknowledge", "acknowledged"), ("acknowledge", "no_acknowledgement")]
        return moves + ([("acknowledge", "invalid")] if state.delivery == "sent" else [])

    def step(self, state: Desk, move: Move) -> Step[Desk]:
        event = move[0]
        agent, invocation = ((state.agent, event),), ((state.invocation, event),)
        match move:
            case ("work", host):
                return Step(_attempted(_advanced(state), host))
            case ("publish",) if state.invocation == "published":
                return Step(state, covers=invocation)
            case ("publish",) if state.invocation in ("working", "withheld") and state.run == "completed":
                return Step(_judged(state), covers=invocation)
            case ("publish",):
                return Step(state, (WRONG_STATE,), () if state.invocation == "working" else invocation)
            case ("cancel",) if state.invocation in _ENDED:
                return Step(state, covers=invocation)
            case ("cancel",):
                run = "stopped" if state.run == "going" else state.run
                return Step(replace(state, invocation="cancelled", run=run), covers=invocation)
            case ("acknowledge", _) if state.delivery not in ("sent", *_DOUBT):
                return Step(state, (WRONG_STATE,), ((state.delivery, event),))
            case ("acknowledge", heard):
                after = state if state.observation == "acknowledged" else replace(state, observation=heard)
                return Step(after, covers=((state.delivery, event), (state.observation, event)))
            case ("edit", budget) if state.agent == "draft":
                return Step(replace(state, budget=budget), covers=agent)
            case ("edit", _):
                return Step(state, (IMMUTABLE,), agent)
            case ("activate_agent",) if state.agent == "retired":
                return Step(state, (WRONG_STATE,), agent)
            case ("activate_agent",):
                return Step(replace(state, agent="active"), covers=agent)
            case ("replace",):
                return Step(replace(state, agent="retired"))
            case ("deny", what):
                return Step(replace(state, denied=what))
            case ("index",):
                return Step(replace(state, indexed=True))
            case ("finish_run" | "stop_run",):
                return Step(replace(state, run="completed" if event == "finish_run" else "stopped"))
        return Step(state, (KEY_CONFLICT,) if event == "reuse_key" else ())

    def repeatable(self, move: Move) -> bool:
        return move not in [("work", host) for host in _HOST_ANSWERS]

    def interrupted(self, state: Desk, move: Move) -> Collection[Desk]:
        done = self.step(state, move).state
        if move[0] == "cancel":
            return (state, replace(done, run=state.run), done)
        if move[0] != "work":
            return (state, done)
        advanced = _advanced(state)
        sending = [replace(advanced, delivery="in_flight", applied=n) for n in (state.applied, done.applied)]
        return (state, replace(advanced, run=state.run), advanced, *(sending if advanced.due else ()), done)

    def overlapped(self, state: Desk, first: Move, second: Move) -> Collection[Desk]:
        """A publication and a cancellation end as they would in one order or the other."""
        if not {first, second} <= {("publish",), ("cancel",)}:
            return ()
        return [self.step(self.step(state, a).state, b).state for a, b in ((first, second), (second, first))]

    def lifecycle_states(self, state: Desk) -> Mapping[str, tuple[Lifecycle, str | None]]:
        return {
            "agent": (AGENT, state.agent),
            "invocation": (INVOCATION, state.invocation),
            "delivery": (DELIVERY, None if state.delivery == "none" else state.delivery),
            "observation": (OBSERVATION, state.observation),
        }

    def intent_of(self, state: Desk, move: Move) -> Intent:
        if move[0] == "work":
            return Intent(also=["route", "fail", "publish", "attempt", "settle", "stop"])
        return Intent(operation=application.submit) if move[0] in ("resubmit", "reuse_key") else Intent()


class ApplicationDriver(Driver):
    def __init__(self, s: Stage) -> None:
        super().__init__(s)
        self.journey = Journey(s, agents.LOOKUP, indexed=0).through("request")
        self.other = agents.drafted(s, agents.definition(agents.QUESTION, budget="1"))
        self.denied = "nothing"

    def prepare(self, move: Move) -> Call[Any] | Callable[[], object]:
        s, journey = self.s, self.journey
        match move:
            case ("work", host):
                return lambda: self._work(host)
            case ("publish",):
                return journey.publishing().but(idempotency_key=s.key())
            case ("cancel",):
                return application.cancel(invocation_id=journey.invocation_id)
            case ("resubmit",):
                return journey.submitting()
            case ("reuse_key",):
                return journey.submitting().but(host="other")
            case ("acknowledge", heard):
                call = journey.acknowledging(journey.results()[0])
                call = call.but(idempotency_key=s.key(), received=heard != "no_acknowledgement")
                return call.but(remote_correlation="mistaken") if heard == "invalid" else call
            case ("edit", budget):
                defined = agents.definition(agents.QUESTION, budget=budget)
                return application.define_agent(agent=self.other.agent, version="1", definition=defined)
            case ("activate_agent",):
                return application.activate_agent(agent_version_id=self.other.id)
            case ("replace",):
                return application.activate_agent(agent_version_id=agents.drafted(s, self.other.definition, "2").id)
        self._change_surroundings(move)
        return lambda: None

    def _work(self, host: str) -> None:
        s, scripted = self.s, _HOST_ANSWERS.get(host)
        s.advance(max(s.limits.lease_seconds, s.limits.retry_seconds) + 1)
        with s.answer(scripted[0], HttpReply.refusing(scripted[1]())) if scripted else nullcontext():
            s.work("application")

    def _change_surroundings(self, move: Move) -> None:
        """The other owners' moves are made whole, since mishaps in them are for those owners' models."""
        match move:
            case ("deny", what):
                self.denied = what
                security.allow_all(self.s) if what == "nothing" else security.deny(self.s, Action(what))
            case ("index",):
                self.journey.index(self.journey.documents)
            case ("finish_run",):
                self.journey.finish()
            case ("stop_run",):
                self.s.call(runtime.cancel_run(run_id=self.journey.run().id))
                self.s.settle("runtime")

    def observe(self) -> Desk:
        s, journey = self.s, self.journey
        agent = s.call(application.agent_version(agent_version_id=self.other.id))
        runs, deliveries, decisions = journey.runs(), journey.results(), journey.publications()
        published = sum(each.outcome == "published" for each in decisions)
        s.expect("there is at most one run", len(runs), at_most=1)
        s.expect("there is at most one publication", published, at_most=1)
        s.expect("a publication and its delivery exist together", len(deliveries), equals=published)
        invocation = journey.invocation()
        if invocation.state == "failed":
            s.expect("a failure says why", invocation.failure, differs_from=None)
        desk = Desk(
            agent=agent.state,
            budget=agent.definition.budget,
            denied=self.denied,
            indexed=s.call(knowledge.serving(matter_id=journey.matter_id)).generation_id is not None,
            invocation=invocation.state,
            decisions=len(decisions),
            applied=len(journey.applied()),
        )
        for run in runs:
            desk = replace(desk, run="stopped" if run.stop_reason else "completed" if run.outcome else "going")
        for each in deliveries:
            due = each.next_retry_at is not None or each.state in ("pending", "in_flight")
            desk = replace(desk, delivery=each.state, due=due, observation=each.observation)
        return desk


application_agrees_with_its_model = machine("application.model", ApplicationModel(), ApplicationDriver)


@check("application.model")
def states_that_pass_keep_to_their_lifecycles(s: Stage) -> None:
    journey = Journey(s, agents.LOOKUP).through("set_up")
    journey.submit()
    s.refused("what has just arrived cannot be published", journey.publishing(), WRONG_STATE)
    cancelled = s.call(application.cancel(invocation_id=journey.invocation_id)).invocation
    s.settle("application")
    s.expect("but it can be cancelled", {cancelled.state, journey.invocation().state}, equals={"cancelled"})

    journey = Journey(s, agents.LOOKUP, "second").through("publish")
    with s.hold(RECEIVE.after) as held:
        sending = s.start(lambda: s.work("application"))
        held.reached()
        in_flight = journey.results()[0]
        s.expect("a delivery that has arrived is in flight", in_flight.state, equals="in_flight")
        early = journey.acknowledging(in_flight).but(remote_correlation=journey.applied()[0].correlation)
        s.expect("and can be acknowledged", s.call(early).observed, equals="acknowledged")
        s.kill()
    sending.finish()
    s.restart()
    s.expect("which its next attempt does not forget", journey.deliver().observation, equals="acknowledged")
