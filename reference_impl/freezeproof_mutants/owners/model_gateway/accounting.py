"""Mistakes in usage, prices, budgets and quotas, and in what a paid answer proves."""

from dataclasses import replace
from decimal import Decimal
from typing import Any

from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.records import Kind
from freezeproof_contracts.ids import MatterId
from freezeproof_contracts.model_gateway.operations import OpenBudget
from freezeproof_contracts.model_gateway.records import (
    ErrorClass,
    Tokens,
    UsageState,
)
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import Action
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Claim, Context, Unit
from freezeproof_reference.kit.store import new_id
from freezeproof_reference.owners.capability import judging
from freezeproof_reference.owners.model_gateway import (
    accounts,
    attempts,
    jobs,
    provider,
    registry,
    routing,
    rules,
)
from freezeproof_reference.owners.model_gateway.provider import Answer
from freezeproof_reference.owners.model_gateway.store import (
    LOCK,
    AttemptRow,
    BudgetRow,
    PriceRow,
    RequestRow,
    UsageRow,
)

_remembered: dict[str, Any] = {}
"""What a faulty process keeps in memory."""


@mutant(
    "model-gateway.unknown-is-not-zero/stored-as-unknown",
    replaces=provider.tokens_in,
    violates="what was omitted is unknown",
)
def missing_counts_default_to_zero(original: Original, usage: Any) -> Tokens:
    """A token class that the provider left out is read as 0."""
    return Tokens(**{name: count or 0 for name, count in original(usage)})


@mutant(
    "model-gateway.quota-under-contention/never-exceeded",
    replaces=rules.fits_quota,
    violates="one reservation is held, and no more",
)
def quota_ignores_reservations(original: Original, tokens: int, quota: Any) -> bool:
    """Only finished calls count against the quota."""
    return quota is None or quota.used_tokens + tokens <= quota.token_limit


@mutant(
    "model-gateway.quota-under-contention/never-exceeded",
    replaces=routing.survey,
    violates="one reservation is held, and no more",
)
def room_is_checked_before_the_lock(original: Original, db: Unit, request: RequestRow, refused: Any) -> Any:
    """The survey that was made before asking security is trusted when reserving."""
    return _remembered.pop(request.id, None) or _remembered.setdefault(request.id, original(db, request, refused))


@mutant(
    "model-gateway.price-change/costs-stay", replaces=accounts.price_of, violates="an open one settles at its own price"
)
def settlement_uses_todays_price(original: Original, db: Unit, usage: UsageRow) -> Any:
    """A bill is priced at the model's latest price, and not at the one that the attempt began under."""
    pinned = db.get(PriceRow, usage.price_version_id)
    return (db.find(PriceRow, provider=pinned.provider, model=pinned.model) or pinned).price


@mutant(
    "model-gateway.transient-failure/usage-adds-up",
    replaces=rules.cost_of,
    violates="the failed calls were billed, and usage adds up",
)
def cost_is_rounded_to_micro_units(original: Original, *args: Any) -> Any:
    """Costs are kept to six decimals."""
    return round(original(*args), 6)


@mutant(
    "model-gateway.transient-failure/usage-adds-up",
    replaces=attempts.account,
    violates="the failed calls were billed, and usage adds up",
)
def failed_calls_are_free(original: Original, db: Unit, attempt: AttemptRow, answer: Answer) -> None:
    """A call that ended in a 5xx is taken to have cost nothing."""
    original(db, attempt, replace(answer, error=ErrorClass.NOT_SENT) if (answer.status or 0) >= 500 else answer)


@mutant("model-gateway.settlement-mismatch/disputed", replaces=rules.contradicts, violates="usage is disputed")
def bill_overwrites_the_report(original: Original, billed: Tokens, reported: Tokens) -> bool:
    """A bill that differs is settled with no dispute."""
    return False


@mutant(
    "model-gateway.settlement-mismatch/budget-corrected", replaces=accounts.post, violates="the budget is corrected"
)
def budget_keeps_the_first_figure(original: Original, db: Unit, usage: UsageRow, before: accounts.Share) -> None:
    """The budget is charged once, when the answer comes, and a bill does not correct it."""
    if not before.spent:
        original(db, usage, before)


@mutant("model-gateway.valid-but-wrong/billed", replaces=attempts.account, violates="at its bill")
def children_are_left_to_their_capability(original: Original, db: Unit, attempt: AttemptRow, answer: Answer) -> None:
    """A capability's model call is to be charged when the capability succeeds, so a wrong answer is never paid for."""
    child = db.get(RequestRow, attempt.request_id).capability_invocation_id
    original(db, attempt, Answer(ErrorClass.NOT_SENT) if child else answer)


@mutant(
    "model-gateway.budget-exhausted/calls-stop",
    replaces=rules.fits_budget,
    violates="calls stop",
    report="https://github.com/BerriAI/litellm/issues/41344",
)
def paid_fallback_skips_the_budget(original: Original, cost: Decimal, budget: BudgetRow, request: RequestRow) -> Any:
    """The budget is checked when the request comes in, and not again before a fallback."""
    return bool(request.attempts) or original(cost, budget, request)


@mutant("model-gateway.settlement-mismatch/settled", replaces=accounts.read_bill, violates="then settled")
def a_dispute_never_ends(original: Original, db: Unit, usage: UsageRow, billed: Tokens) -> None:
    """Each reading of the bill is compared with the answer alone, so disputed usage is disputed again for ever."""
    usage.billed_tokens = None
    original(db, usage, billed)


@mutant(
    "model-gateway.settlement-mismatch/domain-untouched", replaces=jobs.settle_usage, violates="the domain is untouched"
)
def a_dispute_is_filed_in_the_matter(original: Original, ctx: Context, claim: Claim) -> None:
    """A dispute over a bill is admitted to the request's matter as evidence, so that somebody will see it."""
    original(ctx, claim)
    with ctx.read() as db:
        usage = db.get(UsageRow, claim.id)
        request = db.get(RequestRow, db.get(AttemptRow, usage.attempt_id).request_id)
    if usage.state is UsageState.DISPUTED and request.matter_id:
        ctx, matter_id, key = ctx.acting_for(request.principal), MatterId(request.matter_id), new_id()
        allow = ctx.call(
            security.authorize(idempotency_key=key, action=Action.ADMIT, resource=matter_id, matter_id=matter_id)
        )
        note = domain.Draft(kind=Kind.EVIDENCE, logical_id=key, text="The bill differs from the answer.")
        ctx.call(
            domain.admit(
                idempotency_key=key,
                matter_id=matter_id,
                expected_domain_version=ctx.call(domain.matter(matter_id=matter_id)).domain_version,
                proposal=key,
                mutation=domain.Write(type="write", drafts=[note]),
                authorization_id=allow.id,
                security_epoch=allow.epoch,
            )
        )


@mutant("model-gateway.valid-but-wrong/attempt-complete", replaces=provider.chat, violates="the attempt is complete")
def the_gateway_judges_the_meaning(original: Original, *args: Any) -> Any:
    """The gateway applies the capability's guard itself, and stores an answer that breaks it as a failed call."""
    answer = original(*args)
    return replace(answer, error=ErrorClass.REJECTED, text=None) if "guaranteed" in (answer.text or "") else answer


@mutant(
    "model-gateway.valid-but-wrong/capability-fails",
    "model-gateway.valid-but-wrong/step-fails",
    replaces=judging.semantic_fault,
    violates="the capability does not succeed",
)
def a_completed_call_is_a_good_answer(original: Original, *_: object) -> None:
    """The capability takes an answer that fits its schema for a success, and never applies its guards."""


@mutant("model-gateway.budget-exhausted/never-reset", replaces=registry.open_budget, violates="nothing resets it")
def opening_a_budget_again_refills_it(original: Original, ctx: Context, command: OpenBudget) -> Any:
    """Opening a budget is an upsert, so a run that starts up again has all its money back."""
    opened = original(ctx, command)
    with ctx.write(LOCK) as db:
        db.get(BudgetRow, opened.id).spent = "0"
    return original(ctx, command)
