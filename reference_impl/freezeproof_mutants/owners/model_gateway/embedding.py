"""Mistakes in asking for vectors."""

from typing import Any

from freezeproof_contracts.model_gateway.operations import Complete
from freezeproof_contracts.model_gateway.records import ErrorClass
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Unit
from freezeproof_reference.owners.model_gateway import attempts, provider, rules
from freezeproof_reference.owners.model_gateway.provider import Answer
from freezeproof_reference.owners.model_gateway.store import AttemptRow, Embedding, QualificationRow, RequestRow


@mutant(
    "model-gateway.embeddings/routed", replaces=rules.supports, violates="only an embedding model is asked for vectors"
)
def any_model_of_the_role_embeds(original: Original, model: QualificationRow, command: Complete) -> Any:
    """The role alone decides, so a chat model that has it is asked for vectors."""
    return isinstance(command, Embedding) or original(model, command)


@mutant(
    "model-gateway.embeddings/vectors-whole",
    replaces=provider.are_whole,
    violates="an answer that lacks a vector is not used",
)
def vectors_are_not_counted(original: Original, *_: object) -> bool:
    """Whatever vectors come are passed on."""
    return True


@mutant(
    "model-gateway.embeddings/gated",
    replaces=rules.fits_budget,
    violates="text that may not leave, or cannot be paid for, is sent nowhere",
)
def vectors_are_too_cheap_to_check(original: Original, cost: Any, budget: Any, request: RequestRow) -> Any:
    """The budget is checked only for completions."""
    return isinstance(request.command, Embedding) or original(cost, budget, request)


@mutant("model-gateway.embeddings/billed", replaces=attempts.account, violates="the budget pays the bill")
def a_call_with_no_output_is_free(original: Original, db: Unit, attempt: AttemptRow, answer: Answer) -> None:
    """Only a call that gave output tokens is charged for."""
    original(db, attempt, Answer(ErrorClass.NOT_SENT) if answer.tokens and not answer.tokens.output else answer)
