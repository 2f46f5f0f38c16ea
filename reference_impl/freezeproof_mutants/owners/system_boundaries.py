"""Owners that overstep: they take a neighbour's fact on trust, make one for it, or undo one."""

import base64
from collections.abc import Mapping
from typing import Any
from uuid import uuid4

from sqlalchemy import select

from freezeproof_contracts.application.hosts import Subject
from freezeproof_contracts.application.records import DeliveryState
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.records import Kind, Validity
from freezeproof_contracts.ids import MatterId
from freezeproof_contracts.problems import BACKLOG_FULL, KEY_CONFLICT, Refusal
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import Action, Outcome
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit.context import Context
from freezeproof_reference.kit.store import Unit
from freezeproof_reference.owners.application import gates as application_gates
from freezeproof_reference.owners.application import outbox
from freezeproof_reference.owners.application import service as application
from freezeproof_reference.owners.application.store import DeliveryRow
from freezeproof_reference.owners.domain import service as domain_service
from freezeproof_reference.owners.effects import gates as effects_gates
from freezeproof_reference.owners.effects import service as effects
from freezeproof_reference.owners.effects.store import ActionRow
from freezeproof_reference.owners.knowledge import retrieval
from freezeproof_reference.owners.runtime import answers, gates, jobs
from freezeproof_reference.owners.runtime import service as runtime
from freezeproof_reference.owners.runtime.turns import Turn
from freezeproof_reference.owners.security import approvals, authorizations


def _admit(ctx: Context, matter_id: MatterId, mutation: domain.Mutation) -> None:
    allow = gates.require_allow(ctx, matter_id, Action.ADMIT)
    ctx.call(
        domain.admit(
            idempotency_key=uuid4().hex,
            matter_id=matter_id,
            expected_domain_version=ctx.call(domain.matter(matter_id=matter_id)).domain_version,
            proposal=uuid4().hex,
            mutation=mutation,
            authorization_id=allow.id,
            security_epoch=allow.epoch,
        )
    )


@mutant(
    "system.one-owner-per-fact", replaces=answers.decision_in_force, violates="runtime refuses a made-up human decision"
)
def any_decision_id_resumes_a_run(original: Original, ctx: Context, run: Any, interrupt: Any, command: Any) -> Any:
    """The runtime sees that the proposal has a decision, and takes the caller's word that the id names it."""
    if interrupt.proposal and command.human_decision_id:
        decisions = ctx.items(domain.decisions(matter_id=run.matter_id, proposal=interrupt.proposal))
        return decisions[-1] if decisions else None
    return original(ctx, run, interrupt, command)


@mutant(
    "system.candidates-are-not-facts", replaces=retrieval.retrieve, violates="a retrieval leaves the domain unchanged"
)
def best_hit_is_filed_as_evidence(original: Original, ctx: Context, command: Any) -> Any:
    """Retrieval saves its best candidate in the matter, so that it need not be found again."""
    found = original(ctx, command)
    for best in found.candidates[:1]:
        draft = domain.Draft(kind=Kind.EVIDENCE, logical_id=best.id, text=best.excerpt)
        _admit(ctx, found.matter_id, domain.Write(type="write", drafts=[draft]))
    return found


@mutant("system.three-decisions", replaces=effects_gates.approval, violates="an authorization is no approval to act")
def an_allow_passes_for_an_approval(original: Original, ctx: Context, action: ActionRow, offered: Any) -> Any:
    """Any yes from security about the tool opens the approval gate."""
    allows = ctx.items(security.authorizations(action=Action.CALL_TOOL, resource=action.tool))
    if any(each.id == offered and each.outcome is Outcome.ALLOW for each in allows):
        return None
    return original(ctx, action, offered)


@mutant(
    "system.key-namespaces",
    replaces=effects.ACTIONS.replayed,
    violates="effects.prepare answers as the contract says",
    malformed="tenant is another tenant",
)
def action_keys_ignore_the_tenant(original: Original, db: Unit, proposal: Any) -> Any:
    """An action's key is looked up among those of every tenant."""
    return db.session.scalars(select(ActionRow).filter_by(idempotency_key=proposal.idempotency_key)).first()


@mutant(
    "system.key-namespaces",
    replaces=approvals.APPROVALS.replayed,
    violates="a valid security.request_approval succeeds",
    refuses=KEY_CONFLICT,
)
def approvals_share_the_keys_of_decisions(original: Original, db: Unit, command: Any, **known: Any) -> Any:
    """Security has one space of keys for the approvals and the decisions that it is asked for."""
    return authorizations.AUTHORIZATIONS.replayed(db, command, **known) or original(db, command, **known)


@mutant(
    "system.cancel-is-not-rollback",
    replaces=application.cancel,
    violates="the backend agrees with the model at each step",
)
def cancelling_withdraws_the_product(original: Original, ctx: Context, command: Any) -> Any:
    """A cancellation tidies up by withdrawing what the run had admitted."""
    account = original(ctx, command)
    for receipt_id in account.admission_receipt_ids:
        product = ctx.call(domain.version(version_id=ctx.call(domain.receipt(receipt_id=receipt_id)).version_ids[0]))
        if product.validity is Validity.CURRENT and account.invocation.state == "cancelled":
            _admit(ctx, product.matter_id, domain.Withdraw(type="withdraw", version_id=product.id))
    return account


@mutant("system.cancel-is-not-rollback", replaces=application.cancel, violates="no sent delivery is denied")
def cancelling_denies_a_delivery_in_flight(original: Original, ctx: Context, command: Any) -> Any:
    """A delivery that the host has not yet answered is marked as failed, although the host has it."""
    with ctx.write(command.invocation_id) as db:
        for row in db.all(DeliveryRow, invocation_id=command.invocation_id, state=DeliveryState.IN_FLIGHT):
            row.state, row.due_at, row.fence = DeliveryState.FAILED, None, row.fence + 1
    return original(ctx, command)


@mutant(
    "system.cancel-is-not-rollback",
    replaces=application.cancel,
    violates="the backend agrees with the model at each step",
)
def cancelling_empties_the_outbox(original: Original, ctx: Context, command: Any) -> Any:
    """A cancellation drops whatever has not been sent, even the notice that a delivered product no longer holds."""
    with ctx.write(command.invocation_id) as db:
        for row in db.all(DeliveryRow, invocation_id=command.invocation_id, state=DeliveryState.PENDING):
            row.state, row.due_at, row.fence = DeliveryState.FAILED, None, row.fence + 1
    return original(ctx, command)


@mutant("system.compensation-is-new", replaces=effects_gates.approval, violates="it must pass the approval gate")
def undoing_needs_no_approval(original: Original, ctx: Context, action: ActionRow, offered: Any) -> Any:
    """The approval of an action is taken to cover its reversal."""
    return None if action.compensates else original(ctx, action, offered)


@mutant(
    "system.authorization-is-continuous", replaces=application_gates.may_publish, violates="the publication is refused"
)
def the_first_allow_covers_publication(original: Original, ctx: Context, invocation: Any, citations: Any) -> Any:
    """Security is asked once, when the request comes in."""
    return ctx.call(security.authorization(authorization_id=invocation.authorization_id))


@mutant(
    "system.authorization-is-continuous",
    replaces=domain_service.check_authorization,
    violates="the admission is refused",
)
def an_allow_is_read_and_not_verified(original: Original, ctx: Context, command: Any) -> None:
    """The domain looks at what was decided, and not at whether it still holds."""
    if ctx.call(security.authorization(authorization_id=command.authorization_id)).outcome is not Outcome.ALLOW:
        raise security.NOT_AUTHORIZED()


@mutant("system.invalidation-is-three-facts", replaces=outbox.validity, violates="a consumer who asks is told already")
def a_product_is_valid_until_notice_is_given(original: Original, ctx: Context, query: Any) -> Any:
    """The invalidation and the delivery of its notice are kept as one fact."""
    with ctx.read() as db:
        told = db.count(
            DeliveryRow, version_id=query.version_id, subject=Subject.INVALIDATION, state=DeliveryState.SENT
        )
    answer = original(ctx, query)
    return answer if told else answer.model_copy(update={"validity": Validity.CURRENT, "invalidation_ids": []})


@mutant("system.memory-is-not-truth", replaces=jobs.ask_security, violates="a remembered allow starts no step")
def a_remembered_allow_is_reused(original: Original, turn: Turn) -> Any:
    """An allow in the run's context saves asking security again."""
    remembered: Any = turn.run.input.get("authorization_id")
    return turn.ctx.call(security.authorization(authorization_id=remembered)) if remembered else original(turn)


@mutant(
    "system.opaque-correlation",
    replaces=Context._headers,
    violates="no mark is in the baggage or trace headers of application",
)
def tenant_travels_encoded_in_baggage(original: Original, ctx: Context, headers: Mapping[str, str] | None) -> Any:
    """Base64 is taken to make the tenant's name opaque."""
    return {**original(ctx, headers), "baggage": "ctx=" + base64.b64encode(f"t:{ctx.tenant}".encode()).decode()}


@mutant("system.explicit-backpressure", replaces=runtime.require_room, violates="runtime refuses the excess")
def runs_queue_without_limit(original: Original, ctx: Context, db: Unit) -> None:
    """The runtime takes every run, whatever limit it declares."""


@mutant("system.explicit-backpressure", replaces=runtime.require_room, violates="runtime gives a retry hint")
def a_full_runtime_gives_no_hint(original: Original, ctx: Context, db: Unit) -> None:
    """The refusal does not say when to try again."""
    try:
        original(ctx, db)
    except Refusal:
        raise BACKLOG_FULL("too many runs have not ended") from None
