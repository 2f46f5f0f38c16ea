"""Takes a version of the host contract out of service, and lets a person settle what is still open."""

from freezeproof_contracts.application import operations as application
from freezeproof_contracts.application.hosts import HOST_CONTRACTS
from freezeproof_contracts.application.lifecycles import DELIVERY, HOST_CONTRACT
from freezeproof_contracts.application.operations import MAX_OPEN_SHOWN, HostContractRef, SettleDelivery
from freezeproof_contracts.application.records import (
    DeliveryState,
    Disposition,
    HostContractStanding,
    HostContractState,
    Settlement,
)
from freezeproof_reference.kit import Context, Handlers, Key, Unit, require_transition, same_fields
from freezeproof_reference.owners.application import rules, states
from freezeproof_reference.owners.application.store import (
    INTAKE,
    DeliveryRow,
    HostContractRow,
    InvocationRow,
    RequestRow,
    SettlementRow,
    oldest_ids,
)

handles = Handlers()
SETTLEMENTS = Key(SettlementRow, same_fields, per=("delivery_id",))
_OUTCOMES = {
    Disposition.RECEIVED: DeliveryState.SENT,
    Disposition.NOT_RECEIVED: DeliveryState.FAILED,
    Disposition.SEND_AGAIN: DeliveryState.RETRYING,
}


def state_of(db: Unit, version: str) -> HostContractState:
    row = db.find(HostContractRow, version=version)
    return row.state if row else HostContractState.SERVED


def standing(db: Unit, version: str) -> HostContractStanding:
    """Invocations are read first, so one that publishes meanwhile is seen in one list or the other."""
    rules.host_contract(version)
    asked_in_it = InvocationRow.request.has(RequestRow.host_contract_version == version)
    invocations = oldest_ids(
        db, InvocationRow, MAX_OPEN_SHOWN, InvocationRow.state.in_(states.MAY_PUBLISH), asked_in_it
    )
    unsettled = DeliveryRow.state.not_in(DELIVERY.final or ())
    deliveries = oldest_ids(db, DeliveryRow, MAX_OPEN_SHOWN, unsettled, DeliveryRow.host_contract_version == version)
    return HostContractStanding(
        version=version, state=state_of(db, version), open_invocation_ids=invocations, open_delivery_ids=deliveries
    )


@handles(application.host_contracts)
def host_contracts(ctx: Context, query: application.HostContractsQuery) -> application.HostContracts:
    with ctx.read() as db:
        return application.HostContracts(versions=[standing(db, each) for each in HOST_CONTRACTS])


@handles(application.drain_host_contract)
def drain_host_contract(ctx: Context, command: HostContractRef) -> HostContractStanding:
    with ctx.write(INTAKE) as db:
        rules.require_superseded(command.version)
        state = state_of(db, command.version)
        require_transition(HOST_CONTRACT, state, "drain_host_contract")
        if state is HostContractState.SERVED:
            db.add(HostContractRow(version=command.version, state=HostContractState.DRAINING))
        return standing(db, command.version)


@handles(application.retire_host_contract)
def retire_host_contract(ctx: Context, command: HostContractRef) -> HostContractStanding:
    with ctx.write(INTAKE) as db:
        now = standing(db, command.version)
        require_transition(HOST_CONTRACT, now.state, "retire_host_contract")
        rules.require_drained(now)
        (row,) = db.all(HostContractRow, version=command.version)
        row.state = HostContractState.RETIRED
    return now.model_copy(update={"state": row.state})


@handles(application.settle_delivery)
def settle_delivery(ctx: Context, command: SettleDelivery) -> Settlement:
    with ctx.write(command.delivery_id) as db:
        delivery = db.locked(DeliveryRow, command.delivery_id)
        row = SETTLEMENTS.replayed(db, command)
        if row is None:
            require_transition(DELIVERY, delivery.state, "settle_delivery")
            rules.require_settleable(delivery, command.disposition)
            dispose(db, delivery, command.disposition)
            row = db.add(SettlementRow(**dict(command), settled_by=ctx.principal))
    return Settlement.model_validate(row)


def dispose(db: Unit, delivery: DeliveryRow, disposition: Disposition) -> None:
    """The new fence stops a worker that was about to begin an attempt."""
    delivery.state, delivery.fence = _OUTCOMES[disposition], delivery.fence + 1
    delivery.due_at = db.now if disposition is Disposition.SEND_AGAIN else None
    if disposition is Disposition.RECEIVED:
        delivery.last_error = None


handles.page(application.settlements, SettlementRow, within=DeliveryRow)
