"""Capability's work under failed calls and outages."""

from collections.abc import Sequence

from freezeproof.checks import Exchange, Failures, Stage, Write, call
from freezeproof_contracts.capability import operations as capability
from freezeproof_contracts.capability.records import Advice, EligibilityReason, Failure, InvocationState
from freezeproof_contracts.world import providers, tools
from freezeproof_faults.world.tools import Tools
from freezeproof_scenarios.capability import given


def _acts(s: Stage) -> int:
    return sum(each.call.tenant == s.tenant for each in s.world(Tools).applied())


def _invoking(s: Stage) -> Write:
    lease = given.lease(s)
    invoke = given.invoking(s, given.drafting(s, tools=["registry"], quality_floor=0), lease)

    def ending() -> object:
        found = given.stored(s, invoke)
        return {"states": [each.state for each in found], "outputs": [bool(each.output) for each in found]}

    def uses_another_provider() -> bool:
        other = given.drafting(s, "summarising", provider="clerk", model=False, quality_floor=0)
        return given.ended(s, given.invoking(s, other, lease)).state is InvocationState.SUCCEEDED

    return Write(
        invoke,
        lambda: given.stored(s, invoke),
        elsewhere=lambda: {"times that the tool acted": _acts(s)},
        waits_for=("model-gateway", "effects"),
        ending=ending,
        starts_work=True,
        outage=call(providers.turn).where(lambda each: each.fields.get("provider") == given.PROVIDER),
        bystander=uses_another_provider,
    )


def _setback(s: Stage, write: Write, failed: Sequence[Exchange]) -> str | None:
    if write.call.operation is capability.decide_eligibility:
        unreachable = s.call(write.call).reason is EligibilityReason.PROVIDER_UNREACHABLE
        return "unknown" if unreachable and any(each.party == "providers" for each in failed) else None
    if write.call.operation is not capability.invoke or len(found := given.stored(s, write.call)) != 1 or _acts(s) > 1:
        return None
    invocation, spent = found[0], len(failed) >= s.limits.max_attempts
    closed = s.calls(call(tools.close).where(lambda each: each.fields.get("tenant") == s.tenant))
    if invocation.failure is Failure.PROVIDER_UNAVAILABLE and spent:
        return "failed, with its attempts used up"
    if invocation.failure is Failure.CHILD_FAILED and (spent or (closed and not _acts(s))):
        return "failed, since a child did"
    if invocation.advice is Advice.RECONCILE and spent:
        return "waiting for a person's finding"
    return None


FAILURES = Failures(work={"an invocation with a model and a tool": _invoking}, setback=_setback)
