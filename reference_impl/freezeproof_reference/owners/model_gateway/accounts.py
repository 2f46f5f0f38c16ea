"""Usage, and its share of a budget and a quota. They always change in one transaction."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal

from freezeproof_contracts.model_gateway.records import Dispute, Price, Tokens, UsageSource, UsageState
from freezeproof_reference.kit import Unit
from freezeproof_reference.owners.model_gateway import rules
from freezeproof_reference.owners.model_gateway.store import (
    AttemptRow,
    BudgetRow,
    PriceRow,
    QuotaRow,
    RequestRow,
    UsageRow,
    money,
)

NOTHING = Tokens(input=0, output=0, cached=0, reasoning=0)


@dataclass(frozen=True)
class Share:
    reserved: Decimal = Decimal(0)
    spent: Decimal = Decimal(0)
    reserved_tokens: int = 0
    used_tokens: int = 0


def share_of(usage: UsageRow) -> Share:
    reserved, spent = (usage.reserved_cost, "0") if usage.cost is None else ("0", usage.cost)
    if usage.tokens.input is None or usage.tokens.output is None:
        return Share(Decimal(reserved), Decimal(spent), reserved_tokens=usage.reserved_tokens)
    return Share(Decimal(reserved), Decimal(spent), used_tokens=usage.tokens.input + usage.tokens.output)


def post(db: Unit, usage: UsageRow, before: Share) -> None:
    after, budget = share_of(usage), db.get(BudgetRow, usage.budget_id)
    budget.reserved = money(Decimal(budget.reserved) - before.reserved + after.reserved)
    budget.spent = money(Decimal(budget.spent) - before.spent + after.spent)
    if usage.quota_id:
        quota = db.get(QuotaRow, usage.quota_id)
        quota.reserved_tokens += after.reserved_tokens - before.reserved_tokens
        quota.used_tokens += after.used_tokens - before.used_tokens


@contextmanager
def posted(db: Unit, usage: UsageRow) -> Iterator[None]:
    before = share_of(usage)
    yield
    post(db, usage, before)


def price_of(db: Unit, usage: UsageRow) -> Price:
    return db.get(PriceRow, usage.price_version_id).price


def reserve(db: Unit, request: RequestRow, attempt: AttemptRow, price: PriceRow, quota: QuotaRow | None) -> None:
    usage = UsageRow(
        attempt_id=attempt.id,
        budget_id=request.budget_id,
        quota_id=quota.id if quota else None,
        price_version_id=price.id,
        currency=price.price.currency,
        state=UsageState.RESERVED,
        source=UsageSource.ESTIMATE,
        dispute=Dispute.NONE,
        reserved_input=rules.most_input_tokens(request.command),
        reserved_output=request.command.max_output_tokens,
        reserved_cost=money(rules.most_cost(request.command, price.price)),
        tokens=Tokens(),
    )
    post(db, db.add(usage), Share())


def report(db: Unit, usage: UsageRow, tokens: Tokens) -> None:
    """A count that the answer left out is priced as it was reserved, and stays unknown."""
    assumed = Tokens(
        input=usage.reserved_input if tokens.input is None else tokens.input,
        output=usage.reserved_output if tokens.output is None else tokens.output,
        cached=tokens.cached,
    )
    with posted(db, usage):
        usage.tokens, usage.due_at, usage.reported_at = tokens, db.now, db.now
        usage.cost = money(rules.cost_of(assumed, price_of(db, usage)))
        if tokens.input is None or tokens.output is None:
            usage.state = UsageState.ESTIMATED
        else:
            usage.state, usage.source = UsageState.REPORTED, UsageSource.PROVIDER_REPORTED
            usage.reported_cost = usage.cost


def leave_unknown(db: Unit, usage: UsageRow) -> None:
    """The reservation stays until the bill has been read."""
    usage.state, usage.due_at = UsageState.UNKNOWN, db.now


def read_bill(db: Unit, usage: UsageRow, billed: Tokens) -> None:
    """A bill that contradicts the answer is believed only when it has been read twice."""
    if rules.contradicts(billed, usage.tokens) and billed != usage.billed_tokens:
        usage.state, usage.dispute = UsageState.DISPUTED, Dispute.OPEN
        usage.billed_tokens, usage.billed_cost = billed, money(rules.cost_of(billed, price_of(db, usage)))
    else:
        settle(db, usage, billed)


def settle(db: Unit, usage: UsageRow, billed: Tokens) -> None:
    with posted(db, usage):
        usage.tokens = usage.billed_tokens = billed
        usage.cost = usage.billed_cost = money(rules.cost_of(billed, price_of(db, usage)))
        usage.state, usage.source, usage.due_at = UsageState.SETTLED, UsageSource.SETTLED, None
        usage.settled_at = db.now
        if usage.dispute is Dispute.OPEN:
            usage.dispute = Dispute.RESOLVED
