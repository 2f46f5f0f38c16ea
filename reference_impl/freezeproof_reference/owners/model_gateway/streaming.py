"""Reads a provider's server-sent events, and stores the text as it comes."""

from collections.abc import Iterator
from dataclasses import dataclass

import httpx
from pydantic import BaseModel, TypeAdapter, ValidationError

from freezeproof_contracts.model_gateway.operations import Complete
from freezeproof_contracts.model_gateway.records import AttemptState, ErrorClass, RequestState
from freezeproof_contracts.values import Text
from freezeproof_contracts.world import models
from freezeproof_reference.kit import Context, Unreachable
from freezeproof_reference.owners.model_gateway import provider
from freezeproof_reference.owners.model_gateway.provider import Answer, Head, Usage
from freezeproof_reference.owners.model_gateway.store import LOCK, AttemptRow, QualificationRow, RequestRow

_TEXT: TypeAdapter[str] = TypeAdapter(Text)
_DONE = b"[DONE]"


class _Delta(BaseModel):
    content: str | None = None


class _Choice(BaseModel):
    delta: _Delta


class _Chunk(Head):
    choices: list[_Choice]


@dataclass
class Received:
    status: int | None = None
    id: str | None = None
    text: str = ""
    usage: Usage | None = None

    def failed(self, error: ErrorClass) -> Answer:
        """With no counts: those of a part would be too low, so the bill must tell."""
        return Answer(error, self.status, provider_request_id=self.id)

    def whole(self) -> Answer:
        return Answer(None, self.status, None, self.id, self.text, provider.tokens_in(self.usage or Usage()))


def chat(ctx: Context, attempt: AttemptRow, command: Complete, secret: str) -> Answer:
    model, received = provider.model_of(ctx, attempt), Received()
    path = f"{models.base_path(attempt.provider)}/chat/completions"
    body = provider.chat_body(model, command) | {"stream": True, "stream_options": {"include_usage": True}}
    try:
        with ctx.world_stream("models", "POST", path, provider.headers_of(attempt, secret), json=body) as response:
            received.status = response.status_code
            return read(ctx, attempt, model, response, received) if response.is_success else provider.refused(response)
    except Unreachable as error:
        return broken_off(received) if error.sent else Answer(ErrorClass.NOT_SENT)
    except ValidationError:
        return received.failed(ErrorClass.MALFORMED)


def read(
    ctx: Context, attempt: AttemptRow, model: QualificationRow, response: httpx.Response, received: Received
) -> Answer:
    for batch in data_of(response):
        before = received.text
        for data in batch:
            if data == _DONE:
                return received.whole()
            chunk = _Chunk.model_validate_json(data)
            received.id, received.usage = chunk.id, chunk.usage or received.usage
            if not provider.is_qualified_one(chunk, model):
                return received.failed(ErrorClass.OTHER_VERSION)
            received.text = _TEXT.validate_python(received.text + "".join(e.delta.content or "" for e in chunk.choices))
        if ctx.now() >= attempt.deadline or (received.text != before and not pass_on(ctx, attempt, received)):
            break
    return broken_off(received)


def broken_off(received: Received) -> Answer:
    return received.failed(ErrorClass.NO_ANSWER)


def data_of(response: httpx.Response) -> Iterator[list[bytes]]:
    """The events' data, in batches as it arrives, so that a fast stream costs few commits."""
    rest = b""
    for part in response.iter_bytes():
        *lines, rest = (rest + part).split(b"\n")
        yield [line.removeprefix(b"data:").strip() for line in lines if line.startswith(b"data:")]


def pass_on(ctx: Context, sent: AttemptRow, received: Received) -> bool:
    """False once nobody can use the rest, so that the provider is hung up on."""
    with ctx.write(LOCK) as db:
        request, attempt = db.get(RequestRow, sent.request_id), db.get(AttemptRow, sent.id)
        open_ = request.state is RequestState.PENDING and attempt.state is AttemptState.IN_FLIGHT
        if not open_ or request.erased_at:
            return False
        attempt.streamed, attempt.provider_request_id = received.text, received.id
    return True
