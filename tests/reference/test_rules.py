"""Each owner's rules, called directly. A case names only the fields that its rule may look at."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal
from types import SimpleNamespace as Some

import pytest

from freezeproof_contracts.problems import Refusal
from freezeproof_reference.owners.application import rules as application
from freezeproof_reference.owners.capability import rules as capability
from freezeproof_reference.owners.domain import rules as domain
from freezeproof_reference.owners.effects import rules as effects
from freezeproof_reference.owners.evaluation import rules as evaluation
from freezeproof_reference.owners.knowledge import rules as knowledge
from freezeproof_reference.owners.model_gateway import rules as gateway
from freezeproof_reference.owners.runtime import rules as runtime
from freezeproof_reference.owners.security import rules as security

NOW = datetime(2026, 1, 1, tzinfo=UTC)
LIMITS = Some(backlog=2, retry_seconds=1, max_attempts=3)


def refusal_of(rule, *arguments):
    try:
        rule(*arguments)
    except Refusal as refusal:
        return refusal.problem.code
    return None


def but(some, **changes):
    return Some(**vars(some) | changes)


@pytest.mark.parametrize(
    ("rule", "rest"),
    [
        (application.require_room, (2, 1)),
        (evaluation.require_room, (2, 1)),
        (knowledge.require_room, (LIMITS,)),
        (gateway.require_room, (LIMITS,)),
    ],
)
def test_a_backlog_is_full_at_its_limit(rule, rest):
    assert [refusal_of(rule, count, *rest) for count in (1, 2)] == [None, application.BACKLOG_FULL().problem.code]


def test_application_waits_for_an_index_unless_a_partial_answer_is_allowed():
    def route(readiness, allow_partial, plan=()):
        return application.route_for(readiness, Some(allow_partial=allow_partial), Some(plan=plan))

    readiness, routes = application.Readiness, application.Route
    assert route(readiness.BLOCKED, True) is route(readiness.PARTIAL, False) is routes.WAIT
    assert route(readiness.PARTIAL, True) is routes.SIMPLE
    assert route(readiness.PARTIAL, True, ["step"]) is routes.RUNTIME


def test_application_widens_a_scope_only_within_its_matter():
    command, earlier = Some(matter_id="m", document_version_ids=["b", "a"]), Some(matter_id="m")
    earlier.document_version_ids = ["a"]

    assert application.documents_in_scope(command, earlier) == ["a", "b"]
    assert refusal_of(application.documents_in_scope, command, but(earlier, matter_id="other"))


def test_capability_trusts_a_regressed_provider_again_only_on_newer_evidence():
    definition = Some(task_classes=["draft"], needs_evaluation=True)
    binding = Some(version=Some(definition=definition), provider_version="1", superseded=False)
    binding.state = capability.BindingState.CONFORMANT
    command = Some(task_class="draft", quality_floor=80, release_evidence_id="e")
    evidence = Some(verdict=capability.Verdict.PASS, task_classes=["draft"], scores={"f": 0.8}, created_at=NOW)

    def reason(running="1", evidence=evidence, regressed_at=None):
        return capability.eligibility_reason(binding, command, running, evidence, regressed_at).name

    assert reason() == reason(regressed_at=NOW - timedelta(seconds=1)) == "REQUIREMENTS_MET"
    assert reason(regressed_at=NOW) == "QUALITY_REGRESSION"
    assert reason(evidence=but(evidence, scores={"f": 0.79})) == reason(evidence=None) == "EVIDENCE_MISSING"
    assert (reason(running="2"), reason(running=None)) == ("PROVIDER_CHANGED", "PROVIDER_UNREACHABLE")


def test_domain_admits_only_on_the_current_version():
    asked = [Some(expected_domain_version=number) for number in (2, 3, 4)]
    refused = [bool(refusal_of(domain.require_current_version, Some(domain_version=3), each)) for each in asked]
    assert refused == [True, False, True]


def test_domain_takes_only_the_latest_human_decision_and_only_if_it_accepts():
    command = Some(human_decision_ids=["latest"], mutation=domain.Revalidate.model_construct())
    latest = Some(id="latest", judgement=domain.Judgement.ACCEPT)

    assert refusal_of(domain.require_human_decision, command, latest) is None
    assert refusal_of(domain.require_human_decision, command, but(latest, judgement=domain.Judgement.REJECT))
    assert refusal_of(domain.require_human_decision, but(command, human_decision_ids=["earlier"]), latest)
    assert refusal_of(domain.require_human_decision, but(command, human_decision_ids=[]), latest)


def test_domain_resolves_a_citation_only_to_its_own_words_on_its_own_page():
    document = Some(kind=domain.Kind.DOCUMENT, validity=domain.Validity.CURRENT, text="one\ftwo")
    place = Some(start=4, end=7, page=2)
    citation = Some(location=place, excerpt_hash=domain.TEXT_HASH.of({"text": "two"}))

    assert domain.resolve_citation(citation, document) == (document, place)
    for elsewhere in (but(place, page=1), but(place, end=8), but(place, start=5), None):
        assert refusal_of(domain.resolve_citation, but(citation, location=elsewhere), document)
    assert refusal_of(domain.resolve_citation, citation, but(document, validity=domain.Validity.SUPERSEDED))


@pytest.mark.parametrize("safety", effects.RetrySafety)
def test_effects_resends_in_doubt_only_what_the_remote_deduplicates(safety):
    action = Some(state=effects.ActionState.ATTEMPTING, effect=effects.Effect.UNKNOWN, cancel_requested=False)
    action.raised_class = None
    action.retry_safety = safety
    ended = [Some(phase=next(each for each in effects.Phase if each is not effects.Phase.DISPATCHING))]

    assert effects.may_send(action, ended) == (safety is effects.RetrySafety.SAFE_WITH_REMOTE_IDEMPOTENCY)
    assert not effects.may_send(action, [Some(phase=effects.Phase.DISPATCHING)])
    assert not effects.may_send(but(action, cancel_requested=True), ended)
    assert not effects.may_send(but(action, raised_class=effects.EffectClass.HIGH_RISK), ended)


def test_effects_never_takes_silence_for_an_answer():
    assert effects.finding_of(None, last_inquiry=False) is effects.Finding.STILL_UNKNOWN
    assert effects.finding_of(None, last_inquiry=True) is effects.Finding.MANUAL_REQUIRED
    assert effects.finding_of(effects.Status.CLOSED, last_inquiry=True) is effects.Finding.NOT_EXECUTED


def test_evaluation_is_blocked_by_no_sample_or_by_one_obstacle():
    scored, unjudged = Some(obstacle=None), Some(obstacle=evaluation.Obstacle.JUDGE_UNAVAILABLE)

    assert evaluation.blocked_reason([]) is evaluation.Obstacle.NO_SAMPLE
    assert evaluation.blocked_reason([scored]) is None
    assert evaluation.blocked_reason([scored, unjudged]) is unjudged.obstacle


def test_knowledge_accepts_a_batch_only_as_it_was_sent():
    shared = {"document_version_id": "d", "source_hash": "s", "spec_hash": "p"}
    item, held = Some(**shared, id="b", sent_digest="x"), Some(**shared, batch_id="b", digest="x")
    accounts = [held, None, but(held, digest="y"), but(held, source_hash="t"), but(held, spec_hash="q")]

    flaws = [knowledge.flaw_in_account(item, each) for each in accounts]
    assert [each and each.name for each in flaws] == [None, "NOT_HELD", "NOT_HELD", "OTHER_SOURCE", "OTHER_SPEC"]


def test_knowledge_takes_an_activation_for_a_repeat_only_from_the_same_pointer():
    earlier, command = Some(generation_id="g", activation_version=2), Some(generation_id="g")
    command.expected_activation_version = 1

    assert knowledge.is_same_activation(earlier, command)
    assert not knowledge.is_same_activation(earlier, but(command, expected_activation_version=2))
    assert not knowledge.is_same_activation(earlier, but(command, generation_id="h"))


def test_the_gateway_charges_cached_tokens_once_at_their_own_price():
    price = Some(input="10", cached="1", output="30")

    assert gateway.cost_of(Some(input=100, cached=40, output=10), price) == Decimal("0.00094")
    assert gateway.cost_of(Some(input=100, cached=400, output=None), price) == Decimal("0.0001")
    assert gateway.cost_of(Some(input=100, cached=40, output=0), but(price, cached=None)) == Decimal("0.001")


def test_the_gateway_uses_a_restricted_model_only_by_name_and_none_past_its_date():
    model = Some(state=gateway.QualificationState.RESTRICTED, valid_until=NOW + timedelta(seconds=1))

    assert gateway.is_qualified(model, Some(model="named"), NOW)
    assert not gateway.is_qualified(model, Some(model=None), NOW)
    assert not gateway.is_qualified(but(model, valid_until=NOW), Some(model="named"), NOW)


def test_runtime_halts_a_step_at_a_barrier_a_stop_or_another_plan():
    run, step = Some(barrier=False, stop_reason=None, active_plan_version_id="p"), Some(plan_version_id="p")

    assert not runtime.is_halted(run, step)
    for change in ({"barrier": True}, {"stop_reason": "cancelled"}, {"active_plan_version_id": "q"}):
        assert runtime.is_halted(but(run, **change), step)


def test_runtime_joins_only_when_every_dependency_is_accepted():
    states = {"a": runtime.StepState.ACCEPTED, "b": runtime.StepState.RUNNING}

    assert runtime.has_joined(Some(dependencies=["a"]), states)
    assert not runtime.has_joined(Some(dependencies=["a", "b"]), states)


def test_security_denies_by_default_and_lets_a_deny_beat_an_allow():
    allow = security.Rule(effect=security.Outcome.ALLOW)
    deny = security.Rule(effect=security.Outcome.DENY, principal="guest")

    def outcome(rules, principal, suspended=False):
        return security.judge(rules, {"principal": principal}, suspended=suspended).outcome

    assert outcome([allow, deny], "analyst") == "allow"
    assert outcome([allow, deny], "guest") == outcome([], "analyst") == outcome([allow], "analyst", True) == "deny"


USE = ("action", "resource", "resource_version", "purpose", "provider", "region", "tool_class", "data_class")


@pytest.mark.parametrize("field", [*USE, "principal"])
def test_security_binds_an_allow_to_each_part_of_its_use(field):
    use = Some(**dict.fromkeys(USE, "same"), matter_id=None)
    allow = but(use, principal="analyst")

    assert security.require_same_use(allow, "analyst", use) is allow
    assert refusal_of(security.require_same_use, but(allow, **{field: "other"}), "analyst", use)
