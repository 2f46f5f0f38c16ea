"""One request to the model gateway, under a key that makes it safe to ask again."""

from dataclasses import dataclass

from freezeproof_contracts.ids import BudgetId
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.model_gateway.records import RequestState
from freezeproof_contracts.problems import BACKLOG_FULL, UNAUTHENTICATED, Refusal
from freezeproof_contracts.values import Shape
from freezeproof_reference.kit import Context

_MAX_OUTPUT_TOKENS = 8192
_MAX_PROMPT = 1_000_000
"""The longest message that the gateway takes."""


@dataclass(frozen=True)
class Outcome:
    """With neither text nor failure, the answer is still to come."""

    text: str | None = None
    failure: str | None = None
    model_request_id: str | None = None


def ask(
    ctx: Context, prompt: str, *, key: str, role: str, purpose: str, answer: type[Shape] | None, budget_id: BudgetId
) -> Outcome:
    if len(prompt) > _MAX_PROMPT:
        return Outcome(failure="prompt_too_long")
    try:
        request = ctx.call(
            gateway.complete(
                idempotency_key=f"pipeline/{key}",
                role=role,
                operation=f"pipeline.{purpose}",
                messages=[gateway.Message(role="user", content=prompt)],
                output_schema=answer.model_json_schema() if answer else None,
                max_output_tokens=_MAX_OUTPUT_TOKENS,
                budget_id=budget_id,
            )
        )
    except Refusal as refusal:
        passing = refusal.problem.status >= 500 or refusal.is_(BACKLOG_FULL, UNAUTHENTICATED)
        return Outcome(failure=None if passing else refusal.problem.code)
    if request.result:
        return Outcome(request.result.text, model_request_id=request.id)
    ended = request.state is not RequestState.PENDING
    return Outcome(failure=(request.failure or request.state) if ended else None, model_request_id=request.id)
