"""Upgrades that change schemas, are killed midway, or are rolled back."""

from collections.abc import Sequence
from typing import Any

from freezeproof.checks import At, Stage, check
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.values import Record
from freezeproof_scenarios.application.given import Journey
from freezeproof_scenarios.system.whole import Records, WholeJourney, expect_keys_to_replay, expect_the_same

_ANY_COMMIT = At("a commit", lambda boundary: boundary.exchange is None)


@check("system.upgrade-changes-schemas")
def waiting_work_crosses_new_schemas(s: Stage) -> None:
    paused = Journey(s.as_(tenant="paused").clause("checkpoint-resumes")).through("draft")
    untold = Journey(s.as_(tenant="untold").clause("outbox-delivered")).through("deliver")
    unsent = Journey(s.as_(tenant="unsent").clause("payload-readable")).through("publish")
    untold.invalidate()  # No work is asked for after this, since workers that cannot be paused would do every tenant's.
    checkpoints, (delivery,), facts = _checkpoints(paused), unsent.results(), _invalidations(untold)
    drafted = _model_requests(paused)
    s.require("the delivery and the notice are still to be sent", not unsent.applied() and len(untold.applied()) == 1)
    layouts = {module: s.description(module).store_revision for module in ("application", "domain", "runtime")}

    s.upgrade()

    paused.s.expect("the checkpoints read as before", _checkpoints(paused), equals=checkpoints, by="runtime")
    paused.decide()
    paused.finish()
    paused.s.expect("no model is asked again", _model_requests(paused), equals=drafted, by="runtime")

    unsent.s.expect("the delivery reads as before", unsent.results(), equals=[delivery], by="application")
    unsent.deliver()
    sent = [each.message.payload for each in unsent.applied()]
    unsent.s.expect("the host gets the stored payload, once", sent, equals=[delivery.payload], by="application")

    untold.s.settle("domain", until=untold.notices)
    untold.s.expect("application hears of the invalidation", len(untold.notices()), equals=1, by="domain")
    untold.s.settle("domain", "application")
    told = [each.message.payload["subject"] for each in untold.applied()]
    untold.s.expect("the host gets the notice once", told, equals=["work_product", "invalidation"], by="application")

    unsent.invalidate()
    fresh = Journey(s.as_(tenant="fresh")).through("draft") if s.claims("runtime") else paused
    written: dict[str, tuple[Sequence[Record], Sequence[Record]]] = {
        "application": ([delivery], untold.notices()),
        "domain": (facts, _invalidations(unsent)),
        "runtime": (checkpoints, _checkpoints(fresh)),
    }
    for module, (old, new) in written.items():
        if s.claims(module) and new:
            s.require("`to` has another store_revision", s.description(module).store_revision != layouts[module])
            changed = old[-1].schema_version != new[-1].schema_version
            s.require(f"`to` writes each {type(new[-1]).__name__} with another schema_version", changed)


def _checkpoints(journey: Journey) -> Sequence[Record]:
    return journey.s.items(runtime.checkpoints(run_id=journey.run().id))


def _invalidations(journey: Journey) -> Sequence[Record]:
    return journey.s.items(domain.invalidations(matter_id=journey.matter_id))


def _model_requests(journey: Journey) -> list[str]:
    return [each.id for each in journey.s.items(gateway.requests(run_id=journey.run().id))]


@check("system.upgrade-killed")
def a_killed_migration_is_taken_up_again(s: Stage) -> None:
    journey = WholeJourney(s, measured=True).through("publish")
    before = journey.records()

    s.clause("resumes").crash(s.upgrade, _ANY_COMMIT, sample=2, must_start="the build starts again")

    expect_the_same(s.clause("records-same"), "every record reads as before the upgrade", journey.records(), before)


@check("system.rollback")
def the_old_build_takes_over_again(s: Stage) -> None:
    old = WholeJourney(s, measured=True).through("draft")
    s.upgrade()
    old.go_on("decide", "publish")
    new = WholeJourney(s.as_(tenant="tenant-b"), measured=True).through("draft")
    before = [_but_for_layouts(each.records()) for each in (old, new)]

    s.clause("old-build-reads").roll_back(must_start="the old build starts again")

    for journey, records, clause, words in [
        (old, before[0], "old-build-reads", "what the old build began reads the same"),
        (new, before[1], "new-records-kept", "what the new build stored reads the same"),
    ]:
        expect_the_same(s.clause(clause), words, _but_for_layouts(journey.records()), records)
    expect_keys_to_replay(s.clause("new-records-kept"))
    for journey in (old, new):
        journey.s = journey.s.clause("work-finishes")
    old.deliver()
    old.s.expect("the host applies the result once", len(old.applied()), equals=1, by="application")
    new.go_on("decide", "finish")


def _but_for_layouts(records: Records) -> Records:
    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: plain(part) for name, part in value.items() if name != "schema_version"}
        return [plain(each) for each in value] if isinstance(value, list) else value

    return {owner: [plain(each.model_dump(mode="json")) for each in found] for owner, found in records.items()}
