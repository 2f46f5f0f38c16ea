"""Mistakes with the older version of the host contract."""

from typing import Any

from freezeproof_contracts.application.hosts import OLDER_HOST_CONTRACT
from freezeproof_contracts.application.records import (
    Disposition,
    HostContractState,
    InvocationState,
    Target,
)
from freezeproof_contracts.security.records import Action, Outcome
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.application import gates, outbox, retiring, rules, sending
from freezeproof_reference.owners.application.store import DeliveryRow, InvocationRow

_RETIRED, _GUARDS = "application.host-contract-retired", "application.older-host-same-guards"


@mutant(f"{_RETIRED}/takes-nothing-new", replaces=rules.require_served, violates="a new request is refused")
def a_draining_version_is_still_served(original: Original, state: HostContractState) -> None:
    """Only a retired version refuses, so a draining one never runs dry."""
    if state is HostContractState.RETIRED:
        original(state)


@mutant(
    f"{_RETIRED}/open-work-holds-it", replaces=retiring.standing, violates="it is not retired with an outcome unknown"
)
def only_what_is_due_is_open(original: Original, db: Unit, version: str) -> Any:
    """A delivery that waits for a person is out of the queue, and so is not counted."""
    found = original(db, version)
    due = [each for each in found.open_delivery_ids if db.get(DeliveryRow, each).due_at]
    return found.model_copy(update={"open_delivery_ids": due})


@mutant(
    f"{_RETIRED}/open-work-holds-it", replaces=retiring.standing, violates="it is not retired with a draft withheld"
)
def a_withheld_draft_is_taken_as_ended(original: Original, db: Unit, version: str) -> Any:
    """Nothing is working on it, but a new key may still publish it."""
    found = original(db, version)
    busy = [e for e in found.open_invocation_ids if db.get(InvocationRow, e).state is not InvocationState.WITHHELD]
    return found.model_copy(update={"open_invocation_ids": busy})


@mutant(f"{_RETIRED}/person-settles", replaces=retiring.dispose, violates="each delivery ends as the person said")
def a_settled_delivery_stays_in_the_outbox(
    original: Original, db: Unit, delivery: DeliveryRow, how: Disposition
) -> None:
    """Its state is changed and it is left due, so what a person gave up is sent after all."""
    due_at = delivery.due_at
    original(db, delivery, how)
    delivery.due_at = delivery.due_at or due_at


@mutant(
    f"{_RETIRED}/effects-has-last-word",
    replaces=rules.require_settleable,
    violates="what effects carries is not settled here",
)
def a_person_overrules_effects(original: Original, delivery: DeliveryRow, how: Disposition) -> None:
    """A side effect is marked as failed while effects is still finding out whether it happened."""
    if not delivery.action_id:
        original(delivery, how)


@mutant(
    f"{_RETIRED}/notice-still-arrives",
    replaces=outbox.version_for_notice,
    violates="its hosts are told in the current version",
)
def notices_keep_a_retired_version(original: Original, db: Unit, given: DeliveryRow) -> str:
    """A notice is written as its product was, although nothing speaks that version any more."""
    return given.host_contract_version


@mutant(
    "application.model/allowed-or-refused",
    replaces=rules.require_drained,
    violates="each operation is allowed or refused as the model says",
)
def retiring_does_not_wait(original: Original, *args: Any) -> None:
    """A draining version is retired whatever is still open in it."""


@mutant(f"{_GUARDS}/security-holds", replaces=gates.authorize, violates="a deny rejects it")
def older_hosts_were_never_authorized(
    original: Original, ctx: Context, invocation: InvocationRow, action: Action, resource: str
) -> Any:
    """So as not to break them, a deny of their request is only recorded."""
    decision = original(ctx, invocation, action, resource)
    excused = action is Action.REQUEST and invocation.request.host_contract_version == OLDER_HOST_CONTRACT
    return decision.model_copy(update={"outcome": Outcome.ALLOW}) if excused else decision


@mutant(f"{_GUARDS}/domain-holds", replaces=sending.clearance, violates="a stale product is not sent")
def the_older_adapter_just_sends(original: Original, ctx: Context, delivery: DeliveryRow) -> Any:
    """It was written before results could go stale, and nobody added the check to it."""
    return sending.Grounds() if delivery.host_contract_version == OLDER_HOST_CONTRACT else original(ctx, delivery)


@mutant(f"{_GUARDS}/effects-holds", replaces=outbox.queue, violates="effects carries its side effect")
def the_older_version_knows_no_tools(
    original: Original, ctx: Context, db: Unit, publication: Any, payload: Any, target: Target, *args: Any
) -> Any:
    """Its mapping drops the tool, so a side effect goes straight to the host."""
    older = target.host_contract_version == OLDER_HOST_CONTRACT
    return original(ctx, db, publication, payload, target.model_copy(update={"tool": None}) if older else target, *args)
