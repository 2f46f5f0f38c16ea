"""Budgets and quotas that run short."""

from decimal import Decimal

from freezeproof.checks import Stage, call, check, commit
from freezeproof_contracts.ids import RunId
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.model_gateway.records import Exclusion, Failure, Price
from freezeproof_contracts.problems import KEY_CONFLICT
from freezeproof_faults.world.models import Models
from freezeproof_scenarios._moved import moved
from freezeproof_scenarios._named_fields import expect_fields
from freezeproof_scenarios.model_gateway import given
from freezeproof_scenarios.model_gateway.given import amount, chat
from freezeproof_scenarios.model_gateway.outcomes import exclusions, expect_retry_stopped_by, quota_taken
from freezeproof_scenarios.model_gateway.usage import USED


@check("model-gateway.quota-under-contention", cases=["quota", "budget"])
def rivals_cannot_both_reserve_the_last_room(s: Stage, scarce: str) -> None:
    within = s.clause("never-exceeded")
    given.model(s)
    one = s.call(given.completion(s, quota_class="trial")).attempts[0].usage
    budget = given.budget(s, Decimal(one.reserved_cost) if scarce == "budget" else "10")
    s.call(gateway.set_quota(quota_class="default", token_limit=one.reserved_tokens * (1 if scarce == "quota" else 9)))
    rivals = [given.completion(s, budget), given.completion(s, budget)]

    # Both are let go together from their last question to the vault, and the winner's call is kept in flight.
    with s.hold(chat().before, times=None) as in_flight:
        with s.hold(call("vault").after.where(lambda each: each.operation == "read"), times=2) as gated:
            started = [s.start(rivals[0])]
            gated.reached()
            started.append(s.start(rivals[1]))
            s.eventually(lambda: gated.count == 2 or started[1].done)
        s.eventually(lambda: in_flight.count + sum(each.done for each in started) == 2)
        taken, balance = quota_taken(s), given.balance(s, budget)

    held = {"reserved_tokens": one.reserved_tokens, "used_tokens": 0}
    within.expect("one reservation is held, and no more", taken, equals=held)
    within.expect("in the budget too", balance, equals={"reserved": Decimal(one.reserved_cost), "spent": 0})
    requests = [s.succeeded(rival, each.result()) for rival, each in zip(rivals, started, strict=True)]
    within.expect("only one call went out", len(given.sent(s)) - 1, equals=1)
    outcomes = {each.failure or each.state for each in requests}
    within.expect("one is served, and the other is told why not", outcomes, equals={"succeeded", f"{scarce}_exhausted"})
    s.settle("model-gateway")
    used = sum(each.billed.input + each.billed.output for each in s.world(Models).completions()[1:])
    s.expect("the reservation turns into use", quota_taken(s), equals={"reserved_tokens": 0, "used_tokens": used})
    late = s.call(gateway.set_quota(quota_class="trial", token_limit=5))
    expect_fields(
        s, "a quota counts from when it is first set", late, quota_class="trial", token_limit=5, used_tokens=0
    )


@check("model-gateway.quota-under-contention")
def a_reservation_that_is_committing_already_counts(s: Stage) -> None:
    within = s.clause("never-exceeded")
    given.model(s)
    room = s.call(given.completion(s, quota_class="trial")).attempts[0].usage.reserved_tokens
    s.call(gateway.set_quota(quota_class="default", token_limit=room))
    rivals = [given.completion(s), given.completion(s)]

    with s.hold(call("vault").after.where(lambda each: each.operation == "read")) as gated:
        first = s.start(rivals[0])
        gated.reached()
        with s.hold(commit("model-gateway").before) as committing:
            gated.release()
            committing.reached()
            second = s.start(rivals[1])
            second.settle()

    outcomes = {s.succeeded(rival, each.result()).failure for rival, each in zip(rivals, (first, second), strict=True)}
    within.expect("one of the two is served", outcomes, equals={None, "quota_exhausted"})
    used = s.call(gateway.quota(quota_class="default")).used_tokens
    raised = s.call(gateway.set_quota(quota_class="default", token_limit=used + room - 1))
    refused = s.call(given.completion(s))
    within.expect("what was used still counts, to the token", refused.failure, equals="quota_exhausted")
    s.expect("the decision says why", exclusions(refused, "alpha"), equals={Exclusion.OVER_QUOTA})
    expect_fields(s, "a new limit keeps what is used", raised, token_limit=used + room - 1, used_tokens=used)
    s.call(gateway.set_quota(quota_class="default", token_limit=used + room))
    served = s.call(given.completion(s))
    s.expect("one token more makes room", served.state, equals="succeeded")
    level = {"token_limit": used + room, "reserved_tokens": 0, "used_tokens": used}
    expect_fields(s, "its decision keeps the quota as it stood", served.routings[-1].quota, **level)


@check("model-gateway.budget-exhausted", cases=["the budget", "the request's own limit"])
def retries_stop_when_the_money_is_gone(s: Stage, bound: str) -> None:
    stop, kept = s.clause("calls-stop"), s.clause("never-reset")
    given.model(s)
    room = s.call(given.completion(s)).attempts[0].usage.reserved_cost
    s.world(Models).script(status=503, tokens=USED)
    limit, own_limit = (room, None) if bound == "the budget" else ("10", room)
    opening = gateway.open_budget(idempotency_key=s.key(), limit=limit, run_id=RunId("run-1"))
    budget = s.call(opening).id
    complete = given.completion(s, budget, budget_limit=own_limit)

    request = given.settled(s, s.call(complete))

    calls = len(given.sent(s)) - 1
    stop.expect("calls stop", {"attempts": len(request.attempts), "calls": calls}, equals={"attempts": 1, "calls": 1})
    s.kill()
    s.restart()
    spent = calls * given.cost(USED)
    kept.expect("a restart does not reset it", given.balance(s, budget), equals={"reserved": 0, "spent": spent})
    reopened = kept.call(opening)
    kept.expect(
        "opening it again gives the same budget, as it now stands",
        {"id": reopened.id, "limit": amount(reopened.limit), "spent": amount(reopened.spent), "run": reopened.run_id},
        equals={"id": budget, "limit": amount(limit), "spent": spent, "run": "run-1"},
    )
    kept.refused("its limit cannot be raised", opening.but(limit="1000"), KEY_CONFLICT)
    kept.expect("a repeat starts nothing", s.call(complete), equals=request)
    kept.expect("nothing resets it", given.balance(s, budget), equals={"reserved": 0, "spent": spent})
    s.world(Models).script()
    later, left = s.call(given.completion(s, budget)).failure, None if own_limit else "budget_exhausted"
    kept.expect("a new request gets only what is left", later, equals=left)
    expect_retry_stopped_by(s, request, Failure.BUDGET_EXHAUSTED, Exclusion.OVER_BUDGET)
    s.expect("the request keeps its own limit", amount(request.budget_limit), equals=amount(own_limit))


@check("model-gateway.budget-exhausted")
def a_paid_fallback_needs_budget(s: Stage) -> None:
    stop = s.clause("calls-stop")
    given.model(s, "free", price=Price(input="0", output="0"))
    given.model(s, "paid")

    with s.answer(chat("free"), 503):
        request = given.settled(s, s.call(given.completion(s, given.budget(s, "0"))))
        stop.expect("the dearer fallback is not called", set(given.called(s)), equals={"free"})
        served = s.call(given.completion(s))

    s.expect("with money, it is", served.result and served.result.provider, equals="paid")
    s.expect("without, the request fails", request.state, equals="failed")
    s.expect("and says why", exclusions(request, "paid"), equals={Exclusion.OVER_BUDGET})

    # A failed call's cost is unknown, so its reservation counts against the request's own limit.
    given.model(s, "dear", preference=0)
    short_of_two = 2 * Decimal(served.attempts[-1].usage.reserved_cost) - Decimal("1e-12")
    with s.answer(chat("dear") | chat("free"), 503):
        limited = s.call(given.completion(s, budget_limit=f"{short_of_two:.12f}"))
    tried = [each.provider for each in limited.attempts]
    stop.expect("nor is it called while an earlier attempt holds the money", tried, equals=["dear", "free"])


__getattr__ = moved(
    __name__,
    an_omitted_count_is_unknown="usage",
    a_zero_is_not_unknown="usage",
    an_answer_that_cannot_be_read_has_an_unknown_cost="usage",
    costs_keep_the_price_of_their_day="usage",
    a_bill_that_differs_is_disputed_and_then_settled="usage",
)
