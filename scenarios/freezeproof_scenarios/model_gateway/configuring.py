"""A qualification is for one provider, configuration, set of roles and score, and history keeps the one that it had."""

from datetime import timedelta
from typing import Any

from freezeproof.checks import Stage, check
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.model_gateway.operations import BAD_EVIDENCE
from freezeproof_contracts.model_gateway.records import ModelSettings, Price
from freezeproof_faults.world.models import Models
from freezeproof_scenarios._named_fields import expect_fields
from freezeproof_scenarios.evaluation import given as evaluation
from freezeproof_scenarios.model_gateway import given
from freezeproof_scenarios.model_gateway.given import amount, chat
from freezeproof_scenarios.security import given as security

_CAREFUL = ModelSettings(top_p=0.5, reasoning_effort="high")
_HASTY = ModelSettings(top_p=0.5, reasoning_effort="low")


@check("model-gateway.evidence-fits")
def evidence_is_for_what_it_measured(s: Stage) -> None:
    security.allow_all(s)
    register = given.registration(s, settings=_CAREFUL, provider_version="fp_1", quality=75)
    subject = given.subject_of(s, register)
    evidence = evaluation.release_evidence(s, subject, task_class=given.ROLE, right=3, of=4)
    elsewhere = evaluation.release_evidence(s, subject.model_copy(update={"provider": "beta"}), task_class=given.ROLE)
    s.require("the evidence passes with a score of 0.75", min(evidence.scores.values(), default=0) == 0.75)
    register = register.but(evidence_id=evidence.id)
    unfit: list[tuple[str, str, dict[str, Any]]] = [
        ("provider", "evidence about another provider", {"evidence_id": elsewhere.id}),
        ("configuration", "evidence about other settings", {"settings": _HASTY}),
        ("configuration", "evidence about another model", {"model": "reader"}),
        ("configuration", "evidence about another build", {"provider_version": "fp_2"}),
        ("role", "a role that was not measured", {"roles": [given.ROLE, "judge"]}),
        ("score", "a quality above the score", {"quality": 76}),
    ]

    for clause, what, changes in unfit:
        s.clause(clause).refused(f"{what} is refused", register.but(idempotency_key=s.key(), **changes), BAD_EVIDENCE)

    s.expect("none of these is stored", s.items(gateway.qualifications()), equals=[])
    measured = s.call(register)
    expect_fields(s, "what was measured is taken", measured, evidence_id=evidence.id, quality=75)

    s.call(gateway.qualify(qualification_id=measured.id))
    s.world(Models).serve_build("alpha", "fp_1")
    _expect_only_the_measured_called(s.clause("required"))


def _expect_only_the_measured_called(s: Stage) -> None:
    """Only `alpha` has evidence. `beta` claims more, and is preferred."""
    given.model(s, "beta", quality=100, preference=1)
    given.embedder(s, "beta", quality=100, dimensions=4)
    ask = given.completion(s, quality_floor=70, needs_evidence=True)
    s.expect("the measured model answers", s.call(ask).state, equals="succeeded")
    with s.answer(chat("alpha").before, 400):
        given.settled(s, s.call(ask.but(idempotency_key=s.key())))
    s.call(given.embedding(s, quality_floor=70, needs_evidence=True))
    s.expect("a model that only claims its quality is not called", given.sent(s, "beta"), equals=[])
    s.call(given.completion(s, quality_floor=70))
    s.expect("it serves a request that needs no evidence", len(given.sent(s, "beta")), equals=1)


@check("model-gateway.configuration-change")
def a_changed_configuration_is_not_qualified(s: Stage) -> None:
    sent, anew, build = s.clause("settings-sent"), s.clause("qualified-anew"), s.clause("other-build")
    provider = s.world(Models)
    provider.serve_build("alpha", "fp_1")
    given.model(s, settings=_CAREFUL, provider_version="fp_1")
    ask = given.completion(s, use_cache=True)

    def settings_sent() -> list[object]:
        return [{name: each.fields.get(name) for name in dict(_CAREFUL)} for each in s.calls(chat())]

    s.expect("the build that was registered is served", s.call(ask).state, equals="succeeded")
    sent.expect("the provider gets the qualified settings", settings_sent(), equals=[dict(_CAREFUL)])

    changed = s.call(given.registration(s, settings=_HASTY, provider_version="fp_1"))
    unserved = s.call(ask.but(idempotency_key=s.key()))
    anew.expect("with other settings no model is qualified", unserved.failure, equals="no_qualified_model")
    s.call(gateway.qualify(qualification_id=changed.id))
    s.call(ask.but(idempotency_key=s.key()))
    anew.expect("once it is, the provider is asked again", len(given.sent(s)), equals=2)
    sent.expect("with the new settings", settings_sent()[-1], equals=dict(_HASTY))

    provider.serve_build("alpha", "fp_2")
    drifted = given.settled(s, s.call(given.completion(s, ask.payload()["budget_id"])))
    build.expect("another build's answer is not used", drifted.state, equals="failed")
    build.expect("the attempt says why", [each.error_class for each in drifted.attempts], equals=["other_version"])
    paid = {"reserved": 0, "spent": given.billed(s)}
    build.expect("it is paid for", given.balance(s, drifted.budget_id), equals=paid)
    build.expect("the model is not chosen again", s.call(given.completion(s)).failure, equals="no_qualified_model")


@check("model-gateway.history-stays")
def an_attempt_keeps_its_times_its_model_and_its_cost(s: Stage) -> None:
    timed, same, apart = s.clause("timed"), s.clause("reads-as-before"), s.clause("estimate-apart")
    old, slack = given.model(s), timedelta(seconds=1)
    s.world(Models).withhold_bills("alpha")
    began = s.now() - slack
    answered = s.call(given.completion(s))
    first, replied = answered.attempts[0], s.now() + slack
    for what, moment in {"the attempt ended": first.ended_at, "usage was reported": first.usage.reported_at}.items():
        timed.expect(f"{what} during the call", moment is not None and began <= moment <= replied)
    timed.expect("with no bill it has no time of settlement", first.usage.settled_at, equals=None)
    s.advance(s.lifetime)
    billed_from = s.now() - slack
    s.world(Models).withhold_bills("alpha", False)
    before = given.settled(s, answered)
    usage = before.attempts[0].usage
    timed.expect("it was settled when the bill came", usage.settled_at is not None and usage.settled_at >= billed_from)
    timed.expect("and keeps its time of report", usage.reported_at, equals=first.usage.reported_at)
    balance, dearer = given.balance(s, before.budget_id), Price(input="7", output="21")

    given.model(s, model_version="2", price=dearer)

    same.expect("the request reads as before", s.call(gateway.request(request_id=before.id)), equals=before)
    kept = {each.id: each.model_version for each in s.items(gateway.qualifications())}
    same.expect("its qualification can still be read", kept.get(old.id), equals="1")
    estimate = s.call(gateway.estimate(attempt_id=first.id))
    apart.expect("the estimate is at today's price", amount(estimate.cost), equals=given.billed(s, dearer))
    apart.expect("the settled usage stays", given.settled(s, before).attempts[0].usage, equals=usage)
    apart.expect("and so does the budget", given.balance(s, before.budget_id), equals=balance)
