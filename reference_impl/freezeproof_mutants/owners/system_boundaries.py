"""Owners that overstep: they take a neighbour's fact on trust, or make one for it."""

import base64
from collections.abc import Mapping
from typing import Any
from uuid import uuid4

from sqlalchemy import select

from freezeproof_contracts.application.hosts import Subject
from freezeproof_contracts.application.operations import InvocationRef
from freezeproof_contracts.application.records import DeliveryState
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.records import Kind, Validity
from freezeproof_contracts.ids import MatterId
from freezeproof_contracts.problems import BACKLOG_FULL, KEY_CONFLICT, NOT_FOUND, Refusal
from freezeproof_contracts.runtime.records import FailureClass
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import Action, Outcome
from freezeproof_mutants import Original, mutant
from freezeproof_mutants._moved import moved_within
from freezeproof_reference.kit.context import Context
from freezeproof_reference.kit.store import Unit
from freezeproof_reference.owners.application import gates as application_gates
from freezeproof_reference.owners.application import outbox
from freezeproof_reference.owners.application import service as application
from freezeproof_reference.owners.application.states import UNFINISHED
from freezeproof_reference.owners.application.store import DeliveryRow, InvocationRow
from freezeproof_reference.owners.domain import rules as domain_rules
from freezeproof_reference.owners.domain import service as domain_service
from freezeproof_reference.owners.effects import gates as effects_gates
from freezeproof_reference.owners.effects import service as effects
from freezeproof_reference.owners.effects.store import ActionRow
from freezeproof_reference.owners.knowledge import retrieval
from freezeproof_reference.owners.runtime import answers, gates, jobs
from freezeproof_reference.owners.runtime import rules as runtime_rules
from freezeproof_reference.owners.runtime import service as runtime
from freezeproof_reference.owners.runtime.turns import Turn
from freezeproof_reference.owners.security import approvals, authorizations

_invalidations: dict[str, list[Any]] = {}


def admit_unasked(ctx: Context, matter_id: MatterId, mutation: domain.Mutation) -> None:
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
    "system.one-owner-per-fact/refuses-made-up",
    replaces=answers.decision_in_force,
    violates="runtime refuses a made-up human decision",
)
def any_decision_id_resumes_a_run(original: Original, ctx: Context, run: Any, interrupt: Any, command: Any) -> Any:
    """The runtime sees that the proposal has a decision, and takes the caller's word that the id names it."""
    if interrupt.proposal and command.human_decision_id:
        decisions = ctx.items(domain.decisions(matter_id=run.matter_id, proposal=interrupt.proposal))
        return decisions[-1] if decisions else None
    return original(ctx, run, interrupt, command)


@mutant(
    "system.one-owner-per-fact/asks-owner",
    replaces=outbox.invalidation_fact,
    violates="a valid application.note_invalidation succeeds",
    refuses=NOT_FOUND,
)
def invalidations_are_read_once(original: Original, ctx: Context, command: Any) -> Any:
    """Application keeps a copy of a product's invalidations from the first time that it asks, and goes by the copy."""
    if command.version_id not in _invalidations:
        listing = domain.invalidations(matter_id=command.matter_id, affected_version_id=command.version_id)
        _invalidations[command.version_id] = ctx.items(listing)
    for fact in _invalidations[command.version_id]:
        if fact.id == command.invalidation_id:
            return fact
    raise NOT_FOUND()


@mutant(
    "system.candidates-are-not-facts/domain-unchanged",
    replaces=retrieval.retrieve,
    violates="a retrieval leaves the domain unchanged",
)
def best_hit_is_filed_as_evidence(original: Original, ctx: Context, command: Any) -> Any:
    """Retrieval saves its best candidate in the matter, so that it need not be found again."""
    found = original(ctx, command)
    for best in found.candidates[:1]:
        draft = domain.Draft(kind=Kind.EVIDENCE, logical_id=best.id, text=best.excerpt)
        admit_unasked(ctx, found.matter_id, domain.Write(type="write", drafts=[draft]))
    return found


@mutant(
    "system.three-decisions/refused", replaces=effects_gates.approval, violates="an authorization is no approval to act"
)
def an_allow_passes_for_an_approval(original: Original, ctx: Context, action: ActionRow, offered: Any) -> Any:
    """Any yes from security about the tool opens the approval gate."""
    allows = ctx.items(security.authorizations(action=Action.CALL_TOOL, resource=action.tool))
    if any(each.id == offered and each.outcome is Outcome.ALLOW for each in allows):
        return None
    return original(ctx, action, offered)


@mutant(
    "system.key-namespaces/own-result",
    replaces=effects.ACTIONS.replayed,
    violates="effects.prepare answers as the contract says",
    malformed="tenant is another tenant",
)
def action_keys_ignore_the_tenant(original: Original, db: Unit, proposal: Any) -> Any:
    """An action's key is looked up among those of every tenant."""
    return db.session.scalars(select(ActionRow).filter_by(idempotency_key=proposal.idempotency_key)).first()


@mutant(
    "system.key-namespaces/no-collision",
    replaces=approvals.APPROVALS.replayed,
    violates="a valid security.request_approval succeeds",
    refuses=KEY_CONFLICT,
)
def approvals_share_the_keys_of_decisions(original: Original, db: Unit, command: Any, **known: Any) -> Any:
    """Security has one space of keys for the approvals and the decisions that it is asked for."""
    return authorizations.AUTHORIZATIONS.replayed(db, command, **known) or original(db, command, **known)


@mutant(
    "system.authorization-is-continuous/step-refused",
    replaces=application_gates.may_publish,
    violates="the publication is refused",
)
def the_first_allow_covers_publication(original: Original, ctx: Context, invocation: Any, citations: Any) -> Any:
    """Security is asked once, when the request comes in."""
    return ctx.call(security.authorization(authorization_id=invocation.authorization_id))


@mutant(
    "system.authorization-is-continuous/step-refused",
    replaces=domain_service.check_authorization,
    violates="the admission is refused",
)
def an_allow_is_read_and_not_verified(original: Original, ctx: Context, command: Any) -> None:
    """The domain looks at what was decided, and not at whether it still holds."""
    if ctx.call(security.authorization(authorization_id=command.authorization_id)).outcome is not Outcome.ALLOW:
        raise security.NOT_AUTHORIZED()


@mutant(
    "system.authorization-is-continuous/earlier-steps-stand",
    replaces=runtime_rules.outcome_of,
    violates="the run keeps its earlier admission",
)
def a_forbidden_run_reports_nothing(original: Original, run: Any, plan: Any, steps: Any) -> Any:
    """A run that loses its access is treated as one that never had any."""
    return original(run, plan, [] if run.stop_reason is FailureClass.FORBIDDEN else steps)


@mutant(
    "system.invalidation-is-three-facts/three-records",
    replaces=outbox.observe,
    violates="the acknowledgement is a third record",
)
def an_acknowledgement_is_only_a_flag(original: Original, ctx: Context, db: Unit, *heard: Any) -> Any:
    """What a consumer says is noted on the delivery, and has no record of its own."""
    row = original(ctx, db, *heard)
    db.session.delete(row)
    return row


@mutant(
    "system.invalidation-is-three-facts/each-without-the-later",
    replaces=outbox.validity,
    violates="a consumer who asks is told already",
)
def a_product_is_valid_until_notice_is_given(original: Original, ctx: Context, query: Any) -> Any:
    """The invalidation and the delivery of its notice are kept as one fact."""
    with ctx.read() as db:
        told = db.count(
            DeliveryRow, version_id=query.version_id, subject=Subject.INVALIDATION, state=DeliveryState.SENT
        )
    answer = original(ctx, query)
    return answer if told else answer.model_copy(update={"validity": Validity.CURRENT, "invalidation_ids": []})


@mutant(
    "system.memory-is-not-truth/no-fact-changes",
    replaces=domain_rules.require_human_decision,
    violates="a remembered decision admits nothing",
)
def a_remembered_decision_is_believed(original: Original, command: Any, in_force: Any) -> None:
    """The domain takes the decision that a run remembers, though a later one has overturned it."""
    if not command.human_decision_ids:
        original(command, in_force)


@mutant(
    "system.memory-is-not-truth/no-decision-changes",
    replaces=jobs.ask_security,
    violates="a remembered allow starts no step",
)
def a_remembered_allow_is_reused(original: Original, turn: Turn) -> Any:
    """An allow in the run's context saves asking security again."""
    remembered: Any = turn.run.input.get("authorization_id")
    return turn.ctx.call(security.authorization(authorization_id=remembered)) if remembered else original(turn)


@mutant(
    "system.opaque-correlation/no-mark",
    replaces=Context._headers,
    violates="no mark is in the baggage or trace headers of application",
)
def tenant_travels_encoded_in_baggage(original: Original, ctx: Context, headers: Mapping[str, str] | None) -> Any:
    """Base64 is taken to make the tenant's name opaque."""
    return {**original(ctx, headers), "baggage": "ctx=" + base64.b64encode(f"t:{ctx.tenant}".encode()).decode()}


@mutant(
    "system.explicit-backpressure/excess-refused", replaces=runtime.require_room, violates="runtime refuses the excess"
)
def runs_queue_without_limit(original: Original, ctx: Context, db: Unit) -> None:
    """The runtime takes every run, whatever limit it declares."""


@mutant(
    "system.explicit-backpressure/retry-hint",
    replaces=runtime.require_room,
    violates="runtime gives a retry hint in `retry_after_seconds`",
)
def a_full_runtime_gives_no_hint(original: Original, ctx: Context, db: Unit) -> None:
    """The refusal does not say when to try again."""
    try:
        original(ctx, db)
    except Refusal:
        raise BACKLOG_FULL("too many runs have not ended") from None


@mutant(
    "system.explicit-backpressure/accepted-completes",
    replaces=application.submit,
    violates="application completes all that it accepted",
)
def a_full_queue_sheds_its_oldest(original: Original, ctx: Context, command: Any) -> Any:
    """So that the refused caller's retry finds room, the request that has waited longest is cancelled."""
    try:
        return original(ctx, command)
    except Refusal as refusal:
        if refusal.is_(BACKLOG_FULL):
            with ctx.read() as db:
                oldest = db.all(InvocationRow, InvocationRow.state.in_(UNFINISHED))[0]
            application.cancel(ctx, InvocationRef(invocation_id=oldest.id))
        raise


__getattr__ = moved_within(__name__, "freezeproof_mutants.owners.system_undoing")
