"""Mistakes that show after a kill, a late answer, a cancel or an upgrade."""

from decimal import Decimal
from typing import Any

import sqlalchemy as sa
from alembic import op

from freezeproof_contracts.model_gateway.records import (
    CancelState,
    ErrorClass,
    RequestState,
    Tokens,
    UsageState,
)
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.kit.rehearsing import AlgorithmColumn
from freezeproof_reference.owners.model_gateway import (
    accounts,
    attempts,
    jobs,
    provider,
    rules,
    service,
    showing,
)
from freezeproof_reference.owners.model_gateway.provider import Answer
from freezeproof_reference.owners.model_gateway.store import (
    LOCK,
    AttemptRow,
    BudgetRow,
    RequestRow,
    UsageRow,
    money,
)

_remembered: dict[str, Any] = {}
"""What a faulty process keeps in memory."""


@mutant(
    "model-gateway.crash-after-reservation/never-usage",
    replaces=jobs.billed_tokens,
    violates="an attempt that never went out costs nothing",
)
def no_bill_means_the_estimate(original: Original, ctx: Context, attempt: AttemptRow) -> Any:
    """An attempt for which the provider has no bill is settled at what was reserved."""
    billed, usage = original(ctx, attempt), attempt.usage
    return Tokens(input=usage.reserved_input, output=usage.reserved_output) if billed == accounts.NOTHING else billed


@mutant(
    "model-gateway.crash-after-send/not-taken-for-unmade",
    "model-gateway.crash-after-send/unknown-until-billed",
    "model-gateway.crash-after-send/settled-from-bill",
    replaces=attempts.give_up,
    violates="it is not taken for never made",
)
def orphan_is_taken_for_unsent(original: Original, ctx: Context, attempt: AttemptRow) -> None:
    """Recovery releases an attempt that has no stored result, as if it had never gone out."""
    attempts.record(ctx, attempt, Answer(ErrorClass.NOT_SENT))


@mutant(
    "model-gateway.cancel-race/cost-settled",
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
    "model-gateway.crash-before-budget/repaired",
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
    "model-gateway.late-answer-after-fallback/settled-from-bill",
    replaces=rules.could_still_arrive,
    violates="A's cost is unknown while its call may still land",
)
def first_empty_bill_is_believed(original: Original, *args: Any) -> bool:
    """A call that timed out is settled at nothing as soon as the provider shows no bill."""
    return False


@mutant(
    "model-gateway.late-answer-after-fallback/fallback-stands",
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


@mutant("model-gateway.cancel-race/not-confirmed", replaces=provider.stop, violates="it records what the provider said")
def sending_a_cancel_confirms_it(original: Original, *args: Any) -> CancelState:
    """The cancel is recorded as confirmed, whatever the provider said."""
    original(*args)
    return CancelState.CONFIRMED


def _migrate(original: Original, staged: AlgorithmColumn, statement: str) -> None:
    if staged.table == RequestRow.__tablename__:
        op.execute(sa.text(statement))
    original(staged)


@mutant(
    "model-gateway.upgrade/open-ones-settle", replaces=AlgorithmColumn.backfill, violates="the open ones still settle"
)
def pending_settlements_are_dropped(original: Original, staged: AlgorithmColumn) -> None:
    """The migration starts with an empty queue of work."""
    _migrate(original, staged, "UPDATE model_gateway_usages SET due_at = NULL")


@mutant(
    "model-gateway.upgrade/read-as-before", replaces=AlgorithmColumn.backfill, violates="every request reads as before"
)
def unknown_cancels_become_confirmed(original: Original, staged: AlgorithmColumn) -> None:
    """The migration folds a cancel whose outcome is unknown into confirmed."""
    statement = "UPDATE model_gateway_attempts SET cancel_state = 'confirmed' WHERE cancel_state = 'unknown'"
    _migrate(original, staged, statement)


@mutant(
    "model-gateway.model/agrees-with-model",
    replaces=service.mark_cancelled,
    violates="what is settled is what was billed",
)
def cancel_closes_open_usage(original: Original, db: Unit, request: RequestRow, in_flight: AttemptRow | None) -> None:
    """Cancelling a request releases all that it had reserved, calls that have been made included."""
    original(db, request, in_flight)
    for attempt in request.attempts:
        if attempt.usage.state is UsageState.UNKNOWN:
            accounts.settle(db, attempt.usage, accounts.NOTHING)


@mutant(
    "model-gateway.crash-after-reservation/released-or-reconciled",
    replaces=jobs.billed_tokens,
    violates="no reservation is left",
)
def a_bill_is_awaited_for_ever(original: Original, ctx: Context, attempt: AttemptRow) -> Any:
    """The lack of a bill is never believed, so a reservation whose call never went out is held for good."""
    billed = original(ctx, attempt)
    return None if billed == accounts.NOTHING else billed


@mutant("model-gateway.crash-before-budget/not-reset", replaces=accounts.post, violates="or by what follows it")
def the_running_total_is_in_memory(original: Original, db: Unit, usage: UsageRow, before: accounts.Share) -> None:
    """What a budget has spent is added up in memory and written over the store, so it begins again after a restart."""
    budget = db.get(BudgetRow, usage.budget_id)
    budget.spent = _remembered.get(budget.id, "0")
    original(db, usage, before)
    _remembered[budget.id] = budget.spent


@mutant(
    "model-gateway.late-answer-after-fallback/two-attempts",
    replaces=showing.read_request,
    violates="there are two attempts, each with its usage",
)
def only_answered_attempts_are_shown(original: Original, ctx: Context, request_id: str) -> Any:
    """Attempts are joined to their answers, so one that timed out is missing from its request."""
    request = original(ctx, request_id)
    return request.model_copy(update={"attempts": [each for each in request.attempts if each.transport_status]})
