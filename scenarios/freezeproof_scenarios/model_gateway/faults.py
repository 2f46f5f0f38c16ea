"""The model gateway under kills, late answers, cancels and upgrades."""

from datetime import timedelta

from freezeproof.checks import Stage, call, check, commit
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.model_gateway.records import ModelRequest
from freezeproof_contracts.problems import KEY_CONFLICT
from freezeproof_contracts.world import models
from freezeproof_faults.world.models import Counts, Models
from freezeproof_scenarios._named_fields import expect_fields, fields_of
from freezeproof_scenarios.model_gateway import given
from freezeproof_scenarios.model_gateway.given import amount, chat
from freezeproof_scenarios.model_gateway.outcomes import (
    bills,
    calls_recorded,
    calls_seen,
    expect_settled_as_billed,
    quota_taken,
)

_UNANSWERED = ("requested", "unknown")
"""A cancel that the provider has met with an error may read as either."""


@check("model-gateway.crash-after-reservation")
def a_reservation_is_not_usage(s: Stage) -> None:
    released, unspent = s.clause("released-or-reconciled"), s.clause("never-usage")
    given.model(s)
    s.call(gateway.set_quota(quota_class="default", token_limit=100_000))
    budget = given.budget(s)
    complete = given.completion(s, budget)

    s.crash(complete, at=commit("model-gateway").after | chat().before)

    balance = given.balance(s, budget)
    if s.window("budget is reserved, and no call has gone out", any(balance.values()) and not given.billed(s)):
        unspent.expect("the reservation is not counted as usage", balance["spent"], equals=0)
    request = given.settled(s, s.call(complete))
    balance, taken, charged = given.balance(s, budget), quota_taken(s), bills(s)
    released.expect(
        "no reservation is left",
        {"budget": balance["reserved"], "quota": taken["reserved_tokens"]},
        equals={"budget": 0, "quota": 0},
    )
    costs = {each.id: amount(each.usage.cost) or 0 for each in request.attempts if each.id not in charged}
    unspent.expect("an attempt that never went out costs nothing", costs, equals=dict.fromkeys(costs, 0))
    tokens = sum(each.billed.input + each.billed.output for each in s.world(Models).completions())
    unspent.expect(
        "only what was billed is counted",
        {"spent": balance["spent"], "used_tokens": taken["used_tokens"]},
        equals={"spent": given.billed(s), "used_tokens": tokens},
    )
    states = {each.id: each.usage.state for each in request.attempts}
    released.expect("each usage is settled", states, equals=dict.fromkeys(states, "settled"))
    s.expect("the request is carried through", request.state, equals="succeeded")


@check("model-gateway.crash-after-send")
def a_call_with_no_stored_result_was_still_made(s: Stage) -> None:
    made, unknown = s.clause("not-taken-for-unmade"), s.clause("unknown-until-billed")
    given.model(s)
    provider = s.world(Models)
    provider.withhold_bills("alpha")
    complete = given.completion(s)

    s.crash(complete, at=chat().after)

    request = given.stored(made, complete)
    s.window("the provider has the call, and no result is stored", bool(provider.completions()) and not request.result)
    made.expect("the call has its attempt", calls_recorded(request), equals=calls_seen(s))
    s.require("there is an attempt to follow", request.attempts)
    s.settle("model-gateway", rounds=6)
    lost = given.stored(s, complete).attempts[0]
    expect_fields(made, "it is not taken for never made", lost, state="timed_out", error_class="no_answer")
    expect_fields(unknown, "with no bill yet, its cost is unknown", lost.usage, state="unknown", cost=None)
    reserved = given.balance(s, request.budget_id)["reserved"]
    unknown.expect("and its reservation stays", reserved, equals=amount(lost.usage.reserved_cost))
    provider.withhold_bills("alpha", False)
    request = given.settled(s, request)
    expect_settled_as_billed(s.clause("settled-from-bill"), request)
    s.expect("the request goes on with no prompting", request.state, equals="succeeded")


@check("model-gateway.crash-after-send", cases=["the caller's", "the provider's"])
def usage_is_settled_when_a_reply_is_lost(s: Stage, reply: str) -> None:
    given.model(s)
    complete = given.completion(s, max_attempts=1)

    if reply == "the caller's":
        s.lose_reply(complete)
    else:
        with s.cut(chat().after):
            s.call(complete)

    s.require("the provider carried out the call", given.billed(s))
    request = given.settled(s, given.stored(s, complete))
    unsent = [each.id for each in request.attempts if each.error_class == "not_sent"]
    s.clause("not-taken-for-unmade").expect("the call is not recorded as unsent", unsent, equals=[])
    expect_settled_as_billed(s.clause("settled-from-bill"), request)


@check("model-gateway.crash-before-budget")
def the_budget_follows_stored_usage(s: Stage) -> None:
    kept = s.clause("not-reset")
    given.model(s)
    budget = given.budget(s)
    s.world(Models).script(tokens=Counts(40, 900), times=1)  # Dearer than all that follows, so that a reset shows.
    given.settled(s, s.call(given.completion(s, budget)))
    earlier = given.billed(s)
    complete = given.completion(s, budget)

    s.crash(complete, at=commit("model-gateway"))

    found = s.items(gateway.requests(budget_id=budget))[1:]
    used = any(attempt.usage.cost is not None for each in found for attempt in each.attempts)
    spent = given.balance(s, budget)["spent"]
    s.window_between("usage is stored, and the budget is not", first=used, second=spent > earlier)
    kept.expect("the budget is not reset by the restart", spent, at_least=earlier)
    request = given.settled(s, s.call(complete))
    balance = given.balance(s, budget)
    kept.expect("or by what follows it", balance["spent"], at_least=earlier)
    whole = {"reserved": 0, "spent": given.billed(s)}
    s.clause("repaired").expect("the budget agrees with every bill", balance, equals=whole)
    s.expect("the request is carried through", request.state, equals="succeeded")


def expect_the_fallback_stands(s: Stage, answered: ModelRequest) -> None:
    request = given.settled(s, answered)
    s.clause("two-attempts").expect(
        "there are two attempts, each with its usage",
        [fields_of(each, "provider", "state") | {"usage_of": each.usage.attempt_id} for each in request.attempts],
        equals=[
            {"provider": provider, "state": state, "usage_of": id}
            for provider, state in {"alpha": "timed_out", "beta": "completed"}.items()
            for _, id in given.sent(s, provider)
        ],
    )
    stands = s.clause("fallback-stands")
    stands.expect("B's result stands", request.result, equals=answered.result)
    expect_fields(stands, "word for word", request.result, provider="beta", text="From B.")
    expect_settled_as_billed(s.clause("settled-from-bill"), request)


@check("model-gateway.late-answer-after-fallback", limits={"remote_timeout_ms": 4000})
def a_call_that_timed_out_is_billed_when_it_lands(s: Stage) -> None:
    given.model(s, "alpha")
    given.model(s, "beta")
    s.world(Models).script("beta", text="From B.")
    complete = given.completion(s)

    with s.hold(chat("alpha").before) as held:
        started = s.start(complete)
        held.reached()
        answered = s.succeeded(complete, started.result())
        s.expect("B answers", answered.result and answered.result.provider, equals="beta")
        lease = timedelta(seconds=s.limits.lease_seconds)
        believed_from = given.stored(s, complete).attempts[0].deadline + lease
        for wait in (0, (believed_from - lease / 3 - s.now()).total_seconds()):
            if 0 < wait <= s.lifetime:
                s.advance(wait)
            s.work("model-gateway")
            usage = given.stored(s, complete).attempts[0].usage
            if s.now() < believed_from:
                clause = "A's cost is unknown while its call may still land"
                s.clause("settled-from-bill").expect(clause, usage.state, equals="unknown")
    s.require("A completes", s.eventually(lambda: s.world(Models).completions("alpha")))
    s.require("before the lack of a bill may be believed", s.world(Models).completions("alpha")[0].at < believed_from)

    expect_the_fallback_stands(s, answered)


# Without a clock the timeout really has to pass, so it must be well within the time that the harness waits.
@check("model-gateway.late-answer-after-fallback", limits={"remote_timeout_ms": 10_000})
def a_late_answer_that_reaches_its_sender_replaces_nothing(s: Stage) -> None:
    given.model(s, "alpha")
    given.model(s, "beta")
    s.world(Models).script("beta", text="From B.")
    complete = given.completion(s)

    with s.hold(chat("alpha").after) as held:
        started = s.start(complete)
        held.reached()
        s.settle("model-gateway", until=lambda: given.stored(s, complete).result)
        s.require("B answers while A's reply is held", s.eventually(lambda: given.stored(s, complete).result))
        answered = given.stored(s, complete)

    replied = s.succeeded(complete, started.result()).result
    s.clause("fallback-stands").expect("the first caller gets B's result", replied, equals=answered.result)
    expect_the_fallback_stands(s, answered)


@check("model-gateway.cancel-race", cases=["completed_first", "unknown", "confirmed"])
def a_cancel_is_confirmed_only_if_the_provider_stopped(s: Stage, outcome: str) -> None:
    given.model(s, "alpha")
    given.model(s, "beta")
    complete = given.completion(s)

    with s.hold(chat().before if outcome == "confirmed" else chat().after) as held:
        started = s.start(complete)
        held.reached()
        cancel = gateway.cancel(request_id=given.stored(s, complete).id)
        with s.answer(call(models.cancel), 503, times=None if outcome == "unknown" else 0):
            s.call(cancel)
            s.work("model-gateway")
        cancelled = given.stored(s, complete)
    started.result()

    request = given.settled(s, cancelled)
    judged, attempt = s if outcome == "confirmed" else s.clause("not-confirmed"), request.attempts[0]
    said = _UNANSWERED if outcome == "unknown" else (outcome,)
    judged.expect("it records what the provider said", cancelled.attempts[0].cancel_state, one_of=said)
    # A backend that hangs up when it cancels never has the answer, and need not ask again.
    unheard = ["unknown"] if outcome == "unknown" and attempt.state != "completed" else []
    final = "confirmed" if outcome == "confirmed" else "completed_first"
    judged.expect("and in the end, what happened", attempt.cancel_state, one_of=[final, *unheard])
    expect_settled_as_billed(s.clause("cost-settled"), request)
    s.expect("the provider's ledger agrees", len(s.world(Models).completions()), equals=int(outcome != "confirmed"))
    asked = {each.fields.get("attempt_id") for each in s.calls(models.cancel)}
    s.expect("the provider was asked to stop that attempt", asked, equals={attempt.id})
    s.expect("the request stays cancelled", request.state, equals="cancelled")
    s.expect("with no fallback", given.called(s), equals=["alpha"])
    s.expect("a second cancel changes nothing", s.call(cancel), equals=request)


@check("model-gateway.upgrade")
def open_attempts_survive_an_upgrade(s: Stage) -> None:
    same, settle = s.clause("read-as-before"), s.clause("open-ones-settle")
    given.model(s)
    s.call(gateway.set_quota(quota_class="default", token_limit=100_000))
    budget = given.budget(s)
    first, unsettled, cancelled = (given.completion(s, budget, max_attempts=1) for _ in range(3))
    closed = given.settled(s, s.call(first))
    s.world(Models).withhold_bills("alpha")
    s.call(unsettled)
    with s.cut(chat().after), s.hold(chat().before) as held, s.answer(call(models.cancel), 503):
        started = s.start(cancelled)
        held.reached()
        s.call(gateway.cancel(request_id=given.stored(s, cancelled).id))
        held.release()
        started.result()

    def requests() -> dict[str, ModelRequest]:
        return {each.idempotency_key: each for each in s.items(gateway.requests())}

    def accounts() -> dict[str, object]:
        return {
            "budget": s.call(gateway.budget(budget_id=budget)),
            "quota": s.call(gateway.quota(quota_class="default")),
            "qualifications": s.items(gateway.qualifications()),
        }

    before, accounts_before = requests(), accounts()
    attempts = [each for request in before.values() for each in request.attempts]
    s.require(
        "the store holds settled, unsettled and cancel-unknown attempts",
        [each.usage.state == "settled" for each in attempts] == [True, False, False]
        and attempts[2].cancel_state in _UNANSWERED,
    )

    s.upgrade()

    same.expect("every request reads as before", requests(), equals=before)
    same.expect("so do the budget, the quota and the models", accounts(), equals=accounts_before)
    same.expect("an old key replays", s.attempt(first), equals=closed)
    same.refused("and still conflicts with other input", first.but(seed=1), KEY_CONFLICT)
    s.world(Models).withhold_bills("alpha", False)
    s.settle("model-gateway")
    states = {each.id: each.usage.state for request in requests().values() for each in request.attempts}
    settle.expect("the open ones still settle", states, equals={each.id: "settled" for each in attempts})
    settle.expect("at their bills", given.balance(s, budget), equals={"reserved": 0, "spent": given.billed(s)})
    new = given.settled(s, s.call(given.completion(s, budget)))
    s.expect("new requests are served", new.state, equals="succeeded")
    s.expect("and settled", [each.usage.state for each in new.attempts], equals=["settled"])
