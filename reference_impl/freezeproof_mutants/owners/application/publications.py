"""Mistakes in what is published, and on whose word."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from freezeproof_contracts.application.operations import InvocationRef, Publish
from freezeproof_contracts.application.records import InvocationState, Route
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.operations import Citation, Draft, Write
from freezeproof_contracts.domain.records import Kind
from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.runtime.steps import RetrieveTask, Selector, StepDefinition
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import Action
from freezeproof_mutants import Original, mutant
from freezeproof_mutants.owners._undoing import withdraw_products
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.application import (
    gates,
    outbox,
    publishing,
    rules,
    sending,
    service,
    work,
)
from freezeproof_reference.owners.application.store import (
    DeliveryRow,
    InvocationRow,
    PublicationRow,
)


@mutant("application.simple-answer/names-citations", replaces=publishing.judge, violates="it cites what was retrieved")
def simple_answers_skip_the_paperwork(original: Original, ctx: Context, invocation: InvocationRow, *args: Any) -> Any:
    """With no run behind it, a publication records no citations."""
    decision = original(ctx, invocation, *args)
    decision.citations = decision.citations if invocation.run_id else []
    return decision


@mutant("application.simple-answer/no-run", replaces=work.simple_answer, violates="without a run")
def simple_answers_get_a_run_for_the_record(original: Original, ctx: Context, invocation: InvocationRow) -> Any:
    """A one-step run is started beside each simple answer, so that all work shows in one list."""
    query = {"query": Selector(field="question")}
    ctx.call(
        runtime.start_run(
            idempotency_key=invocation.id,
            steps=[StepDefinition(name="find", task=RetrieveTask(), inputs=query)],
            matter_id=invocation.matter,
            invocation_id=invocation.id,
            input={"question": invocation.request.normalised_input.question},
        )
    )
    return original(ctx, invocation)


@mutant(
    "application.simple-answer/names-authorization",
    "application.simple-answer/names-readiness",
    replaces=publishing.store_decision,
    violates="security allowed the principal to request",
)
def routing_is_cleared_with_the_work(
    original: Original, ctx: Context, db: Unit, invocation: InvocationRow, *args: Any
) -> Any:
    """The decisions that a simple request was routed on are taken for working state, and cleared when it ends."""
    if invocation.route is Route.SIMPLE:
        invocation.authorization_id = invocation.readiness_id = None
    return original(ctx, db, invocation, *args)


@mutant(
    "application.simple-answer/names-publication", replaces=outbox.queue_result, violates="it names its publication"
)
def the_delivery_stands_for_the_publication(
    original: Original, ctx: Context, db: Unit, invocation: InvocationRow, *args: Any
) -> Any:
    """The invocation is given the id of its outbox row in place of the decision's."""
    delivery = original(ctx, db, invocation, *args)
    invocation.publication_id = delivery.id
    return delivery


@mutant(
    "application.publishing-admits-nothing/domain-unchanged",
    replaces=publishing.judge,
    violates="the domain version does not move",
)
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


@mutant(
    "application.partial-readiness/missing-named",
    "application.partial-readiness/whole-not-claimed",
    replaces=work.not_covered,
    violates="the publication names what is missing",
)
def only_retrieval_gaps_are_named(original: Original, invocation: InvocationRow, retrievals: list[Any]) -> Any:
    """Documents that were not ready are dropped from the task at routing, and forgotten by the time of the answer."""
    return [each for each in original(invocation, retrievals) if each not in invocation.missing_document_version_ids]


@mutant(
    "application.revoked-before-publication/not-published",
    "application.revoked-before-publication/not-delivered",
    replaces=gates.may_publish,
    violates="nothing is published",
)
def request_allow_covers_publication(
    original: Original, ctx: Context, invocation: InvocationRow, citations: list[Citation]
) -> Any:
    """The allow that let the request in is read back, and nobody asks again."""
    assert invocation.authorization_id
    return ctx.call(security.authorization(authorization_id=invocation.authorization_id))


@mutant(
    "application.revoked-before-publication/not-delivered",
    replaces=sending.clearance,
    violates="nor delivered on an earlier decision",
)
def outbox_sends_on_the_old_decision(original: Original, ctx: Context, delivery: DeliveryRow) -> Any:
    """What is in the outbox is sent, however long it has waited."""
    return sending.Grounds()


@mutant(
    "application.run-done-without-admission/not-published",
    replaces=work.admitted_product,
    violates="no work product is published",
)
def any_product_in_the_matter_will_do(original: Original, ctx: Context, invocation: InvocationRow, *args: Any) -> Any:
    """The run has completed, so the matter's latest work product is taken to be its own."""
    products = ctx.items(domain.versions(matter_id=invocation.matter, kind=Kind.WORK_PRODUCT))
    return products[-1] if products else None


@mutant(
    "application.crash-before-publication/judged-afresh",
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
    "application.crash-before-publication/judged-afresh",
    replaces=rules.verdict,
    violates="it is decided once, on the owners' current facts",
)
def admitted_is_taken_for_current(original: Original, facts: rules.Facts, *args: Any) -> Any:
    """A product that has its receipt is published, whatever has happened to it since."""
    return original(replace(facts, current=True), *args)


def _store_with_no_index(original: Original, ctx: Context, db: Unit, *args: Any) -> Any:
    db.session.execute(sa.text("DROP INDEX IF EXISTS application_one_publication"))
    return original(ctx, db, *args)


@mutant(
    "application.crash-before-publication/one-publication",
    replaces=publishing.decided,
    violates="asking again, under any key, gives that publication",
    also={publishing.store_decision: _store_with_no_index},
)
def each_key_publishes_anew(original: Original, db: Unit, invocation: InvocationRow, command: Publish) -> Any:
    """Only the key is looked up, and no index holds an invocation to one publication."""
    return db.find(PublicationRow, invocation_id=invocation.id, idempotency_key=command.idempotency_key)


@mutant(
    "application.cancel-after-facts/no-rollback-claimed",
    replaces=service.standing_effects,
    violates="the effect is not called undone",
)
def cancelled_run_reports_no_effect(original: Original, *args: Any) -> Any:
    """Every action of a cancelled run is reported as not executed."""
    return [each.model_copy(update={"effect": "not_executed"}) for each in original(*args)]


@mutant(
    "application.cancel-after-facts/facts-stand",
    "application.cancel-after-facts/facts-reported",
    replaces=service.cancel,
    violates="the admission stands",
)
def a_cancel_takes_back_the_admission(original: Original, ctx: Context, command: InvocationRef) -> Any:
    """Cancelling withdraws the run's work product, and so reports no admission."""
    report = original(ctx, command)
    if report.invocation.state is InvocationState.CANCELLED:
        withdraw_products(ctx, report.invocation.request.matter_id)
    return report.model_copy(update={"admission_receipt_ids": []})


@mutant(
    "application.model/agrees-with-model",
    replaces=service.cancel,
    violates="the backend agrees with the model at each step",
)
def a_cancel_overwrites_an_ending(original: Original, ctx: Context, command: InvocationRef) -> Any:
    """Whatever is not published is marked as cancelled, even after it has been declined or has failed."""
    with ctx.write(command.invocation_id) as db:
        row = db.get(InvocationRow, command.invocation_id)
        if row.state in (InvocationState.DECLINED, InvocationState.FAILED):
            row.state, row.failure = InvocationState.WAITING, None
    return original(ctx, command)
