"""Which provider may serve, and what happens when none may."""

from datetime import timedelta
from typing import Any

from freezeproof.checks import Stage, call, check
from freezeproof_contracts.capability import operations as capability
from freezeproof_contracts.capability.definition import Grade, Guards
from freezeproof_contracts.capability.operations import CAPABILITY_DRIFT, NO_ELIGIBLE_PROVIDER, Move
from freezeproof_contracts.capability.records import (
    Advice,
    EligibilityDecision,
    EligibilityReason,
    EligibilityState,
    Failure,
)
from freezeproof_contracts.domain.records import Kind
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.problems import KEY_CONFLICT, NOT_FOUND
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.world import providers
from freezeproof_faults.world.models import Models
from freezeproof_faults.world.providers import Providers
from freezeproof_scenarios._named_fields import expect_fields
from freezeproof_scenarios.capability import given
from freezeproof_scenarios.capability.given import MEMO, PROVIDER
from freezeproof_scenarios.capability.steps import (
    TOOL,
    TURN,
    answer,
    expect_failure,
    expect_success,
    standing,
    waiting,
)
from freezeproof_scenarios.domain import given as domain

_Reason = EligibilityReason


def _expect_ineligible(s: Stage, clause: str, decision: EligibilityDecision, reason: EligibilityReason) -> None:
    expect_fields(s, clause, decision, outcome=EligibilityState.INELIGIBLE, reason=reason)


@check("capability.eligibility-guard")
def eligibility_needs_conformance(s: Stage) -> None:
    lease, provider = given.lease(s), s.world(Providers).provider(PROVIDER)
    sound = given.drafting(s, model=False)
    twin = s.call(given.binding(s, sound.version))
    _expect_ineligible(
        s.clause("not-inherited"),
        "a new binding inherits nothing",
        s.call(given.deciding(s, twin)),
        _Reason.NOT_CONFORMANT,
    )
    twice_wrong = s.call(given.deciding(s, twin, task_class="appeal"))
    _expect_ineligible(s, "of two reasons, the first is given", twice_wrong, _Reason.NOT_CONFORMANT)
    other_class = s.call(given.deciding(s, sound.binding, task_class="appeal"))
    _expect_ineligible(
        s.clause("not-inherited"), "nor does another class of task", other_class, _Reason.TASK_CLASS_UNSUPPORTED
    )
    s.call(given.deciding(s, sound.binding, environment="staging"))
    s.expect("decisions on other uses leave this one", standing(s, sound.eligibility), equals="eligible")

    provider.answers = answer(60)
    given.examined(s, sound.binding)

    s.clause("not-inherited").expect(
        "failed conformance suspends the earlier decision", standing(s, sound.eligibility), equals="suspended"
    )
    _expect_ineligible(
        s.clause("not-eligible"), "a new one says no", s.call(given.deciding(s, sound.binding)), _Reason.NOT_CONFORMANT
    )
    invoke = given.invoking(s, sound, lease)
    s.clause("not-eligible").refused("it serves nothing", invoke, NO_ELIGIBLE_PROVIDER)
    provider.answers = None
    result = given.examined(s, sound.binding)
    s.clause("not-inherited").refused("passing the suite is no decision", invoke, NO_ELIGIBLE_PROVIDER)

    proof = {"quality_floor": 70, "release_evidence_id": sound.eligibility.release_evidence_id}
    decide, asked_at = given.deciding(s, sound.binding, **proof, lifetime_seconds=s.lifetime), s.now()
    decision = s.call(decide)
    expect_fields(
        s,
        "a decision names what it rests on",
        decision,
        outcome=EligibilityState.ELIGIBLE,
        version_id=sound.version.id,
        binding_id=sound.binding.id,
        environment="production",
        task_class=MEMO,
        quality_floor=70,
        conformance_result_id=result.id,
        decided_by=s.principal,
        security_epoch=s.call(security.epoch()).epoch,
    )
    began = decision.expires_at - timedelta(seconds=s.lifetime)
    s.expect("and its expiry", began, at_least=asked_at - timedelta(seconds=1), at_most=s.now() + timedelta(seconds=1))
    s.expect("its key replays", s.call(decide), equals=decision)
    s.refused("but not for another floor", decide.but(quality_floor=90), KEY_CONFLICT)
    s.expect("it now serves", given.ended(s, invoke).eligibility_id, equals=decision.id)
    s.advance(s.lifetime + 1)
    s.refused("until it expires", given.invoking(s, sound, lease), NO_ELIGIBLE_PROVIDER)


@check("capability.eligibility-guard")
def required_evidence_must_be_about_this_provider(s: Stage) -> None:
    bound = s.call(given.binding(s, given.active_version(s, needs_evaluation=True)))
    given.examined(s, bound)
    fair = given.measured(s, bound, right=3, of=4)
    wanting = {
        "no evidence": None,
        "evidence on another provider": given.measured(s, bound, "provider"),
        "evidence on another version of the provider": given.measured(s, bound, "provider_version"),
        "evidence on another version of the capability": given.measured(s, bound, "capability_version"),
        "evidence on another class of task": given.measured(s, bound, task_class="appeal"),
        "blocked evidence": given.measured(s, bound, of=0),
        "evidence below the floor": fair,
    }

    for what, evidence_id in wanting.items():
        decision = s.call(given.deciding(s, bound, release_evidence_id=evidence_id, quality_floor=76))
        _expect_ineligible(
            s.clause("not-eligible"), f"with {what} it is not eligible", decision, _Reason.EVIDENCE_MISSING
        )
    s.refused("made-up evidence is refused", given.deciding(s, bound, release_evidence_id="made-up"), NOT_FOUND)

    decision = s.call(given.deciding(s, bound, release_evidence_id=fair, quality_floor=75))
    expect_fields(s, "with evidence it is eligible", decision, state="eligible", release_evidence_id=fair)
    _expect_ineligible(
        s.clause("not-inherited"), "the next inherits none", s.call(given.deciding(s, bound)), _Reason.EVIDENCE_MISSING
    )
    s.clause("not-inherited").expect("and replaces it", standing(s, decision), equals=EligibilityState.SUPERSEDED)


@check("capability.eligibility-guard")
def a_changed_provider_inherits_nothing(s: Stage) -> None:
    lease = given.lease(s)
    old = given.drafting(s)

    s.world(Providers).provider(PROVIDER).version = "2"

    invocation = given.ended(s, given.invoking(s, old, lease))
    expect_failure(
        s.clause("not-inherited"), "the new version's reply is not taken", invocation, Failure.PROVIDER_CHANGED
    )
    s.clause("not-inherited").expect("nor its request for a model", s.calls(gateway.complete), equals=[])
    s.clause("not-inherited").expect("so no model is called", s.world(Models).completions(), equals=[])
    s.clause("not-inherited").expect(
        "the earlier decision is suspended", standing(s, old.eligibility), equals=EligibilityState.SUSPENDED
    )
    _expect_ineligible(
        s.clause("not-eligible"), "a new one says no", s.call(given.deciding(s, old.binding)), _Reason.PROVIDER_CHANGED
    )
    new = given.offer(s, old.version)
    expect_success(s, "bound and examined afresh, it serves", given.ended(s, given.invoking(s, new, lease)))
    with s.answer(call(providers.describe), 503):
        decision = s.call(given.deciding(s, new.binding))
    expect_fields(
        s.clause("not-eligible"), "silence is not a yes", decision, state="unknown", reason=_Reason.PROVIDER_UNREACHABLE
    )
    s.clause("not-eligible").refused("and serves nothing", given.invoking(s, new, lease), NO_ELIGIBLE_PROVIDER)


@check("capability.no-eligible-provider")
def each_part_of_a_requirement_must_be_met(s: Stage) -> None:
    lease, medium = given.lease(s), Grade.MEDIUM
    terms: dict[str, Any] = {
        "max_input_bytes": 500,
        "guards": Guards(min_citations=1),
        "cost_class": medium,
        "latency_class": medium,
    }
    offered = given.drafting(s, model=False, side_effects=[TOOL], task_classes=[MEMO, "appeal"], **terms)
    met = offered.requirement(
        meaning=1, input_bytes=500, min_citations=1, quality_floor=80, cost_class=medium, latency_class=medium
    )
    unmet = {
        "capability": "translation",
        "task_class": "appeal",
        "environment": "staging",
        "input_bytes": 501,
        "min_citations": 2,
        "quality_floor": 81,
        "cost_class": Grade.LOW,
        "latency_class": Grade.LOW,
        "allowed_side_effects": ["mail"],
    }
    unexamined = s.call(given.binding(s, offered.version, "newcomer"))
    invoke, calls = given.invoking(s, offered, lease, requirement=met), len(s.calls(Providers))

    for part, value in unmet.items():
        requirement = met.model_copy(update={part: value})
        asking = invoke.but(idempotency_key=s.key(), requirement=requirement)
        s.clause("typed-answer").refused(f"an unmet {part} has a typed answer", asking, NO_ELIGIBLE_PROVIDER)
        s.clause("typed-answer").refused(
            "which resolving gives too", capability.resolve(requirement=requirement), NO_ELIGIBLE_PROVIDER
        )
    other_meaning = invoke.but(requirement=offered.requirement(meaning=2))
    s.clause("typed-answer").refused("so has another meaning", other_meaning, CAPABILITY_DRIFT, NO_ELIGIBLE_PROVIDER)
    s.clause("typed-answer").refused(
        "naming a binding does not make it eligible", invoke.but(binding_id=unexamined.id), NO_ELIGIBLE_PROVIDER
    )
    resolving = capability.resolve(requirement=met)
    s.as_(tenant="tenant-b").refused("another tenant has none", resolving, NO_ELIGIBLE_PROVIDER)

    s.clause("no-provider-called").expect("no provider is called", len(s.calls(Providers)), equals=calls)
    s.expect("no invocation is stored", s.items(capability.invocations()), equals=[])
    s.expect("a requirement that is just met resolves", s.call(resolving), equals=offered.eligibility)
    expect_success(s, "and is served", given.ended(s, invoke))
    still_open = waiting(s, given.invoking(s, offered, lease))
    given.moved(s, offered.version, Move.RETIRE)
    s.clause("typed-answer").refused(
        "until the version is retired", given.invoking(s, offered, lease), NO_ELIGIBLE_PROVIDER
    )
    expect_failure(s, "which ends what was open", given.ended(s, still_open), Failure.NO_LONGER_ELIGIBLE)


@check("capability.unequal-fallback")
def a_weaker_provider_is_no_fallback(s: Stage) -> None:
    lease, world = given.lease(s), s.world(Providers)
    strong = given.drafting(s, model=False, quality_floor=90)
    weak = given.offer(s, strong.version, "apprentice", quality_floor=50)
    best = s.call(capability.resolve(requirement=strong.requirement()))
    s.expect("the stronger is preferred", best.id, equals=strong.eligibility.id)
    demanding = strong.requirement(quality_floor=80)

    with s.answer(TURN.where(lambda turn: turn.fields.get("provider") == PROVIDER), 503):
        failed = given.ended(s, given.invoking(s, strong, lease, requirement=demanding))
    expect_failure(s, "an outage is reported", failed, Failure.PROVIDER_UNAVAILABLE, Advice.RETRY)
    still_open = waiting(s, given.invoking(s, strong, lease, requirement=demanding))
    world.provider(PROVIDER).answers = answer(60)
    given.examined(s, strong.binding)

    invoke = given.invoking(s, strong, lease, requirement=demanding)
    s.clause("reported-unmet").refused(
        "with only the weaker left, the requirement is reported unmet", invoke, NO_ELIGIBLE_PROVIDER
    )
    expect_failure(
        s.clause("reported-unmet"), "also for what was open", given.ended(s, still_open), Failure.NO_LONGER_ELIGIBLE
    )
    s.clause("weaker-not-called").expect("the weaker is not called", world.served("apprentice"), equals=[])
    modest = given.ended(s, invoke.but(requirement=strong.requirement(quality_floor=50)))
    expect_fields(s, "it does serve a lower floor", modest, state="succeeded", binding_id=weak.binding.id)


@check("capability.quality-regression")
def a_regression_restricts_only_the_future(s: Stage) -> None:
    lease = given.lease(s)
    offered = given.drafting(s, model=False)
    bound, staging = offered.binding, s.call(given.deciding(s, offered.binding, environment="staging"))
    earlier = given.measured(s, bound)
    eligible = s.call(given.deciding(s, bound, release_evidence_id=earlier))
    past = given.ended(s, given.invoking(s, offered, lease))
    output = s.call(capability.use_output(invocation_id=past.id)).output
    domain.admitted(
        s, lease.matter_id, domain.draft(Kind.WORK_PRODUCT, "memo", output.text, citations=output.citations)
    )
    facts, still_open = domain.facts(s, lease.matter_id), waiting(s, given.invoking(s, offered, lease))
    unrelated = s.call(
        given.deciding(s, bound, environment="test", release_evidence_id=given.measured(s, bound, "provider", right=1))
    )
    _expect_ineligible(s, "another provider's regression is not this one's", unrelated, _Reason.EVIDENCE_MISSING)
    s.advance(1)

    regression = given.measured(s, bound, right=1, against_perfect_baseline=True)
    decision = s.call(given.deciding(s, bound, release_evidence_id=regression))

    restricted = {"state": EligibilityState.RESTRICTED, "reason": _Reason.QUALITY_REGRESSION}
    expect_fields(
        s.clause("future-restricted"),
        "future use is restricted",
        decision,
        **restricted,
        release_evidence_id=regression,
    )
    standings = {each.environment: standing(s, each) for each in (eligible, staging)}
    s.clause("future-restricted").expect(
        "everywhere", standings, equals={"production": "superseded", "staging": "superseded"}
    )
    invoke = given.invoking(s, offered, lease)
    s.clause("future-restricted").refused("nothing new is served", invoke, NO_ELIGIBLE_PROVIDER)
    expect_failure(
        s.clause("future-restricted"), "nor what was open", given.ended(s, still_open), Failure.NO_LONGER_ELIGIBLE
    )
    other_class = s.call(given.deciding(s, bound, task_class="appeal"))
    _expect_ineligible(s, "an unlisted class of task comes before that", other_class, _Reason.TASK_CLASS_UNSUPPORTED)
    for evidence_id in (None, earlier):
        again = s.call(given.deciding(s, bound, release_evidence_id=evidence_id))
        expect_fields(s.clause("future-restricted"), "it is not lifted without newer evidence", again, **restricted)
    s.clause("history-unchanged").expect(
        "admitted history is unchanged", domain.facts(s, lease.matter_id), equals=facts
    )
    s.clause("history-unchanged").expect("so is the invocation behind it", given.reread(s, past), equals=past)
    s.clause("history-unchanged").expect(
        "and its decision", s.call(capability.eligibility(eligibility_id=eligible.id)).outcome, equals="eligible"
    )
    s.advance(1)
    s.call(given.deciding(s, bound, release_evidence_id=given.measured(s, bound)))
    expect_success(s, "newer evidence that passes lifts it", given.ended(s, invoke))
