"""Taking a provider out of use, once all that was sent to it is accounted for."""

import sqlalchemy as sa

from freezeproof_contracts.ids import ModelAttemptId
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.model_gateway.lifecycles import USAGE
from freezeproof_contracts.model_gateway.records import (
    QualificationState,
    Retirement,
    RetirementState,
    Tokens,
    UsageReceipt,
    UsageState,
)
from freezeproof_contracts.problems import NOT_FOUND, WRONG_STATE
from freezeproof_contracts.values import Page, Record
from freezeproof_reference.kit import Context, Handlers, Key, Unit, require_transition
from freezeproof_reference.owners.model_gateway import accounts, rules
from freezeproof_reference.owners.model_gateway.store import (
    LOCK,
    AttemptRow,
    HandSettlementRow,
    QualificationRow,
    RetirementRow,
    UsageRow,
)

handles = Handlers()
SETTLEMENTS = Key(HandSettlementRow, lambda row, command: dict(row.command) == dict(command))


class _Stored(Record):
    id: str
    provider: str
    state: RetirementState


@handles(gateway.retire_provider)
def retire_provider(ctx: Context, command: gateway.RetireProvider) -> Retirement:
    with ctx.write(LOCK) as db:
        row = db.find(RetirementRow, provider=command.provider) or drain(db, command.provider)
        if is_drained(db, command.provider):
            row.state = RetirementState.RETIRED
        db.session.flush()
        return shown(db, _Stored.model_validate(row))


def drain(db: Unit, provider: str) -> RetirementRow:
    models = db.all(QualificationRow, provider=provider)
    if not models:
        raise NOT_FOUND("no model of this provider is registered")
    for model in models:
        stop_choosing(model)
    return db.add(RetirementRow(provider=provider, state=RetirementState.DRAINING))


def stop_choosing(model: QualificationRow) -> None:
    if model.state is not QualificationState.SUPERSEDED:
        model.state = QualificationState.DISABLED


def is_drained(db: Unit, provider: str) -> bool:
    return not open_attempts(db, provider)


def open_attempts(db: Unit, provider: str) -> list[ModelAttemptId]:
    unsettled = sa.select(UsageRow.attempt_id).where(UsageRow.tenant == db.tenant, UsageRow.state != UsageState.SETTLED)
    return [each.id for each in db.all(AttemptRow, AttemptRow.id.in_(unsettled), provider=provider)]


def require_in_use(db: Unit, provider: str) -> None:
    if retirement := db.find(RetirementRow, provider=provider):
        raise WRONG_STATE(f"the provider is {retirement.state}")


@handles(gateway.settle_by_hand)
def settle_by_hand(ctx: Context, command: gateway.SettleByHand) -> UsageReceipt:
    with ctx.write(LOCK) as db:
        earlier = SETTLEMENTS.replayed(db, command)
        attempt = db.get(AttemptRow, command.attempt_id)
        usage = db.locked(UsageRow, attempt.usage.id)
        if not earlier:
            require_transition(USAGE, usage.state, "settle_by_hand")
            require_stranded(ctx, db, attempt)
            accounts.settle(db, usage, Tokens.model_validate(command))
            sign(usage, ctx.principal, command.settled_from)
            db.add(HandSettlementRow(idempotency_key=command.idempotency_key, command=command))
    return UsageReceipt.model_validate(usage)


def require_stranded(ctx: Context, db: Unit, attempt: AttemptRow) -> None:
    if not db.find(RetirementRow, provider=attempt.provider):
        raise WRONG_STATE("its provider is not draining, so its bill will settle it")
    if rules.could_still_arrive(attempt, ctx.limits, db.now):
        raise WRONG_STATE("the call may still reach the provider")


def sign(usage: UsageRow, principal: str, settled_from: str) -> None:
    usage.settled_by, usage.settled_from = principal, settled_from


def shown(db: Unit, stored: _Stored) -> Retirement:
    return Retirement(**dict(stored), open_attempts=open_attempts(db, stored.provider))


@handles(gateway.retirements)
def retirements(ctx: Context, query: gateway.RetirementsQuery) -> Page[Retirement]:
    with ctx.read() as db:
        page = db.page(RetirementRow, _Stored, query)
        return Page(items=[shown(db, each) for each in page.items], next_cursor=page.next_cursor)
