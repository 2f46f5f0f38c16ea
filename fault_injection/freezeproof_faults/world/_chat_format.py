"""OpenAI's chat completions format: the request as a value, and the answer as JSON or as server-sent events."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, Field


class _Part(BaseModel):
    text: str = ""


class _Message(BaseModel):
    role: str
    content: str | list[_Part] | None = None

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.content) if isinstance(self.content, list) else self.content or ""


class _NamedSchema(BaseModel):
    document: dict[str, Any] = Field(default={}, alias="schema")


class _Format(BaseModel):
    type: str
    json_schema: _NamedSchema | None = None


class _Function(BaseModel):
    name: str
    parameters: dict[str, Any] | None = None


class _Tool(BaseModel):
    function: _Function | None = None


class _StreamOptions(BaseModel):
    include_usage: bool | None = None


class Chat(BaseModel):
    """A request. Fields that change nothing in our answer are ignored."""

    model: str
    messages: list[_Message] = Field(min_length=1)
    max_tokens: int | None = Field(default=None, ge=1)
    max_completion_tokens: int | None = Field(default=None, ge=1)
    temperature: float | None = None
    seed: int | None = None
    response_format: _Format | None = None
    tools: list[_Tool] | None = None
    tool_choice: Literal["none", "auto", "required"] | _Tool | None = None
    stream: bool | None = None
    stream_options: _StreamOptions | None = None

    @property
    def prompt(self) -> str:
        return "\n".join(message.text for message in self.messages)

    @property
    def token_limit(self) -> int | None:
        return self.max_completion_tokens or self.max_tokens

    @property
    def output_schema(self) -> dict[str, Any] | None:
        if self.response_format is None or self.response_format.type == "text":
            return None
        return self.response_format.json_schema.document if self.response_format.json_schema else {"type": "object"}

    @property
    def offered(self) -> dict[str, dict[str, Any]]:
        """The schema of each tool's arguments, by the tool's name."""
        return {tool.function.name: tool.function.parameters or {} for tool in self.tools or [] if tool.function}

    @property
    def demanded(self) -> str | None:
        """The tool that `tool_choice` names."""
        choice = self.tool_choice
        return choice.function.name if isinstance(choice, _Tool) and choice.function else None

    def count(self, role: str) -> int:
        return sum(message.role == role for message in self.messages)


@dataclass(frozen=True)
class Text:
    text: str
    cut_short: bool = False


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    text: str
    """The arguments, as JSON."""


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes
    content_type: str = "application/json"

    @classmethod
    def json(cls, document: Any, status: int = 200) -> "Reply":
        return cls(status, json.dumps(document).encode())

    @classmethod
    def error(cls, status: int, code: str, message: str) -> "Reply":
        kind = "server_error" if status >= 500 else "invalid_request_error"
        return cls.json({"error": {"message": message, "type": kind, "param": None, "code": code}}, status)


def describe_model(model: str, *, owner: str) -> Reply:
    return Reply.json({"id": model, "object": "model", "created": 0, "owned_by": owner})


def complete(
    chat: Chat,
    said: Text | ToolCall,
    *,
    id: str,
    model: str,
    created: int,
    usage: dict[str, Any],
    build: str | None = None,
) -> Reply:
    """The answer, streamed if the request asks for that. An empty `usage` is left out."""
    head = {"id": id, "object": "chat.completion", "created": created, "model": model}
    head |= {"system_fingerprint": build} if build else {}
    counted = {"usage": usage} if usage else {}
    reason = "tool_calls" if isinstance(said, ToolCall) else "length" if said.cut_short else "stop"
    if not chat.stream:
        choice = {"index": 0, "message": _message(said, said.text), "finish_reason": reason}
        return Reply.json({**head, "choices": [choice], **counted})

    chunks: list[dict[str, Any]] = [
        *({"choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in _deltas(said)),
        {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]},
    ]
    if counted and chat.stream_options and chat.stream_options.include_usage:
        chunks.append({"choices": [], **counted})
    events = [json.dumps({**head, "object": "chat.completion.chunk", **chunk}) for chunk in chunks]
    return Reply(200, "".join(f"data: {event}\n\n" for event in [*events, "[DONE]"]).encode(), "text/event-stream")


def _message(said: Text | ToolCall, text: str, **position: int) -> dict[str, Any]:
    if isinstance(said, Text):
        return {"role": "assistant", "content": text}
    call = {**position, "id": said.id, "type": "function", "function": {"name": said.name, "arguments": text}}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def _deltas(said: Text | ToolCall) -> Iterator[dict[str, Any]]:
    """A word at a time, so that a client must put the pieces together as it would with a real provider."""
    yield _message(said, "", index=0)
    for piece in re.findall(r"\S+\s*|\s+", said.text):
        if isinstance(said, Text):
            yield {"content": piece}
        else:
            yield {"tool_calls": [{"index": 0, "function": {"arguments": piece}}]}
