"""Telemetry under outage, overload, repetition and migration. Business never notices."""

from collections import Counter
from dataclasses import replace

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
from freezeproof_scenarios.evaluation import given
from freezeproof_scenarios.evaluation._events import EPOCH_MS, TRACE, event, leaked, profile, settled, spans_of, to
from freezeproof_scenarios.evaluation._peers import admission

LOW, NORMAL, HIGH = Priority
QUEUE = 6
PATIENT = {"remote_timeout_ms": 3_600_000}
"""A stalled export must outlast the check."""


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
        do_business(s)
        stored = settled(s)
        counts = status(s)
        bystander = status(s.as_(tenant="tenant-b"))

    outcomes = [(stored[each.id].state, stored[each.id].loss) for each in lost]
    s.expect("their envelopes say that they failed", outcomes, equals=[(EventState.FAILED, Loss.EXPORT_FAILED)] * 2)
    s.expect("failed exports are counted", counts.failed, at_least=len(lost))
    s.expect("none is counted as exported, or as dropped", counts.exported + sum(counts.dropped.values()), equals=0)
    s.expect("another tenant is told of none", (bystander.failed, bystander.queued), equals=(0, 0))
    later = s.call(event(s))
    s.expect("export resumes with the collector", s.eventually(lambda: spans_of(s, later)))


@check("evaluation.queue-saturation", telemetry=to("main", queue_size=QUEUE), limits=PATIENT)
def low_priority_goes_first_and_drops_are_counted(s: Stage) -> None:
    arrivals = [HIGH, *[LOW] * 4, NORMAL, NORMAL, HIGH, HIGH, LOW, NORMAL, HIGH, LOW]
    with s.hold(call(Collector).before, times=None) as held:
        s.call(event(s))
        held.reached()
        recording = s.start(lambda: [s.call(event(s, priority=priority)) for priority in arrivals])
        s.expect("recording does not wait for the collector", recording.finishes())
        envelopes, full = recording.result(), status(s)
        s.expect("another tenant is told of none", status(s.as_(tenant="tenant-b")).queued, equals=0)
    stored = settled(s)

    s.expect("the queue is full, and no fuller", full.queued, equals=QUEUE)
    s.expect("drops are counted", +Counter(full.dropped), equals=Counter({LOW: 6, NORMAL: 1}))
    arrived = Counter(each.span.priority for each in envelopes for _ in spans_of(s, each))
    s.expect("low priority goes first", arrived, equals=Counter({HIGH: 4, NORMAL: 2}))
    for each in envelopes:
        fate = (EventState.EXPORTED, None) if spans_of(s, each) else (EventState.FAILED, Loss.QUEUE_FULL)
        s.expect("each envelope says what became of it", (stored[each.id].state, stored[each.id].loss), equals=fate)
    after = status(s)
    s.expect("the rest are counted as exported", (after.exported, after.failed, after.queued), equals=(QUEUE + 1, 0, 0))


@check("evaluation.queue-saturation", telemetry=to("main", queue_size=QUEUE), limits=PATIENT)
def business_does_not_wait_for_a_stalled_collector(s: Stage) -> None:
    with s.hold(call(Collector).before, times=None) as held:
        s.call(event(s))
        held.reached()
        filling = s.start(lambda: [s.call(event(s, priority=HIGH)) for _ in range(QUEUE)])
        s.expect("recording does not wait for the collector", filling.finishes())
        filling.result()
        business = s.start(lambda: do_business(s))
        s.expect("business operations do not wait for it", business.finishes())
        business.result()
        counts = status(s)

    s.expect("the queue stays bounded", counts.queued, at_most=QUEUE)
    s.expect("the spans that found no room are counted", sum(counts.dropped.values()), at_least=1)


@check("evaluation.duplicate-or-late-event", telemetry=to("main"), limits=PATIENT)
def an_event_caught_by_a_crash_is_neither_doubled_nor_called_exported(s: Stage) -> None:
    record = event(s)
    with s.hold(call(Collector).before, times=None) as held:
        first = s.call(record)
        held.reached()
        s.kill()
    s.restart()
    s.expect("a repeat finds the first envelope", s.call(record).id, equals=first.id)
    s.settle("evaluation")
    stored = settled(s)

    s.expect("the timeline holds it once", list(stored), equals=[first.id])
    s.expect(
        "it is exported only if the collector has it",
        (stored[first.id].state, stored[first.id].loss, len(spans_of(s, first))),
        one_of=[(EventState.FAILED, Loss.UNCONFIRMED, 0), (EventState.EXPORTED, None, 1)],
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
        return [(each.id, each.event_id, each.span) for each in envelopes]

    s.expect("a repeat returns the first envelope", told(repeats), equals=told(sent))
    in_order = [sent[2], sent[1], sent[3], sent[0]]
    timeline = s.items(evaluation.timeline(trace_id=TRACE, limit=2))
    s.expect("the timeline holds each once, in the order in which they began", told(timeline), equals=told(in_order))
    everything = [in_order[0], other_trace, *in_order[1:]]
    s.expect("and so across traces", told(s.items(evaluation.timeline())), equals=told(everything))
    s.expect("each is exported once", [len(spans_of(s, each)) for each in sent], equals=[1] * 4)
    s.expect("no business fact changes: the run stays cancelled", given.reread(s, cancelled), equals=cancelled)
    s.expect("nor does the matter", s.call(domain.matter(matter_id=matter.id)), equals=matter, by="domain")


@check("evaluation.provider-migration", telemetry=to("old", "new"))
def both_collectors_get_the_same_and_nothing_doubles(s: Stage) -> None:
    person, world = "maren.okonkwo@example.org", s.world(Collector)
    profile(s, fields={"email": FieldClass.PERSONAL_DATA, "file": FieldClass.REFERENCE})
    marked = {"attributes": {"email": person, "file": person}, "refs": {RefKind.PRINCIPAL: person}}
    record, admit, start = event(s, **marked), admission(s), given.starting(s, given.dataset(s))
    receipt, run, during = s.call(admit), s.call(start), s.call(record)
    s.expect("it is exported", settled(s)[during.id].state, equals=EventState.EXPORTED)
    old, new = spans_of(s, during, "old"), spans_of(s, during, "new")

    s.expect("each collector gets it once", (len(old), len(new)), equals=(1, 1))
    s.expect("with the same ids and redaction", replace(new[0], collector="old"), equals=old[0])

    def own_spans(name: str) -> list[object]:
        return [replace(span, collector="") for span in world.spans(name) if span.name == "evaluation.start_run"]

    s.expect("both get the backend's own spans", s.eventually(lambda: own_spans("old") and own_spans("new")))
    s.expect("and those are the same too", own_spans("new"), equals=own_spans("old"))

    s.kill("between two configurations")
    s.restart(telemetry=to("new"))
    s.call(record)
    after = s.call(event(s, **marked))
    s.expect("no business fact doubles: the admission", s.call(admit), equals=receipt, by="domain")
    s.expect("nor the run", s.call(start).id, equals=run.id)
    s.expect("nor the event", list(settled(s)), equals=[during.id, after.id])

    counts = [len(spans_of(s, each, name)) for each in (during, after) for name in ("old", "new")]
    s.expect("later events go to the new collector alone, and none is sent again", counts, equals=[1, 1, 0, 1])
    s.expect("pseudonyms stay the same", after.span.refs, equals=during.span.refs)
    s.expect("neither collector got anything raw", leaked([person], world.received()), equals=[])
