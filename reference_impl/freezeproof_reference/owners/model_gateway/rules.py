"""The model gateway's guards and sums. None does any I/O."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, NoReturn

import jsonschema_rs
from pydantic import JsonValue, TypeAdapter, ValidationError

from freezeproof_contracts.config import Limits
from freezeproof_contracts.evaluation.records import ReleaseEvidence, Verdict
from freezeproof_contracts.model_gateway.operations import (
    BAD_EVIDENCE,
    BAD_OUTPUT_SCHEMA,
    CONFIGURATION_HASH,
    Complete,
    RegisterModel,
)
from freezeproof_contracts.model_gateway.records import (
    AttemptState,
    Candidate,
    ErrorClass,
    Exclusion,
    Failure,
    Price,
    QualificationState,
    SchemaStatus,
    Tokens,
)
from freezeproof_contracts.problems import BACKLOG_FULL
from freezeproof_contracts.values import Json
from freezeproof_reference.owners.model_gateway.store import (
    AttemptRow,
    BudgetRow,
    Embedding,
    QualificationRow,
    QuotaRow,
    RequestRow,
)

_JSON: TypeAdapter[JsonValue] = TypeAdapter(Json)
_TOKENS_AROUND_A_MESSAGE = 8
_BYTES_IN_A_USUAL_TOKEN = 4
_FAILURES = {
    Exclusion.OVER_BUDGET: Failure.BUDGET_EXHAUSTED,
    Exclusion.OVER_QUOTA: Failure.QUOTA_EXHAUSTED,
    Exclusion.EGRESS_DENIED: Failure.EGRESS_DENIED,
    Exclusion.CREDENTIAL_UNAVAILABLE: Failure.CREDENTIAL_UNAVAILABLE,
}


def require_fitting_evidence(evidence: ReleaseEvidence, command: RegisterModel) -> None:
    if evidence.verdict is not Verdict.PASS:
        raise BAD_EVIDENCE(f"its verdict is {evidence.verdict}")
    if evidence.subject.model_version != command.model_version:
        raise BAD_EVIDENCE("it is not about this version of the model")


def require_same_configuration(evidence: ReleaseEvidence, command: RegisterModel) -> None:
    if not CONFIGURATION_HASH.matches(evidence.subject.config_hash or "", command):
        raise BAD_EVIDENCE("its subject's config_hash is not the model-gateway.configuration hash of this registration")


def require_same_provider(evidence: ReleaseEvidence, command: RegisterModel) -> None:
    if evidence.subject.provider != command.provider:
        raise BAD_EVIDENCE("it is not about this provider")


def require_measured_roles(evidence: ReleaseEvidence, command: RegisterModel) -> None:
    if unmeasured := [role for role in command.roles if role not in evidence.task_classes]:
        raise BAD_EVIDENCE(f"it has no task class for the role {unmeasured[0]}")


def require_earned_quality(evidence: ReleaseEvidence, command: RegisterModel) -> None:
    lowest = min(evidence.scores.values(), default=0)
    if command.quality / 100 > lowest:  # Not the score times 100: 0.29 * 100 is less than 29.
        raise BAD_EVIDENCE(f"its lowest score, {lowest}, does not earn a quality of {command.quality}")


def require_room(pending: int, limits: Limits) -> None:
    if pending >= limits.backlog:
        raise BACKLOG_FULL(f"{pending} requests are pending", retry_after_seconds=limits.retry_seconds)


def validator_for(schema: dict[str, Any]) -> jsonschema_rs.Draft202012Validator:
    """The schema is a caller's, so it may fetch nothing, and its patterns run in linear time."""
    try:
        return jsonschema_rs.Draft202012Validator(
            schema, retriever=_fetch_nothing, pattern_options=jsonschema_rs.RegexOptions()
        )
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        raise BAD_OUTPUT_SCHEMA(str(error).partition("\n")[0][:200]) from None


def _fetch_nothing(uri: str) -> NoReturn:
    raise LookupError("a schema may refer only to its own parts")


def read_output(schema: dict[str, Any] | None, text: str) -> tuple[SchemaStatus, JsonValue]:
    if schema is None:
        return SchemaStatus.NOT_CHECKED, None
    try:
        output = _JSON.validate_json(text)
    except ValidationError:
        return SchemaStatus.INVALID, None
    return (SchemaStatus.VALID, output) if validator_for(schema).is_valid(output) else (SchemaStatus.INVALID, None)


def cost_of(tokens: Tokens, price: Price) -> Decimal:
    cached = min(tokens.cached or 0, tokens.input or 0)
    return (
        ((tokens.input or 0) - cached) * Decimal(price.input)
        + cached * Decimal(price.cached or price.input)
        + (tokens.output or 0) * Decimal(price.output)
    ).scaleb(-6)


def most_input_tokens(command: Complete) -> int:
    """No tokenizer makes more than one token of a byte."""
    schema = _JSON.dump_json(command.output_schema) if command.output_schema else b""
    return len(schema) + sum(len(each.content.encode()) + _TOKENS_AROUND_A_MESSAGE for each in command.messages)


def most_cost(command: Complete, price: Price) -> Decimal:
    return cost_of(Tokens(input=most_input_tokens(command), output=command.max_output_tokens), price)


def is_candidate(model: QualificationRow, command: Complete) -> bool:
    named = (
        (command.provider, model.provider),
        (command.model, model.model),
        (command.model_version, model.model_version),
    )
    return command.role in model.roles and all(wanted in (None, actual) for wanted, actual in named)


def is_qualified(model: QualificationRow, command: Complete, now: datetime) -> bool:
    if model.valid_until is None or model.valid_until <= now:
        return False
    if model.state is QualificationState.RESTRICTED:
        return command.model is not None
    return model.state is QualificationState.QUALIFIED


def meets_floor(model: QualificationRow, request: RequestRow) -> bool:
    counts = model.evidence_id is not None or not request.command.needs_evidence
    return counts and model.quality >= request.quality_floor


def supports(model: QualificationRow, command: Complete) -> bool:
    if isinstance(command, Embedding):
        longest = max(len(each.content.encode()) for each in command.messages)
        return model.dimensions is not None and longest // _BYTES_IN_A_USUAL_TOKEN <= model.context_limit
    return (
        model.dimensions is None
        and (model.structured_output or command.output_schema is None)
        and (model.tool_support or not command.needs_tools)
        and most_input_tokens(command) // _BYTES_IN_A_USUAL_TOKEN + command.max_output_tokens <= model.context_limit
    )


def taken_by(request: RequestRow) -> Decimal:
    return sum((Decimal(each.usage.cost or each.usage.reserved_cost) for each in request.attempts), Decimal(0))


def fits_budget(cost: Decimal, budget: BudgetRow, request: RequestRow) -> bool:
    within_own_limit = request.budget_limit is None or taken_by(request) + cost <= Decimal(request.budget_limit)
    return within_own_limit and cost <= Decimal(budget.remaining)


def fits_quota(tokens: int, quota: QuotaRow | None) -> bool:
    return quota is None or quota.reserved_tokens + quota.used_tokens + tokens <= quota.token_limit


def was_rejected(tries: Sequence[AttemptRow]) -> bool:
    return any(each.error_class is ErrorClass.REJECTED for each in tries)


def wait_before_retry(retry_after_seconds: int | None, limits: Limits) -> timedelta:
    return timedelta(seconds=max(retry_after_seconds or 0, limits.retry_seconds))


def reason_to_stop(request: RequestRow, limits: Limits, now: datetime) -> Failure | None:
    """Why no attempt may begin, whatever the candidates."""
    if request.erased_at:
        return Failure.SUBJECT_WITHHELD
    if len(request.attempts) >= min(request.command.max_attempts, limits.max_attempts):
        return failure_of(request.attempts[-1])
    if request.deadline and request.deadline <= now:
        return Failure.DEADLINE_PASSED
    return None


def failure_of(last: AttemptRow) -> Failure:
    return Failure.INVALID_OUTPUT if last.state is AttemptState.COMPLETED else Failure.PROVIDER_FAILED


def why_none_is_eligible(candidates: Sequence[Candidate], request: RequestRow) -> Failure:
    for exclusion, failure in _FAILURES.items():
        if any(each.excluded is exclusion for each in candidates):
            return failure
    return failure_of(request.attempts[-1]) if request.attempts else Failure.NO_QUALIFIED_MODEL


def last_chance(attempt: AttemptRow, limits: Limits) -> datetime:
    """From then on the call is neither sent nor expected to arrive."""
    return attempt.deadline + timedelta(seconds=limits.lease_seconds)


def could_still_arrive(attempt: AttemptRow, limits: Limits, now: datetime) -> bool:
    return attempt.transport_status is None and now < last_chance(attempt, limits)


def contradicts(billed: Tokens, reported: Tokens) -> bool:
    pairs = zip(dict(billed).values(), dict(reported).values(), strict=True)
    return any(None not in pair and pair[0] != pair[1] for pair in pairs)
