"""Calls to the tools, and what was seen of them. Nothing here retries."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime

import httpx
from pydantic import ValidationError

from freezeproof_contracts.effects.records import ErrorClass, Method, Phase
from freezeproof_contracts.operations import Call
from freezeproof_contracts.versions import V2
from freezeproof_contracts.world import tools
from freezeproof_contracts.world.tools import ToolAnswer
from freezeproof_reference.kit import Context, Unreachable
from freezeproof_reference.owners.effects import rules
from freezeproof_reference.owners.effects.store import ActionRow, AttemptRow

_REQUEST_ID = re.compile("[ -~]{1,200}")


@dataclass(frozen=True)
class Seen:
    phase: Phase
    error_class: ErrorClass | None = None
    sent_at: datetime | None = None
    transport_status: int | None = None
    answer: ToolAnswer | None = None
    request_id: str | None = None


def send(ctx: Context, action: ActionRow, attempt: AttemptRow, secret: str | None) -> Seen:
    call = tools.call(
        tenant=ctx.tenant,
        tool=action.tool,
        action_id=action.id,
        attempt=attempt.number,
        tool_version=action.tool_version,
        operation=action.operation,
        target=action.target,
        parameters=action.parameters,
        idempotency_key=rules.remote_key(action),
    )
    return exchange(ctx, call, secret, {}, lambda request_id: keep_request_id(ctx, attempt, request_id))


def keep_request_id(ctx: Context, attempt: AttemptRow, request_id: str) -> None:
    """In a commit of its own, since the body may never come."""
    with ctx.write(attempt.action_id) as db:
        db.get(AttemptRow, attempt.id).remote_request_id = request_id


def ask(ctx: Context, action: ActionRow, attempt: AttemptRow, secret: str | None) -> Seen:
    headers = naming_the_call(ctx, action)
    if action.reconcile_by is Method.CLOSE:
        close = tools.close(tenant=ctx.tenant, tool=action.tool, action_id=action.id, attempt=attempt.number)
        return exchange(ctx, close, secret, headers)
    return exchange(ctx, tools.lookup(tenant=ctx.tenant, tool=action.tool, action_id=action.id), secret, headers)


def naming_the_call(ctx: Context, action: ActionRow) -> dict[str, str]:
    with ctx.read() as db:
        named = db.find(AttemptRow, AttemptRow.remote_request_id.is_not(None), action_id=action.id)
    return {tools.CALL_ID_HEADER: named.remote_request_id} if named and named.remote_request_id else {}


def exchange(
    ctx: Context,
    call: Call[ToolAnswer],
    secret: str | None,
    headers: Mapping[str, str],
    on_named: Callable[[str], None] | None = None,
) -> Seen:
    """`on_named` gets the remote's id for the request, before the body is read."""
    operation, sent_at = call.operation, ctx.now()
    headers = {**headers, "authorization": f"Bearer {secret}"} if secret else headers
    payload = {"json" if operation.writes else "params": call.payload()}
    try:
        with ctx.world_stream(operation.party, operation.method, operation.path, headers, **payload) as response:
            request_id = request_id_of(response, secret) if ctx.speaks(V2) else None
            if request_id and on_named:
                on_named(request_id)
            response.read()
    except Unreachable as error:
        return unanswered(error, sent_at)
    answer = read_answer(response.status_code, response.content)
    if answer is None:
        return Seen(Phase.ANSWERED, ErrorClass.UNUSABLE_REPLY, sent_at, response.status_code, None, request_id)
    return Seen(Phase.ANSWERED, None, sent_at, response.status_code, without_secret(answer, secret), request_id)


def request_id_of(response: httpx.Response, secret: str | None) -> str | None:
    """Only one that can be stored, and sent back in a header."""
    named: str = response.headers.get(tools.REQUEST_ID_HEADER, "")
    return named if _REQUEST_ID.fullmatch(named) and not (secret and secret in named) else None


def unanswered(error: Unreachable, sent_at: datetime) -> Seen:
    if not error.sent:
        return Seen(Phase.NOT_SENT, ErrorClass.CONNECTION_REFUSED)
    return Seen(Phase.TIMED_OUT if error.timed_out else Phase.CUT_OFF, ErrorClass.NO_REPLY, sent_at)


def read_answer(status: int, body: bytes) -> ToolAnswer | None:
    """An error status may come from a gateway, after the tool has acted."""
    try:
        return ToolAnswer.model_validate_json(body) if status == 200 else None
    except ValidationError:
        return None


def without_secret(answer: ToolAnswer, secret: str | None) -> ToolAnswer:
    """Drops each part in which the remote quotes the secret, since the answer will be stored."""
    if secret is None:
        return answer
    quoted = json.dumps(secret)[1:-1]
    parts = [name for name in ("reference", "version", "result") if quoted in json.dumps(getattr(answer, name))]
    return answer.model_copy(update=dict.fromkeys(parts))
