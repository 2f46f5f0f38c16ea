"""Takes due work under a lease, and runs it."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import cache, partial
from typing import Any

import sqlalchemy as sa

from freezeproof_contracts.control import Work, Worked
from freezeproof_contracts.identity import Identity
from freezeproof_contracts.problems import LEASE_LOST, Refusal
from freezeproof_reference.kit import _retries
from freezeproof_reference.kit._poller import WORKERS_PER_OWNER, Poller
from freezeproof_reference.kit.backend import Backend
from freezeproof_reference.kit.context import Context
from freezeproof_reference.kit.owner import Job, Owner
from freezeproof_reference.kit.rows import Scheduled
from freezeproof_reference.kit.store import Busy, Claim
from freezeproof_reference.kit.trace import Trace

_log = logging.getLogger(__name__)
_CANDIDATES = 64


def work(backend: Backend, order: Work) -> Worked:
    owner = backend.owners[order.module]
    steps = 0
    while True:
        first = next(iter(_waiting(backend, owner, order.tenant, 1)), None)
        wait = None if first is None else max(0.0, (first.due_at - backend.now()).total_seconds())
        if wait != 0 or steps == order.max_steps or not step(backend, owner, order.tenant, order.worker):
            return Worked(steps=steps, more=wait == 0, next_due_seconds=wait)
        steps += 1


def step(backend: Backend, owner: Owner, tenant: str | None, worker: str) -> bool:
    """Do the piece of work that has been due longest, for any tenant if none is named. False if there was none.

    The process's own workers pass over work that is locked. One that is asked for a tenant's work waits for it, since
    its caller must be able to tell that nothing is left.
    """
    for due in _waiting(backend, owner, tenant, _CANDIDATES if tenant is None else 1):
        if due.due_at > backend.now():
            break
        job, identity = owner.jobs[due.job], Identity(due.tenant, f"service:{owner.name}", actor=owner.name)
        ctx = Context(backend, owner.name, identity, Trace.below())
        claim = take_lease(ctx, job, due.id, worker)
        if claim is None and tenant is not None:
            with ctx.write(f"lease/{due.id}") as db:
                db.session.execute(db.select(job.table, id=due.id).with_for_update(of=job.table))
            claim = take_lease(ctx, job, due.id, worker)
        if claim:
            _run(backend, ctx, job, claim, _retries.failures_in(due.worker))
        if claim or tenant is not None:
            return True
    return False


def take_lease(ctx: Context, job: Job, row_id: str, worker: str) -> Claim | None:
    """None if the work is no longer due, or somebody has it locked."""
    with suppress(Busy), ctx.backend.stores[ctx.module].transaction(f"{ctx.tenant}/lease/{row_id}", wait=False) as db:
        now = ctx.now()
        if row := db.scalar(still_due(job.table), {"tenant": ctx.tenant, "id": row_id, "now": now}):
            row.fence, row.worker = row.fence + 1, worker
            row.due_at = now + timedelta(seconds=ctx.limits.lease_seconds)
            return Claim(row_id, row.fence, worker)
    return None


def _run(backend: Backend, ctx: Context, job: Job, claim: Claim, failures: int) -> None:
    try:
        with backend.observed(ctx, job.run.__name__):
            job.run(ctx, claim)
    except Refusal as refusal:
        if not refusal.is_(LEASE_LOST):
            _retry_later(ctx, job, claim, failures + 1, refusal)
    except Exception as error:
        _retry_later(ctx, job, claim, failures + 1, error)
        raise


def _retry_later(ctx: Context, job: Job, claim: Claim, failures: int, error: Exception) -> None:
    due_at = _retries.next_try(ctx.now(), ctx.limits.retry_seconds, 1 if job.insists else failures, error)
    with suppress(Refusal):  # If this fails too, the lease runs out instead.
        with ctx.write(f"lease/{claim.id}") as db:
            row = db.claimed(job.table, claim)
            if row.due_at is None:
                return
            row.due_at, row.worker = due_at, _retries.note(failures, error)
        if due_at == _retries.GIVEN_UP:
            _log.error("%s %s is given up after %d failures: %s", job.table.__tablename__, claim.id, failures, error)
        else:
            _log.info("%s %s will be tried again: %s", job.table.__tablename__, claim.id, error)


def _waiting(backend: Backend, owner: Owner, tenant: str | None, most: int) -> Sequence[sa.Row[Any]]:
    """The earliest work of all the owner's jobs, due or not."""
    if not owner.jobs:
        return ()
    statement = earliest(tuple(job.table for job in owner.jobs), tenant is not None)
    return backend.stores[owner.name].glance(statement, {"tenant": tenant, "most": most})


@cache
def earliest(tables: tuple[type[Scheduled], ...], of_tenant: bool) -> sa.Executable:
    parts, most = [], sa.bindparam("most", type_=sa.Integer)
    for number, table in enumerate(tables):
        row = table.__table__.columns
        job = sa.literal_column(str(number), sa.Integer).label("job")
        part = sa.select(row.due_at, job, row.position, row.tenant, row.id, row.worker)
        part = part.where(row.due_at < _retries.GIVEN_UP, *[row.tenant == sa.bindparam("tenant")] * of_tenant)
        parts.append(sa.select(part.order_by(row.due_at, row.position).limit(most).subquery()))
    every = sa.union_all(*parts).subquery()
    return sa.select(every).order_by(every.c.due_at, every.c.job, every.c.position).limit(most)


@cache
def still_due(table: type[Scheduled]) -> sa.Executable:
    chosen = sa.select(table).filter_by(tenant=sa.bindparam("tenant"), id=sa.bindparam("id"))
    return chosen.where(table.due_at <= sa.bindparam("now")).with_for_update(of=table, skip_locked=True)


@contextmanager
def running_by_themselves(backend: Backend) -> Iterator[None]:
    owners = {name: owner for name, owner in backend.owners.items() if owner.jobs}
    poller = Poller(
        dict.fromkeys(owners, backend.config.instance_id),
        backend.now,
        lambda name: [each.due_at for each in _waiting(backend, owners[name], None, WORKERS_PER_OWNER)],
        lambda name, worker: step(backend, owners[name], None, worker),
    )
    backend.on_jump = poller.wake_all
    for name in owners:
        backend.stores[name].on_work = partial(poller.wake, name)
    threading.Thread(target=poller.run, name="poller", daemon=True).start()
    if owners and backend.settings.database_url:
        url = backend.stores[next(iter(owners))].engine.url
        threading.Thread(target=poller.listen, args=(url,), name="listener", daemon=True).start()
    try:
        yield
    finally:
        poller.stop()
