"""The part of a stage that calls the backend."""

import copy
import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, Self, TypeVar, overload

from freezeproof._backend.deployment import BACKEND, BORROWED
from freezeproof._backend.node import Node
from freezeproof._checks.outcomes import Interrupted, Unsupported
from freezeproof._checks.pending import IN_BACKGROUND, Pending
from freezeproof._checks.replies import BadReply, read_reply
from freezeproof._checks.scene import Acknowledged, Scene
from freezeproof._checks.unpaused import let_rest
from freezeproof_contracts import control
from freezeproof_contracts._later import later_parts
from freezeproof_contracts.catalogue import CONTRACTS
from freezeproof_contracts.identity import Identity
from freezeproof_contracts.operations import Call, Operation, Role
from freezeproof_contracts.problems import Problem
from freezeproof_contracts.requirements import FaultKind
from freezeproof_contracts.values import Page, Shape
from freezeproof_contracts.versions import LATEST, includes
from freezeproof_faults._http.sender import NoReply, Sender
from freezeproof_faults.messages import HttpReply, HttpRequest, excerpt
from freezeproof_faults.waiting import wait_until

_Reply = TypeVar("_Reply", bound=Shape)
_Result = TypeVar("_Result")
_MOST_PAGES = 1000
_DYING_SECONDS = 0.3
"""For a process that has dropped a call to print its last words."""


class Calling:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._identity = Identity("tenant-a", "analyst")
        self._exact_roles = False
        self._headers: Mapping[str, str] = {}
        self._prefer: Node | None = None
        self._clauses: tuple[str, ...] = ()

    @property
    def tenant(self) -> str:
        return self._identity.tenant

    @property
    def principal(self) -> str:
        return self._identity.principal

    def as_(
        self,
        principal: str | None = None,
        *,
        tenant: str | None = None,
        roles: Iterable[Role] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Self:
        """The same stage, for another caller. Unless `roles` is given, each token has the role that its call needs."""
        other = copy.copy(self)
        other._identity = Identity(tenant or self.tenant, principal or self.principal, self._identity.roles)
        if roles is not None:
            other._identity, other._exact_roles = replace(other._identity, roles=frozenset(roles)), True
        other._headers = {**self._headers, **(headers or {})}
        return other

    def speaks(self, version: str, module: str | None = None) -> bool:
        """Whether a module, by default one of the core's, is judged by that version of its contract or a later one."""
        return includes(self._version_of(module or CONTRACTS[0].name), version)

    def key(self, hint: str = "key") -> str:
        """A name that has not been used on this stage."""
        name = f"{hint}-{next(self._scene.keys)}"
        self._scene.names[self.tenant].append(name)
        return name

    def call(self, call: Call[_Reply]) -> _Reply:
        """Send a call that must succeed."""
        return self.succeeded(call, self.attempt(call))

    def succeeded(self, call: Call[_Reply], outcome: _Reply | Problem) -> _Reply:
        """The reply, from an outcome that must not be a refusal."""
        if isinstance(outcome, Problem):
            seen = f"{outcome.status} {outcome.code}: {outcome.detail or outcome.title}"
            clause = f"a valid {call.operation.id} succeeds"
            how = {"kind": "refusal", "code": outcome.code, "of": self._clauses}
            raise self._scene.misbehaved(_module(call), clause, "a reply", seen, **how)
        return outcome

    def attempt(self, call: Call[_Reply]) -> _Reply | Problem:
        """Send a call that may be refused."""
        return self._attempt(call, self._node(_module(call)))

    def items(self, call: Call[Page[_Reply]]) -> list[_Reply]:
        """Every page of a list."""
        found: list[_Reply] = []
        for _ in range(_MOST_PAGES):
            page = self.call(call)
            found += page.items
            if not page.next_cursor:
                return found
            call = call.but(cursor=page.next_cursor)
        raise self._scene.misbehaved(
            _module(call), "a list ends", "a last page", f"{_MOST_PAGES} pages", of=self._clauses
        )

    @overload
    def start(self, action: Call[_Reply]) -> Pending[_Reply | Problem]: ...
    @overload
    def start(self, action: Callable[[], _Result]) -> Pending[_Result]: ...
    def start(self, action: Call[Any] | Callable[[], Any]) -> Pending[Any]:
        """Attempt a call, or run a function, in the background."""
        return Pending(self._scene, (lambda: self.attempt(action)) if isinstance(action, Call) else action)

    def send(self, module: str, request: HttpRequest) -> HttpReply:
        """Send any bytes to the process that serves a module, with no token added and no reply judged."""
        node = self._node(module)
        reply = self._exchange(node, node.sender, module, f"{request.method} {request.path}", request)
        self._let_rest()
        return reply

    def authorization(self, *roles: Role) -> dict[str, str]:
        """The header that says who this caller is."""
        identity = self._identity if self._exact_roles else replace(self._identity, roles=frozenset(roles))
        return {"authorization": f"Bearer {identity.token(self._scene.deployment.config.identity_key)}"}

    def _node(self, module: str) -> Node:
        if self._prefer and module in self._prefer.description.modules:
            return self._prefer
        return self._scene.node(module)

    def _attempt(self, call: Call[_Reply], node: Node, via: Sender | None = None) -> _Reply | Problem:
        operation, module = call.operation, _module(call)
        if operation.party != control.ROUTES.party and operation.id not in node.description.operations:
            raise Unsupported(operation.id)
        self._require_known(call)
        self._mind_holds(call)
        reply = self._exchange(node, via or node.sender, module, operation.id, self._request(call))
        outcome = self._read(f"{operation.id} answers as the contract says", operation, reply, node, module)
        if operation.party != control.ROUTES.party and not isinstance(outcome, Problem):
            self._note_success(call, outcome)
        if operation.writes and operation is not control.clock:
            self._let_rest()
        return outcome

    def _version_of(self, party: str) -> str:
        contract = self._scene.trial.contracts.get(party)
        return contract.version if contract else LATEST

    def _require_known(self, call: Call[Any]) -> None:
        """A backend must not fail for refusing what its version of the contract does not have."""
        operation, version = call.operation, self._version_of(call.operation.party)
        late = [] if includes(version, operation.since) else [operation.id]
        if version != LATEST and (late := late or list(later_parts(version, call.request))):
            raise RuntimeError(f"contract {version} has no {', '.join(late)}; ask `s.speaks` first")

    def _note_success(self, call: Call[Any], reply: object) -> None:
        self._scene.answered[self.tenant].append((call, reply))
        if call.operation.writes:
            self._scene.writes.append(Acknowledged(self.principal, self.tenant, call, reply))

    def _read(
        self, clause: str, operation: Operation[..., _Reply], reply: HttpReply, node: Node, module: str
    ) -> _Reply | Problem:
        scene = self._scene
        try:
            outcome = read_reply(operation, reply, self.tenant, self._version_of(operation.party))
        except BadReply as error:
            seen = f"{reply.status} {excerpt(reply.body, 300)!r}: {error}"
            how = {"kind": "bad_reply", "of": self._clauses}
            raise scene.misbehaved(module, clause, f"a valid reply to {operation.id}", seen, **how) from None
        scene.trial.states.see(outcome)
        return outcome

    def _request(self, call: Call[Any]) -> HttpRequest:
        operation = call.operation
        headers = {**self.authorization(*filter(None, [operation.role])), **self._headers}
        if operation.writes:
            body = json.dumps(call.payload(), ensure_ascii=False).encode()
            return HttpRequest("POST", operation.path, "", {"content-type": "application/json", **headers}, body)
        return HttpRequest("GET", operation.path, call.query(), headers, b"")

    def _exchange(self, node: Node, sender: Sender, module: str, name: str, request: HttpRequest) -> HttpReply:
        scene, history = self._scene, self._scene.deployment.history
        if scene.killed_at:
            raise Interrupted("the backend is down")
        if not (IN_BACKGROUND.get() or scene.deployment.traps.holds):
            self._let_rest()  # Workers that a hold has let go may be on their way still.
        scene.tenant = self.tenant
        direct = sender is node.sender  # Otherwise the link records it.
        if direct:
            raw = {"request": f"{request.method} {request.target}", "body": excerpt(request.body)}
            history.record("call", "check", name, module, **raw, caller=f"{self.principal} of {self.tenant}")
        with scene.deployment.link.pause.attending(module):
            reply = self._answer(node, sender, module, name, request)
        if direct:
            history.record("reply", module, f"{reply.status} from {name}", "check", body=excerpt(reply.body))
        scene.replies.append(reply.body)
        scene.ledger_read = None
        return reply

    def _answer(self, node: Node, sender: Sender, module: str, name: str, request: HttpRequest) -> HttpReply:
        scene = self._scene
        patience = scene.trial.subject.reply_seconds * (4 if IN_BACKGROUND.get() else 1)  # It may be held.
        try:
            return sender.send(request, patience)
        except NoReply as error:
            if scene.killed_at or sender is not node.sender:
                scene.deployment.history.record("note", "check", f"no reply to {name}")
                raise Interrupted(str(error)) from None
            if error.dropped and node.name != BORROWED:
                died = wait_until(lambda: node.died_by_itself, _DYING_SECONDS)
                seen = "the process died" if died else "the connection was closed with no reply"
                how = {"kind": "bad_reply", "of": self._clauses}
                raise scene.misbehaved(module, f"{name} is answered", "a reply", seen, **how) from None
            raise node.unresponsive(f"{'hung in' if error.timed_out else 'did not answer'} {name}: {error}") from None

    def _mind_holds(self, call: Call[Any]) -> None:
        holds = self._scene.deployment.traps.holds
        if call.operation.writes and call.operation is not control.clock:
            self._note_race(call.operation.id)
        elif not IN_BACKGROUND.get() and any(each.exchange is None for hold in holds for each in hold.sprung):
            raise RuntimeError("a check must not read while a commit is held: a correct store may make it wait")

    def _note_race(self, name: str) -> None:
        scene = self._scene
        for hold in scene.deployment.traps.holds:
            if hold not in scene.raced:
                scene.raced.add(hold)
                scene.deployment.history.fault(FaultKind.RACE, BACKEND, f"{name} began while held {hold.sprung[0]}")

    def _let_rest(self, *, everyone: bool = False, restarted: bool = False) -> None:
        if self._scene.deployment.link.pause.processes:
            let_rest(self._scene, self._poll, everyone=everyone, restarted=restarted)

    def _poll(self, module: str) -> control.Worked:
        """What all the processes of a module whose workers cannot be paused have left. It is no step of the history."""
        scene, answers = self._scene, list[control.Worked]()
        call = control.work(module=module, tenant=self.tenant, max_steps=0)
        request = self.as_(roles=[Role.CONTROL])._request(call)
        for node in [each for each in scene.deployment.nodes.values() if module in each.description.modules]:
            reply = self._answer(node, node.sender, module, control.work.id, request)
            outcome = self._read("control.work answers as the contract says", control.work, reply, node, module)
            answers.append(self.succeeded(call, outcome))
        waits = [each.next_due_seconds for each in answers if each.next_due_seconds is not None]
        return control.Worked(steps=0, more=any(e.more for e in answers), next_due_seconds=min(waits, default=None))


def _module(call: Call[Any]) -> str:
    return call.request.module if isinstance(call.request, control.Work) else call.operation.party
