"""Which model is called, and the record of why."""

from typing import Any

from freezeproof.checks import Stage, check
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.model_gateway.operations import Message
from freezeproof_contracts.model_gateway.records import Exclusion, ModelRequest, Price
from freezeproof_contracts.operations import Call
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import Destination
from freezeproof_contracts.world.models import model_name
from freezeproof_faults.world.models import Counts, Models
from freezeproof_faults.world.vault import Vault
from freezeproof_scenarios._moved import moved
from freezeproof_scenarios._named_fields import expect_fields, fields_of
from freezeproof_scenarios.model_gateway import given
from freezeproof_scenarios.model_gateway.given import amount, chat
from freezeproof_scenarios.model_gateway.outcomes import choices, exclusions

SCHEMA = {"type": "object", "required": ["day"], "properties": {"day": {"type": "integer"}}}
_SETTINGS: dict[str, Any] = {"temperature": 0.5, "seed": 0, "output_schema": SCHEMA}
_LABELS: dict[str, Any] = {
    "operation": "summarize",
    "prompt_template_version": "t-3",
    "data_class": "privileged",
    "quality_floor": 50,
    "quota_class": "drafts",
    "run_id": "run-1",
}
_CHAT = [
    Message(role="system", content="Be brief."),
    Message(role="assistant", content="Ask away."),
    Message(role="user", content=given.PROMPT),
]
_MODEL = ("provider", "model", "model_version")


@check("model-gateway.routing-is-explained")
def the_decision_names_what_was_called_and_why(s: Stage) -> None:
    reasoned, reserved = s.clause("names-reason"), s.clause("names-reservation")
    second = given.model(s, "alpha", preference=2)
    first = given.model(s, "beta", preference=1, model_version="7", region="eu", security_class="no_retention")
    weak = given.model(s, "gamma", preference=0, quality=49)
    given.model(s, "delta", preference=0, roles=["judge"])
    s.call(gateway.set_quota(quota_class="drafts", token_limit=100_000))
    complete = given.completion(s, messages=_CHAT, max_output_tokens=300, budget_limit="5", **_SETTINGS, **_LABELS)

    request = s.call(complete)

    counts = {"decisions": len(request.routings), "attempts": len(request.attempts)}
    s.expect("one decision leads to one attempt", counts, equals={"decisions": 1, "attempts": 1})
    decision, attempt = request.routings[0], request.attempts[0]
    s.clause("names-candidates").expect(
        "it names the role's candidates, and why one is out",
        [dict(each) for each in decision.candidates],
        equals=[
            {"qualification_id": each.id, **fields_of(each, *_MODEL), "state": "qualified", "excluded": why}
            for each, why in ((weak, "below_quality_floor"), (first, None), (second, None))
        ],
    )
    expect_fields(s.clause("names-choice"), "it names its choice", decision.chosen, qualification_id=first.id)
    reasoned.expect("and its reason", decision.reason, equals="preferred")
    most = amount(decision.reserved_budget)
    reserved.expect("the reservation covers the longest answer", most, at_least=given.cost(Counts(0, 300)))
    reserved.expect("in tokens too", attempt.usage.reserved_tokens, at_least=300)
    reserved.expect("and is the usage's", amount(attempt.usage.reserved_cost), equals=most)
    level = {"token_limit": 100_000, "reserved_tokens": 0, "used_tokens": 0}
    expect_fields(reserved, "it keeps the quota as it stood", decision.quota, **level)
    chosen = decision.chosen or first
    s.clause("calls-the-chosen").expect(
        "the provider called is the one chosen",
        [fields_of(each, "provider", "model", "attempt_id") for each in s.world(Models).completions()],
        equals=[
            {
                "provider": chosen.provider,
                "model": model_name(chosen.model, chosen.model_version),
                "attempt_id": attempt.id,
            }
        ],
    )
    with s.answer(chat("beta"), 503):
        fallen_back = s.call(complete.but(idempotency_key=s.key()))
    reasons = [each.reason for each in choices(fallen_back)]
    reasoned.expect("a fallback is called one", reasons, equals=["preferred", "fallback"])

    expect_fields(
        s,
        "the attempt points back",
        attempt,
        routing_id=decision.id,
        request_id=request.id,
        **fields_of(first, *_MODEL),
    )
    s.expect("and so does the decision", decision.request_id, equals=request.id)
    _expect_cleared(s, request)
    _expect_passed_on(s, complete, request)


def _expect_cleared(s: Stage, request: ModelRequest) -> None:
    decision = request.routings[0]
    s.expect("it names its security decisions", bool(decision.egress_decision_id and decision.secret_lease_id))
    assert decision.egress_decision_id and decision.secret_lease_id
    egress = s.call(security.egress_decision(egress_decision_id=decision.egress_decision_id))
    expect_fields(
        s,
        "the egress decision is for this data, principal and epoch",
        egress,
        id=request.egress_decision_id,
        data_class="privileged",
        principal=s.principal,
        epoch=decision.security_epoch,
    )
    place = Destination(provider="beta", region="eu", processing_class="no_retention")
    s.expect("and this place", place, one_of=egress.allowed)
    lease = s.call(security.secret_lease(lease_id=decision.secret_lease_id))
    expect_fields(s, "the lease is of the model's credential", lease, credential="beta-key", principal=s.principal)
    s.expect("whose secret was sent", s.world(Models).completions()[0].secret == s.world(Vault).secret("beta-key"))


def _expect_passed_on(s: Stage, complete: Call[ModelRequest], request: ModelRequest) -> None:
    seen, attempt = s.world(Models).completions()[0], request.attempts[0]
    expect_fields(s, "the provider got what was asked", seen, max_tokens=300, **_SETTINGS)
    s.expect(
        "in the same turns",
        [each["role"] for each in s.calls(chat())[0].fields["messages"]],
        equals=[each.role for each in _CHAT],
    )
    s.expect("and words", seen.prompt, equals="\n".join(each.content for each in _CHAT))
    answer = {"attempt_id": attempt.id, "text": seen.text, "output": {"day": 1}, "result_hash": attempt.result_hash}
    expect_fields(s, "the result is its answer", request.result, **answer, **fields_of(attempt, *_MODEL), cached=False)
    expect_fields(s, "the attempt has the provider's id", attempt, provider_request_id=seen.id, schema_status="valid")
    asked = {name: complete.payload()[name] for name in ("idempotency_key", "role", "budget_id")} | _LABELS
    expect_fields(
        s,
        "the request keeps what was asked",
        request,
        **asked,
        principal=s.principal,
        credential="beta-key",
        deadline=None,
    )
    hashes = {
        gateway.REQUEST_HASH: request.request_hash,
        gateway.INPUT_HASH: request.input_hash,
        gateway.OUTPUT_SCHEMA_HASH: request.output_schema_hash,
        gateway.GENERATION_HASH: request.generation_config_hash,
    }
    for spec, stored in hashes.items():
        s.expect(f"its {spec.name} hash is as published", spec.matches(stored or "", complete.request))


@check("model-gateway.routing-is-explained")
def a_model_that_does_not_fit_is_passed_over(s: Stage) -> None:
    given.model(s, "plain", structured_output=False, tool_support=True)
    given.model(s, "toolless")
    given.model(s, "short", tool_support=True, context_limit=1024)
    given.model(s, "foreign", tool_support=True, price=Price(currency="EUR", input="1", output="1"))
    given.model(s, "lapsed", tool_support=True, valid_seconds=s.lifetime)
    s.call(gateway.disable(qualification_id=given.model(s, "disabled", tool_support=True).id))
    s.call(gateway.restrict(qualification_id=given.model(s, "restricted", tool_support=True, model="rare").id))
    s.advance(s.lifetime + 1)
    complete = given.completion(s, output_schema=SCHEMA, needs_tools=True)

    request = s.call(complete)

    s.clause("calls-the-chosen").expect("with none eligible, none is called", given.called(s), equals=[])
    s.expect("the request fails", request.failure, equals="no_qualified_model")
    s.expect("by one decision", len(request.routings), equals=1)
    decision = request.routings[0]
    whys = dict.fromkeys(("plain", "toolless", "short"), "unsupported") | {"foreign": "other_currency"}
    whys |= dict.fromkeys(("lapsed", "disabled", "restricted"), "not_qualified")
    s.clause("names-candidates").expect(
        "and says why of each",
        [fields_of(each, "provider", "excluded") for each in decision.candidates],
        equals=[{"provider": provider, "excluded": why} for provider, why in whys.items()],
    )
    s.clause("names-reservation").expect("nothing is reserved", amount(decision.reserved_budget), equals=0)
    s.expect(
        "it keeps their states", [each.state for each in decision.candidates[-2:]], equals=["disabled", "restricted"]
    )

    short = given.completion(s, provider="short", max_output_tokens=100)
    unfit = {
        "a restricted model, by its provider alone": given.completion(s, provider="restricted"),
        "another version": given.completion(s, model_version="2"),
        "a prompt past the context limit": given.completion(
            s, prompt="rent " * 2000, provider="short", max_output_tokens=1
        ),
    }
    failures = {what: s.call(each).failure for what, each in unfit.items()}
    s.expect("no model serves these", failures, equals=dict.fromkeys(unfit, "no_qualified_model"))
    s.call(complete.but(idempotency_key=s.key(), model="rare", model_version="1"))
    s.call(complete.but(idempotency_key=s.key(), needs_tools=False))
    plain = s.call(complete.but(idempotency_key=s.key(), output_schema=None))
    s.call(short)
    euros = s.call(gateway.open_budget(idempotency_key=s.key(), limit="10", currency="EUR"))
    foreign = s.call(given.completion(s, euros.id))
    served = ["restricted", "toolless", "plain", "short", "foreign"]
    s.expect("each serves a request that it fits", given.called(s), equals=served)
    s.expect("in its own currency", foreign.attempts[0].usage.currency, equals="EUR")
    s.expect("with no schema, nothing is checked", plain.attempts[0].schema_status, equals="not_checked")


@check("model-gateway.unequal-fallback")
def a_weaker_fallback_is_not_called(s: Stage) -> None:
    given.model(s, "alpha", quality=90)
    given.model(s, "beta", quality=79)

    with s.answer(chat("alpha"), 503):
        request = given.settled(s, s.call(given.completion(s, quality_floor=80)))

        s.clause("not-called").expect("the fallback gets nothing", set(given.called(s)), equals={"alpha"})
        s.expect("the request fails instead", request.failure, equals="provider_failed")
        s.expect("and says why", exclusions(request, "beta"), equals={Exclusion.BELOW_QUALITY_FLOOR})
        content = s.call(given.completion(s, quality_floor=79)).result
    s.expect("it does serve a floor that it meets", content and content.provider, equals="beta")


__getattr__ = moved(
    __name__,
    attempts_match_the_calls="retrying",
    a_repeat_that_overlaps_its_original_sends_nothing="retrying",
    a_request_past_the_backlog_makes_no_call="retrying",
    retries_are_bounded_and_add_up="retrying",
    a_providers_wait_is_respected="retrying",
    a_rejection_or_a_deadline_ends_the_retries="retrying",
)
