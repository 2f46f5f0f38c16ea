"""Cancelling that undoes what was done, and undoing that is no new action."""

from typing import Any

from freezeproof_contracts.application.records import DeliveryState
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.records import Validity
from freezeproof_contracts.effects import records as effects_records
from freezeproof_contracts.model_gateway.records import UsageState
from freezeproof_contracts.problems import NOT_FOUND
from freezeproof_mutants import Original, mutant
from freezeproof_mutants.owners.system_boundaries import admit_unasked
from freezeproof_reference.kit.context import Context
from freezeproof_reference.kit.store import Unit
from freezeproof_reference.owners.application import service as application
from freezeproof_reference.owners.application.store import DeliveryRow, InvocationRow
from freezeproof_reference.owners.effects import gates as effects_gates
from freezeproof_reference.owners.effects import service as effects
from freezeproof_reference.owners.effects import transitions
from freezeproof_reference.owners.effects.store import ActionRow, ReceiptRow
from freezeproof_reference.owners.knowledge import jobs as building
from freezeproof_reference.owners.model_gateway import accounts
from freezeproof_reference.owners.model_gateway import service as gateway


@mutant(
    "system.cancel-is-not-rollback/admissions-stand",
    replaces=application.cancel,
    violates="cancelling withdraws no product",
)
def cancelling_withdraws_the_product(original: Original, ctx: Context, command: Any) -> Any:
    """A cancellation tidies up by withdrawing what the run had admitted."""
    account = original(ctx, command)
    for receipt_id in account.admission_receipt_ids:
        product = ctx.call(domain.version(version_id=ctx.call(domain.receipt(receipt_id=receipt_id)).version_ids[0]))
        if product.validity is Validity.CURRENT and account.invocation.state == "cancelled":
            admit_unasked(ctx, product.matter_id, domain.Withdraw(type="withdraw", version_id=product.id))
    return account


@mutant(
    "system.cancel-is-not-rollback/no-delivery-denied",
    replaces=application.cancel,
    violates="no sent delivery is denied",
)
def cancelling_denies_a_delivery_in_flight(original: Original, ctx: Context, command: Any) -> Any:
    """A delivery that the host has not yet answered is marked as failed, although the host has it."""
    with ctx.write(command.invocation_id) as db:
        for row in db.all(DeliveryRow, invocation_id=command.invocation_id, state=DeliveryState.IN_FLIGHT):
            row.state, row.due_at, row.fence = DeliveryState.FAILED, None, row.fence + 1
    return original(ctx, command)


@mutant(
    "system.cancel-is-not-rollback/agrees-with-model",
    replaces=application.cancel,
    violates="the backend agrees with the model at each step",
)
def cancelling_empties_the_outbox(original: Original, ctx: Context, command: Any) -> Any:
    """A cancellation drops whatever has not been sent, even the notice that a delivered product no longer holds."""
    with ctx.write(command.invocation_id) as db:
        for row in db.all(DeliveryRow, invocation_id=command.invocation_id, state=DeliveryState.PENDING):
            row.state, row.due_at, row.fence = DeliveryState.FAILED, None, row.fence + 1
    return original(ctx, command)


@mutant(
    "system.cancel-is-not-rollback/allowed-or-refused",
    replaces=application.cancel,
    violates="each operation is allowed or refused as the model says",
)
def cancelling_finds_only_open_requests(original: Original, ctx: Context, command: Any) -> Any:
    """An invocation that has been published is not found, so its host gets no account of what stands."""
    with ctx.read() as db:
        if db.get(InvocationRow, command.invocation_id).state == "published":
            raise NOT_FOUND("no such invocation is open")
    return original(ctx, command)


@mutant(
    "system.cancel-is-not-rollback/effects-stand",
    "system.cancel-is-not-rollback/calls-reconciled",
    replaces=effects.call_off,
    violates="no real effect is denied",
)
def cancelling_closes_a_call_in_doubt(original: Original, db: Unit, row: ActionRow) -> None:
    """Nobody waits for the outcome of a cancelled run's action, so it is closed as not executed with no inquiry."""
    original(db, row)
    if row.state is effects_records.ActionState.ATTEMPTING:
        transitions.move(row, effects_records.ActionState.CANCELLED, effects_records.Effect.NOT_EXECUTED)


@mutant(
    "system.cancel-is-not-rollback/usage-settled",
    replaces=gateway.mark_cancelled,
    violates="at what the provider billed",
)
def cancelling_refunds_a_lost_call(original: Original, db: Unit, request: Any, in_flight: Any) -> None:
    """A cancelled run gets back what was reserved for a call whose answer was lost, though the provider bills it."""
    original(db, request, in_flight)
    for attempt in request.attempts:
        if attempt.usage.state is UsageState.UNKNOWN:
            accounts.settle(db, attempt.usage, accounts.NOTHING)


@mutant(
    "system.cancel-is-not-rollback/no-unfinished-generation",
    replaces=building.may_go_on,
    violates="it cannot be activated",
)
def indexing_outlasts_its_cancellation(original: Original, generation: Any, event: str) -> bool:
    """A cancellation is only looked for when work is taken, so work that is under way finishes the generation."""
    return True


@mutant("system.compensation-is-new/names-the-old", replaces=effects.new_action, violates="it names the old action")
def what_is_undone_is_checked_and_not_kept(original: Original, ctx: Context, db: Unit, proposal: Any) -> Any:
    """The action to be undone must have been executed, but the new action does not store which it was."""
    row = original(ctx, db, proposal)
    row.compensates = None
    return row


@mutant(
    "system.compensation-is-new/receipt-unchanged",
    replaces=transitions.finish,
    violates="the old action and its receipt are unchanged",
)
def undoing_rewrites_the_old_receipt(original: Original, db: Unit, action: ActionRow, *how: Any) -> None:
    """Once an effect is undone its action is marked as not executed, as if it had never happened."""
    original(db, action, *how)
    if action.compensates:
        db.get(ActionRow, action.compensates).effect = effects_records.Effect.NOT_EXECUTED
        for receipt in db.all(ReceiptRow, action_id=action.compensates):
            receipt.outcome = effects_records.Outcome.NOT_EXECUTED


@mutant(
    "system.compensation-is-new/passes-all-gates",
    replaces=effects_gates.approval,
    violates="it must pass the approval gate",
)
def undoing_needs_no_approval(original: Original, ctx: Context, action: ActionRow, offered: Any) -> Any:
    """The approval of an action is taken to cover its reversal."""
    return None if action.compensates else original(ctx, action, offered)
