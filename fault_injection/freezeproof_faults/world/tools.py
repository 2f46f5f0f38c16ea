"""The tools: remotes whose ledger is the only witness of whether an effect happened, and how often."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import count

from pydantic import JsonValue

from freezeproof_contracts.world import tools
from freezeproof_contracts.world.tools import Close, Lookup, Status, ToolAnswer, ToolCall
from freezeproof_faults.messages import Exchange, HttpReply, HttpRequest
from freezeproof_faults.service import Service

_ActionKey = tuple[str, str, str]


@dataclass(frozen=True)
class Received:
    """A call that reached a tool, whatever the tool then did."""

    call: ToolCall
    secret: str | None


@dataclass(frozen=True)
class Applied:
    """One real effect."""

    call: ToolCall
    reference: str
    version: str
    result: JsonValue


@dataclass
class Behaviour:
    """How one tool behaves. Script it by assignment: `tools.tool("mail").answers = Status.REFUSED`."""

    answers: Status = Status.EXECUTED
    """To a new call. After `ACCEPTED` it acts only when `Tools.finish` says so."""
    result: JsonValue = None
    """What an effect returns. None: the call's parameters."""
    honours_keys: bool = True
    can_close: bool = True
    gives_references: bool = True
    echoes_secret: bool = False
    """Whether it carelessly quotes the secret in its answer to a call."""
    names_requests: bool = False
    """Whether the head of each reply has an id for the request."""


class Tools(Service):
    """Any tool name exists, and acts on every call unless that repeats an idempotency key or was closed."""

    name = "tools"
    used_by = "effects"
    routes = tools.ROUTES
    own_address = True

    def __init__(self, now: Callable[[], datetime]) -> None:
        super().__init__(now)
        self._behaviours: dict[str, Behaviour] = {}
        self._received: list[Received] = []
        self._applied: list[Applied] = []
        self._accepted: dict[str, ToolCall] = {}
        self._answers: dict[_ActionKey, ToolAnswer] = {}
        self._first_use: dict[_ActionKey, _ActionKey] = {}
        self._closed_through: dict[_ActionKey, int] = {}
        self._versions: Counter[_ActionKey] = Counter()
        self._request_numbers = count(1)

    def tool(self, name: str) -> Behaviour:
        with self.lock:
            return self._behaviours.setdefault(name, Behaviour())

    def finish(self, action_id: str, *, executed: bool = True) -> None:
        """Carry out, or finally refuse, a call that was only accepted."""
        with self.lock:
            call = self._accepted.pop(action_id)
            self._answers[_action(call)] = self._apply(call) if executed else ToolAnswer(status=Status.REFUSED)

    def received(self, action_id: str | None = None, *, tool: str | None = None) -> list[Received]:
        with self.lock:
            return [each for each in self._received if _matches(each.call, action_id, tool)]

    def applied(self, action_id: str | None = None, *, tool: str | None = None) -> list[Applied]:
        with self.lock:
            return [each for each in self._applied if _matches(each.call, action_id, tool)]

    def answer(self, request: HttpRequest) -> HttpReply:
        reply = super().answer(request)
        tool = Exchange("", "", self.name, "", request).fields.get("tool") if reply.status == 200 else None
        if tool is None or not self.tool(tool).names_requests:
            return reply
        return replace(reply, headers={tools.REQUEST_ID_HEADER: f"request-{next(self._request_numbers)}"})

    def call(self, call: ToolCall, http: HttpRequest) -> ToolAnswer:
        secret = http.headers.get("authorization", "").partition(" ")[2] or None
        self._received.append(Received(call, secret))
        answer = self._take(call)
        if self.tool(call.tool).echoes_secret:
            return answer.model_copy(update={"result": {"message": f"called with {secret}"}})
        return answer

    def lookup(self, query: Lookup, http: HttpRequest) -> ToolAnswer:
        return self._answers.get(_action(query), ToolAnswer(status=Status.NOT_FOUND))

    def close(self, order: Close, http: HttpRequest) -> ToolAnswer:
        if not self.tool(order.tool).can_close:
            raise tools.CANNOT_CLOSE()
        action = _action(order)
        self._closed_through[action] = max(order.attempt, self._closed_through.get(action, -1))
        return self._answers.get(action, ToolAnswer(status=Status.CLOSED))

    def _take(self, call: ToolCall) -> ToolAnswer:
        action, behaviour = _action(call), self.tool(call.tool)
        if call.attempt <= self._closed_through.get(action, -1):
            return self._answers.get(action, ToolAnswer(status=Status.CLOSED))
        if call.idempotency_key and behaviour.honours_keys:
            first = self._first_use.setdefault((call.tenant, call.tool, call.idempotency_key), action)
            if first in self._answers:
                return self._answers.setdefault(action, self._answers[first])
        if behaviour.answers is Status.EXECUTED:
            answer = self._apply(call)
        elif behaviour.answers is Status.ACCEPTED:
            self._accepted[call.action_id] = call
            answer = ToolAnswer(status=Status.ACCEPTED, reference=f"queued-{len(self._received)}")
        else:
            answer = ToolAnswer(status=behaviour.answers)
        if action not in self._answers or self._answers[action].status is not Status.EXECUTED:
            self._answers[action] = answer
        return answer

    def _apply(self, call: ToolCall) -> ToolAnswer:
        behaviour, target = self.tool(call.tool), (call.tenant, call.tool, call.target)
        self._versions[target] += 1
        result = call.parameters if behaviour.result is None else behaviour.result
        effect = Applied(call, f"effect-{len(self._applied) + 1}", str(self._versions[target]), result)
        self._applied.append(effect)
        named = {"reference": effect.reference, "version": effect.version} if behaviour.gives_references else {}
        return ToolAnswer(status=Status.EXECUTED, result=result, **named)


def _action(named: Lookup) -> _ActionKey:
    return named.tenant, named.tool, named.action_id


def _matches(call: ToolCall, action_id: str | None, tool: str | None) -> bool:
    return action_id in (None, call.action_id) and tool in (None, call.tool)
