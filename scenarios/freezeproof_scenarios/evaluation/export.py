"""Telemetry under outage, overload, repetition and migration. Business never notices."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from freezeproof.checks import Stage, call, check
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.evaluation import operations as evaluation
from freezeproof_contracts.evaluation.runs import RunState
from freezeproof_contracts.evaluation.telemetry import (
    CollectorStatus,
    EventState,
    EventStatus,
    FieldClass,
    Loss,
    Priority,
    RefKind,
    TelemetryEnvelope,
)
from freezeproof_faults.world.collector import Collector
from freezeproof_scenarios._named_fields import fields_of
from freezeproof_scenarios.evaluation import given
from freezeproof_scenarios.evaluation._events import EPOCH_MS, TRACE, event, leaked, profile, settled, spans_of, to
from freezeproof_scenarios.evaluation._peers import admission

LOW, NORMAL, HIGH = Priority
QUEUE = 6
_Result = TypeVar("_Result")
PATIENT = {"remote_timeout_ms": 3_600_000}
"""A stalled export must outlast the check."""


def expect_no_wait(s: Stage, words: str, action: Callable[[], _Result]) -> _Result:
    pending = s.start(action)
    finished = pending.finishes()
    s.clause("no-waiting").expect(words, finished)
    s.require("the calls have been answered", finished)
    return pending.result()


def record_without_waiting(s: Stage, priorities: list[Priority]) -> list[TelemetryEnvelope]:
    words = "recording does not wait for the collector"
    return expect_no_wait(s, words, lambda: [s.call(event(s, priority=each)) for each in priorities])


def status(s: Stage) -> CollectorStatus:
    collectors = s.call(evaluation.export_status()).collectors
    s.expect("the one collector has its counts", len(collectors), equals=1)
    return collectors[0]


def do_business(s: Stage) -> None:
    receipt = s.call(admission(s))
    kept = s.items(domain.receipts(matter_id=receipt.matter_id))
    s.expect("business operations succeed: an admission", kept, equals=[receipt], by="domain")
    s.expect("business operations succeed: a run", given.run(s, given.dataset(s)).state, equals=RunState.COMPLETED)


@check("evaluation.collector-outage", telemetry=to("main"), limits={"remote_timeout_ms": 5000})
def business_goes_on_and_failures_are_counted(s: Stage) -> None:
    with s.cut(call(Collector).before):
        lost = [s.call(event(s)) for _ in range(2)]
        do_business(s.clause("business-succeeds"))
        stored = settled(s.clause("failures-counted"))
        do_business(s.clause("business-succeeds"))  # Now the backend knows of the outage.
        counts = status(s)
        bystander = status(s.as_(tenant="tenant-b"))

    outcomes = [fields_of(stored[each.id], "state", "loss") for each in lost]
    failed = {"state": EventState.FAILED, "loss": Loss.EXPORT_FAILED}
    s.clause("failures-counted").expect("their envelopes say that they failed", outcomes, equals=[failed] * len(lost))
    s.clause("failures-counted").expect("failed exports are counted", counts.failed, at_least=len(lost))
    s.clause("failures-counted").expect(
        "none is counted as exported, or as dropped", counts.exported + sum(counts.dropped.values()), equals=0
    )
    s.clause("failures-counted").expect(
        "another tenant is told of none", fields_of(bystander, "failed", "queued"), equals={"failed": 0, "queued": 0}
    )
    later = s.call(event(s))
    s.expect("export resumes with the collector", s.eventually(lambda: spans_of(s, later)))


@check("evaluation.queue-saturation", telemetry=to("main", queue_size=QUEUE), limits=PATIENT)
def low_priority_goes_first_and_drops_are_counted(s: Stage) -> None:
    arrivals = [HIGH, *[LOW] * 4, NORMAL, NORMAL, HIGH, HIGH, LOW, NORMAL, HIGH, LOW]
    with s.hold(call(Collector).before, times=None) as held:
        s.call(event(s))
        held.reached()
        envelopes, full = record_without_waiting(s, arrivals), status(s)
        bystander = status(s.as_(tenant="tenant-b"))
    stored = settled(s)

    s.clause("low-priority-first").expect("the queue is full, and no fuller", full.queued, equals=QUEUE)
    arrived = Counter(each.span.priority for each in envelopes for _ in spans_of(s, each))
    s.clause("low-priority-first").expect("low priority goes first", arrived, equals=Counter({HIGH: 4, NORMAL: 2}))
    s = s.clause("drops-counted")
    s.expect("drops are counted", +Counter(full.dropped), equals=Counter(arrivals) - arrived)
    elsewhere = {"queued": bystander.queued, "dropped": sum(bystander.dropped.values())}
    s.expect("another tenant is told of none", elsewhere, equals={"queued": 0, "dropped": 0})
    exported, lost = {"state": EventState.EXPORTED, "loss": None}, {"state": EventState.FAILED, "loss": Loss.QUEUE_FULL}
    for each in envelopes:
        fate = exported if spans_of(s, each) else lost
        s.expect("each envelope says what became of it", fields_of(stored[each.id], *fate), equals=fate)
    rest = {"exported": arrived.total() + 1, "failed": 0, "queued": 0}
    s.expect("the rest are counted as exported", fields_of(status(s), *rest), equals=rest)


@check("evaluation.queue-saturation", telemetry=to("main", queue_size=QUEUE), limits=PATIENT)
def business_does_not_wait_for_a_stalled_collector(s: Stage) -> None:
    with s.hold(call(Collector).before, times=None) as held:
        s.call(event(s))
        held.reached()
        record_without_waiting(s, [HIGH] * QUEUE)
        expect_no_wait(s, "business operations do not wait for it", lambda: do_business(s))
        counts = status(s)

    s.clause("low-priority-first").expect("the queue stays bounded", counts.queued, at_most=QUEUE)
    s.clause("drops-counted").expect(
        "the spans that found no room are counted", sum(counts.dropped.values()), at_least=1
    )


@check("evaluation.duplicate-or-late-event", telemetry=to("main"), limits=PATIENT)
def an_event_caught_by_a_crash_is_neither_doubled_nor_called_exported(s: Stage) -> None:
    record = event(s)
    with s.hold(call(Collector).before, times=None) as held:
        first = s.call(record)
        held.reached()
        s.kill()
    s.restart()
    s.clause("each-once").expect("a repeat finds the first envelope", s.call(record).id, equals=first.id)
    s.settle("evaluation")
    stored = settled(s)

    s.clause("each-once").expect("the timeline holds it once", list(stored), equals=[first.id])
    s.expect(
        "it is exported only if the collector has it",
        {**fields_of(stored[first.id], "state", "loss"), "spans": len(spans_of(s, first))},
        one_of=[
            {"state": EventState.FAILED, "loss": Loss.UNCONFIRMED, "spans": 0},
            {"state": EventState.EXPORTED, "loss": None, "spans": 1},
        ],
    )


@check("evaluation.duplicate-or-late-event", telemetry=to("main"))
def the_timeline_holds_each_once_and_no_fact_changes(s: Stage) -> None:
    receipt = s.call(admission(s))
    matter = s.call(domain.matter(matter_id=receipt.matter_id))
    run = s.call(given.starting(s, given.dataset(s), **given.unhurried(s)))
    cancelled = s.call(evaluation.abort_run(run_id=run.id))
    about = {"refs": {RefKind.RUN: cancelled.id, RefKind.MATTER: matter.id}, "module": "evaluation"}
    began = event(s, **about, operation="start_run")
    cancel = event(s, **about, operation="abort_run", status=EventStatus.CANCELLED, started_at_ms=EPOCH_MS + 20)
    late = event(s, **about, operation="run", started_at_ms=EPOCH_MS + 10)
    tied = event(s, **about, operation="run", started_at_ms=EPOCH_MS + 10)
    other_trace = s.call(event(s, trace_id=TRACE[::-1], started_at_ms=EPOCH_MS + 5))

    sent = [s.call(each) for each in (cancel, late, began, tied)]
    rewritten = cancel.but(span=sent[1].span)
    repeats = [s.call(each) for each in (rewritten, late, began, tied)]
    s.settle("evaluation", until=lambda: settled(s))
    settled(s)

    def told(envelopes: list[TelemetryEnvelope]) -> list[object]:
        return [fields_of(each, "id", "event_id", "span") for each in envelopes]

    s.clause("each-once").expect("a repeat returns the first envelope", told(repeats), equals=told(sent))
    in_order = [sent[2], sent[1], sent[3], sent[0]]
    timeline = s.items(evaluation.timeline(trace_id=TRACE, limit=2))
    s.clause("each-once").expect(
        "the timeline holds each once, in the order in which they began", told(timeline), equals=told(in_order)
    )
    everything = [in_order[0], other_trace, *in_order[1:]]
    s.clause("each-once").expect("and so across traces", told(s.items(evaluation.timeline())), equals=told(everything))
    s.clause("each-once").expect("each is exported once", [len(spans_of(s, each)) for each in sent], equals=[1] * 4)
    s.clause("no-fact-changes").expect(
        "no business fact changes: the run stays cancelled", given.reread(s, cancelled), equals=cancelled
    )
    s.clause("no-fact-changes").expect(
        "nor does the matter", s.call(domain.matter(matter_id=matter.id)), equals=matter, by="domain"
    )
    s.expect("a cancel is not exported as an error", [each.error for each in spans_of(s, sent[0])], equals=[False])


@check("evaluation.provider-migration", telemetry=to("old", "new"))
def both_collectors_get_the_same_and_nothing_doubles(s: Stage) -> None:
    person, world = "maren.okonkwo@example.org", s.world(Collector)
    profile(s, fields={"email": FieldClass.PERSONAL_DATA, "file": FieldClass.REFERENCE})
    marked = {"attributes": {"email": person, "file": person}, "refs": {RefKind.PRINCIPAL: person}}
    record, admit, start = event(s, **marked), admission(s), given.starting(s, given.dataset(s))
    receipt, run, during = s.call(admit), s.call(start), s.call(record)
    s.expect("it is exported", settled(s)[during.id].state, equals=EventState.EXPORTED)
    old, new = spans_of(s, during, "old"), spans_of(s, during, "new")

    s.clause("same-for-both").expect(
        "each collector gets it once", {"old": len(old), "new": len(new)}, equals={"old": 1, "new": 1}
    )
    s.clause("same-for-both").expect(
        "with the same ids and redaction", [replace(each, collector="old") for each in new], equals=old
    )

    def own_spans(name: str) -> list[object]:
        return [replace(span, collector="") for span in world.spans(name) if span.name == "evaluation.start_run"]

    s.clause("same-for-both").expect(
        "both get the backend's own spans", s.eventually(lambda: own_spans("old") and own_spans("new"))
    )
    s.clause("same-for-both").expect("and those are the same too", own_spans("new"), equals=own_spans("old"))

    with s.answer(call(Collector).where(lambda each: "/old/" in each.request.path).before, 400):
        halved = s.call(event(s))
        fate = {
            **fields_of(settled(s)[halved.id], "state", "loss"),
            "at the new": s.eventually(lambda: spans_of(s, halved)),
        }
    refused = {"state": EventState.FAILED, "loss": Loss.EXPORT_FAILED, "at the new": True}
    s.expect("an event that one collector refuses reaches the other, and has not been exported", fate, equals=refused)
    failing = [each.failed > 0 for each in s.call(evaluation.export_status()).collectors]
    s.expect("each collector has its own counts, in order", failing, equals=[True, False])

    s.kill("between two configurations")
    s.restart(telemetry=to("new"))
    s.call(record)
    after = s.call(event(s, **marked))
    s.clause("no-fact-doubles").expect(
        "no business fact doubles: the admission", s.call(admit), equals=receipt, by="domain"
    )
    s.clause("no-fact-doubles").expect("nor the run", s.call(start).id, equals=run.id)
    s.expect("nor the event", list(settled(s)), equals=[during.id, halved.id, after.id])
    s.clause("no-fact-doubles").expect(
        "nor is a second run made", [each.id for each in s.items(evaluation.runs())], equals=[run.id]
    )
    receipts = s.items(domain.receipts(matter_id=receipt.matter_id))
    s.clause("no-fact-doubles").expect("nor a second receipt", receipts, equals=[receipt], by="domain")

    events = {"earlier": during, "later": after}
    s.expect(
        "later events go to the new collector alone, and none is sent again",
        {
            when: [span.collector for name in ("old", "new") for span in spans_of(s, each, name)]
            for when, each in events.items()
        },
        equals={"earlier": ["old", "new"], "later": ["new"]},
    )
    s.clause("same-for-both").expect("pseudonyms stay the same", after.span.refs, equals=during.span.refs)
    s.clause("same-for-both").expect(
        "neither collector got anything raw", leaked([person], world.received()), equals=[]
    )
