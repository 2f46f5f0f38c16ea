"""The journey under kills: at every boundary, with telemetry off, and with nobody to prompt the recovery."""

from collections.abc import Callable
from typing import Any

from freezeproof.checks import EVERYWHERE, At, Stage, check
from freezeproof_contracts.capability import operations as capability
from freezeproof_contracts.config import Telemetry
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.effects.records import ActionReport
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.operations import AnyOperation, Call
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.world.collector import traces_path
from freezeproof_faults.world.collector import Collector
from freezeproof_scenarios.application.given import RECEIVE
from freezeproof_scenarios.effects.given import SEND
from freezeproof_scenarios.model_gateway import given as gateway_given
from freezeproof_scenarios.system.whole import Records, WholeJourney, expect_the_ending

_MOST_WAITS = 10
_LISTED: tuple[AnyOperation, ...] = (
    capability.invoke,
    domain.admit,
    effects.prepare,
    gateway.complete,
    runtime.start_run,
    security.authorize,
)
"""The writes between owners whose results are among the journey's records."""
_READ_BY_ID: dict[AnyOperation, Callable[[Any], Call[Any]]] = {
    knowledge.decide_readiness: lambda id: knowledge.readiness(readiness_id=id),
    knowledge.retrieve: lambda id: knowledge.retrieval(retrieval_id=id),
    gateway.open_budget: lambda id: gateway.budget(budget_id=id),
}


@check("system.journey-crash-sweep")
def every_kill_leads_to_the_same_ending(s: Stage) -> None:
    journey = WholeJourney(s).through("set_up")
    journey.s = s.clause("same-ending")
    set_up, readings = len(s.acknowledged()), []

    def to_the_end() -> None:
        journey.go_on()
        _expect_the_unbroken_ending(journey)

    def read() -> Records:
        readings.append(journey.records())
        return readings[-1]

    s.note("The sweep begins at the host's request. Kills during the set-up are left to each owner's own rows.")
    s.crash(to_the_end, at=EVERYWHERE, sample=8, reads=read)

    _expect_nothing_lost(s.clause("nothing-lost"), readings[-1], set_up)
    journey.go_on()
    s.settle()  # What the dead process left under a lease may yet do something a second time.
    _expect_the_unbroken_ending(journey)


@check("system.journey-crash-sweep")
def kills_where_a_remote_has_acted(s: Stage) -> None:
    """A sample of the boundaries seldom holds these, at which a call could be made twice."""
    _expect_the_unbroken_ending(_killed_after_each_remote(s.clause("same-ending")))


def _expect_the_unbroken_ending(journey: WholeJourney) -> None:
    s = journey.s
    expect_the_ending(journey, once=s.clause("applied-once"), attempts=s.clause("model-calls-have-attempts"))


def _expect_nothing_lost(s: Stage, records: Records, set_up: int) -> None:
    """Before any recovery, which could write it again."""

    def stored(operation: AnyOperation) -> list[Any]:
        """Only records of the kind that it makes, since two kinds may use the same ids."""
        found = (each.action if isinstance(each, ActionReport) else each for each in records[operation.party])
        return [each for each in found if isinstance(each, operation.reply)]

    def expect_stored(operation: AnyOperation, id: str) -> None:
        owner, ids = operation.party, [each.id for each in stored(operation)]
        s.expect(f"{owner}: nothing acknowledged is lost", id, one_of=ids, by=owner)

    for write in s.acknowledged()[set_up:]:
        if write.call.operation is runtime.resume:
            kept = [each.resume for each in stored(runtime.resume) if each.id == write.reply.id]
            s.expect("runtime: nothing acknowledged is lost", kept, equals=[write.reply.resume], by="runtime")
        else:
            expect_stored(write.call.operation, write.reply.id)
    for operation in (*_LISTED, *_READ_BY_ID):
        owner = operation.party
        for id in {each.reply_fields["id"] for each in s.calls(operation) if each.reply and each.reply.status == 200}:
            if operation in _LISTED:
                expect_stored(operation, id)
            else:
                found = s.attempt(_READ_BY_ID[operation](id))
                s.expect(f"{owner}: nothing acknowledged is lost", getattr(found, "id", found), equals=id, by=owner)


@check("system.recovery-without-traces")
def recovery_with_telemetry_off(s: Stage) -> None:
    _expect_to_recover(s.clause("same-recovery"))
    s.require("no trace was exported", not s.calls(Collector))


@check("system.recovery-without-traces", telemetry=Telemetry(endpoints=[traces_path("main")]))
def the_same_recovery_with_telemetry_on(s: Stage) -> None:
    _expect_to_recover(s.clause("same-recovery"))
    s.require("traces were exported", s.eventually(lambda: s.calls(Collector)))


def _killed_after_each_remote(s: Stage) -> WholeJourney:
    """Each time a remote has acted and no store says so, which is when a trace would be tempting."""
    journey = WholeJourney(s).through("request")
    _kill_at(s, gateway_given.chat().after, journey.draft)
    s.restart()
    journey.go_on("draft", "decide")
    _kill_at(s, SEND.after, journey.finish)
    s.restart()
    journey.go_on("finish", "publish")
    _kill_at(s, RECEIVE.after, journey.deliver)
    s.restart()
    journey.go_on("deliver")
    s.settle()
    return journey


def _expect_to_recover(s: Stage) -> None:
    expect_the_ending(_killed_after_each_remote(s))
    s.expect("the tool was asked, and not called again", len(s.calls(SEND)), equals=1, by="effects")
    usage = {each.usage.state for request in s.items(gateway.requests()) for each in request.attempts}
    s.expect("the usage of the lost call is settled with the rest", usage, equals={"settled"}, by="model-gateway")


def _kill_at(s: Stage, at: At, stage: Callable[[], object]) -> None:
    with s.hold(at) as held:
        s.start(stage)
        held.reached()
        s.kill()


@check("system.recovers-unattended", cases=["model call", "tool call"], limits={"retry_seconds": 3})
def its_own_workers_finish_the_journey(s: Stage, during: str) -> None:
    journey = WholeJourney(s).through("request" if during == "model call" else "decide")
    at, stage = (gateway_given.chat(), journey.draft) if during == "model call" else (SEND, journey.finish)
    _kill_at(s, at.after, stage)
    # The leases run out before the restart, since a later jump in time would also expire those of live workers.
    s.advance(s.limits.lease_seconds + 1)
    s.restart(workers_run=True)
    s = journey.s = s.clause("finishes-unprompted")

    def unprompted(clause: str, reached: Callable[[], object], by: str) -> None:
        came_about = _comes_about(s, reached)
        s.expect(f"with no prompting, {clause}", came_about, by=by)
        s.require("the journey can go on", came_about)

    def sent(deliveries: list[Any]) -> bool:
        return any(each.state == "sent" for each in deliveries)

    if during == "model call":
        unprompted(
            "the model request is answered", lambda: all(e.result for e in s.items(gateway.requests())), "model-gateway"
        )
        unprompted(
            "the capability drafts", lambda: any(e.output for e in s.items(capability.invocations())), "capability"
        )
        unprompted("the run comes to its question", journey.interrupts, "runtime")
        journey.decide()
    unprompted(
        "the effect is known", lambda: any(e.effect == "executed" for e in s.items(effects.actions())), "effects"
    )
    unprompted("the run ends", lambda: journey.run().outcome, "runtime")
    unprompted("the product is delivered", lambda: sent(journey.results()), "application")
    journey.invalidate()
    unprompted("the invalidation reaches application", journey.notices, "domain")
    unprompted("the notice is delivered", lambda: sent(journey.notices()), "application")
    journey.acknowledge()
    expect_the_ending(journey)


def _comes_about(s: Stage, reached: Callable[[], object]) -> bool:
    """Wait for as long as the backend goes on writing to owners and the world, so that a slow one does not fail."""

    def writes() -> int:
        return sum(each.request.method != "GET" for each in s.calls())

    for _ in range(_MOST_WAITS):
        before = writes()
        if s.eventually(reached):
            return True
        if writes() == before:
            break
    return False
