"""Where an invocation's text may go, and who serves when the first choice cannot."""

from typing import Any

from freezeproof.checks import Stage, check
from freezeproof_contracts.capability import operations as capability
from freezeproof_contracts.capability.records import Advice, Failure
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.operations import EGRESS_DENIED
from freezeproof_contracts.security.records import Action, Classification, Outcome, Rule
from freezeproof_faults.world.models import Models
from freezeproof_faults.world.providers import Providers
from freezeproof_scenarios._named_fields import expect_fields
from freezeproof_scenarios.capability import given
from freezeproof_scenarios.capability.given import PROVIDER
from freezeproof_scenarios.capability.steps import TOOL, TURN, expect_failure, expect_success, waiting
from freezeproof_scenarios.domain import given as domain
from freezeproof_scenarios.model_gateway import given as models
from freezeproof_scenarios.security import given as policy


def _deny_egress(s: Stage, **where: Any) -> None:
    policy.policy(s, Rule(effect=Outcome.DENY, action=Action.CALL_MODEL, **where))


@check("capability.egress-decided")
def only_an_allowed_provider_gets_the_text(s: Stage) -> None:
    lease, world = given.lease(s), s.world(Providers)
    version = given.active_version(s, data_class="privileged")
    place = {"region": "abroad", "processing_class": "retains"}
    abroad = given.offer(s, version, quality_floor=0, **place)
    invoke = given.invoking(s, abroad, lease)
    unsent, chosen = s.clause("denied-not-called"), s.clause("allowed-chosen")

    grounds = {**place, "provider": PROVIDER, "data_class": "privileged", "matter_id": lease.matter_id}
    for ground, value in grounds.items():
        _deny_egress(s, **{ground: value})
        unsent.refused(f"it is refused by {ground}", invoke.but(idempotency_key=s.key()), EGRESS_DENIED)
    unsent.expect("the provider is sent nothing", world.served(), equals=[])

    local = given.offer(s, version, "clerk", quality_floor=0, region="home")
    s.call(given.deciding(s, abroad.binding))  # Now the newest, and so the first choice.
    _deny_egress(s, region="abroad")
    served = s.attempt(invoke)
    chosen.expect("one that is allowed serves", getattr(served, "binding_id", served), equals=local.binding.id)
    unsent.expect("the other is still sent nothing", world.served(PROVIDER), equals=[])
    for invocation in given.stored(s, invoke):
        named = invocation.egress_decision_id
        allowed = named and s.call(security.egress_decision(egress_decision_id=named)).allowed
        chosen.expect("it names the decision", [each.provider for each in allowed or []], equals=["clerk"])


@check("capability.egress-decided")
def the_class_of_a_document_or_a_source_counts(s: Stage) -> None:
    lease, unsent = given.lease(s), s.clause("denied-not-called")
    annex = domain.document(s, lease.matter_id, "Signed.", "annex").id
    offered = given.offer(s, given.active_version(s), quality_floor=0)
    invoke = given.invoking(s, offered, lease, sources=[annex])
    rule = Rule(effect=Outcome.DENY, action=Action.CALL_MODEL, data_class="privileged")

    for kind, classified in {"document": lease.id, "source": annex}.items():
        policy.policy(s, rule, classifications=[Classification(resource=classified, data_class="privileged")])
        unsent.refused(f"it is refused for a classified {kind}", invoke.but(idempotency_key=s.key()), EGRESS_DENIED)
    unsent.expect("the provider is sent nothing", s.world(Providers).served(), equals=[])

    policy.policy(s, rule)
    given.ended(s, invoke)
    s.expect("with nothing classified, it is called", len(s.world(Providers).served()), at_least=1)


@check("capability.egress-decided")
def egress_is_asked_about_before_each_turn(s: Stage) -> None:
    lease, world, rechecked = given.lease(s), s.world(Providers), s.clause("rechecked")
    offered = given.drafting(s, quality_floor=0)
    invoke = given.invoking(s, offered, lease)

    with s.hold(models.chat().after) as held:
        started = s.start(lambda: given.ended(s, invoke))
        held.reached()
        _deny_egress(s, provider=PROVIDER)
    stopped = started.result()

    rechecked.expect("the provider gets no further turn", len(world.served()), equals=1)
    expect_failure(rechecked, "the invocation ends", stopped, Failure.NOT_AUTHORIZED, Advice.STOP)

    policy.allow_all(s)
    paused = waiting(s.as_("leaver"), invoke.but(idempotency_key=s.key()))
    policy.suspend(s, "leaver")
    expect_failure(
        rechecked, "so does a suspended principal's", given.ended(s, paused), Failure.NOT_AUTHORIZED, Advice.STOP
    )
    rechecked.expect("with nothing sent", world.served(invocation_id=paused.id), equals=[])


@check("capability.equal-fallback")
def a_new_try_goes_to_an_equal(s: Stage) -> None:
    lease, version = given.lease(s), given.active_version(s)
    equal, barred = (given.offer(s, version, name, quality_floor=70) for name in ("clerk", "outsider"))
    best = given.offer(s, version, quality_floor=90)
    given.offer(s, version, "apprentice", quality_floor=0)
    _deny_egress(s, provider=barred.binding.provider)
    invoke = given.invoking(s, best, lease, requirement=best.requirement(quality_floor=70), run_id="run-1")
    falls, only = s.clause("falls-back"), s.clause("only-an-equal")

    def called() -> set[str]:
        return {each.fields["provider"] for each in s.calls(TURN) if each.fields.get("invocation_id")}

    with s.answer(TURN.where(lambda turn: turn.fields.get("provider") == PROVIDER), 503):
        first = given.ended(s, invoke.but(step_run_id="step-1"))
        expect_failure(s, "the best is tried first", first, Failure.PROVIDER_UNAVAILABLE, Advice.RETRY)
        second = given.ended(s, invoke.but(idempotency_key=s.key(), step_run_id="step-2"))

    named = {"binding_id": equal.binding.id, "version_id": version.id, "fallback_for": first.id}
    expect_fields(falls, "an equal serves the next try", second, state="succeeded", **named)
    falls.expect("the first try reads as it did", given.reread(s, first), equals=first)
    other_work = given.ended(s, invoke.but(idempotency_key=s.key(), run_id="run-2"))
    expect_fields(s, "other work still goes to the best", other_work, binding_id=best.binding.id, fallback_for=None)

    s.call(capability.retire_binding(binding_id=equal.binding.id))
    third = given.ended(s, invoke.but(idempotency_key=s.key(), step_run_id="step-3"))
    only.expect("with no equal left, the same is tried again", third.binding_id, equals=best.binding.id)
    with s.answer(TURN, 503):
        last = given.ended(s, invoke.but(idempotency_key=s.key(), step_run_id="step-4"))
    expect_failure(
        s.clause("then-replan"),
        "if it fails again, the caller replans",
        last,
        Failure.PROVIDER_UNAVAILABLE,
        Advice.REPLAN,
    )
    only.expect("no other is ever called", called() - {PROVIDER, "clerk"}, equals=set())


@check("capability.children-labelled")
def children_carry_the_floor_and_the_lineage(s: Stage) -> None:
    lease = given.lease(s)
    annex = domain.document(s, lease.matter_id, "Signed.", "annex")
    models.model(s, "quill", roles=[given.ROLE], quality=60)
    offered = given.drafting(s, tools=[TOOL])
    invoke = given.invoking(s, offered, lease, requirement=offered.requirement(quality_floor=60), sources=[annex.id])

    invocation = given.ended(s, invoke)

    expect_success(s, "a model at the floor serves", invocation)
    ended_at = invocation.completed_at
    s.expect("the invocation says when it ended", ended_at is not None and ended_at >= invocation.created_at)
    (request,), (action,) = s.items(gateway.requests()), s.items(effects.actions())
    s.clause("prompt-version").expect(
        "the model call names the binding", request.prompt_template_version, equals=offered.binding.id
    )
    lineage = {"model call": sorted(request.sources or []), "action": sorted(action.sources or [])}
    s.clause("sources").expect(
        "each child names the document and the source",
        lineage,
        equals=dict.fromkeys(lineage, sorted([lease.id, annex.id])),
    )
    demanding = given.ended(s, invoke.but(idempotency_key=s.key(), requirement=offered.requirement(quality_floor=61)))
    s.clause("floor").expect("a model below the floor is not called", len(s.world(Models).completions()), equals=1)
    expect_failure(s.clause("floor"), "and the invocation says so", demanding, Failure.CHILD_FAILED)
