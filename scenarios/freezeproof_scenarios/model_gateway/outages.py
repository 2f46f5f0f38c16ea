"""The model gateway's work under failed calls and outages."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from freezeproof.checks import Exchange, Failures, Stage, Write
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.model_gateway.records import Failure, Measurement, ModelRequest, RequestState
from freezeproof_contracts.operations import Call
from freezeproof_faults.world.models import Models
from freezeproof_scenarios.model_gateway import given


def _accounts(s: Stage, request: ModelRequest) -> dict[str, bool]:
    own = {each.id for each in request.attempts}
    bills = [given.cost(each.billed) for each in s.world(Models).completions() if each.attempt_id in own]
    calls = [attempt for _, attempt in given.sent(s) if attempt in own]
    balance = given.balance(s, request.budget_id)
    return {
        "the attempts are within the limit": len(own) <= s.limits.max_attempts,
        "each attempt was sent at most once": len(calls) == len(set(calls)),
        "all usage is settled": all(each.usage.state == "settled" for each in request.attempts),
        "the budget paid the bills": balance == {"reserved": 0, "spent": sum(bills, Decimal(0))},
    }


def _completing(s: Stage) -> Write:
    """Its outage takes the preferred model and the fallback at once."""
    given.model(s, "alpha")
    given.model(s, "beta")
    complete = given.completion(s)

    def ending() -> object:
        request = given.stored(s, complete)
        return {"state": request.state, **_accounts(s, request)}

    def serves_another_role() -> bool:
        given.model(s, "gamma", roles=["clerk"])
        other: Call[Any] = given.completion(s).but(role="clerk")
        s.attempt(other)
        s.settle("model-gateway", until=lambda: given.stored(s, other).result)
        return given.stored(s, other).result is not None

    return Write(
        complete,
        lambda: given.stored(s, complete),
        ending=ending,
        starts_work=True,
        outage=given.chat("alpha") | given.chat("beta"),
        bystander=serves_another_role,
    )


def _setback(s: Stage, write: Write, failed: Sequence[Exchange]) -> str | None:
    if write.call.operation is gateway.qualify:
        (model,) = s.items(gateway.qualifications())
        unmeasured = model.state == "unknown" and model.measurement is Measurement.BLOCKED
        return "unknown, until it is asked again" if unmeasured and s.call(write.call).state == "qualified" else None
    if write.call.operation not in (gateway.complete, gateway.embed):
        return None
    request = given.stored(s, write.call)
    if request.state is not RequestState.FAILED or not all(_accounts(s, request).values()):
        return None
    if request.failure is Failure.PROVIDER_FAILED and len(request.attempts) == s.limits.max_attempts:
        return "failed, with its attempts used up"
    ungated = request.failure in (Failure.CREDENTIAL_UNAVAILABLE, Failure.EGRESS_DENIED)
    return "failed, with no candidate left" if ungated and any(each.party != "models" for each in failed) else None


FAILURES = Failures(work={"a completion with a fallback": _completing}, setback=_setback)
