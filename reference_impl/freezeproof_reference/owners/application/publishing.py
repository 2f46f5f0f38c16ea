"""Judges drafts on the owners' current facts, and publishes them."""

from freezeproof_contracts.application import operations as application
from freezeproof_contracts.application.lifecycles import INVOCATION
from freezeproof_contracts.application.records import (
    InvocationState,
    PublicationDecision,
    PublicationReason,
    PublicationState,
    ResultType,
)
from freezeproof_contracts.problems import WRONG_STATE
from freezeproof_reference.kit import Context, Handlers, Unit, require_transition
from freezeproof_reference.owners.application import erasing, gates, outbox, reading, rules, states, work
from freezeproof_reference.owners.application.store import InvocationRow, PublicationRow

handles = Handlers()


@handles(application.publish)
def publish(ctx: Context, command: application.Publish) -> PublicationDecision:
    reader = reading.Reader(ctx)
    with ctx.read() as db:
        invocation = db.get(InvocationRow, command.invocation_id)
        row = decided(db, invocation, command)
    if row is None:
        ctx = ctx.acting_for(invocation.request.principal)
        run_id = invocation.run_id
        draft = work.run_result(ctx, invocation, run_id) if run_id else work.stored_draft(invocation)
        if not isinstance(draft, work.Draft):
            raise WRONG_STATE("the work has yielded no result")
        decision = judge(ctx, invocation, draft)  # Remote, so it comes before the lock.
        decision.idempotency_key = command.idempotency_key
        with ctx.write(invocation.id) as db:
            invocation = db.locked(InvocationRow, invocation.id)
            row = decided(db, invocation, command) or store_decision(ctx, db, invocation, draft, decision)
    return reading.shown_decisions(reader, invocation, [PublicationDecision.model_validate(row)])[0]


def decided(db: Unit, invocation: InvocationRow, command: application.Publish) -> PublicationRow | None:
    """The decision that already answers this command. With none, the invocation must be open to one."""
    if row := db.find(PublicationRow, invocation_id=invocation.id, idempotency_key=command.idempotency_key):
        return row
    require_transition(INVOCATION, invocation.state, "publish")
    return db.get(PublicationRow, invocation.publication_id) if invocation.publication_id else None


def judge(ctx: Context, invocation: InvocationRow, draft: work.Draft) -> PublicationRow:
    result, policy = draft.result, invocation.agent.definition.answer_policy
    current = gates.all_current(
        ctx, [result.version_id] if result.version_id else gates.cited_documents(result.citations)
    )
    authorization = gates.may_publish(ctx, invocation, result.citations)
    facts = rules.Facts(
        authorized=gates.allows(authorization),
        lacks_admission=invocation.scope.allowed_result is ResultType.WORK_PRODUCT and draft.receipt_id is None,
        current=current,
        cited=bool(result.citations),
        complete=not draft.missing,
        barred=is_barred(ctx, invocation, draft),
    )
    outcome, reason = rules.verdict(facts, policy)
    return PublicationRow(
        invocation_id=invocation.id,
        draft_hash=result.text_hash,
        answer_policy=policy,
        authorization_id=authorization.id,
        readiness_id=invocation.readiness_id,
        missing_document_version_ids=draft.missing,
        citations=result.citations,
        admission_receipt_id=draft.receipt_id,
        version_id=result.version_id,
        outcome=outcome,
        reason=reason,
    )


def is_barred(ctx: Context, invocation: InvocationRow, draft: work.Draft) -> bool:
    return bool(draft.result.text_removed) or gates.any_barred(ctx, rules.sources_of(draft.result, invocation.covered))


def store_decision(
    ctx: Context, db: Unit, invocation: InvocationRow, draft: work.Draft, decision: PublicationRow
) -> PublicationRow:
    """One transaction holds the decision, the intent to deliver and its outbox row."""
    erased = erasing.any_erased(db, rules.sources_of(draft.result, invocation.covered))  # Before a flush can write it.
    invocation.result, invocation.missing_document_version_ids = draft.result, draft.missing
    if erased:
        erasing.erase_result(invocation)
        decision.citations = rules.without_headings(decision.citations)
        decision.outcome, decision.reason = PublicationState.REJECTED, PublicationReason.SUBJECT_WITHHELD
    db.add(decision)
    published = decision.outcome is PublicationState.PUBLISHED
    states.enter(ctx, invocation, InvocationState.PUBLISHED if published else InvocationState.WITHHELD)
    invocation.fence, invocation.due_at = invocation.fence + 1, None
    if published:
        invocation.publication_id = decision.id
        outbox.queue_result(ctx, db, invocation, decision, invocation.target)
    return decision
