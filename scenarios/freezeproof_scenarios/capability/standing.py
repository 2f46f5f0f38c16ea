"""What a binding's standing rests on, and what becomes of its work when it loses it."""

from freezeproof.checks import Stage, call, check
from freezeproof_contracts.capability import operations as capability
from freezeproof_contracts.capability.operations import CAPABILITY_DRIFT, NO_ELIGIBLE_PROVIDER, Move
from freezeproof_contracts.capability.records import (
    CONFIG_HASH,
    Advice,
    EligibilityReason,
    EligibilityState,
    Failure,
    ProviderBinding,
)
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.problems import WRONG_STATE
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.world import tools
from freezeproof_faults.world.providers import Providers
from freezeproof_scenarios._named_fields import expect_fields
from freezeproof_scenarios.capability import given
from freezeproof_scenarios.capability.given import PROVIDER
from freezeproof_scenarios.capability.steps import (
    TOOL,
    TURN,
    answer,
    expect_failure,
    expect_success,
    standing,
    using,
    waiting,
)
from freezeproof_scenarios.effects.given import INQUIRY
from freezeproof_scenarios.model_gateway import given as models

_MISSING = {"outcome": EligibilityState.INELIGIBLE, "reason": EligibilityReason.EVIDENCE_MISSING}
_RESTRICTED = {"outcome": EligibilityState.RESTRICTED, "reason": EligibilityReason.QUALITY_REGRESSION}
_OTHER_CONFIG = {"role": None, "heading": "In short: "}


def _conformant(s: Stage, like: given.Offer, provider: str = PROVIDER, **fields: object) -> ProviderBinding:
    bound = s.call(given.binding(s, like.version, provider, **fields))
    given.examined(s, bound)
    return bound


@check("capability.evidence-bound")
def a_floor_rests_on_evidence_about_this_binding(s: Stage) -> None:
    model = models.model(s)
    offered = given.offer(s, given.active_version(s), quality_floor=0)
    bound, proof = offered.binding, given.measured(s, offered.binding)
    s.expect("a binding has the hash of its configuration", CONFIG_HASH.matches(bound.config_hash or "", bound))

    unproven = s.call(given.deciding(s, bound, quality_floor=1))
    expect_fields(s.clause("floor-needs-evidence"), "a floor with no evidence is not granted", unproven, **_MISSING)

    deciding, configured = (
        given.deciding(s, bound, quality_floor=80, release_evidence_id=proof),
        s.clause("configuration"),
    )
    for change in ({"config": _OTHER_CONFIG}, {"skills": ["quote"]}):
        decision = s.call(deciding.but(binding_id=_conformant(s, offered, **change).id))
        expect_fields(configured, "evidence on another configuration does not count", decision, **_MISSING)
    renamed = s.call(deciding.but(binding_id=_conformant(s, offered, config_version="2").id))
    expect_fields(configured, "it does count for the same under another name", renamed, outcome="eligible")

    relying, qualified = deciding.but(qualification_id=model.id), s.clause("model-qualified")
    named = {"qualification_id": model.id, "policy_version_id": s.call(security.epoch()).policy_version_id}
    expect_fields(qualified, "a decision names the model and the policy", s.call(relying), outcome="eligible", **named)
    s.call(gateway.disable(qualification_id=model.id))
    decision = s.call(relying.but(idempotency_key=s.key()))
    expect_fields(qualified, "on a model that is disabled it is not eligible", decision, **_MISSING)


@check("capability.evidence-bound")
def rebinding_clears_no_regression(s: Stage) -> None:
    version, follows = given.active_version(s), s.clause("regression-follows")
    offered, twin, bystander = (
        given.offer(s, version, name, quality_floor=0) for name in (PROVIDER, PROVIDER, "clerk")
    )
    earlier = given.measured(s, offered.binding)
    s.advance(1)

    s.call(given.deciding(s, offered.binding, release_evidence_id=given.measured(s, offered.binding, right=1)))

    follows.expect("its twin stops serving too", standing(s, twin.eligibility), equals=EligibilityState.SUPERSEDED)
    again = _conformant(s, offered, supersedes_id=offered.binding.id)
    tuned = _conformant(s, offered, config=_OTHER_CONFIG)
    for bound, evidence in ((again, None), (again, earlier), (tuned, None)):
        decision = s.call(given.deciding(s, bound, release_evidence_id=evidence))
        expect_fields(follows, "bound again, it is still restricted", decision, **_RESTRICTED)
    s.expect("another provider is untouched", standing(s, bystander.eligibility), equals=EligibilityState.ELIGIBLE)
    s.advance(1)
    mended = s.call(given.deciding(s, tuned, release_evidence_id=given.measured(s, tuned)))
    s.expect("newer evidence that passes lifts it", mended.outcome, equals=EligibilityState.ELIGIBLE)


@check("capability.late-output-rechecked")
def an_output_is_as_good_as_its_binding(s: Stage) -> None:
    lease, provider, unusable = given.lease(s), s.world(Providers).provider(PROVIDER), s.clause("not-usable")
    offered = given.drafting(s, model=False, quality_floor=0)
    bound, invoke = offered.binding, given.invoking(s, offered, lease)
    done = given.ended(s, invoke)
    given.offer(s, offered.version, "clerk", quality_floor=0)

    with s.hold(TURN.after) as held:
        started = s.start(lambda: given.ended(s, invoke.but(idempotency_key=s.key(), binding_id=bound.id)))
        held.reached()
        provider.answers = answer(60)
        given.examined(s, bound)
    late = started.result()

    unusable.refused("a late output of a suspended binding is not usable", using(late), CAPABILITY_DRIFT, WRONG_STATE)
    unusable.refused("nor is an earlier one", using(done), CAPABILITY_DRIFT)
    s.expect("which is still history", given.reread(s, done), equals=done)
    provider.answers = None
    given.examined(s, bound)
    s.call(given.deciding(s, bound))
    expect_success(s, "it stands again once its binding does", done)
    s.call(given.deciding(s, bound, release_evidence_id=given.measured(s, bound, right=1)))
    unusable.refused("it is not usable after a regression", using(done), CAPABILITY_DRIFT)
    other = given.ended(s, invoke.but(idempotency_key=s.key()))
    expect_success(s, "another binding's output is", other)
    s.call(given.binding(s, offered.version, "clerk", supersedes_id=other.binding_id))
    unusable.refused("until that is replaced", using(other), CAPABILITY_DRIFT)


@check("capability.binding-retired")
def a_provider_goes_and_its_work_is_accounted_for(s: Stage) -> None:
    lease, world = given.lease(s), s.world(Providers)
    offered = given.drafting(s, model=False, tools=[TOOL], quality_floor=0)
    invoke, bound = given.invoking(s, offered, lease), offered.binding
    done, paused = given.ended(s, invoke), waiting(s, invoke.but(idempotency_key=s.key()))
    idle, ends = s.clause("serves-nothing"), s.clause("open-ones-end")

    with s.answer(INQUIRY, 503):
        with s.cut(call(tools.call).after, times=1):
            doubtful = s.call(invoke.but(idempotency_key=s.key()))
        turns = len(world.served())
        retired = s.call(capability.retire_binding(binding_id=bound.id))
        s.advance(s.limits.retry_seconds + 1)
        s.work("capability")
        ends.expect(
            "one whose effect is in doubt stays open", given.reread(s, doubtful).advice, equals=Advice.RECONCILE
        )

    s.expect("the binding says when it was retired", retired.retired_at, differs_from=None)
    idle.refused("it takes no new work", invoke.but(idempotency_key=s.key()), NO_ELIGIBLE_PROVIDER)
    idle.refused("and cannot be made eligible", given.deciding(s, bound), WRONG_STATE)
    for each in (paused, doubtful):
        expect_failure(ends, "each open one ends with a reason", given.ended(s, each), Failure.NO_LONGER_ELIGIBLE)
    idle.expect("it is not called again", len(world.served()), equals=turns)
    successor = given.offer(s, offered.version, "clerk", quality_floor=0)
    expect_success(s, "another serves in its place", given.ended(s, given.invoking(s, successor, lease)))
    listed = [each.id for each in s.items(capability.invocations(binding_id=bound.id))]
    ends.expect("its invocations can be listed", listed[:3], equals=[done.id, paused.id, doubtful.id])
    s.clause("history-kept").expect("what it served reads as before", given.reread(s, done), equals=done)


@check("capability.rollout")
def a_change_is_rolled_out_beside_what_serves(s: Stage) -> None:
    lease, kept, staged = given.lease(s), s.clause("identity-kept"), s.clause("staged")
    old = given.offer(s, given.active_version(s), quality_floor=0, skills=["skills/quote"])
    pinned = given.invoking(s, old, lease, requirement=old.requirement(version_id=old.version.id))

    moved = given.offer(
        s, old.version, "scribe-eu", quality_floor=0, skills=["legal/quote"], supersedes_id=old.binding.id
    )

    versions = s.items(capability.versions(capability=given.DRAFTING))
    kept.expect("the capability has the version that it had", versions, equals=[old.version])
    past = given.ended(s, pinned)
    expect_fields(kept, "a plan for it is served", past, version_id=old.version.id, binding_id=moved.binding.id)

    schema = {"type": "object", "required": ["text", "risk"], "properties": {"risk": {"default": "low"}}}
    new = given.moved(s, given.draft(s, meaning=2, output_schema=schema), Move.REGISTER)
    s.world(Providers).provider("counsel").answers = answer(payload={"text": "Sixty days.", "risk": "high"})
    given.offer(s, new, "counsel", quality_floor=0)
    invoke = given.invoking(s, old, lease)
    staged.expect("until then the old version serves", given.ended(s, invoke).version_id, equals=old.version.id)
    given.moved(s, new, Move.ACTIVATE)
    served = given.ended(s, invoke.but(idempotency_key=s.key()))
    expect_fields(staged, "then the new one does, at once", served, version_id=new.id, state="succeeded")
    s.clause("old-output-unchanged").expect("an old output is as it was", given.reread(s, past), equals=past)
