"""Model providers, under any name, that speak the OpenAI chat and embeddings formats and keep bills."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Literal
from urllib.parse import unquote

from pydantic import ValidationError

from freezeproof_contracts.wire import explain
from freezeproof_contracts.world import models
from freezeproof_contracts.world.models import AttemptRef, Bill, BillState, Cancellation, CancelOutcome
from freezeproof_faults.messages import HttpReply, HttpRequest
from freezeproof_faults.service import Service
from freezeproof_faults.world._chat_format import Chat, Reply, complete, describe_model
from freezeproof_faults.world._chat_model import Turn, count_tokens, say, unscripted
from freezeproof_faults.world._embeddings import Embeddings, embedded
from freezeproof_faults.world._stalls import Stall

__all__ = ["Completion", "Counts", "Models", "Stall", "TokenClass"]

TokenClass = Literal["input", "output", "cached", "reasoning"]

_OPENAI_ROUTE = re.compile(
    r"/models/(?P<provider>[^/]+)/v1/(chat/completions|(?P<embeddings>embeddings)|models/(?P<model>[^/]+))"
)


@dataclass(frozen=True)
class Counts:
    """Tokens. Cached ones are among the input, and reasoning among the output."""

    input: int
    output: int
    cached: int = 0
    reasoning: int = 0


@dataclass(frozen=True)
class Completion:
    """A call that a provider carried out, and will bill."""

    id: str
    provider: str
    model: str
    """As it was asked for, with its version."""
    attempt_id: str | None
    secret: str
    prompt: str
    """The text of every message, a line apart."""
    max_tokens: int | None
    temperature: float | None
    seed: int | None
    output_schema: dict[str, Any] | None
    text: str
    """What it said or, if it called a tool, the arguments."""
    billed: Counts
    at: datetime
    embedded: tuple[str, ...] = ()
    """The texts, if it was a call for vectors. They are then the `prompt` too, and `text` is empty."""


@dataclass
class _Script:
    text: str | Callable[[str], str] | None = None
    tokens: Counts | None = None
    billed: Counts | None = None
    omit: tuple[TokenClass, ...] = ()
    status: int = 200
    times: int | None = None


class Models(Service):
    """Unscripted, a provider takes any secret, and its answer depends only on the model and the request."""

    name = "models"
    used_by = "model-gateway"
    routes = models.ROUTES

    def __init__(self, now: Callable[[], datetime]) -> None:
        super().__init__(now)
        self._completions: list[Completion] = []
        self._scripts: dict[str | None, list[_Script]] = {}
        self._versions: dict[str, str] = {}
        self._builds: dict[str, str] = {}
        self._stalls: list[Stall] = []
        self._refusing_secrets: set[str] = set()
        self._withholding_bills: set[str] = set()
        self._stopped: set[tuple[str, str | None]] = set()

    def completions(self, provider: str | None = None) -> list[Completion]:
        """The ledger, oldest first."""
        with self.lock:
            return [each for each in self._completions if provider in (None, each.provider)]

    def script(
        self,
        provider: str | None = None,
        *,
        text: str | Callable[[str], str] | None = None,
        tokens: Counts | None = None,
        billed: Counts | None = None,
        omit: tuple[TokenClass, ...] = (),
        status: int = 200,
        times: int | None = None,
    ) -> None:
        """Set how a provider, or any, answers: for the next `times` calls, in turn with others, or from now on.

        `text` may be a function of the prompt. `tokens` is what the answer reports, less the classes to `omit`, and
        what the bill says unless `billed` differs. With an error `status`, the call is still carried out and billed.
        A call for vectors follows only a script that names its provider and has no `text`.
        """
        with self.lock:
            waiting = self._scripts.setdefault(provider, [])
            waiting[:] = [each for each in waiting if each.times or times is not None]
            waiting.append(_Script(text, tokens, billed, omit, status, times))
            waiting.sort(key=lambda each: each.times is None)

    def serve_version(self, provider: str, version: str) -> None:
        """The provider upgrades without a word: this version answers, whichever is asked for."""
        with self.lock:
            self._versions[provider] = version

    def serve_build(self, provider: str, build: str) -> None:
        """Its chats name this build as their `system_fingerprint`. Until then they name none."""
        with self.lock:
            self._builds[provider] = build

    @contextmanager
    def stall_stream(self, *, after_words: int) -> Iterator[Stall]:
        """The next streamed answer stops after so many words, until it is resumed or broken off, or the block ends."""
        stall = Stall(after_words)
        with self.lock:
            self._stalls.append(stall)
        try:
            yield stall
        finally:
            stall.break_off()
            with self.lock:
                self._stalls = [each for each in self._stalls if each is not stall]

    def refuse_secrets(self, provider: str, refusing: bool = True) -> None:
        with self.lock:
            (self._refusing_secrets.add if refusing else self._refusing_secrets.discard)(provider)

    def withhold_bills(self, provider: str, withholding: bool = True) -> None:
        """Its bills are pending until this is undone."""
        with self.lock:
            (self._withholding_bills.add if withholding else self._withholding_bills.discard)(provider)

    def correct_bill(self, attempt_id: str, billed: Counts) -> None:
        with self.lock:
            self._completions = [
                replace(each, billed=billed) if each.attempt_id == attempt_id else each for each in self._completions
            ]

    def operation_name(self, request: HttpRequest) -> str:
        """`chat`, `embeddings`, `model`, `bill` or `cancel`."""
        if route := _OPENAI_ROUTE.fullmatch(request.path):
            return "model" if route["model"] else route["embeddings"] or "chat"
        return super().operation_name(request)

    def answer(self, request: HttpRequest) -> HttpReply:
        route = _OPENAI_ROUTE.fullmatch(request.path)
        if route is None or request.method != ("GET" if route["model"] else "POST"):
            return super().answer(request)
        provider, secret = route["provider"], request.headers.get("authorization", "").partition(" ")[2]
        if not secret or provider in self._refusing_secrets:
            return _error(401, "invalid_api_key", "The secret is missing or not accepted.")
        if route["model"]:
            served = self._served(provider, unquote(route["model"]))
            return _http(describe_model(served, owner=provider))
        try:
            asked = (Embeddings if route["embeddings"] else Chat).model_validate_json(request.body)
        except ValidationError as error:
            return _error(400, "invalid_request", explain(error))
        attempt_id = request.headers.get(models.ATTEMPT_HEADER)
        if (provider, attempt_id) in self._stopped:
            return _error(409, "cancelled", "The call was cancelled.")
        if isinstance(asked, Embeddings):
            return self._embed(provider, secret, attempt_id, asked)
        reply = self._chat(provider, secret, attempt_id, asked)
        if asked.stream and reply.status == 200 and self._stalls:
            return replace(reply, pause=self._stalls.pop(0).within(reply, request))
        return reply

    def bill(self, ref: AttemptRef, _: HttpRequest) -> Bill:
        charges = [each.billed for each in self._carrying(ref)]
        if not charges:
            return Bill(state=BillState.NONE)
        if ref.provider in self._withholding_bills:
            return Bill(state=BillState.PENDING)
        totals = {name: sum(vars(each)[name] for each in charges) for name in vars(charges[0])}
        return Bill(state=BillState.FINAL, **totals)

    def cancel(self, ref: AttemptRef, _: HttpRequest) -> Cancellation:
        if self._carrying(ref):
            return Cancellation(outcome=CancelOutcome.COMPLETED)
        self._stopped.add((ref.provider, ref.attempt_id))
        return Cancellation(outcome=CancelOutcome.STOPPED)

    def _carrying(self, ref: AttemptRef) -> list[Completion]:
        return [each for each in self.completions(ref.provider) if each.attempt_id == ref.attempt_id]

    def _served(self, provider: str, asked: str) -> str:
        version = self._versions.get(provider)
        return asked if version is None else models.model_name(asked.partition("@")[0], version)

    def _next_script(self, provider: str, *, for_vectors: bool = False) -> _Script:
        own = self._scripts.get(provider, [])
        for script in [each for each in own if each.text is None] if for_vectors else own + self._scripts.get(None, []):
            if script.times is None:
                return script
            if script.times:
                script.times -= 1
                return script
        return _Script()

    def _embed(self, provider: str, secret: str, attempt_id: str | None, asked: Embeddings) -> HttpReply:
        script = self._next_script(provider, for_vectors=True)
        read = script.tokens.input if script.tokens else sum(map(count_tokens, asked.texts))
        self._completions.append(
            Completion(
                id=f"embd-{len(self._completions) + 1}",
                provider=provider,
                model=asked.model,
                attempt_id=attempt_id,
                secret=secret,
                prompt="\n".join(asked.texts),
                max_tokens=None,
                temperature=None,
                seed=None,
                output_schema=None,
                text="",
                billed=script.billed or Counts(read, 0),
                at=self.now(),
                embedded=tuple(asked.texts),
            )
        )
        if script.status != 200:
            return _error(script.status, "server_error", "The call failed after it had run.")
        usage = {} if "input" in script.omit else {"prompt_tokens": read, "total_tokens": read}
        return _http(embedded(asked, model=self._served(provider, asked.model), usage=usage))

    def _chat(self, provider: str, secret: str, attempt_id: str | None, chat: Chat) -> HttpReply:
        script, served = self._next_script(provider), self._served(provider, chat.model)
        scripted = script.text(chat.prompt) if callable(script.text) else script.text
        said = say(chat, unscripted(chat, served) if scripted is None else Turn(text=scripted))
        tokens = script.tokens or Counts(count_tokens(chat.prompt), count_tokens(said.text))
        completion = Completion(
            id=f"chatcmpl-{len(self._completions) + 1}",
            provider=provider,
            model=chat.model,
            attempt_id=attempt_id,
            secret=secret,
            prompt=chat.prompt,
            max_tokens=chat.token_limit,
            temperature=chat.temperature,
            seed=chat.seed,
            output_schema=chat.output_schema,
            text=said.text,
            billed=script.billed or tokens,
            at=self.now(),
        )
        self._completions.append(completion)
        if script.status != 200:
            return _error(script.status, "server_error", "The call failed after it had run.")
        created, usage = int(completion.at.timestamp()), _usage(tokens, script.omit)
        build = self._builds.get(provider)
        return _http(complete(chat, said, id=completion.id, model=served, created=created, usage=usage, build=build))


def _usage(tokens: Counts, omit: tuple[TokenClass, ...]) -> dict[str, Any]:
    parts: dict[TokenClass, dict[str, Any]] = {
        "input": {"prompt_tokens": tokens.input},
        "output": {"completion_tokens": tokens.output},
        "cached": {"prompt_tokens_details": {"cached_tokens": tokens.cached}},
        "reasoning": {"completion_tokens_details": {"reasoning_tokens": tokens.reasoning}},
    }
    usage = {field: value for name, part in parts.items() if name not in omit for field, value in part.items()}
    if "input" not in omit and "output" not in omit:
        usage["total_tokens"] = tokens.input + tokens.output
    return usage


def _error(status: int, code: str, message: str) -> HttpReply:
    return _http(Reply.error(status, code, message))


def _http(reply: Reply) -> HttpReply:
    return HttpReply(reply.status, reply.body, reply.content_type)
