"""What the workflows do at each step."""

import json
from dataclasses import dataclass
from datetime import datetime

import httpx
from adapter_shell import Process
from pydantic import ValidationError

from dbos_effects.case import Case, Heard, Seen, Shut
from dbos_effects.gates import Gates, Passes, shut
from dbos_effects.tables import Tables
from freezeproof_contracts.effects.operations import RECONCILER
from freezeproof_contracts.effects.records import ErrorClass, Gate, Method, Phase, PreparedAction, RetrySafety
from freezeproof_contracts.identity import Identity
from freezeproof_contracts.ids import ApprovalId
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.security.records import Action, SecretLease
from freezeproof_contracts.world import tools, vault
from freezeproof_contracts.world.tools import ToolAnswer


@dataclass(frozen=True)
class Order:
    """The input of a dispatch."""

    who: Identity
    action: PreparedAction
    offered: ApprovalId | None
    taken_by: str
    """The life of the process that took the request."""


class Steps:
    def __init__(self, process: Process, tables: Tables, life: str) -> None:
        self.process, self.tables, self.life = process, tables, life

    def gates(self, who: Identity, action: PreparedAction) -> Gates:
        return Gates(self.process, self.tables, who, action)

    def request_approval(self, action: PreparedAction) -> ApprovalId | None:
        try:
            return self.gates(Identity(action.tenant, action.principal), action).request_approval()
        except Refusal:  # DBOS would keep the error under the caller's key for ever. A repeat asks again.
            return None

    def open_gates(self, order: Order) -> Passes | Shut | None:
        return self.gates(order.who, order.action).open(order.offered)

    def begin(self, case: Case, now: datetime, order: Order, passes: Passes) -> int | None:
        return case.begin(now, passes.ids())

    def send(self, order: Order, number: int, passes: Passes) -> Seen:
        """Every call carries a key, which makes a repeat harmless if the remote honours it."""
        action = order.action
        what = action.model_dump(include={"tenant", "tool", "tool_version", "operation", "target", "parameters"})
        try:
            secret = self._secret(passes.lease)
        except Refusal as refusal:
            return Seen(Phase.NOT_SENT, ErrorClass.GATE_LAPSED, shut=shut(Gate.CREDENTIAL, refusal))
        return self._call(tools.call(**what, action_id=action.id, attempt=number, idempotency_key=action.id), secret)

    def ask(self, action: PreparedAction, number: int) -> Heard | None:
        if not self.tables.case(action.tenant, action.id).is_open(number):
            return None
        if action.retry_safety is RetrySafety.MANUAL_ONLY or action.reconcile_by is Method.MANUAL:
            return Heard(Method.MANUAL, "only a person may find out")
        gates = self.gates(Identity(action.tenant, RECONCILER), action)
        try:
            authorization_id, secret = gates.authorize(Action.RECONCILE), self._secret(gates.lease(Action.RECONCILE))
        except Refusal as refusal:
            return Heard(action.reconcile_by, f"asking was refused: {refusal.problem.code}")
        asking = tools.lookup(tenant=action.tenant, tool=action.tool, action_id=action.id)
        if action.reconcile_by is Method.CLOSE:
            asking = tools.close(**asking.payload(), attempt=number)
        answer = self._call(asking, secret).answer
        return Heard(action.reconcile_by, answer.status.value if answer else "no answer", authorization_id, answer)

    def _secret(self, lease: SecretLease | None) -> str | None:
        """It is read inside the step that uses it, since what a step returns is stored."""
        if lease is None:
            return None
        reading = vault.read(
            tenant=lease.tenant, credential=lease.credential, version=lease.credential_version, lease_id=lease.id
        )
        return self.process.world(reading).secret

    def _call(self, call: Call[ToolAnswer], secret: str | None) -> Seen:
        process, operation, sent_at = self.process, call.operation, self.process.now()
        try:
            reply = process.http.request(
                operation.method,
                process.world_url(operation.party) + operation.path,
                json=call.payload() if operation.writes else None,
                params=None if operation.writes else call.payload(),
                headers={"authorization": f"Bearer {secret}"} if secret else None,
                timeout=process.remote_timeout_seconds,
            )
        except (httpx.ConnectError, httpx.ConnectTimeout):
            return Seen(Phase.NOT_SENT, ErrorClass.CONNECTION_REFUSED)
        except httpx.RequestError as error:
            phase = Phase.TIMED_OUT if isinstance(error, httpx.TimeoutException) else Phase.CUT_OFF
            return Seen(phase, ErrorClass.NO_REPLY, sent_at)
        text = reply.text.replace(json.dumps(secret)[1:-1], "[secret]") if secret else reply.text
        try:
            answer = ToolAnswer.model_validate_json(text) if reply.status_code == 200 else None
        except ValidationError:
            answer = None
        return Seen(Phase.ANSWERED, None if answer else ErrorClass.UNUSABLE_REPLY, sent_at, reply.status_code, answer)
