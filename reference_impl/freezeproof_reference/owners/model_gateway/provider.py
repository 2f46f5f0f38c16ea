"""Speaks the OpenAI format to a provider. Nothing here retries."""

from dataclasses import dataclass, field
from typing import Any

import httpx
from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from freezeproof_contracts.model_gateway.operations import Complete
from freezeproof_contracts.model_gateway.records import CancelState, ErrorClass, Measurement, Tokens
from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.values import Name, Text
from freezeproof_contracts.world import models
from freezeproof_contracts.world.models import CancelOutcome, TokenCount
from freezeproof_reference.kit import Context, Unreachable
from freezeproof_reference.owners.model_gateway.store import AttemptRow, QualificationRow


class _Details(BaseModel):
    cached_tokens: TokenCount | None = None
    reasoning_tokens: TokenCount | None = None


class Usage(BaseModel):
    prompt_tokens: TokenCount | None = None
    completion_tokens: TokenCount | None = None
    prompt_tokens_details: _Details | None = None
    completion_tokens_details: _Details | None = None


class _Message(BaseModel):
    content: Text


class _Choice(BaseModel):
    message: _Message


class Head(BaseModel):
    """What a whole answer and each chunk of a stream have alike."""

    id: Name
    model: str
    system_fingerprint: str | None = None
    usage: Usage | None = None


class _Completion(Head):
    choices: list[_Choice] = Field(min_length=1)


class _Vector(BaseModel):
    index: int
    embedding: list[FiniteFloat]


class _Embeddings(BaseModel):
    model: str
    data: list[_Vector]
    usage: Usage | None = None


class _Model(BaseModel):
    id: str


@dataclass(frozen=True)
class Answer:
    """How a call ended. It has either text or an error."""

    error: ErrorClass | None = None
    status: int | None = None
    retry_after_seconds: int | None = None
    provider_request_id: str | None = None
    text: str | None = field(default=None, repr=False)
    tokens: Tokens | None = None
    vectors: list[list[float]] | None = field(default=None, repr=False)


def post(ctx: Context, attempt: AttemptRow, route: str, body: dict[str, Any], secret: str) -> httpx.Response | Answer:
    """A successful response, or how the call failed."""
    path = f"{models.base_path(attempt.provider)}/{route}"
    try:
        response = ctx.world_http("models", "POST", path, headers_of(attempt, secret), json=body)
    except Unreachable as error:
        return Answer(ErrorClass.NO_ANSWER if error.sent else ErrorClass.NOT_SENT)
    return response if response.is_success else refused(response)


def headers_of(attempt: AttemptRow, secret: str) -> dict[str, str]:
    return {"authorization": f"Bearer {secret}", models.ATTEMPT_HEADER: attempt.id}


def refused(response: httpx.Response) -> Answer:
    return Answer(error_class(response.status_code), response.status_code, retry_after(response))


def model_of(ctx: Context, attempt: AttemptRow) -> QualificationRow:
    with ctx.read() as db:
        return db.get(QualificationRow, attempt.qualification_id)


def embed(ctx: Context, attempt: AttemptRow, command: Complete, secret: str) -> Answer:
    name, texts = models.model_name(attempt.model, attempt.model_version), [each.content for each in command.messages]
    dimensions = model_of(ctx, attempt).dimensions
    response = post(ctx, attempt, "embeddings", {"model": name, "input": texts, "dimensions": dimensions}, secret)
    if isinstance(response, Answer):
        return response
    try:
        answer = _Embeddings.model_validate_json(response.content)
    except ValidationError:
        return Answer(ErrorClass.MALFORMED, response.status_code)
    tokens = Tokens(input=(answer.usage or Usage()).prompt_tokens, output=0)
    if not is_version_asked_for(answer.model, name):
        return Answer(ErrorClass.OTHER_VERSION, response.status_code, tokens=tokens)
    data = sorted(answer.data, key=lambda each: each.index)
    if not are_whole([(each.index, len(each.embedding)) for each in data], len(texts), dimensions):
        return Answer(ErrorClass.MALFORMED, response.status_code, tokens=tokens)
    return Answer(None, response.status_code, text="", tokens=tokens, vectors=[each.embedding for each in data])


def are_whole(lengths: list[tuple[int, int]], texts: int, dimensions: int | None) -> bool:
    return lengths == [(index, dimensions) for index in range(texts)]


def chat(ctx: Context, attempt: AttemptRow, command: Complete, secret: str) -> Answer:
    model = model_of(ctx, attempt)
    response = post(ctx, attempt, "chat/completions", chat_body(model, command), secret)
    if isinstance(response, Answer):
        return response
    try:
        completion = _Completion.model_validate_json(response.content)
    except ValidationError:
        return Answer(ErrorClass.MALFORMED, response.status_code)
    text = completion.choices[0].message.content if is_qualified_one(completion, model) else None
    error = ErrorClass.OTHER_VERSION if text is None else None
    return Answer(error, response.status_code, None, completion.id, text, tokens_in(completion.usage or Usage()))


def is_qualified_one(head: Head, model: QualificationRow) -> bool:
    asked = models.model_name(model.model, model.model_version)
    return is_version_asked_for(head.model, asked) and is_build_qualified(head.system_fingerprint, model)


def is_build_qualified(build: str | None, model: QualificationRow) -> bool:
    return build is None or model.provider_version in (None, build)


def chat_body(model: QualificationRow, command: Complete) -> dict[str, Any]:
    body: dict[str, Any] = {
        **(model.settings.model_dump(exclude_none=True) if model.settings else {}),
        "model": models.model_name(model.model, model.model_version),
        "messages": [dict(message) for message in command.messages],
        "max_completion_tokens": command.max_output_tokens,
        "temperature": command.temperature,
    }
    if command.seed is not None:
        body["seed"] = command.seed
    if command.output_schema is not None:
        named = {"name": "output", "schema": command.output_schema}
        body["response_format"] = {"type": "json_schema", "json_schema": named}
    return body


def is_version_asked_for(served: str, asked: str) -> bool:
    return served == asked


def error_class(status: int) -> ErrorClass:
    if status == httpx.codes.TOO_MANY_REQUESTS:
        return ErrorClass.RATE_LIMITED
    transient = httpx.codes.is_server_error(status) or status == httpx.codes.REQUEST_TIMEOUT
    return ErrorClass.SERVER_ERROR if transient else ErrorClass.REJECTED


def retry_after(response: httpx.Response) -> int | None:
    seconds = response.headers.get("retry-after", "")
    return int(seconds) if seconds.isdecimal() and len(seconds) < 10 else None


def tokens_in(usage: Usage) -> Tokens:
    return Tokens(
        input=usage.prompt_tokens,
        output=usage.completion_tokens,
        cached=(usage.prompt_tokens_details or _Details()).cached_tokens,
        reasoning=(usage.completion_tokens_details or _Details()).reasoning_tokens,
    )


def probe(ctx: Context, model: QualificationRow, secret: str) -> Measurement:
    name = models.model_name(model.model, model.model_version)
    path = f"{models.base_path(model.provider)}/models/{name}"
    response = ctx.world_http("models", "GET", path, {"authorization": f"Bearer {secret}"})
    if response.status_code == httpx.codes.NOT_FOUND:
        return Measurement.FAILED
    if not response.is_success:
        return Measurement.BLOCKED
    try:
        served = _Model.model_validate_json(response.content).id
    except ValidationError:
        return Measurement.BLOCKED
    return Measurement.PASSED if is_version_asked_for(served, name) else Measurement.FAILED


def stop(ctx: Context, attempt: AttemptRow) -> CancelState:
    try:
        outcome = ctx.world(models.cancel(provider=attempt.provider, attempt_id=attempt.id)).outcome
    except Refusal:
        return CancelState.UNKNOWN
    return CancelState.CONFIRMED if outcome is CancelOutcome.STOPPED else CancelState.COMPLETED_FIRST
