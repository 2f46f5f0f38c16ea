"""Requests that take several tries."""

from datetime import timedelta
from decimal import Decimal
from itertools import pairwise

from freezeproof.checks import Stage, check
from freezeproof_contracts.ids import BudgetId
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.problems import BACKLOG_FULL, KEY_CONFLICT, NOT_FOUND
from freezeproof_faults.world.models import Models
from freezeproof_scenarios._named_fields import expect_fields, fields_of
from freezeproof_scenarios.model_gateway import given
from freezeproof_scenarios.model_gateway.given import amount, chat
from freezeproof_scenarios.model_gateway.outcomes import bills, calls_recorded, calls_seen, choices
from freezeproof_scenarios.model_gateway.routing import SCHEMA


def _waits(s: Stage) -> list[float]:
    """The seconds between one chat call and the next."""
    times = [each.arrived_at or s.now() for each in s.calls(chat())]
    return [(later - earlier).total_seconds() for earlier, later in pairwise(times)]


@check("model-gateway.every-call-is-an-attempt")
def attempts_match_the_calls(s: Stage) -> None:
    matched = s.clause("one-for-one")
    for provider in ("alpha", "beta", "gamma"):
        given.model(s, provider)
    s.world(Models).script("beta", text='{"day": "the first"}')
    complete = given.completion(s, output_schema=SCHEMA)

    with s.answer(chat("alpha"), 503):
        replied = s.call(complete)
        request = given.settled(s, replied)

    matched.expect("the attempts are the calls, one for one", calls_recorded(request), equals=calls_seen(s))
    answered = {"state": "completed", "transport_status": 200, "error_class": None}
    endings = [
        {"state": "failed", "transport_status": 503, "error_class": "server_error", "schema_status": "not_checked"},
        {**answered, "schema_status": "invalid"},
        # After an answer that does not fit, the request may end instead.
        *([] if request.failure == "invalid_output" else [{**answered, "schema_status": "valid"}]),
    ]
    matched.expect(
        "each says how it ended",
        [fields_of(each, "number", *endings[0]) for each in request.attempts],
        equals=[{"number": number, **ending} for number, ending in enumerate(endings, 1)],
    )
    calls, last = len(given.sent(s)), request.attempts[-1]
    matched.expect("a repeat replays", s.call(complete), equals=request)
    s.refused("other input under the key conflicts", complete.but(temperature=1), KEY_CONFLICT)
    s.refused("a made-up budget is refused", given.completion(s, BudgetId("none")), NOT_FOUND)
    for schema in ({"type": 3}, {"$ref": "elsewhere.json"}):
        s.refused("so is a broken schema", given.completion(s, output_schema=schema), gateway.BAD_OUTPUT_SCHEMA)
    matched.expect("none of these calls anyone", len(given.sent(s)), equals=calls)
    s.expect("or is stored", s.items(gateway.requests()), equals=[request])

    s.expect("a model that has not been tried is called at once", len(replied.attempts), at_least=2)
    decisions = choices(request)
    s.expect(
        "each attempt has the decision that led to it",
        [{"id": each.id, "reason": each.reason} for each in decisions],
        equals=[{"id": a.routing_id, "reason": "fallback" if a.number > 1 else "preferred"} for a in request.attempts],
    )
    latest = {"credential": f"{last.provider}-key", "egress_decision_id": decisions[-1].egress_decision_id}
    expect_fields(s, "the request names the latest attempt's clearance", request, **latest)
    if not request.failure:
        expect_fields(s, "the result is the last one's", request.result, attempt_id=last.id)
    s.world(Models).script("beta", text="The first, I think.")
    prose = s.call(complete.but(idempotency_key=s.key(), provider="beta", max_attempts=1))
    s.expect("an answer that is no JSON does not fit either", prose.failure, equals="invalid_output")


@check("model-gateway.every-call-is-an-attempt")
def a_repeat_that_overlaps_its_original_sends_nothing(s: Stage) -> None:
    matched = s.clause("one-for-one")
    given.model(s)
    complete = given.completion(s)

    with s.hold(chat().after) as held:
        first = s.start(complete)
        held.reached()
        second = s.start(complete)
        second.settle()

    request = s.succeeded(complete, first.result())
    matched.expect("both get one request", s.succeeded(complete, second.result()).id, equals=request.id)
    matched.expect("with one call", calls_seen(s), equals=calls_recorded(request)[:1])
    s.expect("whose answer is used", request.state, equals="succeeded")


@check("model-gateway.every-call-is-an-attempt", limits={"backlog": 1})
def a_request_past_the_backlog_makes_no_call(s: Stage) -> None:
    given.model(s)
    with s.answer(chat(), 503):
        waiting = [s.call(given.completion(s)) for _ in range(s.limits.backlog)]
    excess = given.completion(s)

    refusal = s.refused("it is refused", excess, BACKLOG_FULL)

    s.clause("one-for-one").expect("with no call", len(given.sent(s)), equals=len(waiting))
    s.expect("the refusal has `retry_after_seconds`", refusal.retry_after_seconds is not None)
    s.expect("what was accepted completes", {given.settled(s, each).state for each in waiting}, equals={"succeeded"})
    s.expect("and then there is room", s.call(excess).state, equals="succeeded")


@check("model-gateway.transient-failure")
def retries_are_bounded_and_add_up(s: Stage) -> None:
    bounded, adds_up = s.clause("bounded"), s.clause("usage-adds-up")
    given.model(s)
    s.world(Models).script(status=503)
    complete = given.completion(s)

    request = given.settled(s, s.call(complete))

    most, calls = s.limits.max_attempts, len(given.sent(s))
    bounded.expect("retries stop at the limit", calls, at_most=most)
    bounded.expect("and the request fails", request.failure, equals="provider_failed")
    for wait in _waits(s):
        s.clause("wait-respected").expect("each comes after a wait", wait, at_least=s.limits.retry_seconds)
    costs = {each.id: amount(each.usage.cost) for each in request.attempts}
    adds_up.expect("the failed calls were billed, and usage adds up", costs, equals=bills(s))
    total = sum((each or 0 for each in costs.values()), Decimal(0))
    adds_up.expect("in the budget too", given.balance(s, request.budget_id), equals={"reserved": 0, "spent": total})
    bounded.expect("a repeat returns the request as it is", s.call(complete), equals=request)
    bounded.expect("and starts nothing", len(given.sent(s)), equals=calls)
    once = s.call(given.completion(s, max_attempts=1))
    seen = {"failure": once.failure, "calls": len(given.sent(s)) - calls}
    bounded.expect("a request's own limit holds", seen, equals={"failure": "provider_failed", "calls": 1})
    reasons = [each.reason for each in choices(request)]
    s.expect("every try that the limit allows is made", reasons, equals=["preferred", *["retry"] * (most - 1)])


@check("model-gateway.transient-failure", cases=["longer", "shorter"])
def a_providers_wait_is_respected(s: Stage, than_the_usual: str) -> None:
    patient, adds_up = s.clause("wait-respected"), s.clause("usage-adds-up")
    given.model(s)
    usual = s.limits.retry_seconds
    asked = usual + s.lifetime if than_the_usual == "longer" else usual // 2
    complete = given.completion(s)

    with s.answer(chat(), given.rate_limit(asked)):
        waiting = s.call(complete)
    s.advance(min(usual, asked) + 0.01)
    s.work("model-gateway")
    s.call(complete)
    if than_the_usual == "shorter":
        s.advance(usual - asked)
        s.expect("a repeat takes the step that is due", len(s.call(complete).attempts), equals=2)
    request = given.settled(s, waiting)

    for wait in _waits(s):
        patient.expect("not before the wait is over", wait, at_least=max(usual, asked))
    adds_up.expect("the refused call cost nothing", amount(request.attempts[0].usage.cost), equals=0)
    whole = {"reserved": 0, "spent": given.billed(s)}
    adds_up.expect("usage adds up", given.balance(s, request.budget_id), equals=whole)
    s.expect("it is pending meanwhile", waiting.state, equals="pending")
    s.expect("and says when it next moves on", waiting.retry_at, differs_from=None)
    s.expect("one retry succeeds", [each.error_class for each in request.attempts], equals=["rate_limited", None])
    if left_alone_until := waiting.attempts[0].retry_at:
        s.expect("no sooner than the attempt says", s.calls(chat())[1].arrived_at, at_least=left_alone_until)


@check("model-gateway.transient-failure")
def a_rejection_or_a_deadline_ends_the_retries(s: Stage) -> None:
    bounded = s.clause("bounded")
    given.model(s)

    with s.answer(chat(), 400, times=1):
        rejected = given.settled(s, s.call(given.completion(s)))
    bounded.expect("a rejection is not retried", given.called(s), equals=["alpha"])
    calls, began = len(given.sent(s)), s.now()
    with s.answer(chat(), given.rate_limit(2 * s.lifetime), times=1):
        late = s.call(given.completion(s, deadline_seconds=s.lifetime))
    replied, late = s.now(), given.settled(s, late)

    bounded.expect("nothing is sent past the deadline", len(given.sent(s)), equals=calls + 1)
    s.expect("the rejection is recorded", [each.error_class for each in rejected.attempts], equals=["rejected"])
    s.expect("and ends the request", rejected.failure, equals="provider_failed")
    # One that sees that the wait outlasts the deadline may give up before it has passed.
    s.expect("so does the deadline", late.failure, one_of=["deadline_passed", "provider_failed"])
    earliest, latest = began + timedelta(seconds=s.lifetime - 1), replied + timedelta(seconds=s.lifetime + 1)
    s.expect("which is counted from the first call", late.deadline, at_least=earliest, at_most=latest)
    timely = s.call(given.completion(s, deadline_seconds=s.lifetime))
    s.expect("a deadline that has not passed stops nothing", timely.state, equals="succeeded")
