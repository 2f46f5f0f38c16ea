"""What an attempt at a delivery relies on, and when another may follow."""

from freezeproof.checks import Stage, call, check
from freezeproof_contracts.application import operations as application
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.records import Kind
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.world import hosts
from freezeproof_faults.world.hosts import Hosts
from freezeproof_scenarios._named_fields import expect_fields, fields_of
from freezeproof_scenarios.application import agents
from freezeproof_scenarios.application.given import HOST, RECEIVE, Journey
from freezeproof_scenarios.domain import given as domain_given


def _sent_once(s: Stage, text: str, journey: Journey, host: str) -> None:
    applied = journey.applied(host)
    s.expect(f"{text}: the host applies it once", len(applied), equals=1)
    recorded = [fields_of(e, "state", "remote_correlation") for e in journey.results() if e.target.host == host]
    sent = [{"state": "sent", "remote_correlation": each.correlation} for each in applied[:1]]
    s.expect(f"{text}: it is recorded as the host knows it", recorded, equals=sent)


@check("application.no-blind-resend")
def a_host_that_would_apply_it_twice_is_asked_first(s: Stage) -> None:
    journey, world = Journey(s, agents.LOOKUP).through("deliver"), s.world(Hosts)

    def unanswered(host: str, *, arrives: bool, answers_inquiries: bool = True) -> None:
        world.apply_every_message(s.tenant, host, answers_inquiries=answers_inquiries)
        s.call(journey.delivering(host))
        with s.cut(RECEIVE.after if arrives else RECEIVE.before, times=1), s.answer(call(hosts.inquire), 503):
            s.settle("application", rounds=2)
        s.clause("doubt-waits").expect(
            "nothing is resent while the host cannot be asked", len(journey.applied(host)), equals=int(arrives)
        )
        s.settle("application")

    unanswered("has-it", arrives=True)
    _sent_once(s.clause("applied-not-resent"), "after a lost reply", journey, "has-it")
    unanswered("lacks-it", arrives=False)
    _sent_once(s.clause("absent-resent"), "after a lost message", journey, "lacks-it")
    unanswered("cannot-say", arrives=True, answers_inquiries=False)
    waits = s.clause("doubt-waits")
    waits.expect("a host that cannot say gets it once", len(journey.applied("cannot-say")), equals=1)
    expect_fields(
        waits, "and a person must settle it", journey.results()[-1], state="outcome_unknown", next_retry_at=None
    )

    world.apply_every_message(s.tenant, "slow", answers_inquiries=True)
    s.call(journey.delivering("slow"))
    with s.hold(RECEIVE.before) as held:
        first = s.start(lambda: s.work("application", worker="first"))
        held.reached()
        s.advance(s.limits.lease_seconds + 1)
        second = s.start(lambda: s.step("application", worker="second", max_steps=10))
        second.settle()
    first.result()
    second.result()
    s.settle("application")
    _sent_once(s.clause("late-attempt-shut-out"), "after a stalled attempt", journey, "slow")


@check("application.no-blind-resend")
def nor_is_it_resent_after_a_crash(s: Stage) -> None:
    s.world(Hosts).apply_every_message(s.tenant, HOST, answers_inquiries=True)
    journey = Journey(s, agents.LOOKUP).through("publish")

    with s.hold(RECEIVE.after) as held:
        sending = s.start(lambda: s.work("application"))
        held.reached()
        s.kill()
    sending.finish()
    s.restart()
    s.settle("application")

    _sent_once(s.clause("applied-not-resent"), "after a crash", journey, HOST)


@check("application.send-names-its-grounds")
def each_attempt_keeps_what_it_relied_on(s: Stage) -> None:
    journey = Journey(s, agents.EXTRACT).through("publish")
    attempts, matter = (
        application.attempts(delivery_id=journey.results()[0].id),
        domain.matter(matter_id=journey.matter_id),
    )
    with s.answer(RECEIVE.before, 429):
        s.work("application")
    then, turned_away = s.call(matter).domain_version, len(s.calls(RECEIVE))
    domain_given.admitted(s, journey.matter_id, domain_given.draft(Kind.CLAIM, "unrelated"))
    now = s.call(matter).domain_version
    s.require("one attempt has failed, and the matter has moved on", turned_away == 1 and now > then)

    with s.hold(RECEIVE.before) as held:
        sending = s.start(journey.deliver)
        held.reached()
        made = s.items(attempts)
    sending.result()

    s.clause("stored-first").expect("an attempt is stored before it leaves", [e.number for e in made], equals=[1, 2])
    s.clause("stored-first").expect("and does not change afterwards", s.items(attempts), equals=made)
    s.clause("own-validity").expect(
        "each names the validity that it relied on",
        [fields_of(each, "version_id", "validity", "domain_version") for each in made],
        equals=[{"version_id": journey.version_id, "validity": "current", "domain_version": n} for n in (then, now)],
    )
    allows, own = [each.authorization_id for each in made], s.clause("own-allow")
    distinct = {journey.publications()[0].authorization_id, *filter(None, allows)}
    own.expect("each names an allow of its own", len(distinct), equals=len(made) + 1)
    for each in filter(None, allows):
        decision = s.call(security.authorization(authorization_id=each))
        expect_fields(own, "which is to publish", decision, action="publish", outcome="allow", principal=s.principal)
