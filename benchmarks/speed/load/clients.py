"""The clients of the load, and what they were told."""

import random
import time
from dataclasses import dataclass, field
from typing import TypeVar

from benchmarks.speed.options import Spoilt
from benchmarks.speed.staging import rig_of
from freezeproof._checks.replies import BadReply, read_reply
from freezeproof.checks import Stage
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.records import AdmissionReceipt, Kind
from freezeproof_contracts.effects.records import ActionReport, PreparedAction, ToolVersion
from freezeproof_contracts.ids import MatterId
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import UNAVAILABLE, Problem
from freezeproof_contracts.values import Shape
from freezeproof_faults._http.sender import NoReply, Sender
from freezeproof_scenarios.domain import given as domain_given
from freezeproof_scenarios.effects import given as effects_given

_Reply = TypeVar("_Reply", bound=Shape)
_PATIENCE_SECONDS = 120
_SHARE_REPEATED = 0.2


@dataclass
class Journal:
    """Every answer, repeats included. The clients share it, and only add to it."""

    receipts: dict[str, list[AdmissionReceipt]] = field(default_factory=dict)
    """By the key that was sent, as are the actions."""
    refused: list[str] = field(default_factory=list)
    actions: dict[str, list[PreparedAction]] = field(default_factory=dict)
    reports: dict[str, list[ActionReport]] = field(default_factory=dict)
    """By the action that was dispatched."""
    cut_off: list[str] = field(default_factory=list)
    """The operation of each write that was sent, and whose process died before it answered."""
    latencies: list[float] = field(default_factory=list)

    @property
    def acknowledged(self) -> int:
        return len(self.receipts) + len(self.actions) + len(self.reports)


class Client:
    """By turns it admits a claim to a matter that it shares, and has a tool act that would act again if asked again."""

    def __init__(self, s: Stage, number: int, matter: MatterId, tool: ToolVersion, journal: Journal) -> None:
        self._s, self._matter, self._tool, self._journal = s, matter, tool, journal
        self._chance = random.Random(number)
        self._senders = [Sender(node.port.host, node.port.number) for node in rig_of(s).nodes.values()]
        self._admission = domain_given.admission(s, matter, domain_given.draft(Kind.CLAIM, "claim"))

    def run(self, *, calls: int) -> None:
        """Until the clients together have had so many answers."""
        try:
            while len(self._journal.latencies) < calls:
                self._admit()
                self._act()
        finally:
            for sender in self._senders:
                sender.close()

    def _admit(self) -> None:
        key, head = self._s.key("claim"), self._reply(domain.matter(matter_id=self._matter)).domain_version
        claim = domain_given.write(domain_given.draft(Kind.CLAIM, key))
        admit = self._admission.but(idempotency_key=key, proposal=key, mutation=claim, expected_domain_version=head)
        for _ in self._sendings():
            outcome = self._outcome(admit)
            if not isinstance(outcome, Problem):
                self._journal.receipts.setdefault(key, []).append(outcome)
            elif outcome.code == domain.VERSION_CONFLICT.code:
                self._journal.refused.append(key)
            else:
                raise Spoilt(f"an admission was refused: {outcome.code}")

    def _act(self) -> None:
        key = self._s.key("action")
        prepare = effects_given.proposal(self._s, self._tool, idempotency_key=key)
        action, *_ = self._journal.actions[key] = [self._reply(prepare) for _ in self._sendings()]
        self._journal.reports[action.id] = [self._reply(effects_given.dispatching(action)) for _ in self._sendings()]

    def _sendings(self) -> range:
        return range(2 if self._chance.random() < _SHARE_REPEATED else 1)

    def _reply(self, call: Call[_Reply]) -> _Reply:
        outcome = self._outcome(call)
        if isinstance(outcome, Problem):
            raise Spoilt(f"{call.operation.id} was refused: {outcome.code}")
        return outcome

    def _outcome(self, call: Call[_Reply]) -> _Reply | Problem:
        """Send it to either process and, until an answer comes, to the other. All of that is its latency."""
        request, turn, start = self._s._request(call), self._chance.randrange(2), time.monotonic()
        while (left := start + _PATIENCE_SECONDS - time.monotonic()) > 0:
            turn = 1 - turn
            try:
                outcome = read_reply(call.operation, self._senders[turn].send(request, left), self._s.tenant)
            except BadReply as error:
                raise Spoilt(f"{call.operation.id} broke its contract: {error}") from None
            except NoReply as error:
                if call.operation.writes and not isinstance(error.__context__, ConnectionRefusedError):
                    self._journal.cut_off.append(call.operation.id)
                continue
            if not isinstance(outcome, Problem) or outcome.code != UNAVAILABLE.code:
                self._journal.latencies.append(time.monotonic() - start)
                return outcome
        raise Spoilt(f"{call.operation.id} got no answer in {_PATIENCE_SECONDS} s")
