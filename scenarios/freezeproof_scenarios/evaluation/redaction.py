"""What may leave, and what a trace id is worth."""

import base64

from freezeproof.checks import Stage, check
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.evaluation import operations as evaluation
from freezeproof_contracts.evaluation.telemetry import (
    EventState,
    EventStatus,
    FieldClass,
    Loss,
    Priority,
    Redaction,
    RefKind,
    Treatment,
    VersionKind,
)
from freezeproof_contracts.ids import EvalRunId
from freezeproof_contracts.operations import Role
from freezeproof_contracts.problems import KEY_CONFLICT, NOT_FOUND, ROLE_REQUIRED
from freezeproof_contracts.world import collector
from freezeproof_faults.messages import HttpRequest
from freezeproof_faults.world.collector import CollectedSpan, Collector
from freezeproof_scenarios._named_fields import fields_of
from freezeproof_scenarios.evaluation import given
from freezeproof_scenarios.evaluation._events import EPOCH_MS, TRACE, event, leaked, profile, settled, spans_of, to

CLOCK_SLACK_SECONDS = 0.1
TENANT = "Harrowgate-Partners-LLP"
MATTER = "Okonkwo v Lindqvist Shipping"
PERSON = "maren.okonkwo@example.org"
DOCUMENT = "第三条 承租人应于每月一日支付租金"
SECRET = "vault-7Qx9-canary-Zr41-key"
MARKS = (MATTER, PERSON, DOCUMENT, SECRET)
FIELDS = {
    "tokens": FieldClass.MEASUREMENT,
    "cached": FieldClass.MEASUREMENT,
    "route": FieldClass.LABEL,
    "file": FieldClass.REFERENCE,
    "excerpt": FieldClass.TEXT,
    "email": FieldClass.PERSONAL_DATA,
    "token": FieldClass.SECRET,
}
PARENT = "00f067aa0ba902b7"


@check("evaluation.redaction-failure", telemetry=to("main"))
def an_event_that_cannot_be_redacted_is_withheld(s: Stage) -> None:
    rules = profile(s, fields=FIELDS, vocabulary=["graph"], text=Treatment.WITHHOLD)
    faulty = [("tokens", DOCUMENT), ("route", MATTER), ("route", 7), ("token", SECRET), ("excerpt", DOCUMENT)]
    withheld = [s.call(event(s, attributes={"cached": True, name: value})) for name, value in faulty]
    sound = s.call(event(s, attributes={"tokens": 12, "route": "graph", "email": PERSON}))
    stored = settled(s)

    fate = {"state": EventState.DROPPED_BY_POLICY, "loss": Loss.WITHHELD}
    for each in withheld:
        now = stored[each.id]
        s.clause("withheld").expect("it is withheld", fields_of(now, *fate), equals=fate)
        s.clause("withheld").expect("it keeps no attribute", now.span.attributes, equals={})
        s.clause("withheld").expect(
            "it names the profile that withheld it", now.redaction_version, equals=rules.version
        )
        s.clause("withheld").expect("no part of it is exported", spans_of(s, each), equals=[])
    counts = {"withheld": len(faulty), "sampled_out": 0}
    s.clause("withheld").expect(
        "withheld events are counted", fields_of(s.call(evaluation.export_status()), *counts), equals=counts
    )
    s.clause("nothing-raw").expect("nothing raw is exported", leaked(MARKS, s.world(Collector).received()), equals=[])
    s.expect("nothing raw is stored or printed", leaked(MARKS, b"".join(s.visible_stores().values())), equals=[])
    s.expect("an event that can be redacted is exported", len(spans_of(s, sound)), equals=1)
    s.expect("less its personal data", sound.span.attributes, equals={"tokens": 12, "route": "graph"})


@check("evaluation.redaction-failure", telemetry=to("main"))
def no_mark_leaves_by_any_field(s: Stage) -> None:
    s = s.as_(PERSON, tenant=TENANT, headers={"baggage": f"tenant={TENANT},key={SECRET}"})
    marked = {
        "module": MATTER,
        "operation": PERSON,
        "status": EventStatus.ERROR,
        "error_class": f"cannot use {SECRET}",
        "refs": {RefKind.MATTER: MATTER, RefKind.PRINCIPAL: PERSON, RefKind.TENANT: TENANT},
        "versions": {VersionKind.PROMPT: DOCUMENT},
    }
    unlisted = {"note": base64.b64encode(SECRET.encode()).decode(), MATTER: 1}
    attributes = {"file": MATTER, "excerpt": DOCUMENT, "email": PERSON, "token": SECRET, **unlisted}
    envelopes = [s.call(event(s, **marked, attributes=attributes).but(event_id=MATTER))]
    for treatment in (Treatment.DROP, Treatment.PSEUDONYMIZE):
        profile(s, fields=FIELDS, text=treatment, personal_data=treatment, secrets=treatment)
        envelopes.append(s.call(event(s, **marked, attributes=attributes)))
    s.call(domain.open_matter(idempotency_key=SECRET, title=MATTER))
    given.dataset(s, [given.case(PERSON, input=DOCUMENT)], name=MATTER)
    s.refused("a made-up run is not found", evaluation.run(run_id=EvalRunId(SECRET)), NOT_FOUND)
    settled(s)
    names = {"evaluation.draft_dataset", "evaluation.publish_dataset", "evaluation.run"}
    arrived = s.eventually(lambda: names <= {span.name for span in s.world(Collector).spans()})

    s.expect("the backend's own operations are exported", arrived)
    s.expect("each event is exported", [len(spans_of(s, each)) for each in envelopes], equals=[1, 1, 1])
    s.clause("nothing-raw").expect(
        "no mark leaves, plain or encoded", leaked((TENANT, *MARKS), s.world(Collector).received()), equals=[]
    )
    s.expect("each names its profile", [each.redaction_version for each in envelopes], equals=[0, 1, 2])
    s.clause("nothing-raw").expect(
        "unlisted attributes are dropped, and the rest are treated as the profile says",
        [set(each.span.attributes) for each in envelopes],
        equals=[set(), {"file"}, {"file", "excerpt", "email", "token"}],
    )
    last = envelopes[-1].span
    s.expect("one value has one pseudonym", last.attributes["file"], equals=envelopes[0].span.refs[RefKind.MATTER])
    s.expect("other values have others", len(set(last.attributes.values())), equals=4)
    elsewhere = s.as_(tenant="tenant-b").call(event(s, **marked)).span
    s.expect("another tenant's pseudonyms differ", set(elsewhere.refs.values()) & set(last.refs.values()), equals=set())


@check("evaluation.redaction-failure", telemetry=to("main"))
def what_is_allowed_arrives_whole(s: Stage) -> None:
    redaction = Redaction(fields=FIELDS, vocabulary=["graph", "v7"])
    publish = evaluation.publish_profile(idempotency_key="rules", redaction=redaction)
    rules = s.call(publish)
    s.expect(
        "the first profile is version 1",
        fields_of(rules, "version", "redaction"),
        equals={"version": 1, "redaction": redaction},
    )
    s.expect("its key replays", s.call(publish), equals=rules)
    s.refused("other rules under its key conflict", publish.but(redaction=Redaction()), KEY_CONFLICT)
    allowed = {
        "parent_id": PARENT,
        "duration_ms": 250,
        "status": EventStatus.ERROR,
        "error_class": "version_conflict",
        "versions": {VersionKind.PLAN: "v7"},
        "attributes": {"tokens": 0, "cached": False, "route": "graph"},
        "priority": Priority.HIGH,
    }
    envelope = s.call(event(s, **allowed, refs={RefKind.RUN: "run-1"}))
    span = envelope.span

    s.expect("it is exported", settled(s)[envelope.id].state, equals=EventState.EXPORTED)
    s.expect("the envelope keeps what is allowed", fields_of(span, *allowed), equals=allowed)
    attributes = {
        collector.ENVELOPE_ID: envelope.id,
        collector.STATUS: "error",
        collector.PRIORITY: "high",
        collector.REDACTION_VERSION: 1,
        collector.ERROR_CLASS: "version_conflict",
        f"{collector.REF_PREFIX}run": span.refs.get(RefKind.RUN),
        f"{collector.REF_PREFIX}tenant": span.refs.get(RefKind.TENANT),
        f"{collector.VERSION_PREFIX}plan": "v7",
        **{collector.ATTRIBUTE_PREFIX + name: value for name, value in span.attributes.items()},
    }
    start, end = EPOCH_MS * 10**6, (EPOCH_MS + 250) * 10**6
    whole = CollectedSpan("main", TRACE, span.span_id, PARENT, "domain.admit", start, end, True, attributes)
    s.expect("the collector gets the envelope", spans_of(s, envelope), equals=[whole])
    posing = s.call(event(s, refs={RefKind.TENANT: "tenant-b"})).span.refs
    s.expect(
        "its tenant is the token's, whatever it says", posing, equals={RefKind.TENANT: span.refs.get(RefKind.TENANT)}
    )


@check("evaluation.correlation-has-no-authority", telemetry=to("main"))
def a_shared_trace_id_joins_and_grants_nothing(s: Stage) -> None:
    headers = {"traceparent": f"00-{TRACE}-{PARENT}-01", "baggage": f"tenant={s.tenant},role={Role.ADMIN}"}
    ours, theirs = s.as_(headers=headers), s.as_(tenant="tenant-b", headers=headers)
    given.readable(s)
    given.readable(s.as_(tenant="tenant-b"))
    draft = evaluation.draft_dataset(idempotency_key="first", dataset="leases", cases=[given.case("a")])
    drafts = [ours.call(draft), ours.call(draft.but(idempotency_key="second")), theirs.call(draft)]
    first = event(s)
    events = [ours.call(first), ours.call(event(s)), theirs.call(first)]

    s.clause("separate-identities").expect(
        "operations in one trace keep separate identities", len({each.id for each in drafts}), equals=3
    )
    s.clause("separate-identities").expect("so do events", len({each.id for each in events}), equals=3)
    for caller, own in ((ours, events[:2]), (theirs, events[2:])):
        seen = [each.id for each in caller.items(evaluation.timeline(trace_id=TRACE))]
        s.clause("grants-nothing").expect(
            "a trace shows each tenant its own events alone", seen, equals=[each.id for each in own]
        )
    read = evaluation.dataset(dataset_version_id=drafts[0].id)
    theirs.clause("grants-nothing").refused("the trace id opens no other tenant's record", read, NOT_FOUND)
    publish = evaluation.publish_dataset(dataset_version_id=drafts[0].id)
    ours.as_("clerk", roles=[]).clause("grants-nothing").refused("it lends no role", publish, ROLE_REQUIRED)
    anonymous = HttpRequest("GET", evaluation.timeline.path, f"trace_id={TRACE}", headers, b"")
    s.clause("grants-nothing").expect("it is no token", s.send("evaluation", anonymous).status, equals=401)
    s.clause("grants-nothing").expect("the refusals changed nothing", ours.call(read), equals=drafts[0])
    ours.call(publish)

    def exported(name: str) -> list[CollectedSpan]:
        return [span for span in s.world(Collector).spans(trace_id=TRACE) if span.name == f"evaluation.{name}"]

    s.eventually(lambda: len(exported("draft_dataset")) >= 3 and len(exported("dataset")) >= 2)
    spans = exported("draft_dataset")
    s.clause("separate-identities").expect(
        "each operation has a span of its own", len({span.span_id for span in spans} - {PARENT}), equals=3
    )
    tenants = {span.attributes.get(f"{collector.REF_PREFIX}tenant") for span in spans}
    s.clause("separate-identities").expect("the tenants stay apart", len(tenants), equals=2)
    failed = [span.attributes.get(collector.ERROR_CLASS) for span in exported("dataset") if span.error]
    s.clause("separate-identities").expect(
        "a refusal marks no span but its own as an error", failed, one_of=[[], [None], [NOT_FOUND.code]]
    )
    s.expect("no write that succeeded is marked so", [span.span_id for span in spans if span.error], equals=[])
    latest = max((span.end_ns for span in spans), default=0) / 1e9
    s.expect("none ends after its export", latest, at_most=s.now().timestamp() + CLOCK_SLACK_SECONDS)
    ids = {span.span_id for span in spans}
    s.expect("none hangs from itself, or from another of them", ids & {span.parent_id for span in spans}, equals=set())
