"""The stores are the truth: through a lost commit answer, a crash of their own, a restart, a replica and a backup."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from freezeproof.checks import Stage, check, commit
from freezeproof_contracts.application import operations as application
from freezeproof_contracts.capability import operations as capability
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.records import Kind
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.evaluation import operations as evaluation
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import Problem
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import Outcome, Rule
from freezeproof_scenarios.application import agents
from freezeproof_scenarios.application.given import Journey
from freezeproof_scenarios.capability import given as capability_given
from freezeproof_scenarios.domain import given as domain_given
from freezeproof_scenarios.effects import given as effects_given
from freezeproof_scenarios.evaluation import given as evaluation_given
from freezeproof_scenarios.model_gateway import given as gateway_given
from freezeproof_scenarios.system.whole import (
    Records,
    WholeJourney,
    expect_keys_to_replay,
    expect_the_ending,
    expect_the_same,
)

_MOST_COMMITS = 4


@check("system.commit-outcome-unknown")
def a_retry_finds_the_commit_whose_answer_was_lost(s: Stage) -> None:
    for write, listing in _a_write_to_each_owner(s):
        owner, before = write.operation.party, {each.id for each in s.items(listing)}
        written = []
        for _ in range(_MOST_COMMITS):  # The first commit may store no more than an intent.
            with s.cut(commit(owner).after, times=1):
                first = s.attempt(write)
            if written := [each.id for each in s.items(listing) if each.id not in before]:
                break
        s.require(f"{owner} committed, and did not hear so", written)

        retried = s.attempt(write)

        after = [each.id for each in s.items(listing) if each.id not in before]
        s.clause("written-once").expect(f"{owner}: nothing is written twice", after, equals=written[:1], by=owner)
        results = {
            getattr(each, "id", None) for each in ([retried] if isinstance(first, Problem) else [first, retried])
        }
        s.clause("first-result").expect(
            f"{owner}: a retry returns the first result", results, equals={written[0]}, by=owner
        )


def _a_write_to_each_owner(s: Stage) -> Iterator[tuple[Call[Any], Call[Any]]]:
    """Each with the list in which its result appears."""
    journey = Journey(s, agents.LOOKUP, indexed=0).through("set_up")
    matter, key = journey.matter_id, "retried"
    yield journey.submitting(), application.invocations()
    yield domain_given.admission(s, matter, domain_given.draft(Kind.CLAIM, "rent")), domain.receipts(matter_id=matter)
    yield knowledge.declare(idempotency_key=key, matter_id=matter), knowledge.generations(matter_id=matter)
    yield (
        runtime.start_run(
            idempotency_key=key, matter_id=matter, steps=agents.LOOKUP.plan, input={"question": journey.question}
        ),
        runtime.runs(),
    )
    name = capability_given.DRAFTING
    drafting = capability.draft_version(idempotency_key=key, capability=name, definition=capability_given.definition())
    yield drafting, capability.versions(capability=name)
    yield effects_given.proposal(s, effects_given.tool(s)), effects.actions()
    yield gateway_given.registration(s), gateway.qualifications()
    yield security.propose_policy(idempotency_key=key, rules=[Rule(effect=Outcome.DENY)]), security.policies()
    cases = [evaluation_given.case("a")]
    yield evaluation.draft_dataset(idempotency_key=key, dataset="leases", cases=cases), evaluation.datasets()


def _idle_after_a_journey(s: Stage) -> tuple[WholeJourney, Records]:
    journey = WholeJourney(s, measured=True).through("acknowledge")
    s.settle()
    return journey, _everything(journey)


def _everything(journey: WholeJourney) -> Records:
    return journey.referred_to(journey.records())


def _expect_all_as_before(journey: WholeJourney, before: Records, *, reading: Stage, repeating: Stage) -> None:
    journey.s = reading
    expect_the_same(reading, "every record reads the same", _everything(journey), before)
    journey.s = repeating
    expect_keys_to_replay(repeating)
    repeating.work()
    expect_the_ending(journey)


@check("system.store-crash", own_cluster=True)
def what_was_acknowledged_outlives_postgresql(s: Stage) -> None:
    journey, before = _idle_after_a_journey(s)
    latest = s.call(domain.open_matter(idempotency_key=s.key(), title="Opened at the last moment"))

    s.kill("as PostgreSQL stopped, so that no memory can stand in for the store")
    s.crash_store()
    s.restart()

    s = s.clause("all-there")
    s.expect("the last write is there", s.attempt(domain.matter(matter_id=latest.id)), equals=latest, by="domain")
    _expect_all_as_before(journey, before, reading=s, repeating=s)


@check("system.caches-are-disposable")
def every_owner_answers_as_before_a_kill(s: Stage) -> None:
    journey, before = _idle_after_a_journey(s)

    s.kill("while idle")
    s.restart()

    s = s.clause("answers-as-before")
    _expect_all_as_before(journey, before, reading=s, repeating=s)


@check("system.backup-and-restore")
def a_copy_of_the_stores_is_enough(s: Stage) -> None:
    journey, before = _idle_after_a_journey(s)

    s.restore()

    _expect_all_as_before(journey, before, reading=s.clause("records-same"), repeating=s.clause("keys-replay"))


@check("system.two-replicas")
def two_processes_take_turns(s: Stage) -> None:
    journey = WholeJourney(s, measured=True).through("set_up")
    s = s.clause("same-outcomes")
    one, other = s, s.replica()
    overlaps = {"draft": gateway_given.chat().before, "finish": effects_given.SEND.before}

    for name, stage in list(journey.stages.items())[1:]:
        journey.s = one
        if name in overlaps:
            with s.hold(overlaps[name]) as held:
                first = s.start(stage)
                held.reached()
                rival = s.start(partial(other.work, worker="worker-2"))
                rival.settle()
            first.result()
            rival.result()
        else:
            stage()
        journey.s = other
        stage()
        if name in ("draft", "acknowledge"):  # The first reading fills any cache that the rest could leave stale.
            seen = _everything(journey)
            journey.s = one
            expect_the_same(s, "both processes read the same", _everything(journey), seen)
        one, other = other, one

    for each in (one, other):
        expect_keys_to_replay(each)
    expect_the_ending(journey)
    s.expect(
        "the model was called once for the draft",
        len(s.items(gateway.requests(run_id=journey.run().id))[0].attempts),
        equals=1,
        by="model-gateway",
    )
