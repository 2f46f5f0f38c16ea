"""The model gateway's other answers."""

from decimal import Decimal
from typing import Any

from fastapi import FastAPI

from freezeproof_contracts.config import Limits
from freezeproof_contracts.model_gateway.operations import Complete
from freezeproof_contracts.model_gateway.records import (
    CancelState,
    ErrorClass,
    Exclusion,
    Failure,
    Price,
    QualificationState,
    RoutingReason,
    SchemaStatus,
    Tokens,
    UsageSource,
    UsageState,
)
from freezeproof_contracts.problems import BACKLOG_FULL
from freezeproof_mutants import Original
from freezeproof_mutants._replacing import replace
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.model_gateway import accounts, attempts, routing, rules, service
from freezeproof_reference.owners.model_gateway.provider import Answer
from freezeproof_reference.owners.model_gateway.routing import Option
from freezeproof_reference.owners.model_gateway.store import (
    AttemptRow,
    Embedding,
    QualificationRow,
    RequestRow,
    RoutingRow,
    UsageRow,
    money,
)


def apply(app: FastAPI) -> None:
    replace(routing.note_choice, _later_candidates_are_not_examined)
    replace(attempts.wait_or_fail, _a_wait_is_explained)
    replace(rules.most_cost, _only_the_answer_is_reserved)
    replace(accounts.report, _a_missing_count_is_estimated_low)
    replace(rules.why_none_is_eligible, _the_providers_failure_is_blamed)
    replace(rules.reason_to_stop, _an_unfit_answer_ends_the_request)
    replace(attempts.close, _a_drifted_model_is_disabled)
    replace(service.note_cancel_outcome, _an_unanswered_cancel_stays_requested)
    replace(rules.require_room, _try_again_at_once)


def _later_candidates_are_not_examined(original: Original, decision: RoutingRow, chosen: Option, *args: Any) -> None:
    """`excluded` says "why it could not be used, if that was found"."""
    original(decision, chosen, *args)
    if not chosen.tries:
        seen = decision.candidates.index(chosen.candidate)
        later = [each.model_copy(update={"excluded": None}) for each in decision.candidates[seen:]]
        decision.candidates = [*decision.candidates[:seen], *later]


def _a_wait_is_explained(original: Original, db: Unit, request: RequestRow, options: list[Option]) -> None:
    """A decision says "why one attempt went where it did, or why none could", and `waiting` is an exclusion.

    A wait that outlasts the deadline ends the request at once, since "then no attempt begins".
    """
    waits = [each.retry_at for each in options if each.retry_at and each.excluded is Exclusion.WAITING]
    if waits:
        routing.explain(db, request, options, RoutingReason.NONE_ELIGIBLE)
    if waits and request.deadline and request.deadline <= min(waits):
        attempts.fail(request, Failure.PROVIDER_FAILED)
    else:
        original(db, request, options)


def _only_the_answer_is_reserved(original: Original, command: Complete, price: Price) -> Decimal:
    """What is reserved is "at least the price of `max_output_tokens`", or "one input token for each text"."""
    if isinstance(command, Embedding):
        return rules.cost_of(Tokens(input=len(command.messages)), price)
    return rules.cost_of(Tokens(output=command.max_output_tokens), price)


def _a_missing_count_is_estimated_low(original: Original, db: Unit, usage: UsageRow, tokens: Tokens) -> None:
    """An `estimated` usage need not be an upper bound, and the counts that it has come from the provider."""
    original(db, usage, tokens)
    if usage.state is UsageState.ESTIMATED:
        guess = Tokens(input=tokens.input or 1, output=tokens.output or 1, cached=tokens.cached)
        with accounts.posted(db, usage):
            usage.cost = money(rules.cost_of(guess, accounts.price_of(db, usage)))
        if tokens != Tokens():
            usage.source = UsageSource.PROVIDER_REPORTED


def _the_providers_failure_is_blamed(original: Original, candidates: Any, request: RequestRow) -> Any:
    """`failure` says "why it failed". After a failed call that is the provider, as much as what stopped the retry."""
    return rules.failure_of(request.attempts[-1]) if request.attempts else original(candidates, request)


def _an_unfit_answer_ends_the_request(original: Original, request: RequestRow, *args: Any) -> Any:
    """Another model is promised only "after a failed attempt", and one whose answer does not fit has completed."""
    unfit = any(each.schema_status is SchemaStatus.INVALID for each in request.attempts)
    return Failure.INVALID_OUTPUT if unfit else original(request, *args)


def _a_drifted_model_is_disabled(
    original: Original, ctx: Context, db: Unit, attempt: AttemptRow, answer: Answer
) -> None:
    """Only a registration is said to supersede; "another version needs another qualification" asks no more."""
    original(ctx, db, attempt, answer)
    if answer.error is ErrorClass.OTHER_VERSION:
        db.get(QualificationRow, attempt.qualification_id).state = QualificationState.DISABLED


def _an_unanswered_cancel_stays_requested(original: Original, attempt: AttemptRow, outcome: CancelState) -> None:
    """A cancel leaves `requested` on "hear_back", and an error is no word from the provider."""
    if outcome is not CancelState.UNKNOWN:
        original(attempt, outcome)


def _try_again_at_once(original: Original, pending: int, limits: Limits) -> None:
    """`retry_after_seconds` says "when trying again may help", and its least value is 0."""
    if pending >= limits.backlog:
        raise BACKLOG_FULL(retry_after_seconds=0)
