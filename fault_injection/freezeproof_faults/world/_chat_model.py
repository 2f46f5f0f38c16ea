"""A stand-in for a language model. It keeps no state, so a request that is sent again gets the same answer."""

import hashlib
import json
import math
import re
from collections.abc import Sequence
from typing import Any, Self
from urllib.parse import unquote

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError, model_validator

from freezeproof_faults.world._chat_format import Chat, Reply, Text, ToolCall, complete, describe_model
from freezeproof_faults.world._schema_example import example_of

_BYTES_PER_TOKEN = 4


class Turn(BaseModel):
    """One scripted answer: a text, or a call of a tool."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    text: str | None = Field(default=None, description="What the model says.")
    tool: str | None = Field(default=None, description="The tool that it calls instead.")
    arguments: dict[str, JsonValue] | None = Field(default=None, description="By default, made from the tool's schema.")

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        if (self.text is None) == (self.tool is None):
            raise ValueError("a turn needs either `text` or `tool`, and not both")
        if self.tool is None and self.arguments is not None:
            raise ValueError("`arguments` go with `tool`, not with `text`")
        return self


def answer(method: str, path: str, body: bytes, turns: Sequence[Turn] = ()) -> Reply:
    """Serve one call, under any base path, model name and key.

    A request that holds n messages of the assistant gets `turns[n]`, and past the last turn an unscripted answer.
    """
    if method == "GET" and (named := re.search(r"/models/(.+)", path)):
        return describe_model(unquote(named[1]), owner="freezeproof")
    if method != "POST" or not path.endswith("/chat/completions"):
        return Reply.error(404, "unknown_url", "This provider serves only POST /chat/completions and GET /models/NAME.")
    try:
        chat = Chat.model_validate_json(body)
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"])) or "the request"
        return Reply.error(400, "invalid_request", f"{where}: {fault['msg']}")

    number = chat.count("assistant")
    turn = turns[number] if number < len(turns) else unscripted(chat, chat.model)
    if turn.tool is not None and turn.tool not in chat.offered:
        offered = ", ".join(chat.offered) or "none"
        complaint = f"Turn {number + 1} is to call the tool {turn.tool}, but the request offers: {offered}."
        return Reply.error(400, "tool_not_offered", complaint)
    said = say(chat, turn)
    read, written = count_tokens(chat.prompt), count_tokens(said.text)
    usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    return complete(chat, said, id=f"chatcmpl-{_fingerprint(chat)}", model=chat.model, created=0, usage=usage)


def unscripted(chat: Chat, model: str) -> Turn:
    """Call the first tool until the request holds a tool's result, and then speak. `tool_choice` overrules that."""
    if chat.demanded is not None:
        return Turn(tool=chat.demanded)
    if chat.offered and (chat.tool_choice == "required" or (chat.tool_choice != "none" and not chat.count("tool"))):
        return Turn(tool=next(iter(chat.offered)))
    words = _words(model, chat.prompt)
    try:
        schema = chat.output_schema
        return Turn(text=words if schema is None else json.dumps(example_of(schema, words), ensure_ascii=False))
    except (TypeError, LookupError, AttributeError):  # It was no schema, so there is nothing to fit.
        return Turn(text=words)


def say(chat: Chat, turn: Turn) -> Text | ToolCall:
    """The turn as an answer to this request. Only a text is held to the limit of tokens."""
    if turn.tool is None:
        whole, limit = turn.text or "", chat.token_limit
        text = whole.encode()[: limit and limit * _BYTES_PER_TOKEN].decode(errors="ignore")
        return Text(text, cut_short=text != whole)
    arguments = _arguments(chat, turn.tool) if turn.arguments is None else turn.arguments
    return ToolCall(f"call_{_fingerprint(chat)}", turn.tool, json.dumps(arguments, ensure_ascii=False))


def count_tokens(text: str) -> int:
    return math.ceil(len(text.encode()) / _BYTES_PER_TOKEN)


def _arguments(chat: Chat, tool: str) -> Any:
    try:
        return example_of({"type": "object", **chat.offered[tool]}, _words(chat.model, chat.prompt))
    except (TypeError, LookupError, AttributeError):
        return {}


def _words(model: str, prompt: str) -> str:
    return f"Answer {hashlib.sha256(f'{model} {prompt}'.encode()).hexdigest()[:8]}."


def _fingerprint(chat: Chat) -> str:
    return hashlib.sha256(chat.model_dump_json(include={"model", "messages"}).encode()).hexdigest()[:24]
