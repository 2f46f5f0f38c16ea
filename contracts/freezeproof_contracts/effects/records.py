"""What effects stores."""

from enum import StrEnum
from typing import NewType

from pydantic import Field

from freezeproof_contracts.hashing import HashSpec
from freezeproof_contracts.ids import (
    ActionId,
    ApprovalId,
    AuditReceiptId,
    AuthorizationId,
    EffectReceiptId,
    MatterId,
    PlanVersionId,
    RunId,
    SecretLeaseId,
    StepRunId,
    ToolVersionId,
    VersionId,
)
from freezeproof_contracts.values import Count, Hash, Json, JsonObject, Name, Record, Shape, Text, Timestamp
from freezeproof_contracts.versions import V2, added

AttemptId = NewType("AttemptId", Name)
ReconciliationId = NewType("ReconciliationId", Name)

ACTION_HASH = HashSpec(
    "action",
    ("tool", "tool_version", "operation", "target", "parameters"),
    {
        "tool": "registry",
        "tool_version": "1",
        "operation": "file",
        "target": "court/北京-1",
        "parameters": {"pages": 12, "copy_to": None},
        "idempotency_key": "not covered",
    },
)
"""What would be done. No key, run, trace id, time or secret is part of it."""


class EffectClass(StrEnum):
    """From the least to the most dangerous."""

    READ_ONLY = "read_only"
    IDEMPOTENT_WRITE = "idempotent_write"
    NON_IDEMPOTENT_WRITE = "non_idempotent_write"
    HIGH_RISK = "high_risk"


class RetrySafety(StrEnum):
    SAFE_IF_NOT_SENT = "safe_if_not_sent"
    SAFE_WITH_REMOTE_IDEMPOTENCY = "safe_with_remote_idempotency"
    NEEDS_RECONCILIATION = "needs_reconciliation"
    MANUAL_ONLY = "manual_only"


class Method(StrEnum):
    """How an outcome is learnt."""

    CLOSE = "close"
    LOOKUP = "lookup"
    MANUAL = "manual"


class ActionState(StrEnum):
    PROPOSED = "proposed"
    PREPARED = "prepared"
    BLOCKED = "blocked"
    AWAITING_APPROVAL = "awaiting_approval"
    READY = "ready"
    ATTEMPTING = "attempting"
    FINISHED = "finished"
    CANCELLED = "cancelled"


class Gate(StrEnum):
    TOOL_VERSION = "tool_version"
    AUTHORIZATION = "authorization"
    APPROVAL = "approval"
    AUDIT = "audit"
    CREDENTIAL = "credential"


class Effect(StrEnum):
    UNCONFIRMED = "unconfirmed"
    EXECUTED = "executed"
    NOT_EXECUTED = "not_executed"
    UNKNOWN = "unknown"
    RECONCILING = "reconciling"
    MANUAL = "manual"


#: The remote may or may not have acted. None of these is a failure.
IN_DOUBT = (Effect.UNKNOWN, Effect.RECONCILING, Effect.MANUAL)


class Phase(StrEnum):
    CREATED = "created"
    DISPATCHING = "dispatching"
    SENT = "sent"
    NOT_SENT = "not_sent"
    ANSWERED = "answered"
    TIMED_OUT = "timed_out"
    CUT_OFF = "cut_off"


class ErrorClass(StrEnum):
    CONNECTION_REFUSED = "connection_refused"
    GATE_LAPSED = "gate_lapsed"
    CANCELLED = "cancelled"
    NO_REPLY = "no_reply"
    UNUSABLE_REPLY = "unusable_reply"
    SENDER_LOST = "sender_lost"


class Outcome(StrEnum):
    EXECUTED = "executed"
    NOT_EXECUTED = "not_executed"


class Confirmation(StrEnum):
    REPLY = "reply"
    RECONCILIATION = "reconciliation"
    PERSON = "person"


class Finding(StrEnum):
    EXECUTED = "executed"
    NOT_EXECUTED = "not_executed"
    STILL_UNKNOWN = "still_unknown"
    MANUAL_REQUIRED = "manual_required"


class ToolState(StrEnum):
    """Whether the adapter behind a version of a tool is still needed."""

    IN_SERVICE = "in_service"
    RETIRING = "retiring"
    """It takes no more calls, and some of its actions are still attempting."""
    RETIRED = "retired"
    """No outcome is in doubt, and the remote is never called or asked for it again. The adapter may be removed."""


_RETRY_SAFETY = (
    "When a second call may go out. One that is known not to have been sent may always be repeated. "
    "`safe_if_not_sent` and `manual_only`: at no other time, and with `manual_only` an unknown outcome goes straight "
    "to a person. `needs_reconciliation`: also once the remote has closed the earlier calls without acting. "
    "`safe_with_remote_idempotency`: also while the outcome is unknown and no call is in flight, under the same "
    "remote idempotency key."
)
_MEANS = (
    "How an unknown outcome is settled. `close`: the tool's `close`, which can prove either outcome. `lookup`: the "
    "tool's `lookup`, whose `not_found` proves nothing, since the call may still be on its way. `manual`: by a person."
)


class ToolOperation(Shape):
    """One thing that a tool can do."""

    name: Name = Field(description="Unique within the tool version.")
    effect_class: EffectClass = Field(description="`high_risk` covers the irreversible, and needs approval and audit.")
    retry_safety: RetrySafety = Field(default=RetrySafety.NEEDS_RECONCILIATION, description=_RETRY_SAFETY)
    reconcile_by: Method = Field(default=Method.CLOSE, description=_MEANS)
    required_parameters: list[Name] = Field(default=[], max_length=100, description="What an action must supply.")
    needs_approval: bool = Field(default=False, description="Whether approval is needed whatever the class.")
    needs_audit: bool = Field(default=False, description="Whether an audit receipt is needed whatever the class.")
    credential: Name | None = Field(default=None, description="The credential whose secret each call carries.")


class ToolVersion(Record):
    """One immutable meaning of a tool. The version registered last is the current one."""

    id: ToolVersionId = Field(description="The tool version's id.")
    tool: Name = Field(description="The tool's name, in policies and at the world's `tools`.")
    version: Name = Field(description="The version's name, unique within the tool.")
    operations: list[ToolOperation] = Field(description="What it can do.")
    state: ToolState | None = added(V2, "Always given. It is no part of the meaning: see `retire_tool`.")


class PreparedAction(Record):
    """Exactly what would be done, and under which gates. It proves nothing about the world."""

    id: ActionId = Field(description="The action's id. The remote knows the action by it.")
    idempotency_key: Name = Field(description="Unique within the tenant, tool and operation.")
    principal: Name = Field(description="Who prepared it.")
    tool: Name = Field(description="The tool.")
    tool_version: Name = Field(description="The name of the version that was current at preparation.")
    tool_version_id: ToolVersionId = Field(description="That version's id.")
    operation: Name = Field(description="The tool's operation.")
    target: Name = Field(description="What it acts on, in the remote's terms.")
    parameters: JsonObject = Field(description="As proposed, with nothing added. They hold no secret.")
    action_hash: Hash = Field(description="The hash `action`.")
    effect_class: EffectClass = Field(description="From the tool version, never from the caller.")
    retry_safety: RetrySafety = Field(description="From the tool version.")
    reconcile_by: Method = Field(description="From the tool version.")
    needs_approval: bool = Field(description="Whether each send needs a current approval, besides `call_tool`.")
    needs_audit: bool = Field(description="Whether each send needs a matching audit receipt first.")
    credential: Name | None = Field(default=None, description="The credential that each send must lease.")
    run_id: RunId | None = Field(default=None, description="The run that proposed it.")
    plan_version_id: PlanVersionId | None = Field(default=None, description="The plan that proposed it.")
    step_run_id: StepRunId | None = Field(default=None, description="The step that proposed it.")
    compensates: ActionId | None = Field(default=None, description="The executed action that this one undoes.")
    state: ActionState = Field(
        description="`proposed` and `prepared` pass within `prepare`. `ready`, `awaiting_approval` and `blocked` "
        "wait for `dispatch`, and nothing is in flight. `attempting` lasts until the outcome is known. `finished` has "
        "its effect receipt. `cancelled` had no effect and never will."
    )
    effect: Effect = Field(
        description="`unconfirmed`: nothing can have reached the remote. `unknown`: from the commit of an attempt "
        "until there is proof. `reconciling`: the remote was asked, in vain so far. `manual`: a person must find out. "
        "`not_executed` is final only in a finished action: a `ready` one may be dispatched again."
    )
    approval_id: ApprovalId | None = Field(default=None, description="The approval that it awaits, or last used.")
    blocked_by: Gate | None = Field(
        default=None, description="In a blocked action, the gate that is shut. `tool_version` means: replan."
    )
    blocked_code: Name | None = Field(default=None, description="Why, as a refusal's code, such as `tool_drift`.")
    cancel_requested: bool = Field(description="Once true, no new attempt starts. It says nothing of the effect.")
    raised_class: EffectClass | None = added(
        V2, "A more dangerous class that security has demanded. It applies in place of `effect_class`, and never falls."
    )
    sources: list[VersionId] | None = added(V2, "The domain's versions whose text is in the parameters.")
    draws_on: list[VersionId] | None = added(
        V2,
        "Given if it has sources: those, and all that they draw on as the domain's `Withheld` defines it, each once "
        "and in any order. A source that the domain does not know draws on nothing. Seals and purges go by these.",
    )
    matter_id: MatterId | None = added(V2, "The matter whose text is in the parameters.")
    withheld: bool | None = added(
        V2, "True: `parameters` and the receipt's `result` are left empty, being erased or not for this caller."
    )

    def disagreements(self) -> dict[str, str]:
        in_doubt, high_risk = self.effect in IN_DOUBT, EffectClass.HIGH_RISK in (self.effect_class, self.raised_class)
        rank = list(EffectClass).index
        rules = {
            "action_hash": (
                self.withheld or ACTION_HASH.matches(self.action_hash, self),
                "is not the hash of the action",
            ),
            "parameters": (not (self.withheld and self.parameters), "must be empty when they are withheld"),
            "raised_class": (
                self.raised_class is None or rank(self.raised_class) > rank(self.effect_class),
                "must be more dangerous than the tool's class",
            ),
            "effect": (
                in_doubt == (self.state is ActionState.ATTEMPTING)
                and (self.effect is not Effect.EXECUTED or self.state is ActionState.FINISHED),
                "must be in doubt exactly while the action is attempting, and executed only when it is finished",
            ),
            "blocked_by": (
                (self.blocked_by is not None) == (self.state is ActionState.BLOCKED),
                "must be present exactly when the action is blocked",
            ),
            "needs_approval": (self.needs_approval or not high_risk, "must be true for a high-risk action"),
            "needs_audit": (self.needs_audit or not high_risk, "must be true for a high-risk action"),
        }
        return {field: complaint for field, (holds, complaint) in rules.items() if not holds}


class ToolAttempt(Record):
    """One try at sending. It is stored before the call goes out, and is never proof of an effect."""

    id: AttemptId = Field(description="The attempt's id.")
    action_id: ActionId = Field(description="The action.")
    number: Count = Field(description="From 1, within the action.")
    phase: Phase = Field(
        description="`created`, `dispatching` and `sent` are in flight, and a backend need not store each. "
        "`not_sent` is only for a call that is known not to have left. One whose sender died is `cut_off`."
    )
    sent_at: Timestamp | None = Field(default=None, description="When the call left, if that was seen.")
    answered_at: Timestamp | None = Field(default=None, description="When an answer came.")
    remote_reference: Name | None = Field(default=None, description="The reference in the answer.")
    transport_status: Count | None = Field(default=None, description="The HTTP status of the answer.")
    business_status: Name | None = Field(default=None, description="The `status` in the answer.")
    error_class: ErrorClass | None = Field(default=None, description="Why there is no usable answer.")
    authorization_id: AuthorizationId = Field(description="The `call_tool` allow, taken for this attempt alone.")
    approval_id: ApprovalId | None = Field(default=None, description="The approval, if one is needed.")
    audit_receipt_id: AuditReceiptId | None = Field(default=None, description="The audit receipt, if one is needed.")
    secret_lease_id: SecretLeaseId | None = Field(default=None, description="The lease, if a credential is needed.")
    remote_request_id: Name | None = added(V2, "The remote's id for the call, from the head of its reply.")

    def disagreements(self) -> dict[str, str]:
        if (self.answered_at is not None) != (self.phase is Phase.ANSWERED):
            return {"answered_at": "must be present exactly when the attempt was answered"}
        if self.sent_at and self.phase is Phase.NOT_SENT:
            return {"sent_at": "must be absent from an attempt that was not sent"}
        return {}


class EffectReceipt(Record):
    """The final outcome of an action. There is at most one, and it never changes."""

    id: EffectReceiptId = Field(description="The receipt's id.")
    action_id: ActionId = Field(description="The action.")
    action_hash: Hash = Field(description="The action's hash.")
    outcome: Outcome = Field(description="Whether the remote acted.")
    confirmed_by: Confirmation = Field(description="How that is known.")
    remote_reference: Name | None = Field(default=None, description="The remote's name for the effect, if it gave one.")
    remote_version: Name | None = Field(default=None, description="The target's version afterwards, if it was given.")
    result: Json = Field(default=None, description="What the remote returned.")
    attempt_ids: list[AttemptId] = Field(description="Every attempt, oldest first.")


class ReconciliationReceipt(Record):
    """What one inquiry into an unknown outcome found."""

    id: ReconciliationId = Field(description="The receipt's id.")
    action_id: ActionId = Field(description="The action.")
    attempt_id: AttemptId = Field(description="The latest attempt at the time.")
    method: Method = Field(description="How it was looked into.")
    evidence: Text = Field(description="What the remote or the person said, or why the remote could not be asked.")
    outcome: Finding = Field(description="What follows. The `max_attempts`th inquiry in vain is `manual_required`.")
    authorization_id: AuthorizationId | None = Field(default=None, description="The inquiry's own `reconcile` allow.")
    manual_actor: Name | None = Field(default=None, description="The person whose finding this is.")
    remote_request_id: Name | None = added(V2, "The remote's id for the inquiry, from the head of its reply.")

    def disagreements(self) -> dict[str, str]:
        by_person = self.method is Method.MANUAL and self.outcome in (Finding.EXECUTED, Finding.NOT_EXECUTED)
        if by_person != (self.manual_actor is not None):
            return {"manual_actor": "must be present exactly in a person's finding"}
        return {}


class ActionReport(Shape):
    """An action with all that is known of it, read at one moment."""

    action: PreparedAction = Field(description="The action.")
    attempts: list[ToolAttempt] = Field(description="Its attempts, oldest first.")
    reconciliations: list[ReconciliationReceipt] = Field(description="The inquiries into them, oldest first.")
    receipt: EffectReceipt | None = Field(default=None, description="Present exactly when the action is finished.")
