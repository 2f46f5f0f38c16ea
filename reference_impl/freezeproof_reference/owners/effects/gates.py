"""The gates before a send. Security decides; effects asks afresh for every attempt, and again just before the call."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from freezeproof_contracts.effects.records import ActionState, Gate
from freezeproof_contracts.ids import ApprovalId, AuthorizationId
from freezeproof_contracts.problems import UNAVAILABLE, Refusal
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import (
    Action,
    ApprovalState,
    AuditReceipt,
    AuthorizationDecision,
    Fact,
    Outcome,
    SecretLease,
)
from freezeproof_contracts.versions import V2
from freezeproof_contracts.world import vault
from freezeproof_reference.kit import Context, Unit, require_not_barred
from freezeproof_reference.owners.effects import rules
from freezeproof_reference.owners.effects.store import ActionRow, ToolRow


class Shut(Exception):
    """A gate said no."""

    def __init__(self, gate: Gate, code: str) -> None:
        self.gate, self.code = gate, code


class ApprovalAwaited(Exception):
    """A person has yet to decide."""

    def __init__(self, approval_id: ApprovalId) -> None:
        self.approval_id = approval_id


@dataclass(frozen=True)
class Passes:
    """What one attempt relies on."""

    authorization_id: AuthorizationId
    approval_id: ApprovalId | None
    audit: AuditReceipt | None
    lease: SecretLease | None


@contextmanager
def at(gate: Gate) -> Iterator[None]:
    """A refusal shuts the gate. Silence neither shuts nor opens it."""
    try:
        yield
    except Refusal as refusal:
        if refusal.problem.status >= 500 or refusal.problem.status == 429:
            raise UNAVAILABLE(f"the {gate} gate could not be asked; nothing was sent") from refusal
        raise Shut(gate, refusal.problem.code) from refusal


def gather(ctx: Context, action: ActionRow, offered: ApprovalId | None) -> Passes:
    with at(Gate.TOOL_VERSION), ctx.read() as db:
        check_tool_version(db, action)
    with at(Gate.AUTHORIZATION):
        check_sources(ctx, action)
        authorization_id = authorize(ctx, action, Action.CALL_TOOL)
    with at(Gate.APPROVAL):
        approval_id = approval(ctx, action, offered) if action.needs_approval else None
    with at(Gate.AUDIT):
        receipt = audit(ctx, action, authorization_id) if action.needs_audit else None
    with at(Gate.CREDENTIAL):
        return Passes(authorization_id, approval_id, receipt, lease(ctx, action, Action.CALL_TOOL))


def check_again(ctx: Context, action: ActionRow, passes: Passes) -> None:
    with at(Gate.AUTHORIZATION):
        check_sources(ctx, action)
        verify_authorization(ctx, action, passes.authorization_id)
    if passes.approval_id:
        with at(Gate.APPROVAL):
            verify_approval(ctx, action, passes.approval_id)
    if passes.audit:
        with at(Gate.AUDIT):
            verify_audit(ctx, action, passes.audit)
    if passes.lease:
        with at(Gate.CREDENTIAL):
            verify_lease(ctx, passes.lease)


def check_sources(ctx: Context, action: ActionRow) -> None:
    require_not_barred(ctx, action.draws_on or ())


def check_tool_version(db: Unit, action: ActionRow) -> None:
    current = db.all(ToolRow, tool=action.tool)[-1]
    rules.require_planned_version(current, action.tool_version)
    rules.require_in_service(current)


def authorize(ctx: Context, action: ActionRow, to: Action) -> AuthorizationId:
    """It ends, since terms are only taken on when they are stricter."""
    allow = decide(ctx, action, to)
    while ctx.speaks(V2) and to is Action.CALL_TOOL and rules.is_stricter(allow, action):
        take_on_terms(ctx, action, allow)
        allow = decide(ctx, action, to)
    return allow.id


def take_on_terms(ctx: Context, action: ActionRow, allow: AuthorizationDecision) -> None:
    """Both in the store and in the caller's copy, by which the other gates go."""
    with ctx.write(action.id) as db:
        stored = db.locked(ActionRow, action.id)
        if stored.state not in (ActionState.FINISHED, ActionState.CANCELLED):
            rules.tighten(stored, allow)
    rules.tighten(action, allow)


def decide(ctx: Context, action: ActionRow, to: Action) -> AuthorizationDecision:
    """The key is new each time: an old one would bring back an old decision."""
    decision = ctx.call(
        security.authorize(
            idempotency_key=uuid.uuid4().hex,
            action=to,
            resource=action.tool,
            resource_version=action.tool_version,
            tool_class=action.class_in_force,
            **text_labels(action, to),
        )
    )
    if decision.outcome is not Outcome.ALLOW:
        raise security.NOT_AUTHORIZED(decision.reason)
    return decision


def text_labels(action: ActionRow, to: Action) -> dict[str, Any]:
    """An inquiry carries no text, so closing a matter leaves no outcome in doubt."""
    return {"matter_id": action.matter_id, "sources": action.draws_on} if to is Action.CALL_TOOL else {}


def verify_authorization(ctx: Context, action: ActionRow, authorization_id: AuthorizationId) -> None:
    ctx.call(
        security.verify_authorization(
            authorization_id=authorization_id,
            action=Action.CALL_TOOL,
            resource=action.tool,
            resource_version=action.tool_version,
            tool_class=action.class_in_force,
        )
    )


def approval(ctx: Context, action: ActionRow, offered: ApprovalId | None) -> ApprovalId:
    """A grant that has lapsed is asked for anew. A denial stands."""
    if offered is None or offered == action.approval_id:
        offered = action.approval_id or request_approval(ctx, action)
        state = ctx.call(security.approval(approval_id=offered)).state
        if state in (ApprovalState.REQUIRED, ApprovalState.PENDING):
            raise ApprovalAwaited(offered)
        if state not in (ApprovalState.GRANTED, ApprovalState.DENIED):
            raise ApprovalAwaited(request_approval(ctx, action, after=offered))
    verify_approval(ctx, action, offered)
    return offered


def request_approval(ctx: Context, action: ActionRow, after: ApprovalId | None = None) -> ApprovalId:
    call = security.request_approval(
        idempotency_key=uuid.uuid5(uuid.NAMESPACE_OID, f"{action.id}/{after}").hex,
        action_id=action.id,
        action_hash=action.action_hash,
        tool_version_id=action.tool_version_id,
        operation=action.operation,
        target=action.target,
    )
    return ctx.acting_for(action.principal).call(call).id


def verify_approval(ctx: Context, action: ActionRow, approval_id: ApprovalId) -> None:
    ctx.call(
        security.verify_approval(
            approval_id=approval_id,
            action_id=action.id,
            action_hash=action.action_hash,
            tool_version_id=action.tool_version_id,
        )
    )


def audit(ctx: Context, action: ActionRow, authorization_id: AuthorizationId) -> AuditReceipt:
    named = {"action": action.id, "tool": action.tool, "operation": action.operation, "authorization": authorization_id}
    facts = [Fact(name=name, value=value) for name, value in named.items()]
    requirement = ctx.call(
        security.require_audit(idempotency_key=authorization_id, action_hash=action.action_hash, facts=facts)
    )
    return ctx.call(security.commit_audit(requirement_id=requirement.id))


def verify_audit(ctx: Context, action: ActionRow, receipt: AuditReceipt) -> None:
    ctx.call(
        security.verify_audit(
            requirement_id=receipt.requirement_id, receipt_id=receipt.id, action_hash=action.action_hash
        )
    )


def lease(ctx: Context, action: ActionRow, to: Action) -> SecretLease | None:
    if action.credential is None:
        return None
    return ctx.call(
        security.lease_secret(
            idempotency_key=uuid.uuid4().hex, credential=action.credential, consumer=ctx.module, operation_class=to
        )
    )


def verify_lease(ctx: Context, held: SecretLease) -> None:
    ctx.call(security.use_lease(lease_id=held.id, consumer=ctx.module, operation_class=Action.CALL_TOOL))


def secret_of(ctx: Context, held: SecretLease | None) -> str | None:
    if held is None:
        return None
    read = vault.read(tenant=ctx.tenant, credential=held.credential, version=held.credential_version, lease_id=held.id)
    return ctx.world(read).secret
