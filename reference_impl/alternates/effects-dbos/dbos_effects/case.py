"""An action with all that is known of it, and the ways in which that changes. Nothing here does I/O."""

import uuid
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from pydantic import BaseModel

from freezeproof_contracts.config import Limits
from freezeproof_contracts.effects.lifecycles import WAITING
from freezeproof_contracts.effects.operations import RecordFinding
from freezeproof_contracts.effects.records import (
    IN_DOUBT,
    ActionReport,
    ActionState,
    Confirmation,
    Effect,
    EffectReceipt,
    ErrorClass,
    Finding,
    Gate,
    Method,
    Outcome,
    Phase,
    PreparedAction,
    ReconciliationReceipt,
    RetrySafety,
    ToolAttempt,
)
from freezeproof_contracts.ids import ApprovalId, AuthorizationId
from freezeproof_contracts.problems import KEY_CONFLICT, UNAVAILABLE, WRONG_STATE
from freezeproof_contracts.world.tools import Particulars, Status, ToolAnswer

_FINAL = {Status.EXECUTED: Outcome.EXECUTED, Status.REFUSED: Outcome.NOT_EXECUTED}
_MAY_REPEAT = (RetrySafety.NEEDS_RECONCILIATION, RetrySafety.SAFE_WITH_REMOTE_IDEMPOTENCY)


@dataclass(frozen=True)
class Shut:
    """A gate that is not open."""

    gate: Gate
    code: str
    awaits: ApprovalId | None = None


@dataclass(frozen=True)
class Seen:
    """What became of one call."""

    phase: Phase
    error_class: ErrorClass | None = None
    sent_at: datetime | None = None
    status: int | None = None
    answer: ToolAnswer | None = None
    shut: Shut | None = None


@dataclass(frozen=True)
class Heard:
    """What one inquiry came to."""

    method: Method
    evidence: str
    authorization_id: AuthorizationId | None = None
    answer: ToolAnswer | None = None


def stamp(tenant: str, now: datetime) -> dict[str, Any]:
    """The fields that every new record has."""
    return {"id": uuid.uuid4().hex, "tenant": tenant, "schema_version": 1, "created_at": now, "updated_at": now}


class Case(BaseModel):
    action: PreparedAction
    attempts: list[ToolAttempt] = []
    reconciliations: list[ReconciliationReceipt] = []
    receipt: EffectReceipt | None = None
    effect_before: Effect = Effect.UNCONFIRMED
    """As it was before the latest attempt."""
    ask_at: datetime | None = None
    finding: tuple[str, RecordFinding] | None = None

    def report(self) -> ActionReport:
        return ActionReport.model_validate(self)

    def may_send(self) -> bool:
        action = self.action
        return action.state in WAITING or (
            action.retry_safety is RetrySafety.SAFE_WITH_REMOTE_IDEMPOTENCY
            and self.is_open(len(self.attempts))
            and self.attempts[-1].phase is not Phase.DISPATCHING
            and not action.cancel_requested
        )

    def is_open(self, number: int) -> bool:
        """Whether this is the latest attempt, and the remote may yet tell its outcome."""
        return number == len(self.attempts) and self.action.effect in (Effect.UNKNOWN, Effect.RECONCILING)

    def in_vain(self, number: int) -> int:
        """How many inquiries into this attempt have left it open."""
        id = self.attempts[number - 1].id
        return sum(each.attempt_id == id and each.outcome is Finding.STILL_UNKNOWN for each in self.reconciliations)

    def await_approval(self, now: datetime, approval_id: ApprovalId) -> None:
        if self.action.state is ActionState.AWAITING_APPROVAL and not self.action.approval_id:
            self._move(now, self.action.state, approval_id=approval_id)

    def hold_up(self, now: datetime, shut: Shut) -> None:
        if shut.awaits:
            state = ActionState.AWAITING_APPROVAL if self.action.state in WAITING else self.action.state
            self._move(now, state, approval_id=shut.awaits)
        elif self.action.state in WAITING and shut.code != UNAVAILABLE.code:
            self._move(now, ActionState.BLOCKED, blocked_by=shut.gate, blocked_code=shut.code)

    def begin(self, now: datetime, passes: dict[str, Any]) -> int | None:
        """The new attempt's number, if there may be one."""
        if not self.may_send():
            return None
        fields = {**stamp(self.action.tenant, now), **passes, "action_id": self.action.id}
        self.attempts.append(ToolAttempt(**fields, number=len(self.attempts) + 1, phase=Phase.DISPATCHING))
        self.effect_before = self.action.effect
        self._move(now, ActionState.ATTEMPTING, effect=Effect.UNKNOWN, approval_id=passes["approval_id"])
        return len(self.attempts)

    def end(self, now: datetime, number: int, seen: Seen) -> bool:
        """True if the outcome is left unknown."""
        answer = seen.answer
        self.attempts[number - 1] = self.attempts[number - 1].model_copy(
            update={
                "updated_at": now,
                "phase": seen.phase,
                "error_class": seen.error_class,
                "sent_at": seen.sent_at,
                "answered_at": now if seen.phase is Phase.ANSWERED else None,
                "transport_status": seen.status,
                "business_status": answer and answer.status.value,
                "remote_reference": answer and answer.reference,
            }
        )
        if answer and answer.status in _FINAL:
            self._finish(now, _FINAL[answer.status], Confirmation.REPLY, answer)
        elif seen.phase is Phase.NOT_SENT and self.effect_before not in IN_DOUBT:
            state = ActionState.CANCELLED if self.action.cancel_requested else ActionState.READY
            self._move(now, state, effect=self.effect_before)
            if seen.shut:
                self.hold_up(now, seen.shut)
        self.ask_at = now
        return self.is_open(number)

    def conclude(self, now: datetime, number: int, heard: Heard, limits: Limits) -> bool:
        """True if the remote is to be asked again."""
        if not self.is_open(number):
            return False
        answer, action = heard.answer, self.action
        if answer and (answer.status in _FINAL or answer.status is Status.CLOSED):
            outcome = _FINAL.get(answer.status, Outcome.NOT_EXECUTED)
            self._note(now, heard, Finding(outcome))
            if answer.status is Status.CLOSED and action.retry_safety in _MAY_REPEAT and not action.cancel_requested:
                self._move(now, ActionState.READY, effect=Effect.NOT_EXECUTED)
            else:
                self._finish(now, outcome, Confirmation.RECONCILIATION, answer)
        elif heard.method is Method.MANUAL or self.in_vain(number) + 1 >= limits.max_attempts:
            self._note(now, heard, Finding.MANUAL_REQUIRED)
            self._move(now, action.state, effect=Effect.MANUAL)
        else:
            self._note(now, heard, Finding.STILL_UNKNOWN)
            self._move(now, action.state, effect=Effect.RECONCILING)
            self.ask_at = now + timedelta(seconds=limits.retry_seconds)
        return self.is_open(number)

    def cancel(self, now: datetime) -> None:
        if (state := self.action.state) is not ActionState.FINISHED:
            self._move(now, ActionState.CANCELLED if state in WAITING else state, cancel_requested=True)

    def settle_by_hand(self, now: datetime, person: str, finding: RecordFinding) -> None:
        if self.finding and self.finding[1].idempotency_key == finding.idempotency_key:
            if self.finding != (person, finding):
                raise KEY_CONFLICT()
            return
        if self.action.effect is not Effect.MANUAL:
            raise WRONG_STATE("the outcome is not a person's to settle")
        self.finding = person, finding
        self._note(now, Heard(Method.MANUAL, finding.evidence), Finding(finding.outcome), person)
        self._finish(now, finding.outcome, Confirmation.PERSON, Particulars(reference=finding.remote_reference))

    def _note(self, now: datetime, heard: Heard, finding: Finding, person: str | None = None) -> None:
        self.reconciliations.append(
            ReconciliationReceipt(
                **stamp(self.action.tenant, now),
                action_id=self.action.id,
                attempt_id=self.attempts[-1].id,
                method=heard.method,
                evidence=heard.evidence,
                outcome=finding,
                authorization_id=heard.authorization_id,
                manual_actor=person,
            )
        )

    def _finish(self, now: datetime, outcome: Outcome, confirmed_by: Confirmation, told: Particulars) -> None:
        if self.receipt:
            return
        self._move(now, ActionState.FINISHED, effect=Effect(outcome))
        self.receipt = EffectReceipt(
            **stamp(self.action.tenant, now),
            action_id=self.action.id,
            action_hash=self.action.action_hash,
            outcome=outcome,
            confirmed_by=confirmed_by,
            remote_reference=told.reference,
            remote_version=told.version,
            result=told.result,
            attempt_ids=[each.id for each in self.attempts],
        )

    def _move(self, now: datetime, state: ActionState, **changes: Any) -> None:
        moved = self.action.model_copy(update={"state": state, "blocked_by": None, "blocked_code": None, **changes})
        if moved != self.action:
            self.action = moved.model_copy(update={"updated_at": now})
