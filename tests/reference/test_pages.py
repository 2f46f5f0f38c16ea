"""Pages: what they cost, which is counted and never timed, and what a cursor does about late commits."""

import random
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import pytest
import sqlalchemy as sa

from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.values import PageQuery
from freezeproof_reference._owners import installed_owners
from freezeproof_reference.kit import Listed, Owner, Unit
from freezeproof_reference.kit._pages import Cursor
from freezeproof_reference.kit.migrations import migrate
from freezeproof_reference.kit.store import Store
from freezeproof_reference.owners.domain.store import DependencyRow, MatterRow, ReceiptRow, VersionRow
from freezeproof_reference.owners.security.store import AuthorizationRow, EpochRow, LifecycleRow, PolicyRow

NOW = datetime(2026, 1, 1, tzinfo=UTC)
HASH = f"any:{'0' * 64}"
POSTGRES = pytest.param("postgres", marks=pytest.mark.needs("postgres"))
# Left to itself, the planner reads a small table whole where that is cheaper than an index.
_BY_INDEX = "ANALYZE; SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off"
on_postgres = pytest.mark.parametrize("opened", [POSTGRES], indirect=True)


@dataclass
class Opened:
    """An owner's store, and as much of a context as a read needs."""

    owner: Owner
    store: Store

    @contextmanager
    def write(self, lock, tenant="tenant"):
        with self.store.transaction(lock) as session:
            yield Unit(session, tenant, NOW)

    def read(self):
        return self.write(None)

    def speaks(self, version):
        """It is at the first version, where a read asks security nothing."""
        return False

    def ask(self, call):
        return self.owner.handler(call.operation.id)(self, call.request)

    def statements(self, call):
        sent = []

        def note(connection, cursor, statement, parameters, *_):
            sent.append((statement, parameters))

        sa.event.listen(self.store.engine, "before_cursor_execute", note)
        page = self.ask(call)
        sa.event.remove(self.store.engine, "before_cursor_execute", note)
        return page, [each for each in sent if each[0].lstrip().startswith("SELECT")]

    def effort(self, statements):
        """SQLite's steps, or the rows that PostgreSQL's plans touch."""
        with self.store.engine.connect() as connection:
            if connection.dialect.name == "postgresql":
                connection.exec_driver_sql(_BY_INDEX)
                explain = "EXPLAIN (ANALYZE, FORMAT JSON) "
                of_rows = [each for each in statements if "pg_stat_activity" not in each[0]]
                return sum(touched(connection.exec_driver_sql(explain + a, b).scalar()[0]["Plan"]) for a, b in of_rows)
            steps = []
            connection.connection.set_progress_handler(lambda: steps.append(1), 1)
            for statement, parameters in statements:
                connection.exec_driver_sql(statement, parameters).all()
            connection.connection.set_progress_handler(None, 1)
            return len(steps)


def touched(plan):
    own = (plan["Actual Rows"] + plan.get("Rows Removed by Filter", 0)) * plan["Actual Loops"]
    return own + sum(map(touched, plan.get("Plans", [])))


@pytest.fixture(params=["sqlite", POSTGRES])
def opened(request, tmp_path):
    postgres = request.getfixturevalue("postgres") if request.param == "postgres" else None
    url = postgres and postgres.url(postgres.create())
    with ExitStack() as stack:

        def open_store(name):
            owner, store = installed_owners()[name], Store(name, tmp_path, url, lambda: NOW)
            stack.callback(store.engine.dispose)
            migrate(store, (owner.migrations,))
            return Opened(owner, store)

        yield open_store


def add_many(db, table, rows):
    shared = {"tenant": db.tenant, "schema_version": 1, "created_at": NOW, "updated_at": NOW}
    db.session.execute(sa.insert(table), [shared | row for row in rows])


def add_versions(db, numbers):
    """Two matters take turns, and each version rests on itself."""
    same = {"kind": "document", "number": 1, "text": "", "content_hash": HASH, "validity": "current", "receipt_id": "r"}
    add_many(db, VersionRow, [same | {"id": f"v{n}", "logical_id": f"{n}", "matter_id": "ab"[n % 2]} for n in numbers])
    link = {"type": next(iter(DependencyRow.type.type.enum_class)), "receipt_id": "r"}
    ends = ("source_version_id", "dependent_version_id")
    add_many(db, DependencyRow, [link | {"id": f"d{n}"} | dict.fromkeys(ends, f"v{n}") for n in numbers])


def test_a_page_of_versions_costs_the_same_with_ten_times_the_records(opened):
    owner = opened("domain")
    with owner.write("lock") as db:
        for id in "ab":
            db.add(MatterRow(id=id, idempotency_key=id, title="Lease", domain_version=1))
        fields = {name: [] for name in ["version_ids", "human_decision_ids", "citation_binding_ids", "provenance"]}
        fields |= dict.fromkeys(["idempotency_key", "input_hash", "proposal", "principal", "authorization_id"], "x")
        fields |= dict.fromkeys(["expected_domain_version", "prior_domain_version", "security_epoch"], 0)
        db.add(ReceiptRow(id="r", matter_id="a", mutation="write", resulting_domain_version=1, **fields))
    counts, efforts = [], []
    for numbers in (range(500), range(500, 5000)):
        with owner.write("lock") as db:
            add_versions(db, numbers)
        first, few = owner.statements(domain.versions(matter_id="a", limit=1))
        page, many = owner.statements(domain.versions(matter_id="a", limit=100))
        second, later = owner.statements(domain.versions(matter_id="a", limit=100, cursor=first.next_cursor))

        assert [each.dependencies[0].source_version_id for each in page.items] == [f"v{2 * n}" for n in range(100)]
        assert second.items[:99] == page.items[1:]
        assert len(few) == len(many) <= 5
        counts.append((len(many), len(later)))
        efforts.append(owner.effort(many + later))

    assert counts[0] == counts[1]
    assert efforts[1] < 1.5 * efforts[0]


def test_a_page_of_allows_from_many_epochs_takes_no_statement_for_each(opened):
    owner = opened("security")
    with owner.write("lock") as db:
        for n in range(30):
            keyed = {"principal": "p", "idempotency_key": f"{n}", "input_hash": HASH}
            policy = db.add(PolicyRow(**keyed, number=n + 1, rules=[], state="active"))
            db.add(EpochRow(epoch=n + 1, policy_version_id=policy.id))
            asked = {"resource": "m", "action": "admit", "purpose": "work", "data_class": "internal", "reason": "r"}
            answer = {"outcome": "allow", "state": "allowed", "expires_at": NOW + timedelta(hours=1)}
            db.add(AuthorizationRow(**keyed, **asked, **answer, epoch=n + 1))

    page, many = owner.statements(security.authorizations())

    assert [each.state for each in page.items] == ["superseded"] * 29 + ["allowed"]
    assert len(many) == 2


@pytest.mark.parametrize("opened", ["sqlite"], indirect=True)
@pytest.mark.parametrize("name", [name for name in installed_owners() if name not in ("delegation", "research")])
def test_every_list_is_of_listed_rows_and_is_read_in_order_from_an_index(opened, name, monkeypatch):
    owner, tables, page = opened(name), [], Unit.page
    monkeypatch.setattr(Unit, "get", lambda db, table, id: table(id=id))
    monkeypatch.setattr(Unit, "page", lambda db, table, *rest: tables.append(table) or page(db, table, *rest))
    lists = [each for each in owner.owner.contract.operations if issubclass(each.request, PageQuery)]
    for operation in lists:
        required = {name: "x" for name, field in operation.request.model_fields.items() if field.is_required()}
        _, statements = owner.statements(operation(**required))
        ((statement, parameters),) = [each for each in statements if "LIMIT" in each[0] and "DESC" not in each[0]]
        with owner.store.engine.connect() as connection:
            plan = [row.detail for row in connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {statement}", parameters)]

        assert f"ix_{tables[-1].__tablename__}_by_" in str(plan), operation.id
        assert not [step for step in plan if step.startswith("SCAN") or "TEMP B-TREE" in step], operation.id
    assert len(tables) == len(lists) > 0
    assert all(issubclass(table, Listed) for table in tables)


def withhold(db, subject):
    keyed = {"principal": "p", "idempotency_key": subject, "input_hash": HASH}
    terms = {"may_be_recalled": False, "must_be_purged": False, "legal_holds": [], "exceptions": [], "reason": "asked"}
    db.add(LifecycleRow(**keyed, **terms, subject=subject, number=1))


def withheld(owner, limit, cursor=None):
    page = owner.ask(security.withheld(limit=limit, cursor=cursor))
    return [each.subject for each in page.items], page.next_cursor


@on_postgres
def test_a_slow_writer_holds_up_nobody_and_is_not_passed_over(opened):
    owner = opened("security")
    with owner.write("slow") as slow:
        withhold(slow, "late")
        for subject in "abc":
            with owner.write("quick") as db:
                withhold(db, subject)
        assert withheld(owner, 100) == (["a", "b", "c"], None)
        first, cursor = withheld(owner, 1)
        second, cursor = withheld(owner, 1, cursor)

    assert (first, second, withheld(owner, 100, cursor)) == (["a"], ["b"], (["late", "c"], None))


@on_postgres
@pytest.mark.parametrize("seed", range(2))
def test_a_walk_lists_once_each_record_that_committed_before_its_last_page(opened, seed):
    owner, chance = opened("security"), random.Random(seed)
    under_way, committed, listed, cursor, late = {}, [], [], None, 0
    with ExitStack() as all_writers:
        for turn in range(250):
            writer, act = chance.randrange(5), chance.random()
            if writer not in under_way:
                stack = all_writers.enter_context(ExitStack())
                under_way[writer] = stack, stack.enter_context(owner.write(f"{writer}")), []
            stack, db, subjects = under_way[writer]
            if act < 0.3:
                subjects.append(f"{turn:03}")
                withhold(db, subjects[-1])
            elif act < 0.5:
                stack.close()
                committed += under_way.pop(writer)[2]
            elif act < 0.52:
                db.session.rollback()
                stack.close()
                del under_way[writer]
            else:
                page, following = withheld(owner, chance.randint(1, 2), cursor)
                if following is None:  # The walk could end here. It goes on from its last cursor instead.
                    assert sorted(listed + page) == sorted(committed)
                else:
                    late += sum(each < max(listed, default="") for each in page)
                    listed, cursor = listed + page, following
        while True:
            page, cursor = withheld(owner, 3, cursor)
            listed += page
            if cursor is None:
                break

    assert sorted(listed) == sorted(committed)
    assert late > 0, "no commit was late, so this seed shows nothing"


@on_postgres
def test_open_transactions_of_other_databases_stay_out_of_the_cursor(opened, postgres):
    owner = opened("security")
    other = sa.create_engine(sa.make_url(postgres.url(postgres.create())).set(drivername="postgresql+psycopg"))
    with other.connect() as connection:
        connection.exec_driver_sql("SELECT pg_current_xact_id()")
        with owner.write("lock") as db:
            withhold(db, "a")
            withhold(db, "b")
        first, cursor = withheld(owner, 1)
    other.dispose()

    assert (first, Cursor.read(cursor).owed) == (["a"], {})


@pytest.mark.parametrize("cursor", ["nothing", "~1.1", "~2.ffff", "~", f"~{'f' * 16}.1", "~1.1.x"])
def test_a_cursor_that_is_made_up_or_another_tenants_is_not_found(opened, cursor):
    owner = opened("security")
    with owner.write("lock", "another") as db:
        withhold(db, "a")

    with pytest.raises(Refusal, match="not_found"):
        withheld(owner, 1, cursor)


def test_a_cursor_reads_back_and_never_outgrows_the_contract():
    cursor = Cursor(7, 2**40, {2**40 - 1: 0, 5: 6})
    assert Cursor.read(cursor.write()) == cursor
    with pytest.raises(Refusal, match="unavailable"):
        Cursor(7, 1000, dict.fromkeys(range(100), 0)).write()
