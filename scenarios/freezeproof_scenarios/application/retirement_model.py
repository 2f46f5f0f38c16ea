"""Taking things out of service, against a pure model: the older host contract, a delivery in it, an agent version."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

from freezeproof.checks import Driver, HttpReply, Intent, Model, Move, Stage, Step, machine, pairs_of
from freezeproof_contracts.application import operations as application
from freezeproof_contracts.application.hosts import OLDER_HOST_CONTRACT as OLDER
from freezeproof_contracts.application.lifecycles import AGENT, DELIVERY, HOST_CONTRACT
from freezeproof_contracts.application.operations import OPEN_WORK
from freezeproof_contracts.lifecycles import Lifecycle
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import BACKLOG_FULL, UNAVAILABLE, WRONG_STATE
from freezeproof_contracts.versions import V2
from freezeproof_faults.world.hosts import Hosts
from freezeproof_scenarios.application import agents
from freezeproof_scenarios.application.given import HOST, QUESTION, RECEIVE, Journey, host_contract_states, settling

_ATTEMPT_ENDS = {"up": "sent", "busy": "retrying", "silent": "outcome_unknown"}
_SETTLED = {"received": "sent", "not_received": "failed", "send_again": "retrying"}
_KNOWN_UNSENT = ("pending", "retrying")
_OPEN = (*_KNOWN_UNSENT, "outcome_unknown")


@dataclass(frozen=True)
class Service:
    contract: str = "served"
    delivery: str = "pending"
    applied: int = 0
    agent: str = "draft"


def _worked(state: Service, host: str) -> Service:
    """The host neither deduplicates nor can say, so only what is known not to have arrived is tried."""
    if state.delivery in _KNOWN_UNSENT:
        return replace(state, delivery=_ATTEMPT_ENDS[host], applied=state.applied + (host == "up"))
    return replace(state, delivery="outcome_unknown") if state.delivery == "in_flight" else state


class RetirementModel(Model[Service]):
    initial = Service()
    pairs = (
        pairs_of(HOST_CONTRACT)
        | {(each, "retire_host_contract") for each in _OPEN}
        | pairs_of(DELIVERY, "settle_delivery", version=V2)
        | pairs_of(AGENT, "drain_agent", version=V2)
    ) - {("in_flight", "settle_delivery")}  # No backend need rest there.

    def moves(self, state: Service) -> Sequence[Move]:
        moves: list[Move] = [("drain_host_contract",), ("retire_host_contract",), ("drain_agent",), ("work", "up")]
        moves += [("work", "busy"), ("work", "silent")] if state.delivery in _KNOWN_UNSENT else []
        moves += [("activate_agent",)] if state.agent == "draft" else []
        return moves + [("settle_delivery", each) for each in _SETTLED if each != "send_again" or not state.applied]

    def step(self, state: Service, move: Move) -> Step[Service]:
        event = move[0]
        contract, delivery, agent = (((each, event),) for each in (state.contract, state.delivery, state.agent))
        match move:
            case ("work", host):
                return Step(_worked(state, host))
            case ("settle_delivery", how) if state.delivery == "outcome_unknown":
                return Step(replace(state, delivery=_SETTLED[how]), covers=delivery)
            case ("settle_delivery", "not_received") if state.delivery in _KNOWN_UNSENT:
                return Step(replace(state, delivery="failed"), covers=delivery)
            case ("settle_delivery", _):
                return Step(state, (WRONG_STATE,), () if state.delivery in _KNOWN_UNSENT else delivery)
            case ("drain_host_contract",) if state.contract != "retired":
                return Step(replace(state, contract="draining"), covers=contract)
            case ("retire_host_contract",) if state.delivery not in ("sent", "failed"):
                if state.contract == "served":
                    return Step(state, (OPEN_WORK, WRONG_STATE))
                return Step(state, (OPEN_WORK,), delivery if state.delivery in _OPEN else ())
            case ("retire_host_contract",) if state.contract != "served":
                return Step(replace(state, contract="retired"), covers=contract)
            case ("activate_agent",):
                return Step(replace(state, agent="active"))
            case ("drain_agent",) if state.agent != "draft":
                return Step(replace(state, agent="retired"), covers=agent)
        return Step(state, (WRONG_STATE,), agent if event == "drain_agent" else contract)

    def repeatable(self, move: Move) -> bool:
        return move[:1] != ("work",)

    def interrupted(self, state: Service, move: Move) -> Collection[Service]:
        done = self.step(state, move).state
        if move[0] != "work" or state.delivery not in _KNOWN_UNSENT:
            return (state, done)
        return (state, *(replace(state, delivery="in_flight", applied=n) for n in (state.applied, done.applied)), done)

    def lifecycle_states(self, state: Service) -> Mapping[str, tuple[Lifecycle, str | None]]:
        return {
            "contract": (HOST_CONTRACT, state.contract),
            "delivery": (DELIVERY, state.delivery),
            "agent": (AGENT, state.agent),
        }

    def intent_of(self, state: Service, move: Move) -> Intent:
        if move[0] == "retire_host_contract" and state.delivery in _OPEN:  # It is the delivery that is in the way.
            return Intent(operation=application.retire_host_contract, at=["delivery"])
        return Intent(also=["attempt", "settle", "stop"]) if move[0] == "work" else Intent()


class RetirementDriver(Driver):
    def __init__(self, s: Stage) -> None:
        super().__init__(s)
        s.world(Hosts).apply_every_message(s.tenant, HOST, answers_inquiries=False)
        older = {"host_contract_version": OLDER, "input": {"query": QUESTION}}
        self.journey = Journey(s, agents.LOOKUP, changes=older).through("publish")
        self.other = agents.drafted(s, agents.definition(agents.QUESTION))

    def prepare(self, move: Move) -> Call[Any] | Callable[[], object]:
        match move:
            case ("work", host):
                return lambda: self._work(host)
            case ("settle_delivery", how):
                return settling(self.s, self.journey.results()[0], how)
            case ("drain_host_contract",):
                return application.drain_host_contract(version=OLDER)
            case ("retire_host_contract",):
                return application.retire_host_contract(version=OLDER)
            case ("activate_agent",):
                return application.activate_agent(agent_version_id=self.other.id)
        return application.drain_agent(agent_version_id=self.other.id)

    def _work(self, host: str) -> None:
        s, cause = self.s, {"busy": BACKLOG_FULL, "silent": UNAVAILABLE}.get(host)
        s.advance(max(s.limits.lease_seconds, s.limits.retry_seconds) + 1)
        with s.answer(RECEIVE.before, HttpReply.refusing(cause())) if cause else nullcontext():
            s.work("application")

    def observe(self) -> Service:
        s, (delivery,) = self.s, self.journey.results()
        return Service(
            contract=host_contract_states(s).get(OLDER, "absent"),
            delivery=delivery.state,
            applied=len(self.journey.applied()),
            agent=s.call(application.agent_version(agent_version_id=self.other.id)).state,
        )


retirement_agrees_with_its_model = machine("application.model", RetirementModel(), RetirementDriver, since=V2)
