"""Holds, recall and purges: what is decided, and how far each store has got."""

from collections.abc import Sequence
from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.orm import aliased

from freezeproof_contracts.problems import NOT_FOUND, Refusal
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security import requests
from freezeproof_contracts.security.purging import ERASERS
from freezeproof_contracts.security.records import (
    EnforcementFact,
    EnforcementState,
    FailureClass,
    LifecycleDecision,
    LifecycleSummary,
)
from freezeproof_contracts.values import Page, PageQuery
from freezeproof_contracts.versions import V2
from freezeproof_contracts.world import stores
from freezeproof_reference.kit import Claim, Context, Handlers, Unit
from freezeproof_reference.owners.security import outside, rules
from freezeproof_reference.owners.security.keys import key_columns, key_of
from freezeproof_reference.owners.security.policies import current_epoch
from freezeproof_reference.owners.security.store import EnforcementRow, LifecycleRow

handles = Handlers()
_LOCK = "retention"  # One for the tenant, since a decision takes both a key and its subject's next number.
DECISIONS = key_of(LifecycleRow)


@handles(security.decide_lifecycle)
def decide_lifecycle(ctx: Context, command: requests.DecideLifecycle) -> LifecycleDecision:
    with ctx.read() as db:
        if row := DECISIONS.replayed(db, command, principal=ctx.principal):
            return LifecycleDecision.model_validate(row)
    places = all_stores(ctx) if command.must_be_purged else []
    with ctx.write(_LOCK) as db:
        row = DECISIONS.replayed(db, command, principal=ctx.principal)
        if row is None:
            row = db.add(new_decision(ctx, db, command))
            order_purges(db, row, places)
    return LifecycleDecision.model_validate(row)


def all_stores(ctx: Context) -> list[str]:
    return [*outside.ask(ctx, stores.inventory(tenant=ctx.tenant)).stores, *owners(ctx)]


def owners(ctx: Context) -> list[str]:
    return list(ERASERS) if ctx.speaks(V2) else []


def unasked_owners(ctx: Context, decision: LifecycleRow, facts: Sequence[EnforcementRow]) -> list[str]:
    """There are none, unless the purge was ordered under contract 1.0."""
    accounted_for = {*decision.exceptions, *(fact.store for fact in facts)}
    return [each for each in owners(ctx) if decision.must_be_purged and each not in accounted_for]


def new_decision(ctx: Context, db: Unit, command: requests.DecideLifecycle) -> LifecycleRow:
    earlier = db.find(LifecycleRow, subject=command.subject)
    rules.require_purge_stands(earlier, command)
    return LifecycleRow(
        **key_columns(ctx, command),
        **command.model_dump(exclude={"idempotency_key", "place_holds", "release_holds"}),
        number=earlier.number + 1 if earlier else 1,
        policy_version_id=current_epoch(db).policy_version_id,
        legal_holds=rules.holds_after(earlier, command),
    )


def order_purges(db: Unit, decision: LifecycleRow, places: Sequence[str]) -> None:
    for place in places:
        if place not in decision.exceptions and not db.find(EnforcementRow, subject=decision.subject, store=place):
            new_fact(db, decision, place)
    for fact in db.all(EnforcementRow, EnforcementRow.state != EnforcementState.ENFORCED, subject=decision.subject):
        if decision.legal_holds or fact.state is not EnforcementState.FAILED:
            schedule(db, fact, decision)


def new_fact(db: Unit, decision: LifecycleRow, place: str) -> EnforcementRow:
    pending = {"state": EnforcementState.PENDING, "attempt": 0}
    return db.add(EnforcementRow(store=place, subject=decision.subject, decision_id=decision.id, **pending))


def schedule(db: Unit, fact: EnforcementRow, decision: LifecycleRow) -> None:
    fact.failure_class = fact.failed_at = None
    if decision.legal_holds:
        fact.state, fact.due_at = EnforcementState.BLOCKED_BY_HOLD, None
    else:
        fact.state, fact.due_at = EnforcementState.PENDING, max(db.now, decision.retention_ends_at or db.now)


@handles(security.retry_purge)
def retry_purge(ctx: Context, command: requests.SubjectRef) -> LifecycleSummary:
    with ctx.write(_LOCK) as db:
        decision = in_force(db, command.subject)
        for fact in db.all(EnforcementRow, subject=command.subject, state=EnforcementState.FAILED):
            schedule(db, fact, decision)
        for place in unasked_owners(ctx, decision, db.all(EnforcementRow, subject=command.subject)):
            schedule(db, new_fact(db, decision, place), decision)
        return summarize(ctx, db, decision)


def purge(ctx: Context, claim: Claim) -> None:
    with ctx.read() as db:
        fact = db.get(EnforcementRow, claim.id)
        decision = in_force(db, fact.subject)
        if fact.state is not EnforcementState.PENDING or (decision.retention_ends_at or db.now) > db.now:
            return  # A decision came since the lease was taken, and has set the row's next turn.
    failure = try_purge(ctx, fact)
    with ctx.write(_LOCK) as db:
        record_purge(db.claimed(EnforcementRow, claim), failure, db.now if ctx.speaks(V2) else None)


def try_purge(ctx: Context, fact: EnforcementRow) -> FailureClass | None:
    try:
        erased = ask_owner(ctx, fact) if fact.store in ERASERS else ask_store(ctx, fact)
    except Refusal as refusal:
        return FailureClass.REFUSED if refusal.is_(stores.PURGE_REFUSED) else FailureClass.UNREACHABLE
    return None if erased else FailureClass.REFUSED


def ask_owner(ctx: Context, fact: EnforcementRow) -> bool:
    return ctx.call(ERASERS[fact.store](subject=fact.subject)).erased


def ask_store(ctx: Context, fact: EnforcementRow) -> bool:
    return ctx.world(stores.purge(tenant=ctx.tenant, store=fact.store, subject=fact.subject)).erased


def record_purge(fact: EnforcementRow, failure: FailureClass | None, when: datetime | None) -> None:
    fact.attempt, fact.due_at = fact.attempt + 1, None
    if failure is None:
        fact.state, fact.completed_at = EnforcementState.ENFORCED, when
    elif fact.state is EnforcementState.PENDING:
        fact.state, fact.failure_class, fact.failed_at = EnforcementState.FAILED, failure, when


def in_force(db: Unit, subject: str) -> LifecycleRow:
    decision = db.find(LifecycleRow, subject=subject)
    if decision is None:
        raise NOT_FOUND()
    return decision


def summarize(ctx: Context, db: Unit, decision: LifecycleRow) -> LifecycleSummary:
    facts = db.all(EnforcementRow, subject=decision.subject)
    incomplete = [*incomplete_stores(facts), *unasked_owners(ctx, decision, facts)]
    return LifecycleSummary(
        decision=LifecycleDecision.model_validate(decision),
        enforcement=[EnforcementFact.model_validate(fact) for fact in facts],
        purge_complete=bool(facts) and not incomplete,
        incomplete_stores=incomplete,
    )


def incomplete_stores(facts: Sequence[EnforcementRow]) -> list[str]:
    return [fact.store for fact in facts if fact.state is not EnforcementState.ENFORCED]


@handles(security.lifecycle)
def lifecycle(ctx: Context, query: requests.SubjectRef) -> LifecycleSummary:
    with ctx.read() as db:
        return summarize(ctx, db, in_force(db, query.subject))


@handles(security.withheld)
def withheld(ctx: Context, query: requests.WithheldQuery) -> Page[LifecycleDecision]:
    return page_in_force(ctx, query, LifecycleRow.may_be_recalled.is_(False))


@handles(security.barred)
def barred(ctx: Context, query: requests.BarredQuery) -> Page[LifecycleDecision]:
    chosen = [LifecycleRow.subject == query.subject] if query.subject else []
    return page_in_force(ctx, query, is_barred(), *chosen)


def is_barred() -> sa.ColumnElement[bool]:
    return LifecycleRow.may_be_recalled.is_(False) | LifecycleRow.must_be_purged.is_(True)


def page_in_force(ctx: Context, query: PageQuery, *where: sa.ColumnElement[bool]) -> Page[LifecycleDecision]:
    later = aliased(LifecycleRow)
    replaced = sa.exists().where(
        later.tenant == LifecycleRow.tenant, later.subject == LifecycleRow.subject, later.number > LifecycleRow.number
    )
    with ctx.read() as db:
        return db.page(LifecycleRow, LifecycleDecision, query, ~replaced, *where)


handles.page(security.lifecycle_decisions, LifecycleRow)
