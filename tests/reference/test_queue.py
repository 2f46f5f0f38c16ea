"""The queue and the store's limits, on an owner whose one job does what a test says."""

import threading
from collections import Counter
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest
import sqlalchemy as sa

from freezeproof_contracts.config import Config
from freezeproof_contracts.control import Work
from freezeproof_contracts.identity import Identity
from freezeproof_contracts.problems import NOT_FOUND, UNAVAILABLE, Refusal
from freezeproof_faults.waiting import wait_until
from freezeproof_reference.kit import Context, Job, Owner, Scheduled, _engines, _poller, owner_metadata, workers
from freezeproof_reference.kit import backend as backends
from freezeproof_reference.kit.settings import Build, Settings
from freezeproof_reference.kit.trace import Trace

on_postgres = pytest.mark.parametrize("url", ["postgres"], indirect=True)
pytestmark = pytest.mark.needs("postgres")


class ChoreRow(Scheduled):
    __tablename__ = "chores_items"
    metadata = owner_metadata()


@pytest.fixture(params=["sqlite", "postgres"])
def url(request):
    postgres = request.getfixturevalue("postgres") if request.param == "postgres" else None
    return postgres and postgres.url(postgres.create())


@pytest.fixture
def chores(url, tmp_path, monkeypatch):
    """Its poller never looks unless it is woken."""
    monkeypatch.setattr(_poller, "POLL", timedelta(hours=1))
    monkeypatch.setattr(backends, "migrate", lambda store, _, **options: ChoreRow.metadata.create_all(store.engine))
    tries, does = Counter(), {}

    def run(ctx, claim):
        tries[claim.id] += 1
        does.get(claim.id, lambda: None)()
        with ctx.write(claim.id) as db:
            db.claimed(ChoreRow, claim).due_at = None

    def start(*, working=False, insists=False):
        owner = Owner(
            contract=SimpleNamespace(name="chores", earlier=(), version="1.0"),
            handlers=(),
            metadata=ChoreRow.metadata,
            migrations=Path(),
            jobs=(Job(ChoreRow, run, insists),),
        )
        settings = Settings(Config(instance_id="a", identity_key="k" * 32), tmp_path, "", url)
        backend = backends.Backend(settings, {"chores": owner}, Build(), resources)
        if working:
            resources.enter_context(workers.running_by_themselves(backend))
        return Context(backend, "chores", Identity("tenant", "ann"), Trace.below())

    with ExitStack() as resources:
        yield SimpleNamespace(start=start, tries=tries, does=does)


def add(ctx, *ids, after=0):
    with ctx.write("adding") as db:
        for each in ids:
            db.add(ChoreRow(id=each, due_at=ctx.after(after)))


def stored(ctx, chore):
    with ctx.read() as db:
        return db.get(ChoreRow, chore)


def gets_done(ctx, chore):
    return wait_until(lambda: stored(ctx, chore).due_at is None, 60)


def raising(error):
    def fail():
        raise error

    return fail


def waits_between(ctx, tries):
    """In multiples of the retry wait. None once nothing is waiting."""
    waits = []
    for _ in range(tries):
        wait = workers.work(ctx.backend, Work(module="chores", tenant="tenant")).next_due_seconds
        waits.append(wait and round(wait / ctx.limits.retry_seconds))
        ctx.backend.set_clock(ctx.backend.clock_offset_seconds + (wait or 10**6) + 1)
    return waits


def test_an_idle_process_asks_nothing_until_a_commit_or_the_clock_wakes_it(chores, monkeypatch):
    looks, waiting = [], workers._waiting
    monkeypatch.setattr(workers, "_waiting", lambda *all: looks.append(all) or waiting(*all))
    ctx = chores.start(working=True)
    assert not wait_until(lambda: len(looks) > 2, 1)  # One at the start, and one once it listens.

    add(ctx, "later", after=600)
    add(ctx, "now")
    assert gets_done(ctx, "now")
    assert "later" not in chores.tries
    ctx.backend.set_clock(601)
    assert gets_done(ctx, "later")
    assert chores.tries == {"now": 1, "later": 1}


@on_postgres
def test_work_from_another_process_wakes_it(chores):
    chores.start(working=True)
    other = chores.start()
    for chore in ("first", "second", "third"):  # The looks at the start could explain only two.
        add(other, chore)
        assert gets_done(other, chore)
        assert not wait_until(lambda: False, 0.5)


def test_work_that_hangs_or_crashes_holds_up_no_other(chores):
    released = threading.Event()
    chores.does.update(hangs=released.wait, hangs_too=released.wait, crashes=raising(KeyError()))
    ctx = chores.start(working=True)
    add(ctx, "hangs", "hangs_too", "crashes", "good")
    try:
        assert gets_done(ctx, "good")
        assert wait_until(lambda: stored(ctx, "crashes").worker == "nobody: failure 1, internal_error", 60)
    finally:
        released.set()


@on_postgres
@pytest.mark.parametrize("lock", ["lease/locked", "another name"])
def test_locked_work_is_passed_over_and_done_later(chores, lock):
    other = chores.start()
    add(other, "locked", "good")
    with other.write(lock) as db:
        if lock == "another name":
            db.session.execute(db.select(ChoreRow, id="locked").with_for_update())
        backend = other.backend
        assert workers.step(backend, backend.owners["chores"], None, "worker")
        chores.start(working=True)
        assert chores.tries == {"good": 1}
    assert gets_done(other, "locked")


def test_two_processes_do_each_piece_once(chores):
    ctx, ids = chores.start(working=True), [str(n) for n in range(40)]
    other = chores.start(working=True)
    add(ctx, *ids[:20])
    add(other, *ids[20:])
    assert all(gets_done(ctx, each) for each in ids)
    assert chores.tries == dict.fromkeys(ids, 1)


def test_work_that_can_never_succeed_backs_off_and_is_given_up_in_plain_sight(chores, caplog):
    ctx = chores.start()
    chores.does["bad"] = raising(NOT_FOUND())
    add(ctx, "bad")

    assert waits_between(ctx, 21) == [1] * 10 + [2, 4, 8, 16] + [32] * 5 + [None, None]
    assert chores.tries["bad"] == 20
    assert stored(ctx, "bad").worker == "nobody: failure 20, not_found"
    assert "chores_items bad is given up" in caplog.text

    del chores.does["bad"]
    with ctx.backend.stores["chores"].transaction("operator") as session:
        session.execute(sa.text("UPDATE chores_items SET due_at = created_at WHERE due_at >= '9999-01-01'"))
    waits_between(ctx, 1)
    assert stored(ctx, "bad").due_at is None


@pytest.mark.parametrize(("error", "insists", "wait"), [(UNAVAILABLE(), False, 32), (NOT_FOUND(), True, 1)])
def test_an_outage_or_a_job_that_insists_is_never_given_up(chores, error, insists, wait):
    ctx = chores.start(insists=insists)
    chores.does["waits"] = raising(error)
    add(ctx, "waits")
    assert waits_between(ctx, 22)[-3:] == [wait] * 3


def refusal_of(attempt):
    with pytest.raises(Refusal) as refused, attempt:
        pass
    return refused.value.problem.code


@on_postgres
def test_a_dry_pool_is_unavailable(chores, monkeypatch):
    monkeypatch.setattr(_engines, "POOL_SIZE", 1)
    monkeypatch.setattr(_engines, "POOL_SECONDS", 1)
    ctx = chores.start()
    with ctx.read():
        assert refusal_of(ctx.read()) == "unavailable"
    add(ctx, "afterwards")


def test_a_lock_that_is_never_released_is_unavailable(chores, monkeypatch):
    monkeypatch.setattr(_engines, "LOCK_SECONDS", 1)
    ctx = chores.start()
    with ctx.write("lock"):
        assert refusal_of(ctx.write("lock")) == "unavailable"
    add(ctx, "afterwards")


@on_postgres
def test_a_statement_that_never_ends_is_unavailable(chores, monkeypatch):
    monkeypatch.setattr(_engines, "STATEMENT_SECONDS", 2)
    ctx = chores.start()
    with pytest.raises(Refusal, match="did not answer"), ctx.read() as db:
        db.session.execute(sa.text("SELECT pg_sleep(600)"))
    add(ctx, "afterwards")
