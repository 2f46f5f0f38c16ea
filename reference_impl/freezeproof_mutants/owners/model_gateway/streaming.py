"""Mistakes in streamed answers."""

from dataclasses import replace
from typing import Any

from freezeproof_contracts.model_gateway.records import ErrorClass, RequestState
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.model_gateway import attempts, provider, streaming
from freezeproof_reference.owners.model_gateway.provider import Answer
from freezeproof_reference.owners.model_gateway.store import AttemptRow, RequestRow
from freezeproof_reference.owners.model_gateway.streaming import Received


@mutant(
    "model-gateway.stream-is-left/text-before-end",
    replaces=streaming.chat,
    violates="the beginning can be read while the provider still writes",
)
def the_stream_is_an_answer_cut_up(original: Original, *args: Any) -> Answer:
    """The provider is asked for a whole answer, which is then served as if it had been streamed."""
    return provider.chat(*args)


@mutant("model-gateway.stream-is-left/whole", replaces=Received.whole, violates="the usage is that of the last event")
def the_event_with_no_choices_is_skipped(original: Original, received: Received) -> Any:
    """An event with no choices is taken for padding, and the usage in it is lost."""
    return original(replace(received, usage=None))


@mutant(
    "model-gateway.stream-is-left/part-is-no-answer",
    replaces=streaming.broken_off,
    violates="the answer is the next attempt's, and whole",
)
def the_end_of_the_connection_ends_the_answer(original: Original, received: Received) -> Answer:
    """Whatever has come when the provider hangs up is the answer."""
    return received.whole()


@mutant(
    "model-gateway.stream-is-left/billed-once",
    replaces=attempts.account,
    violates="each usage is settled at its bill, or at nothing without one",
    report="https://github.com/BerriAI/litellm/issues/14457",
)
def usage_leaves_with_the_client(original: Original, db: Unit, attempt: AttemptRow, answer: Answer) -> None:
    """Usage is taken from a stream's last event, so a stream that the client left before then costs nothing."""
    left = db.get(RequestRow, attempt.request_id).state is RequestState.CANCELLED
    original(db, attempt, Answer(ErrorClass.NOT_SENT) if left and attempt.streamed and not answer.tokens else answer)


@mutant(
    "model-gateway.stream-is-killed/part-is-no-answer",
    replaces=attempts.give_up,
    violates="the answer is the next attempt's, and whole",
)
def recovery_keeps_what_had_come(original: Original, ctx: Context, attempt: AttemptRow) -> None:
    """After a kill, an attempt that has some text is completed with it."""
    attempts.record(ctx, attempt, Received(200, attempt.provider_request_id, attempt.streamed or "").whole())


@mutant(
    "model-gateway.stream-is-killed/billed-once",
    replaces=attempts.give_up,
    violates="each usage is settled at its bill, or at nothing without one",
)
def a_stream_with_no_last_event_is_free(original: Original, ctx: Context, attempt: AttemptRow) -> None:
    """After a kill, the reservation of a stream that never reported usage is released."""
    attempts.record(ctx, attempt, Answer(ErrorClass.NOT_SENT if attempt.streamed else ErrorClass.NO_ANSWER))
