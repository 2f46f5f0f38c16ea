"""What many of the model gateway's rows assert alike."""

from decimal import Decimal

from freezeproof.checks import Stage
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.model_gateway.records import Exclusion, Failure, ModelRequest, RoutingDecision
from freezeproof_faults.world.models import Models
from freezeproof_scenarios._named_fields import fields_of
from freezeproof_scenarios.model_gateway import given
from freezeproof_scenarios.model_gateway.given import amount


def calls_seen(s: Stage) -> list[dict[str, object]]:
    """By the providers."""
    return [{"provider": provider, "attempt_id": id} for provider, id in given.sent(s)]


def calls_recorded(request: ModelRequest) -> list[dict[str, object]]:
    return [{"provider": each.provider, "attempt_id": each.id} for each in request.attempts]


def choices(request: ModelRequest) -> list[RoutingDecision]:
    """The decisions that chose a model. A backend may also record that none could be called while it waits."""
    return [each for each in request.routings if each.chosen]


def exclusions(request: ModelRequest, provider: str) -> set[Exclusion]:
    """Why the request's decisions passed over a provider. One that did not need it may not have looked."""
    candidates = [each for decision in request.routings for each in decision.candidates]
    return {each.excluded for each in candidates if each.provider == provider and each.excluded}


def quota_taken(s: Stage, quota_class: str = "default") -> dict[str, object]:
    return fields_of(s.call(gateway.quota(quota_class=quota_class)), "reserved_tokens", "used_tokens")


def bills(s: Stage) -> dict[str | None, Decimal]:
    """By attempt."""
    return {each.attempt_id: given.cost(each.billed) for each in s.world(Models).completions()}


def expect_retry_stopped_by(s: Stage, request: ModelRequest, failure: Failure, exclusion: Exclusion) -> None:
    """Alpha failed, and could not be tried again. The request may blame either, if a decision gives the rest."""
    explained = exclusion in exclusions(request, "alpha")
    s.expect("the failure names the cause", request.failure, one_of=[failure, *[Failure.PROVIDER_FAILED] * explained])


def expect_settled_as_billed(s: Stage, request: ModelRequest) -> None:
    charged = bills(s)
    s.expect("no attempt was sent twice", len(charged), equals=len(s.world(Models).completions()))
    s.expect(
        "each usage is settled at its bill, or at nothing without one",
        {each.id: {"state": each.usage.state, "cost": amount(each.usage.cost)} for each in request.attempts},
        equals={
            id: {"state": "settled", "cost": charged.get(id, 0)}
            for id in [*charged, *(each.id for each in request.attempts)]
        },
    )
    s.expect("so is the budget", given.balance(s, request.budget_id), equals={"reserved": 0, "spent": given.billed(s)})
