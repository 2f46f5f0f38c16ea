"""Judges drafts on the owners' current facts, and publishes them."""

from freezeproof_contracts.application import operations as application
from freezeproof_contracts.application.lifecycles import INVOCATION
from freezeproof_contracts.application.records import InvocationState, PublicationDecision, PublicationState, ResultType
from freezeproof_contracts.problems import WRONG_STATE
from freezeproof_reference.kit import Context, Handlers, Unit, require_transition
from freezeproof_reference.owners.application import gates, outbox, rules, work
from freezeproof_reference.owners.application.store import InvocationRow, PublicationRow

handles = Handlers()


@handles(application.publish)
def publish(ctx: Context, command: application.Publish) -> PublicationDecision:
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
    return PublicationDecision.model_validate(row)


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


def store_decision(
    ctx: Context, db: Unit, invocation: InvocationRow, draft: work.Draft, decision: PublicationRow
) -> PublicationRow:
    """One transaction holds the decision, the intent to deliver and its outbox row."""
    db.add(decision)
    invocation.result, invocation.missing_document_version_ids = draft.result, draft.missing
    invocation.state, invocation.fence, invocation.due_at = InvocationState.WITHHELD, invocation.fence + 1, None
    if decision.outcome is PublicationState.PUBLISHED:
        invocation.state, invocation.publication_id = InvocationState.PUBLISHED, decision.id
        outbox.queue_result(ctx, db, invocation, decision, invocation.target)
    return decision


handles.page(application.publications, PublicationRow, within=InvocationRow)
