"""What telemetry says of the work behind it, what is kept of it, and what it never proves."""

from freezeproof.checks import Stage, check
from freezeproof_contracts.catalogue import LATEST_CONTRACTS
from freezeproof_contracts.evaluation import operations as evaluation
from freezeproof_contracts.evaluation.telemetry import (
    EventState,
    EventStatus,
    FieldClass,
    Priority,
    Redaction,
    RefKind,
    SamplingReason,
    Treatment,
    VersionKind,
)
from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.ids import EvalRunId
from freezeproof_contracts.problems import NOT_FOUND
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.world.collector import ENVELOPE_ID, REF_PREFIX, VERSION_PREFIX
from freezeproof_faults.world.collector import Collector
from freezeproof_scenarios._named_fields import fields_of
from freezeproof_scenarios.effects import given as effects_given
from freezeproof_scenarios.evaluation import given
from freezeproof_scenarios.evaluation._events import event, hex_id, leaked, profile, settled, spans_of, to
from freezeproof_scenarios.runtime import given as runtime_given

TYPED = "Okonkwo-v-Lindqvist-Shipping"


def traced(s: Stage, name: str) -> Stage:
    return s.as_(headers={"traceparent": f"00-{hex_id(name, 32)}-{hex_id(name, 16)}-01"})


def pseudonyms_of(s: Stage, ids: dict[RefKind, str]) -> dict[RefKind, str]:
    """They are learnt from a recorded event, which is how a reader would join the two."""
    others = {kind: f"another-{kind}" for kind in ids}
    own, other = (s.call(event(s, refs=each)).span.refs for each in (ids, others))
    distinct = {refs.get(kind) for refs in (own, other) for kind in ids} - {None, ""}
    s.expect("each id has a pseudonym of its own", len(distinct), equals=2 * len(ids))
    return {kind: own.get(kind, "absent") for kind in ids}


def expect_refs(s: Stage, words: str, trace: str, operation: str, ids: dict[RefKind, str]) -> None:
    pseudonyms = pseudonyms_of(s, ids)

    def found() -> list[dict[RefKind, object]]:
        spans = [each for each in s.world(Collector).spans(trace_id=hex_id(trace, 32)) if each.name == operation]
        return [{kind: each.attributes.get(REF_PREFIX + kind) for kind in ids} for each in spans]

    s.eventually(found)
    s.expect(words, found(), equals=[pseudonyms])


def expect_background_spans(s: Stage) -> None:
    filing = runtime_given.tool_step("registry", effects_given.tool(s))
    step = runtime_given.step(s, runtime_given.settled(s, runtime_given.started(s, filing)), "registry")
    s.require("the step has an action", step.refs.action_id)
    pseudonyms = pseudonyms_of(s, {RefKind.STEP: step.id, RefKind.ACTION: step.refs.action_id or ""})
    served = {each.id for contract in LATEST_CONTRACTS for each in contract.operations}

    def unnamed() -> list[RefKind]:
        own = [each.attributes for each in s.world(Collector).spans() if each.name not in served]
        own = [each for each in own if each.get(ENVELOPE_ID) not in recorded]
        return [kind for kind, ref in pseudonyms.items() if all(each.get(REF_PREFIX + kind) != ref for each in own)]

    recorded = {each.id for each in s.items(evaluation.timeline())}
    s.eventually(lambda: not unnamed())
    s.expect("background work names its step and its action", unnamed(), equals=[])


@check("evaluation.spans-name-their-work", telemetry=to("main"))
def own_spans_name_the_run_the_step_and_the_action(s: Stage) -> None:
    version = given.dataset(s)
    first, second = (traced(s, name).call(given.starting(s, version)) for name in ("first", "second"))
    traced(s, "read").call(evaluation.run(run_id=first.id))
    for trace, operation, run in (
        ("first", "start_run", first),
        ("second", "start_run", second),
        ("read", "run", first),
    ):
        words = f"the span of {operation} names its run"
        expect_refs(s.clause("run"), words, trace, f"evaluation.{operation}", {RefKind.RUN: run.id})

    if s.claims("runtime"):
        agent = runtime_given.worked(s, runtime_given.started(s, runtime_given.delegated_step("wait")))
        step = runtime_given.step(s, agent, "wait")
        traced(s, "report").call(runtime_given.reporting(s, step))
        ids: dict[RefKind, str] = {RefKind.RUN: agent.id, RefKind.PLAN: step.plan_version_id, RefKind.STEP: step.id}
        expect_refs(s.clause("step-and-action"), "a step's span names it", "report", "runtime.report_result", ids)
        expect_background_spans(s.clause("background"))
    else:
        s.clause("background").not_applicable("the backend does not serve runtime")
    if s.claims("effects"):
        cause = {"run_id": "a-run", "step_run_id": "a-step"}
        action = traced(s, "prepare").call(effects_given.proposal(s, effects_given.tool(s), **cause))
        ids = {RefKind.RUN: "a-run", RefKind.STEP: "a-step", RefKind.ACTION: action.id}
        expect_refs(s.clause("step-and-action"), "an action's span names it", "prepare", "effects.prepare", ids)
    if not (s.claims("runtime") or s.claims("effects")):
        s.clause("step-and-action").not_applicable("the backend serves neither runtime nor effects")

    traced(s, "typed").refused("a made-up run is not found", evaluation.run(run_id=EvalRunId(TYPED)), NOT_FOUND)
    expect_refs(s.clause("run"), "a refusal's span names its run", "typed", "evaluation.run", {RefKind.RUN: TYPED})
    s.clause("ids-are-opaque").expect(
        "no id leaves as it is", leaked([TYPED], s.world(Collector).received()), equals=[]
    )

    profile(s, vocabulary=["alpha"])
    newer = {RefKind.PLAN: "a-plan", RefKind.ADMISSION: "a-receipt"}
    envelope = s.call(event(s, refs=newer, versions={VersionKind.PROVIDER: "alpha"}))
    settled(s)
    wanted = {REF_PREFIX + kind: envelope.span.refs.get(kind, "absent") for kind in newer}
    wanted[f"{VERSION_PREFIX}provider"] = "alpha"
    arrived = [{name: span.attributes.get(name) for name in wanted} for span in spans_of(s, envelope)]
    s.clause("new-kinds-exported").expect("the new kinds arrive as attributes", arrived, equals=[wanted])


@check("evaluation.urgent-events", telemetry=to("main", sampling_rate=0))
def urgent_events_are_kept_and_history_is_not_judged_again(s: Stage) -> None:
    def publish(text: Treatment) -> None:
        rules = Redaction(fields={"excerpt": FieldClass.TEXT}, text=text)
        s.call(evaluation.publish_profile(idempotency_key=s.key(), redaction=rules, keep_urgent=True))

    before = s.call(event(s, status=EventStatus.ERROR))
    publish(Treatment.WITHHOLD)
    urgent = [s.call(event(s, status=EventStatus.ERROR)), s.call(event(s, priority=Priority.HIGH))]
    usual, telling = s.call(event(s)), event(s, status=EventStatus.ERROR, attributes={"excerpt": TYPED})
    withheld = s.call(telling)
    publish(Treatment.DROP)
    repeat, later = s.call(telling), s.call(telling.but(event_id=s.key()))
    stored = settled(s)

    kept, out = (1, SamplingReason.URGENT), (0, SamplingReason.OUTSIDE_RATE)
    s.clause("urgent-kept").expect(
        "only urgent events are kept, once the profile asks",
        [(len(spans_of(s, each)), each.sampling.reason) for each in (before, *urgent, usual)],
        equals=[out, kept, kept, out],
    )
    versions = [each.sampling.profile_version for each in (before, usual, later)]
    s.clause("decision-versioned").expect("each decision names its profile's version", versions, equals=[0, 1, 2])
    stands = {"state": EventState.DROPPED_BY_POLICY, "redaction_version": 1}
    s.clause("history-stands").expect(
        "a withheld event stays so under a looser profile",
        [fields_of(each, *stands) for each in (withheld, repeat, stored[withheld.id])],
        equals=[stands] * 3,
    )
    exports = [len(spans_of(s, each)) for each in (withheld, later)]
    s.clause("history-stands").expect("and only a new one is exported", exports, equals=[0, 1])


@check("evaluation.trace-is-no-audit")
def an_event_outlives_a_kill_and_audits_nothing(s: Stage) -> None:
    given.readable(s)
    required = s.call(security.require_audit(idempotency_key=s.key(), action_hash=TEXT_HASH.of({"text": "filing"})))
    told = s.call(event(s, module="security", operation="commit_audit", refs={RefKind.REQUEST: required.id}))
    s.kill("once the event is recorded")
    s.restart()
    s.work("evaluation", "security")

    s.clause("timeline-survives").expect("the timeline has the event", s.items(evaluation.timeline()), equals=[told])
    receipt = s.call(security.audit_requirement(requirement_id=required.id)).receipt
    s.clause("not-audited").expect("the audit has no receipt", receipt, equals=None)
