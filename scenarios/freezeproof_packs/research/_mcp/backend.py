"""The backend as the MCP server sees it. It keeps no list of its own, so the backend's profile is the only gate."""

import json
from dataclasses import dataclass
from typing import Any, TypeVar

import httpx
from pydantic import ValidationError

from freezeproof_contracts.operations import AnyOperation, Call
from freezeproof_contracts.problems import INVALID_REQUEST, TOO_LARGE, UNAVAILABLE, Problem, Refusal
from freezeproof_contracts.values import MAX_BODY_BYTES, Shape
from freezeproof_contracts.wire import explain, read_request
from freezeproof_packs.research.contracts import operations as research

_Reply = TypeVar("_Reply", bound=Shape)

OPERATIONS = {each.name: each for each in research.ROUTES.declared}


@dataclass(frozen=True)
class Backend:
    http: httpx.AsyncClient

    async def tools(self) -> list[AnyOperation]:
        """Those that the backend lists, and that the contract describes."""
        listed = (await self.send(research.list_tools())).tools
        return [each for name, each in OPERATIONS.items() if name in listed]

    async def use(self, operation: AnyOperation, arguments: dict[str, Any]) -> Shape:
        if operation not in await self.tools():
            raise research.TOOL_HIDDEN(f"{operation.name} is not among the tools that the backend lists")
        return await self.send(_call(operation, arguments))

    async def send(self, call: Call[_Reply]) -> _Reply:
        """It never retries. The agent can, with the same idempotency key."""
        operation = call.operation
        try:
            if operation.writes:
                response = await self.http.post(operation.path, json=call.payload())
            else:
                response = await self.http.get(operation.path, params=call.query())
        except httpx.HTTPError as error:
            raise UNAVAILABLE(f"the backend gave no answer ({type(error).__name__})") from None
        try:
            if response.status_code == 200:
                return operation.reply.model_validate_json(response.content)
            raise Refusal(Problem.model_validate_json(response.content))
        except ValidationError:
            raise UNAVAILABLE(f"the backend's answer, of status {response.status_code}, breaks the contract") from None


def _call(operation: AnyOperation, arguments: dict[str, Any]) -> Call[Shape]:
    body = json.dumps(arguments, ensure_ascii=False).encode()
    if len(body) > MAX_BODY_BYTES:
        raise TOO_LARGE(f"the arguments may have at most {MAX_BODY_BYTES} bytes")
    if operation.writes:
        return Call(operation, read_request(operation, "", body))
    try:
        return Call(operation, operation.request.model_validate_json(body, strict=True))
    except ValidationError as error:
        raise INVALID_REQUEST(explain(error)) from None
