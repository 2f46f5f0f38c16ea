"""What a call cost: counts that are left out, prices that change, and bills that differ."""

from freezeproof.checks import Stage, call, check
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.model_gateway.records import ModelRequest, Price, Tokens, UsageReceipt
from freezeproof_contracts.problems import KEY_CONFLICT, NOT_FOUND
from freezeproof_contracts.world import models
from freezeproof_faults.world.models import Counts, Models, TokenClass
from freezeproof_scenarios._named_fields import expect_fields, fields_of
from freezeproof_scenarios.domain import given as domain
from freezeproof_scenarios.model_gateway import given
from freezeproof_scenarios.model_gateway.given import amount, chat
from freezeproof_scenarios.model_gateway.outcomes import quota_taken

USED = Counts(input=31, output=17, cached=7, reasoning=5)
_OMISSIONS: dict[str, tuple[TokenClass, ...]] = {
    "details": ("cached", "reasoning"),
    "input": ("input", "cached"),
    "output": ("output",),
    "all": ("input", "output", "cached", "reasoning"),
}


def _amounts(usage: UsageReceipt, *names: str) -> dict[str, object]:
    return {name: amount(getattr(usage, name)) for name in names}


@check("model-gateway.unknown-is-not-zero", cases=_OMISSIONS)
def an_omitted_count_is_unknown(s: Stage, omitted: tuple[TokenClass, ...]) -> None:
    unknown = s.clause("stored-as-unknown")
    given.model(s)
    s.call(gateway.set_quota(quota_class="default", token_limit=100_000))
    s.world(Models).script(tokens=USED, omit=omitted)

    request = s.call(given.completion(s))

    s.expect("the answer is used", request.state, equals="succeeded")
    usage, as_zero = request.attempts[0].usage, given.cost(Counts(**vars(USED) | dict.fromkeys(omitted, 0)))
    used = {"reserved_tokens": 0, "used_tokens": USED.input + USED.output}
    unknown.expect("what was omitted is unknown", dict(usage.tokens), equals=vars(USED) | dict.fromkeys(omitted))
    if {"input", "output"} & set(omitted):
        unknown.expect("the usage says how sure it is", usage.state, equals="estimated")
        unknown.expect(
            "and is not priced as if it were zero", amount(usage.cost), at_least=as_zero, differs_from=as_zero
        )
        held = {"reserved_tokens": usage.reserved_tokens, "used_tokens": 0}
        unknown.expect("its share of the quota stays reserved", quota_taken(s), equals=held)
        partly_reported = ["provider_reported"] if usage.tokens != Tokens() else []
        s.expect("it says where its figures come from", usage.source, one_of=["estimate", *partly_reported])
    else:
        expect_fields(s, "with input and output, it is reported", usage, state="reported", source="provider_reported")
        priced = _amounts(usage, "cost", "reported_cost")
        s.expect(
            "input that is not known to be cached has the full price", priced, equals=dict.fromkeys(priced, as_zero)
        )
        s.expect("and its tokens count as used", quota_taken(s), equals=used)
    usage = given.settled(s, request).attempts[0].usage
    expect_fields(s, "the bill fills the gap, undisputed", usage, tokens=Tokens(**vars(USED)), dispute="none")
    priced = _amounts(usage, "cost", "billed_cost")
    s.expect("exactly", priced, equals=dict.fromkeys(priced, given.cost(USED)))
    s.expect("in the budget", given.balance(s, request.budget_id), equals={"reserved": 0, "spent": given.cost(USED)})
    s.expect("and in the quota", quota_taken(s), equals=used)


@check("model-gateway.unknown-is-not-zero")
def a_zero_is_not_unknown(s: Stage) -> None:
    given.model(s)
    s.world(Models).script(tokens=Counts(input=9, output=0), text="")

    request = s.call(given.completion(s))

    s.expect("an empty answer is an answer", request.result and request.result.text, equals="")
    usage, zeros = request.attempts[0].usage, Tokens(input=9, output=0, cached=0, reasoning=0)
    expect_fields(s, "a reported zero stays zero", usage, tokens=zeros, state="reported")
    s.expect("and is priced so", amount(usage.cost), equals=given.cost(Counts(9, 0)))
    s.world(Models).script(tokens=Counts(input=0, output=9))
    s.expect(
        "so it is with no input",
        amount(s.call(given.completion(s)).attempts[0].usage.cost),
        equals=given.cost(Counts(0, 9)),
    )


@check("model-gateway.unknown-is-not-zero")
def an_answer_that_cannot_be_read_has_an_unknown_cost(s: Stage) -> None:
    unknown = s.clause("stored-as-unknown")
    given.model(s)
    s.world(Models).withhold_bills("alpha")

    with s.answer(chat().after, 200):
        request = s.call(given.completion(s, max_attempts=1))
    s.work("model-gateway")

    attempt = s.call(gateway.request(request_id=request.id)).attempts[0]
    expect_fields(
        unknown, "its usage is unknown while the bill is pending", attempt.usage, state="unknown", tokens=Tokens()
    )
    held = {"reserved": amount(attempt.usage.reserved_cost), "spent": 0}
    unknown.expect("so its reservation stays", given.balance(s, request.budget_id), equals=held)
    expect_fields(s, "the attempt failed", attempt, state="failed", error_class="malformed", transport_status=200)
    s.world(Models).withhold_bills("alpha", False)
    s.expect("until the bill comes", amount(given.settled(s, request).attempts[0].usage.cost), equals=given.billed(s))


@check("model-gateway.price-change")
def costs_keep_the_price_of_their_day(s: Stage) -> None:
    stays = s.clause("costs-stay")
    given.model(s)
    s.call(given.registration(s, "beta"))
    s.call(given.registration(s, model="other"))  # Each model numbers its own prices.
    s.world(Models).script(tokens=USED)
    budget = given.budget(s)
    closed = given.settled(s, s.call(given.completion(s, budget)))
    s.require("a cost is settled before the change", [each.usage.state for each in closed.attempts] == ["settled"])
    still_open = s.call(given.completion(s, budget))
    dearer = Price(input="7.7", output="21.000001")
    changing = gateway.set_price(idempotency_key=s.key(), provider="alpha", model="writer", price=dearer)

    price = s.call(changing)

    def priced(request: ModelRequest) -> dict[str, object]:
        usage = given.settled(s, request).attempts[0].usage
        return _amounts(usage, "cost") | fields_of(usage, "price_version_id", "currency")

    later = priced(s.call(given.completion(s, budget)))
    old = {"cost": given.cost(USED), "price_version_id": closed.attempts[0].usage.price_version_id, "currency": "USD"}
    stays.expect(
        "a settled cost stays as it was", given.settled(s, closed).attempts[0].usage, equals=closed.attempts[0].usage
    )
    stays.expect("an open one settles at its own price", priced(still_open), equals=old)
    total = 2 * given.cost(USED) + given.cost(USED, dearer)
    s.expect(
        "a new one has the new price",
        later,
        equals=old | {"cost": given.cost(USED, dearer), "price_version_id": price.id},
    )
    stays.expect("the budget is their sum", given.balance(s, budget), equals={"reserved": 0, "spent": total})
    expect_fields(s, "the price is the next version", price, provider="alpha", model="writer", number=2, price=dearer)
    s.expect("a repeat makes no other", s.call(changing), equals=price)
    s.refused("a version cannot be edited", changing.but(price=given.PRICE), KEY_CONFLICT)
    s.refused("an unknown model has no price", changing.but(idempotency_key=s.key(), model="none"), NOT_FOUND)
    s.call(given.registration(s, model_version="2"))
    s.expect("a registration's price is a version too", s.call(changing.but(idempotency_key=s.key())).number, equals=4)


def _after_one_reading(s: Stage, request: ModelRequest) -> UsageReceipt:
    readings = len(s.calls(models.bill))
    with s.answer(call(models.bill).before, 503, skip=1):
        s.settle("model-gateway", until=lambda: len(s.calls(models.bill)) > readings)
        return s.call(gateway.request(request_id=request.id)).attempts[0].usage


@check(
    "model-gateway.settlement-mismatch",
    cases={
        "more": [Counts(31, 900, 7, 5)],
        "less": [Counts(20, 17, 7, 5)],
        "revised": [Counts(31, 17, 0, 5), Counts(31, 17, 31, 5)],
    },
)
def a_bill_that_differs_is_disputed_and_then_settled(s: Stage, readings: list[Counts]) -> None:
    disputed, settled, untouched = map(s.clause, ("disputed", "settled", "domain-untouched"))
    matter = domain.matter(s)
    domain.document(s, matter)
    facts = domain.facts(s, matter)
    given.model(s)
    s.call(gateway.set_quota(quota_class="default", token_limit=100_000))
    s.world(Models).script(tokens=USED, billed=readings[0])
    request = s.call(given.completion(s, matter_id=matter))
    s.expect("the report is charged at first", given.balance(s, request.budget_id)["spent"], equals=given.cost(USED))

    for billed in readings:
        s.world(Models).correct_bill(request.attempts[0].id, billed)
        usage = _after_one_reading(s, request)
        figures = {"reported_cost": given.cost(USED), "billed_cost": given.cost(billed)}
        expect_fields(disputed, "usage is disputed", usage, state="disputed", dispute="open")
        disputed.expect("with both figures", _amounts(usage, *figures), equals=figures)

    after = given.settled(s, request)
    usage, figures["cost"] = after.attempts[0].usage, given.cost(billed)
    expect_fields(settled, "then settled", usage, state="settled", tokens=Tokens(**vars(billed)))
    settled.expect("at the bill, keeping the report", _amounts(usage, *figures), equals=figures)
    corrected = {"reserved": 0, "spent": given.cost(billed)}
    s.clause("budget-corrected").expect(
        "the budget is corrected", given.balance(s, request.budget_id), equals=corrected
    )
    untouched.expect("the domain is untouched", domain.facts(s, matter), equals=facts)
    untouched.expect(
        "and was not written to", [e.operation for e in s.calls("domain") if e.request.method != "GET"], equals=[]
    )
    s.expect("the dispute is resolved", usage.dispute, equals="resolved")
    used = {"reserved_tokens": 0, "used_tokens": billed.input + billed.output}
    s.expect("the quota is corrected too", quota_taken(s), equals=used)
    s.expect("the result stands", after.result, equals=request.result)
