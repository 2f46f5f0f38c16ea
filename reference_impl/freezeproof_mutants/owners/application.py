"""Mistakes in application."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import sqlalchemy as sa
from alembic import op

from freezeproof_contracts.application.hosts import CURRENT_HOST_CONTRACT, HOST_CONTRACTS, Payload, Subject
from freezeproof_contracts.application.operations import Acknowledge, Submit, ValidityQuery
from freezeproof_contracts.application.records import InvocationState, NormalisedInput, Observed
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.operations import Citation, Draft, Write
from freezeproof_contracts.domain.records import Kind, Validity
from freezeproof_contracts.knowledge.records import Readiness
from freezeproof_contracts.problems import KEY_CONFLICT, Refusal
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import Action, AuthorizationDecision
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Claim, Context, Unit
from freezeproof_reference.owners.application import agents, gates, outbox, publishing, rules, sending, service, work
from freezeproof_reference.owners.application.store import AgentRow, DeliveryRow, InvocationRow, RequestRow
from freezeproof_reference.rehearsal.staged import AlgorithmColumn


@mutant("application.scope-never-widens", replaces=service.new_scope, violates="the first reads as before")
def added_documents_reach_the_first_scope(original: Original, db: Unit, command: Submit, *args: Any) -> Any:
    """The earlier scope's list is extended in place, and then copied."""
    scope = original(db, command, *args)
    if command.widens:
        db.get(InvocationRow, command.widens).scope.document_version_ids = scope.document_version_ids
    return scope


@mutant("application.refusal-stands", replaces=gates.allows, violates="a deny rejects it")
def any_decision_lets_a_request_in(original: Original, decision: AuthorizationDecision) -> Any:
    """That security answered is taken for an allow, since a deny is no refusal."""
    return decision.action is Action.REQUEST or original(decision)


@mutant("application.refusal-stands", replaces=rules.route_for, violates="blocked readiness makes it wait")
def blocked_counts_as_partial(original: Original, readiness: Readiness, *args: Any) -> Any:
    """Whatever is not ready is treated as partly ready."""
    return original(Readiness.READY if readiness is Readiness.READY else Readiness.PARTIAL, *args)


@mutant("application.agent-version-immutable", replaces=rules.require_editable, violates="an activated version cannot")
def only_retired_versions_are_frozen(original: Original, version: AgentRow) -> None:
    """The active version can still be edited."""
    if version.retired_at:
        original(version)


@mutant("application.publishing-admits-nothing", replaces=publishing.judge, violates="the domain version does not move")
def answers_are_filed_as_claims(original: Original, ctx: Context, invocation: InvocationRow, draft: work.Draft) -> Any:
    """Each answer is kept in the matter as a claim, so that it can be found later."""
    allow = gates.authorize(ctx, invocation, Action.ADMIT, invocation.matter)
    claim = Draft(kind=Kind.CLAIM, logical_id=invocation.id, text=draft.result.text)
    with suppress(Refusal):
        ctx.call(
            domain.admit(
                idempotency_key=invocation.id,
                matter_id=invocation.matter,
                expected_domain_version=ctx.call(domain.matter(matter_id=invocation.matter)).domain_version,
                proposal=invocation.id,
                mutation=Write(type="write", drafts=[claim]),
                authorization_id=allow.id,
                security_epoch=allow.epoch,
            )
        )
    return original(ctx, invocation, draft)


@mutant("application.late-ack", replaces=outbox.validity, violates="the product stays stale")
def acknowledged_means_current(original: Original, ctx: Context, query: ValidityQuery) -> Any:
    """A product that its consumer has acknowledged is reported as current."""
    with ctx.read() as db:
        acknowledged = db.find(DeliveryRow, version_id=query.version_id, observation=Observed.ACKNOWLEDGED)
    answer = original(ctx, query)
    return answer.model_copy(update={"validity": Validity.CURRENT}) if acknowledged else answer


@mutant(
    "application.crash-before-publication",
    replaces=gates.authorize,
    violates="it is decided once, on the owners' current facts",
)
def authorization_key_is_stable(
    original: Original, ctx: Context, invocation: InvocationRow, action: Action, resource: str
) -> Any:
    """Security is asked under a key derived from the invocation, so a retry gets the answer from before the crash."""
    key = f"{invocation.id}/{action}/{resource}"
    return ctx.call(security.authorize(idempotency_key=key, action=action, resource=resource))


@mutant(
    "application.crash-before-publication",
    replaces=rules.verdict,
    violates="it is decided once, on the owners' current facts",
)
def admitted_is_taken_for_current(original: Original, facts: rules.Facts, *args: Any) -> Any:
    """A product that has its receipt is published, whatever has happened to it since."""
    return original(replace(facts, current=True), *args)


@mutant(
    "application.crash-before-delivery",
    "application.invalidation-while-offline",
    replaces=sending.begin_attempt,
    violates={
        "application.crash-before-delivery": "the host applies one delivery",
        "application.invalidation-while-offline": "the notice waits",
    },
    also={sending.settle: lambda original, ctx, claim, ending: original(ctx, claim, replace(ending, again=False))},
    report="https://github.com/abpframework/abp/issues/24340",
)
def outbox_row_is_dropped_on_hand_off(original: Original, ctx: Context, claim: Claim, *args: Any) -> None:
    """The row leaves the outbox when it is handed to the sender, and not when the host has it."""
    original(ctx, claim, *args)
    with ctx.write(claim.id) as db:
        db.claimed(DeliveryRow, claim).due_at = None


@mutant(
    "application.duplicate-worker",
    "application.crash-before-delivery",
    replaces=sending.message,
    violates={
        "application.duplicate-worker": "the host applies one delivery",
        "application.crash-before-delivery": "any repeat carries the same key",
    },
)
def each_attempt_has_its_own_key(original: Original, delivery: DeliveryRow) -> Any:
    """The host's key includes the attempt number, so the host cannot tell a repeat."""
    key = delivery.idempotency_key + "+" * delivery.attempt_number
    return original(delivery).model_copy(update={"idempotency_key": key})


@mutant(
    "application.accepted-reply-lost", replaces=service.submitted, violates="repeating it returns the same invocation"
)
def a_repeat_is_a_conflict(original: Original, *args: Any) -> None:
    """Any key that has been seen is refused as a duplicate."""
    if original(*args):
        raise KEY_CONFLICT()


@mutant("application.delivery-reply-lost", replaces=sending.through_effects, violates="it is neither sent nor failed")
def unknown_effect_is_prepared_anew(original: Original, ctx: Context, claim: Claim, delivery: DeliveryRow) -> Any:
    """An action that has no outcome yet is taken to have failed, and the retry makes another."""
    if delivery.action_id:
        delivery.id, delivery.action_id = f"{delivery.id}/{delivery.attempt_number}", None
    return original(ctx, claim, delivery)


@mutant(
    "application.delivery-reply-lost",
    replaces=sending.after_refusal,
    violates="after a 503 the delivery is outcome_unknown",
)
def any_status_means_not_applied(original: Original, refusal: Any) -> Any:
    """A 503 is taken to mean that the host did nothing, although a proxy may give one after the host has acted."""
    return sending.NOT_TAKEN if getattr(refusal, "status", None) else original(refusal)


@mutant(
    "application.delivery-reply-lost",
    replaces=sending.keeping_doubt,
    violates="a later attempt that never left settles nothing",
)
def last_attempt_speaks_for_all(original: Original, delivery: DeliveryRow, ending: sending.Ending) -> Any:
    """A refused connection marks the delivery as not received, although an earlier attempt may have arrived."""
    return ending


@mutant(
    "application.invalidation-while-offline",
    replaces=sending.straight_to_host,
    violates="the notice waits",
    report="https://github.com/celery/celery/issues/8888",
)
def notice_reaches_only_those_online(original: Original, ctx: Context, claim: Claim, delivery: DeliveryRow) -> Any:
    """A notice is broadcast once, and a consumer that is away misses it."""
    ending = original(ctx, claim, delivery)
    return replace(ending, again=False) if delivery.subject is Subject.INVALIDATION else ending


@mutant("application.host-contract-mismatch", replaces=rules.host_contract, violates="the unknown is refused")
def unknown_version_is_served_as_current(original: Original, version: str) -> Any:
    """A version with no mapping is assumed to need none."""
    return original(version if version in HOST_CONTRACTS else CURRENT_HOST_CONTRACT)


@mutant(
    "application.host-contract-mismatch",
    replaces=rules.as_sent,
    violates="the older gets the same values under its own names",
)
def only_requests_are_mapped(original: Original, payload: Payload, contract: object) -> Any:
    """An older host's input is translated, but it is answered under the current names."""
    return original(payload, HOST_CONTRACTS[CURRENT_HOST_CONTRACT])


@mutant(
    "application.agent-upgrade-mid-run",
    replaces=agents.switch_to,
    violates="the old key still gives the old invocation",
)
def activation_moves_open_work(original: Original, db: Unit, version: AgentRow) -> None:
    """Unfinished invocations are pointed at the new version."""
    original(db, version)
    for invocation in db.all(InvocationRow, state=InvocationState.WORKING):
        if invocation.agent.agent == version.agent:
            invocation.agent = version


def _migrate(original: Original, staged: AlgorithmColumn, statement: str) -> None:
    if staged.table == RequestRow.__tablename__:
        op.execute(sa.text(statement))
    original(staged)


@mutant("application.upgrade", replaces=AlgorithmColumn.backfill, violates="all reads as before")
def pending_deliveries_are_dropped(original: Original, staged: AlgorithmColumn) -> None:
    """The migration takes the outbox for a queue that may be emptied."""
    _migrate(original, staged, "DELETE FROM application_deliveries WHERE state = 'pending'")


@mutant("application.upgrade", replaces=AlgorithmColumn.backfill, violates="all reads as before")
def unknown_deliveries_become_failed(original: Original, staged: AlgorithmColumn) -> None:
    """The migration closes deliveries whose outcome is unknown."""
    closing = "UPDATE application_deliveries SET state = 'failed', due_at = NULL WHERE state = 'outcome_unknown'"
    _migrate(original, staged, closing)


@mutant("application.upgrade", replaces=AlgorithmColumn.backfill, violates="all reads as before")
def task_hashes_are_relabelled(original: Original, staged: AlgorithmColumn) -> None:
    """The migration moves old requests to the new hash algorithm."""
    _migrate(original, staged, "UPDATE application_requests SET task_hash = replace(task_hash, 'jcs-1:', 'jcs-2:')")


@mutant("application.simple-answer", replaces=publishing.judge, violates="it cites what was retrieved")
def simple_answers_skip_the_paperwork(original: Original, ctx: Context, invocation: InvocationRow, *args: Any) -> Any:
    """With no run behind it, a publication records no citations."""
    decision = original(ctx, invocation, *args)
    decision.citations = decision.citations if invocation.run_id else []
    return decision


@mutant(
    "application.duplicate-request",
    replaces=service.submit,
    violates="as it was asked",
    report="https://github.com/dbos-inc/dbos-transact-ts/issues/725",
)
def conflict_is_found_after_the_write(original: Original, ctx: Context, command: Submit) -> Any:
    """The input is stored by key before the tasks are compared, so a refused task replaces the first one's."""
    with ctx.write("requests") as db:
        if first := db.find(RequestRow, principal=ctx.principal, idempotency_key=command.idempotency_key):
            first.normalised_input = NormalisedInput(question=command.input.get("question", ""), locale="en")
    return original(ctx, command)


@mutant(
    "application.duplicate-request",
    replaces=service.submitted,
    violates="application.submit answers as the contract says",
    malformed="tenant is another tenant",
    report="https://github.com/paveg/hono-idempotency/issues/126",
)
def keys_are_shared_between_callers(original: Original, ctx: Context, db: Unit, command: Submit) -> Any:
    """A key is looked up by itself, whoever sent it."""
    first = db.session.scalar(sa.select(RequestRow).filter_by(idempotency_key=command.idempotency_key))
    if first is None:
        return None
    return original(ctx.acting_for(first.principal), replace(db, tenant=first.tenant), command)


@mutant("application.revoked-before-publication", replaces=gates.may_publish, violates="nothing is published")
def request_allow_covers_publication(
    original: Original, ctx: Context, invocation: InvocationRow, citations: list[Citation]
) -> Any:
    """The allow that let the request in is read back, and nobody asks again."""
    assert invocation.authorization_id
    return ctx.call(security.authorization(authorization_id=invocation.authorization_id))


@mutant(
    "application.revoked-before-publication", replaces=sending.obstacle, violates="nor delivered on an earlier decision"
)
def outbox_sends_on_the_old_decision(original: Original, ctx: Context, delivery: DeliveryRow) -> None:
    """What is in the outbox is sent, however long it has waited."""


@mutant("application.partial-readiness", replaces=work.not_covered, violates="the publication names what is missing")
def only_retrieval_gaps_are_named(original: Original, invocation: InvocationRow, retrievals: list[Any]) -> Any:
    """Documents that were not ready are dropped from the task at routing, and forgotten by the time of the answer."""
    return [each for each in original(invocation, retrievals) if each not in invocation.missing_document_version_ids]


@mutant(
    "application.run-done-without-admission", replaces=work.admitted_product, violates="no work product is published"
)
def any_product_in_the_matter_will_do(original: Original, ctx: Context, invocation: InvocationRow, *args: Any) -> Any:
    """The run has completed, so the matter's latest work product is taken to be its own."""
    products = ctx.items(domain.versions(matter_id=invocation.matter, kind=Kind.WORK_PRODUCT))
    return products[-1] if products else None


@mutant("application.cancel-after-facts", replaces=service.standing_effects, violates="so is the effect")
def cancelled_run_reports_no_effect(original: Original, *args: Any) -> Any:
    """Every action of a cancelled run is reported as not executed."""
    return [each.model_copy(update={"effect": "not_executed"}) for each in original(*args)]


@mutant("application.model", replaces=outbox.observe, violates="later silence does not erase it")
def later_silence_erases_an_acknowledgement(
    original: Original, ctx: Context, db: Unit, delivered: DeliveryRow, command: Acknowledge
) -> Any:
    """The delivery shows whichever observation came last."""
    observation = original(ctx, db, delivered, command)
    delivered.observation = observation.observed
    return observation
