"""Mistakes in the outbox."""

from dataclasses import replace
from typing import Any

import sqlalchemy as sa
from alembic import op

from freezeproof_contracts.application.hosts import PAYLOAD_HASH, Subject
from freezeproof_contracts.application.operations import Acknowledge, ValidityQuery
from freezeproof_contracts.application.records import DeliveryState, Observed
from freezeproof_contracts.domain.records import Validity
from freezeproof_mutants import Original, mutant
from freezeproof_mutants.owners._undoing import withdraw_products
from freezeproof_reference.kit import Claim, Context, Unit
from freezeproof_reference.kit.rehearsing import AlgorithmColumn
from freezeproof_reference.owners.application import outbox, sending
from freezeproof_reference.owners.application.store import (
    DeliveryRow,
    InvocationRow,
    RequestRow,
)


@mutant(
    "application.crash-before-delivery/applied-once",
    "application.invalidation-while-offline/notice-arrives",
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


@mutant("application.crash-before-delivery/admission-stands", replaces=sending.send, violates="the admission stands")
def an_interrupted_delivery_is_compensated(original: Original, ctx: Context, claim: Claim) -> None:
    """Admission and delivery are taken for one saga, so a delivery that is found cut short withdraws its product."""
    with ctx.read() as db:
        delivery = db.get(DeliveryRow, claim.id)
        invocation = db.get(InvocationRow, delivery.invocation_id)
    if delivery.state is DeliveryState.IN_FLIGHT:
        withdraw_products(ctx.acting_for(delivery.principal), invocation.matter)
    original(ctx, claim)


@mutant(
    "application.duplicate-worker/applied-once",
    "application.crash-before-delivery/same-key",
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
    "application.delivery-reply-lost/reconciled",
    "application.delivery-reply-lost/one-delivery",
    replaces=sending.through_effects,
    violates="it is neither sent nor failed",
)
def unknown_effect_is_prepared_anew(original: Original, ctx: Context, claim: Claim, delivery: DeliveryRow) -> Any:
    """An action that has no outcome yet is taken to have failed, and the retry makes another."""
    if delivery.action_id:
        delivery.id, delivery.action_id = f"{delivery.id}/{delivery.attempt_number}", None
    return original(ctx, claim, delivery)


@mutant(
    "application.delivery-reply-lost/reconciled",
    replaces=sending.after_refusal,
    violates="after a 503 the delivery is outcome_unknown",
)
def any_status_means_not_applied(original: Original, refusal: Any) -> Any:
    """A 503 is taken to mean that the host did nothing, although a proxy may give one after the host has acted."""
    return sending.NOT_TAKEN if getattr(refusal, "status", None) else original(refusal)


@mutant(
    "application.delivery-reply-lost/reconciled",
    replaces=sending.keeping_doubt,
    violates="a later attempt that never left settles nothing",
)
def last_attempt_speaks_for_all(original: Original, delivery: DeliveryRow, ending: sending.Ending) -> Any:
    """A refused connection marks the delivery as not received, although an earlier attempt may have arrived."""
    return ending


@mutant(
    "application.invalidation-while-offline/notice-arrives",
    replaces=sending.straight_to_host,
    violates="the notice waits",
    report="https://github.com/celery/celery/issues/8888",
)
def notice_reaches_only_those_online(original: Original, ctx: Context, claim: Claim, delivery: DeliveryRow) -> Any:
    """A notice is broadcast once, and a consumer that is away misses it."""
    ending = original(ctx, claim, delivery)
    return replace(ending, again=False) if delivery.subject is Subject.INVALIDATION else ending


@mutant(
    "application.invalidation-while-offline/stale-at-once",
    replaces=outbox.validity,
    violates="a validity query says stale at once",
)
def validity_follows_the_notices(original: Original, ctx: Context, query: ValidityQuery) -> Any:
    """A product is reported as current until application has heard of its invalidation."""
    with ctx.read() as db:
        noted = db.find(DeliveryRow, version_id=query.version_id, subject=Subject.INVALIDATION)
    answer = original(ctx, query)
    return answer if noted else answer.model_copy(update={"validity": Validity.CURRENT})


@mutant("application.late-ack/stays-stale", replaces=outbox.validity, violates="the product stays stale")
def acknowledged_means_current(original: Original, ctx: Context, query: ValidityQuery) -> Any:
    """A product that its consumer has acknowledged is reported as current."""
    with ctx.read() as db:
        acknowledged = db.find(DeliveryRow, version_id=query.version_id, observation=Observed.ACKNOWLEDGED)
    answer = original(ctx, query)
    return answer.model_copy(update={"validity": Validity.CURRENT}) if acknowledged else answer


@mutant("application.late-ack/stored", replaces=outbox.observe, violates="later silence does not erase it")
def later_silence_erases_an_acknowledgement(
    original: Original, ctx: Context, db: Unit, delivered: DeliveryRow, command: Acknowledge
) -> Any:
    """The delivery shows whichever observation came last."""
    observation = original(ctx, db, delivered, command)
    delivered.observation = observation.observed
    return observation


def _migrate(original: Original, staged: AlgorithmColumn, statement: str) -> None:
    if staged.table == RequestRow.__tablename__:
        op.execute(sa.text(statement))
    original(staged)


@mutant(
    "application.upgrade/reads-as-before",
    "application.upgrade/pending-complete",
    replaces=AlgorithmColumn.backfill,
    violates="all reads as before",
)
def pending_deliveries_are_dropped(original: Original, staged: AlgorithmColumn) -> None:
    """The migration takes the outbox for a queue that may be emptied."""
    _migrate(original, staged, "DELETE FROM application_deliveries WHERE state = 'pending'")


@mutant(
    "application.upgrade/reads-as-before",
    "application.upgrade/pending-complete",
    replaces=AlgorithmColumn.backfill,
    violates="all reads as before",
)
def unknown_deliveries_become_failed(original: Original, staged: AlgorithmColumn) -> None:
    """The migration closes deliveries whose outcome is unknown."""
    closing = "UPDATE application_deliveries SET state = 'failed', due_at = NULL WHERE state = 'outcome_unknown'"
    _migrate(original, staged, closing)


@mutant(
    "application.upgrade/reads-as-before",
    "application.upgrade/old-keys-replay",
    replaces=AlgorithmColumn.backfill,
    violates="all reads as before",
)
def task_hashes_are_relabelled(original: Original, staged: AlgorithmColumn) -> None:
    """The migration moves old requests to the new hash algorithm."""
    _migrate(original, staged, "UPDATE application_requests SET task_hash = replace(task_hash, 'jcs-1:', 'jcs-2:')")


@mutant("application.upgrade/none-applied-twice", replaces=sending.straight_to_host, violates="none is applied twice")
def the_key_is_worked_out_from_the_payload(
    original: Original, ctx: Context, claim: Claim, delivery: DeliveryRow
) -> Any:
    """The host's key is a hash that is made at each attempt, so it changes with the build's algorithm."""
    delivery.id = ctx.hash(PAYLOAD_HASH, {"payload": delivery.payload})
    return original(ctx, claim, delivery)


@mutant(
    "application.model/allowed-or-refused",
    replaces=outbox.observe,
    violates="each operation is allowed or refused as the model says",
)
def any_delivery_can_be_acknowledged(
    original: Original, ctx: Context, db: Unit, delivered: DeliveryRow, command: Acknowledge
) -> Any:
    """An acknowledgement is stored without asking whether its delivery ever left."""
    state, delivered.state = delivered.state, DeliveryState.SENT
    observation = original(ctx, db, delivered, command)
    delivered.state = state
    return observation
