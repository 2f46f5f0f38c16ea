"""What a qualification needs, and the one version that it is for."""

from typing import Any

from freezeproof.checks import Stage, call, check
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.model_gateway.operations import BAD_EVIDENCE
from freezeproof_contracts.problems import KEY_CONFLICT, WRONG_STATE
from freezeproof_contracts.security.records import Action, Outcome, Rule
from freezeproof_contracts.world.models import model_name
from freezeproof_faults.world.models import Models
from freezeproof_faults.world.vault import Vault
from freezeproof_scenarios._named_fields import expect_fields
from freezeproof_scenarios.evaluation import given as evaluation
from freezeproof_scenarios.model_gateway import given
from freezeproof_scenarios.security import given as security

_DESCRIBED: dict[str, Any] = {
    "model_version": "2026.1",
    "region": "eu",
    "security_class": "no_retention",
    "structured_output": False,
    "tool_support": True,
    "context_limit": 50_000,
    "quality": 70,
    "preference": 3,
}


@check("model-gateway.no-credential-no-qualification", cases=["removed", "denied", "refused by the provider"])
def a_model_is_not_qualified_unmeasured(s: Stage, how: str) -> None:
    unqualified = s.clause("not-qualified")
    security.policy(s, *([Rule(effect=Outcome.DENY, action=Action.LEASE_SECRET)] if how == "denied" else []))
    if how == "removed":
        s.world(Vault).remove("alpha-key")
    s.world(Models).refuse_secrets("alpha", how == "refused by the provider")
    registered = s.call(given.registration(s, valid_seconds=1000, **_DESCRIBED))
    qualify = gateway.qualify(qualification_id=registered.id)

    blocked = s.call(qualify)

    s.clause("measurement-blocked").expect("the measurement is blocked", blocked.measurement, equals="blocked")
    expect_fields(unqualified, "the model is not qualified", blocked, state="unknown", valid_from=None)
    unqualified.expect("as a read shows", s.items(gateway.qualifications()), equals=[blocked])
    security.allow_all(s)
    s.world(Vault).restore("alpha-key")
    s.world(Vault).rotate("alpha-key")
    s.world(Models).refuse_secrets("alpha", False)
    unqualified.expect("a request finds no model", s.call(given.completion(s)).failure, equals="no_qualified_model")
    unqualified.expect("nor is it called", given.called(s), equals=[])

    named = {"provider": "alpha", "model": "writer", "roles": [given.ROLE], "credential": "alpha-key", **_DESCRIBED}
    expect_fields(s, "it was registered as asked", registered, **named, state="unknown", measurement="not_run")
    began = s.now()
    passed = s.call(qualify)
    expect_fields(s, "with a credential it qualifies", passed, **named, measurement="passed", state="qualified")
    presented = [each.request.headers.get("authorization") for each in s.calls(Models)]
    current = f"Bearer {s.world(Vault).secret('alpha-key')}"
    s.expect("the probe carries the credential as it is now", presented[-1:] == [current])
    start, end = passed.valid_from, passed.valid_until
    s.expect("it is valid from then", start and (start - began).total_seconds(), at_least=-1)
    s.expect("for the period asked", start and end and round((end - start).total_seconds()), equals=1000)
    s.expect("a qualified model is returned as it is", s.call(qualify), equals=passed)


@check("model-gateway.model-upgrade")
def a_new_version_starts_with_nothing(s: Stage) -> None:
    unqualified, uncached = s.clause("qualification-not-carried"), s.clause("cache-not-carried")
    old = given.model(s)
    ask = given.completion(s, use_cache=True)
    first, again = s.call(ask), s.call(ask.but(idempotency_key=s.key()))
    calls = len(given.sent(s))
    s.expect(
        "the old version gives one answer",
        again.result and again.result.text,
        equals=first.result and first.result.text,
    )
    s.expect("a cached answer makes no call", calls, equals=1 if again.result and again.result.cached else 2)
    if calls == 1:
        s.expect(
            "and costs nothing", given.balance(s, again.budget_id), equals={"reserved": 0, "spent": given.billed(s)}
        )
        expect_fields(s, "it names the attempt that got it", again.result, attempt_id=first.attempts[0].id)
    upgrading = given.registration(s, model_version="2")

    new = s.call(upgrading)

    unqualified.expect(
        "the qualification does not carry over",
        {each.model_version: each.state for each in s.items(gateway.qualifications(provider="alpha"))},
        equals={"1": "superseded", "2": "unknown"},
    )
    unqualified.refused("nor can the old one be revived", gateway.qualify(qualification_id=old.id), WRONG_STATE)
    unserved = s.call(ask.but(idempotency_key=s.key()))
    unqualified.expect("neither version is called", len(given.sent(s)), equals=calls)
    uncached.expect("or answers from the cache", bool(unserved.result and unserved.result.cached), equals=False)
    s.call(gateway.qualify(qualification_id=new.id))
    result = s.call(ask.but(idempotency_key=s.key())).result
    newest = s.world(Models).completions()[-1]
    uncached.expect("cached answers do not carry over", newest.model, equals=model_name("writer", "2"))
    expect_fields(uncached, "the answer is the new version's", result, model_version="2", text=newest.text)
    s.expect("until then there was no qualified model", unserved.failure, equals="no_qualified_model")
    listed = [each.qualification_id for decision in unserved.routings for each in decision.candidates]
    s.expect("and the superseded one was no candidate", listed, equals=[new.id])
    s.refused("a registration's key is for one input", upgrading.but(model_version="3"), KEY_CONFLICT)
    for changes in ({"use_cache": False}, {"temperature": 1}, {"output_schema": {"type": "string"}}):
        s.call(ask.but(idempotency_key=s.key(), **changes))
    s.call(given.completion(s, prompt="Who is the tenant?", use_cache=True))
    s.as_("colleague").call(ask.but(idempotency_key=s.key()))
    s.expect("a cached answer serves no other question or principal", len(given.sent(s)), equals=calls + 6)


@check("model-gateway.model-upgrade")
def a_version_that_changes_unannounced_is_not_trusted(s: Stage) -> None:
    unqualified = s.clause("qualification-not-carried")
    given.model(s)
    s.world(Models).serve_version("alpha", "2")

    request = given.settled(s, s.call(given.completion(s)))

    unqualified.expect("its answer is not used", request.state, equals="failed")
    again = s.call(gateway.qualify(qualification_id=s.call(given.registration(s)).id))
    expect_fields(unqualified, "the old version cannot qualify again", again, measurement="failed", state="unknown")
    s.expect("the attempt says why", {each.error_class for each in request.attempts}, equals={"other_version"})
    s.expect("it is paid for", given.balance(s, request.budget_id), equals={"reserved": 0, "spent": given.billed(s)})
    qualify = gateway.qualify(qualification_id=s.call(given.registration(s, model_version="2")).id)
    for status in (200, 404, 503):
        with s.answer(call(Models).where(lambda exchange: exchange.operation == "model"), status):
            s.attempt(qualify)
        state = s.items(gateway.qualifications())[-1].state
        s.expect(f"a probe that gets {status} and no version qualifies nothing", state, equals="unknown")
    s.call(qualify)
    s.expect("the new version can qualify, and serves", s.call(given.completion(s)).state, equals="succeeded")


@check("model-gateway.model-upgrade")
def evidence_is_for_one_version(s: Stage) -> None:
    security.allow_all(s)
    subject = given.subject_of(s, given.registration(s, model_version="2"))
    passed, failed = (evaluation.release_evidence(s, subject, task_class=given.ROLE, right=n) for n in (2, 1))
    register = given.registration(s, evidence_id=passed.id, model_version="2")

    for version in ("1", "3"):
        other = register.but(idempotency_key=s.key(), model_version=version)
        s.clause("qualification-not-carried").refused(
            "evidence does not carry over to another version", other, BAD_EVIDENCE
        )
    s.refused("failed evidence is refused", register.but(evidence_id=failed.id), BAD_EVIDENCE)
    s.refused("so is made-up evidence", register.but(evidence_id="made-up"), BAD_EVIDENCE)

    s.expect("none of these is stored", s.items(gateway.qualifications()), equals=[])
    s.expect("its own version takes it", s.call(register).evidence_id, equals=passed.id)
