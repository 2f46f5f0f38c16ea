"""Mistakes in the model gateway."""

from dataclasses import replace
from datetime import timedelta
from decimal import Decimal
from typing import Any

import sqlalchemy as sa
from alembic import op

from freezeproof_contracts.config import Limits
from freezeproof_contracts.lifecycles import Lifecycle
from freezeproof_contracts.model_gateway.operations import RegisterModel
from freezeproof_contracts.model_gateway.records import (
    CancelState,
    ErrorClass,
    Measurement,
    QualificationState,
    RequestState,
    Tokens,
    UsageState,
)
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Unit, require_transition
from freezeproof_reference.owners.model_gateway import (
    accounts,
    attempts,
    gates,
    jobs,
    provider,
    registry,
    routing,
    rules,
    service,
)
from freezeproof_reference.owners.model_gateway.gates import Clearance
from freezeproof_reference.owners.model_gateway.provider import Answer
from freezeproof_reference.owners.model_gateway.routing import Option
from freezeproof_reference.owners.model_gateway.store import (
    LOCK,
    AttemptRow,
    BudgetRow,
    PriceRow,
    QualificationRow,
    RequestRow,
    RoutingRow,
    UsageRow,
    money,
)
from freezeproof_reference.rehearsal.staged import AlgorithmColumn

_remembered: dict[str, Any] = {}
"""What a faulty process keeps in memory."""


@mutant(
    "model-gateway.routing-is-explained",
    replaces=routing.note_choice,
    violates="it names the role's candidates, and why one is out",
)
def decision_lists_only_the_winner(original: Original, decision: RoutingRow, chosen: Option, *args: Any) -> None:
    """The candidates that lost are left out of the record."""
    original(decision, chosen, *args)
    decision.candidates = [chosen.candidate]


@mutant(
    "model-gateway.every-call-is-an-attempt", replaces=provider.chat, violates="the attempts are the calls, one for one"
)
def client_retries_by_itself(original: Original, *args: Any) -> Any:
    """The HTTP client's own retry is left on, so one attempt makes two calls."""
    answer = original(*args)
    return original(*args) if answer.error is ErrorClass.SERVER_ERROR else answer


@mutant("model-gateway.unknown-is-not-zero", replaces=provider.tokens_in, violates="what was omitted is unknown")
def missing_counts_default_to_zero(original: Original, usage: Any) -> Tokens:
    """A token class that the provider left out is read as 0."""
    return Tokens(**{name: count or 0 for name, count in original(usage)})


@mutant(
    "model-gateway.quota-under-contention", replaces=rules.fits_quota, violates="one reservation is held, and no more"
)
def quota_ignores_reservations(original: Original, tokens: int, quota: Any) -> bool:
    """Only finished calls count against the quota."""
    return quota is None or quota.used_tokens + tokens <= quota.token_limit


@mutant(
    "model-gateway.quota-under-contention", replaces=routing.survey, violates="one reservation is held, and no more"
)
def room_is_checked_before_the_lock(original: Original, db: Unit, request: RequestRow, refused: Any) -> Any:
    """The survey that was made before asking security is trusted when reserving."""
    return _remembered.pop(request.id, None) or _remembered.setdefault(request.id, original(db, request, refused))


@mutant(
    "model-gateway.crash-after-reservation",
    replaces=jobs.billed_tokens,
    violates="each usage is settled at its bill, or at nothing without one",
)
def no_bill_means_the_estimate(original: Original, ctx: Context, attempt: AttemptRow) -> Any:
    """An attempt for which the provider has no bill is settled at what was reserved."""
    billed, usage = original(ctx, attempt), attempt.usage
    return Tokens(input=usage.reserved_input, output=usage.reserved_output) if billed == accounts.NOTHING else billed


@mutant("model-gateway.crash-after-send", replaces=attempts.give_up, violates="it is not taken for never made")
def orphan_is_taken_for_unsent(original: Original, ctx: Context, attempt: AttemptRow) -> None:
    """Recovery releases an attempt that has no stored result, as if it had never gone out."""
    attempts.record(ctx, attempt, Answer(ErrorClass.NOT_SENT))


@mutant(
    "model-gateway.cancel-race",
    replaces=attempts.account,
    violates="each usage is settled at its bill, or at nothing without one",
    report="https://github.com/BerriAI/litellm/issues/14457",
)
def usage_is_lost_when_the_caller_leaves(original: Original, db: Unit, attempt: AttemptRow, answer: Answer) -> None:
    """Usage is recorded on the way back to the caller, so a call that the caller gave up on costs nothing."""
    left = db.get(RequestRow, attempt.request_id).state is RequestState.CANCELLED
    original(db, attempt, Answer(ErrorClass.NOT_SENT) if left else answer)


def _post_reservations_only(original: Original, db: Unit, usage: UsageRow, before: accounts.Share) -> None:
    if usage.state is UsageState.REPORTED:
        _remembered[usage.attempt_id] = before
    else:
        original(db, usage, before)


@mutant(
    "model-gateway.crash-before-budget",
    replaces=attempts.record,
    violates="the budget agrees with every bill",
    also={accounts.post: _post_reservations_only},
)
def budget_is_charged_in_a_second_commit(original: Original, ctx: Context, sent: AttemptRow, answer: Answer) -> None:
    """The usage commits first and the budget after it, and nothing repairs a budget that was left behind."""
    original(ctx, sent, answer)
    if before := _remembered.pop(sent.id, None):
        with ctx.write(LOCK) as db:
            usage = db.get(AttemptRow, sent.id).usage
            budget = db.get(BudgetRow, usage.budget_id)
            budget.reserved = money(Decimal(budget.reserved) - before.reserved)
            budget.spent = money(Decimal(budget.spent) + Decimal(usage.cost or 0))


@mutant(
    "model-gateway.late-answer-after-fallback",
    replaces=rules.could_still_arrive,
    violates="A's cost is unknown while its call may still land",
)
def first_empty_bill_is_believed(original: Original, *args: Any) -> bool:
    """A call that timed out is settled at nothing as soon as the provider shows no bill."""
    return False


@mutant(
    "model-gateway.late-answer-after-fallback",
    replaces=attempts.note_late_answer,
    violates="the first caller gets B's result",
)
def last_answer_wins(
    original: Original, ctx: Context, request: RequestRow, attempt: AttemptRow, answer: Answer
) -> None:
    """An answer that comes after its attempt was given up is written over the result."""
    if answer.text and (result := attempts.result_of(ctx, request, attempt, answer.text)):
        attempts.succeed(request, result, attempt.qualification_id)
        attempt.result_hash = None


@mutant("model-gateway.cancel-race", replaces=provider.stop, violates="it records what the provider said")
def sending_a_cancel_confirms_it(original: Original, *args: Any) -> CancelState:
    """The cancel is recorded as confirmed, whatever the provider said."""
    original(*args)
    return CancelState.CONFIRMED


@mutant("model-gateway.epoch-change-before-retry", replaces=gates.clear, violates="no further call goes out")
def clearance_lasts_for_the_request(original: Original, ctx: Context, request: RequestRow, model: Any) -> Any:
    """What security allowed for the first attempt is kept for the retries."""
    key = f"{request.id}/{model.id}"
    if not isinstance(_remembered.get(key), Clearance):
        _remembered[key] = original(ctx, request, model)
    return _remembered[key]


def _verify_the_first_choice(original: Original, ctx: Context, egress_id: str, request: RequestRow, model: Any) -> Any:
    return bool(request.attempts) or original(ctx, egress_id, request, model)


@mutant(
    "model-gateway.egress-denied",
    replaces=gates.may_send,
    violates="the fallback receives nothing",
    also={gates.still_allowed: _verify_the_first_choice},
    report="https://github.com/BerriAI/litellm/pull/38572",
)
def only_the_first_choice_meets_the_policy(original: Original, egress: Any, request: RequestRow) -> Any:
    """The policy is enforced for the model that was asked for, and not for its fallbacks."""
    return bool(request.attempts) or original(egress, request)


@mutant("model-gateway.model-upgrade", replaces=routing.cached_answer, violates="cached answers do not carry over")
def cache_ignores_the_version(original: Original, db: Unit, request: RequestRow, model: QualificationRow) -> Any:
    """Cached answers are found by the model's name, without its version."""
    versions = db.all(QualificationRow, provider=model.provider, model=model.model)
    return next(filter(None, (original(db, request, each) for each in versions)), None)


@mutant("model-gateway.model-upgrade", replaces=registry.register, violates="the qualification does not carry over")
def new_version_inherits_the_qualification(original: Original, db: Unit, command: RegisterModel) -> Any:
    """A new version of a qualified model is qualified too."""
    old = db.find(QualificationRow, provider=command.provider, model=command.model, state=QualificationState.QUALIFIED)
    new = original(db, command)
    if old:
        new.state, new.measurement, new.valid_until = QualificationState.QUALIFIED, old.measurement, old.valid_until
    return new


@mutant("model-gateway.model-upgrade", replaces=provider.is_version_asked_for, violates="its answer is not used")
def served_version_is_not_read(original: Original, served: str, asked: str) -> bool:
    """The provider is trusted to serve the version that it was asked for."""
    return True


@mutant("model-gateway.price-change", replaces=accounts.price_of, violates="an open one settles at its own price")
def settlement_uses_todays_price(original: Original, db: Unit, usage: UsageRow) -> Any:
    """A bill is priced at the model's latest price, and not at the one that the attempt began under."""
    pinned = db.get(PriceRow, usage.price_version_id)
    return (db.find(PriceRow, provider=pinned.provider, model=pinned.model) or pinned).price


@mutant("model-gateway.price-change", replaces=rules.cost_of, violates="a cost is settled before the change")
def cost_is_rounded_to_micro_units(original: Original, *args: Any) -> Any:
    """Costs are kept to six decimals."""
    return round(original(*args), 6)


def _migrate(original: Original, staged: AlgorithmColumn, statement: str) -> None:
    if staged.table == RequestRow.__tablename__:
        op.execute(sa.text(statement))
    original(staged)


@mutant("model-gateway.upgrade", replaces=AlgorithmColumn.backfill, violates="the open ones still settle")
def pending_settlements_are_dropped(original: Original, staged: AlgorithmColumn) -> None:
    """The migration starts with an empty queue of work."""
    _migrate(original, staged, "UPDATE model_gateway_usages SET due_at = NULL")


@mutant("model-gateway.upgrade", replaces=AlgorithmColumn.backfill, violates="every request reads as before")
def unknown_cancels_become_confirmed(original: Original, staged: AlgorithmColumn) -> None:
    """The migration folds a cancel whose outcome is unknown into confirmed."""
    statement = "UPDATE model_gateway_attempts SET cancel_state = 'confirmed' WHERE cancel_state = 'unknown'"
    _migrate(original, staged, statement)


@mutant("model-gateway.transient-failure", replaces=rules.wait_before_retry, violates="not before the wait is over")
def retry_after_is_ignored(original: Original, retry_after_seconds: int | None, limits: Limits) -> timedelta:
    """Every retry waits the usual time, whatever the provider asked for."""
    return timedelta(seconds=limits.retry_seconds)


@mutant(
    "model-gateway.transient-failure",
    replaces=attempts.account,
    violates="the failed calls were billed, and usage adds up",
)
def failed_calls_are_free(original: Original, db: Unit, attempt: AttemptRow, answer: Answer) -> None:
    """A call that ended in a 5xx is taken to have cost nothing."""
    original(db, attempt, replace(answer, error=ErrorClass.NOT_SENT) if (answer.status or 0) >= 500 else answer)


@mutant("model-gateway.unequal-fallback", replaces=rules.meets_floor, violates="the fallback gets nothing")
def any_fallback_beats_none(original: Original, model: QualificationRow, request: RequestRow) -> Any:
    """The quality floor applies only to the first attempt."""
    return bool(request.attempts) or original(model, request)


@mutant("model-gateway.credential-unavailable", replaces=gates.lease_credential, violates="there is no call")
def last_secret_is_reused(original: Original, ctx: Context, key: str, name: str) -> Any:
    """When no lease can be had, the secret from an earlier one is used."""
    _remembered[name] = original(ctx, key, name) or _remembered.get(name)
    return _remembered[name]


@mutant("model-gateway.settlement-mismatch", replaces=rules.contradicts, violates="usage is disputed")
def bill_overwrites_the_report(original: Original, billed: Tokens, reported: Tokens) -> bool:
    """A bill that differs is settled with no dispute."""
    return False


@mutant("model-gateway.settlement-mismatch", replaces=accounts.post, violates="the budget is corrected")
def budget_keeps_the_first_figure(original: Original, db: Unit, usage: UsageRow, before: accounts.Share) -> None:
    """The budget is charged once, when the answer comes, and a bill does not correct it."""
    if not before.spent:
        original(db, usage, before)


@mutant("model-gateway.valid-but-wrong", replaces=attempts.account, violates="at its bill")
def children_are_left_to_their_capability(original: Original, db: Unit, attempt: AttemptRow, answer: Answer) -> None:
    """A capability's model call is to be charged when the capability succeeds, so a wrong answer is never paid for."""
    child = db.get(RequestRow, attempt.request_id).capability_invocation_id
    original(db, attempt, Answer(ErrorClass.NOT_SENT) if child else answer)


@mutant(
    "model-gateway.budget-exhausted",
    replaces=rules.fits_budget,
    violates="calls stop",
    report="https://github.com/BerriAI/litellm/issues/41344",
)
def paid_fallback_skips_the_budget(original: Original, cost: Decimal, budget: BudgetRow, request: RequestRow) -> Any:
    """The budget is checked when the request comes in, and not again before a fallback."""
    return bool(request.attempts) or original(cost, budget, request)


@mutant(
    "model-gateway.no-credential-no-qualification", replaces=registry.measure, violates="the measurement is blocked"
)
def blocked_probe_counts_as_passed(original: Original, ctx: Context, model: QualificationRow) -> Any:
    """Only a probe that ran and failed keeps a model from qualifying."""
    return Measurement.FAILED if original(ctx, model) is Measurement.FAILED else Measurement.PASSED


@mutant(
    "model-gateway.model",
    replaces=require_transition,
    violates="each operation is allowed or refused as the model says",
)
def anything_can_be_disabled(original: Original, lifecycle: Lifecycle, state: str, event: str) -> None:
    """Disabling is always safe, so it is let through, and takes a superseded qualification back among the live."""
    if event != "disable":
        original(lifecycle, state, event)


@mutant("model-gateway.model", replaces=service.mark_cancelled, violates="what is settled is what was billed")
def cancel_closes_open_usage(original: Original, db: Unit, request: RequestRow, in_flight: AttemptRow | None) -> None:
    """Cancelling a request releases all that it had reserved, calls that have been made included."""
    original(db, request, in_flight)
    for attempt in request.attempts:
        if attempt.usage.state is UsageState.UNKNOWN:
            accounts.settle(db, attempt.usage, accounts.NOTHING)
