"""Each writing operation of the model gateway, killed at every boundary."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any

from freezeproof.checks import Stage, Write, sweep
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.model_gateway.records import Price
from freezeproof_contracts.operations import Call
from freezeproof_faults.world.models import Models
from freezeproof_scenarios._labels import label
from freezeproof_scenarios.model_gateway import given, outages
from freezeproof_scenarios.model_gateway.population import populate
from freezeproof_scenarios.security.given import allow_all


def _on_models(s: Stage, call: Call[Any]) -> Write:
    return Write(call, lambda: s.items(gateway.qualifications()))


def _spending(s: Stage, complete: Call[Any]) -> Callable[[], object]:
    budget = gateway.budget(budget_id=complete.payload()["budget_id"])
    return lambda: {"requests": s.items(gateway.requests()), "budget": s.call(budget)}


def _register_model(s: Stage) -> Write:
    given.model(s)
    return _on_models(s, given.registration(s, model_version="2"))


def _qualify(s: Stage) -> Write:
    allow_all(s)
    model = s.call(given.registration(s))
    return Write(
        gateway.qualify(qualification_id=model.id),
        lambda: s.items(gateway.qualifications()),
        midway=lambda: [(e.state, e.valid_from) for e in s.items(gateway.qualifications())] == [("unknown", None)],
    )


def _restrict(s: Stage) -> Write:
    return _on_models(s, gateway.restrict(qualification_id=given.model(s).id))


def _disable(s: Stage) -> Write:
    return _on_models(s, gateway.disable(qualification_id=given.model(s).id))


def _set_price(s: Stage) -> Write:
    """No read shows prices, but the reply's number tells whether one was stored twice."""
    model, price = s.call(given.registration(s)), Price(input="2", output="8")
    return _on_models(
        s, gateway.set_price(idempotency_key=s.key(), provider=model.provider, model=model.model, price=price)
    )


def _set_quota(s: Stage) -> Write:
    setting = gateway.set_quota(quota_class="default", token_limit=1000)
    s.call(setting)
    return Write(setting.but(token_limit=2000), lambda: s.call(gateway.quota(quota_class="default")))


def _set_share(s: Stage) -> Write:
    named: dict[str, Any] = {"budget_id": given.budget(s), "step_run_id": label(s, "step")}
    s.call(gateway.set_share(**named, limit="1"))
    return Write(gateway.set_share(**named, limit="2"), lambda: s.call(gateway.share(**named)))


def _open_budget(s: Stage) -> Write:
    return Write(gateway.open_budget(idempotency_key=s.key(), limit="10"), tuple)


def _complete(s: Stage) -> Write:
    given.model(s)
    return _asking(s, given.completion(s))


def _embed(s: Stage) -> Write:
    given.embedder(s, dimensions=4)
    return _asking(s, given.embedding(s))


def _asking(s: Stage, complete: Call[Any]) -> Write:
    earlier = len(given.sent(s))
    budget, billed_before = complete.payload()["budget_id"], given.billed(s)

    def is_accounted_for() -> bool:
        request = given.stored(s, complete)
        reserved = sum(Decimal(each.usage.reserved_cost) for each in request.attempts if each.usage.cost is None)
        named = {attempt_id for _, attempt_id in given.sent(s)[earlier:]}
        return named <= {each.id for each in request.attempts} and given.balance(s, budget)["reserved"] == reserved

    def ending() -> object:
        request, balance = given.stored(s, complete), given.balance(s, budget)
        answers = {each.attempt_id: each.text for each in s.world(Models).completions()}
        return {
            "state": request.state,
            "the result is a real answer": request.result and answers[request.result.attempt_id] == request.result.text,
            "all usage is settled": all(each.usage.state == "settled" for each in request.attempts),
            "the budget paid the bills": balance == {"reserved": 0, "spent": given.billed(s) - billed_before},
        }

    return Write(complete, _spending(s, complete), midway=is_accounted_for, ending=ending, starts_work=True)


def _cancel(s: Stage) -> Write:
    given.model(s)
    complete = given.completion(s)
    with s.answer(given.chat().before, 503):
        waiting = s.call(complete)
    s.require("the request waits to be tried again", waiting.state == "pending")
    return Write(gateway.cancel(request_id=waiting.id), _spending(s, complete))


def _retire_provider(s: Stage) -> Write:
    given.model(s)
    return Write(
        gateway.retire_provider(provider="alpha"),
        lambda: {"retirements": s.items(gateway.retirements()), "models": s.items(gateway.qualifications())},
    )


def _settle_by_hand(s: Stage) -> Write:
    given.model(s, "unbilled")
    s.world(Models).withhold_bills("unbilled")
    complete = given.completion(s)
    attempt = s.call(complete).attempts[0]
    s.call(gateway.retire_provider(provider="unbilled"))
    return Write(given.settlement(s, attempt.id), _spending(s, complete))


def _erase(s: Stage) -> Write:
    given.model(s)
    subject = label(s, "lease")
    complete = given.completion(s, sources=[subject])
    given.settled(s, s.call(complete))
    return Write(gateway.erase(subject=subject), _spending(s, complete))


SWEEP = sweep(
    "model-gateway.model",
    {
        gateway.register_model: _register_model,
        gateway.qualify: _qualify,
        gateway.restrict: _restrict,
        gateway.disable: _disable,
        gateway.set_price: _set_price,
        gateway.set_quota: _set_quota,
        gateway.open_budget: _open_budget,
        gateway.complete: _complete,
        gateway.embed: _embed,
        gateway.cancel: _cancel,
        gateway.retire_provider: _retire_provider,
        gateway.settle_by_hand: _settle_by_hand,
        gateway.erase: _erase,
        gateway.set_share: _set_share,
    },
    populate=populate,
    failures=outages.FAILURES,
)
