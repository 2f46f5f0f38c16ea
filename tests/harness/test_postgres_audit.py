"""The second witness of commits."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from freezeproof_faults._boundaries.traps import Hold
from freezeproof_faults.boundaries import commit
from freezeproof_faults.errors import Blocked, MissingService
from freezeproof_faults.postgres import _audit
from freezeproof_faults.postgres._audit import Audit, Committed
from freezeproof_faults.postgres.cluster import FIRST_SLOT, running_cluster
from freezeproof_faults.waiting import wait_until
from relayed import SYNC, Relayed, extended, query


@pytest.fixture
def relayed(postgres):
    with Relayed(postgres) as relayed:
        yield relayed


def missed(relayed):
    return [each.tables for each in relayed.audit.unoffered()]


def bypass(relayed, sql):
    relayed.postgres.query(sql, database=relayed.database)


def test_it_names_the_tables_of_what_went_round_the_relay_and_nothing_else(relayed):
    relayed.converse(query("SELECT put(1)"))
    relayed.audit.execute("DELETE FROM notes; SELECT put(2)")
    with Relayed(relayed.postgres) as neighbour:
        bypass(neighbour, "DELETE FROM still")
    assert missed(relayed) == []
    bypass(relayed, "BEGIN; SAVEPOINT s; SELECT put(3); RELEASE s; TRUNCATE one, inbox; COMMIT")
    assert missed(relayed) == missed(relayed) == [("inbox", "notes", "one")]


def test_a_commit_inside_a_procedure_is_reported_and_its_last_one_is_a_boundary(relayed):
    relayed.converse(query("CALL commit_inside(1)"))
    assert (missed(relayed), relayed.commits) == ([("notes",)], [("one",)])


def test_a_commit_that_has_not_been_flushed(relayed):
    with psycopg.connect(relayed.postgres.url(relayed.database), autocommit=True) as connection:
        connection.execute(f"ALTER DATABASE {relayed.database} SET synchronous_commit = off")
        connection.execute("SET synchronous_commit = off")
        for n in range(1, 6):
            connection.execute("SELECT put(%s)", [n])
            assert len(missed(relayed)) == n


def test_unlogged_tables_are_in_doubt_once_the_relay_has_lost_sight(relayed):
    relayed.audit.execute("CREATE UNLOGGED TABLE cache (n int)")
    relayed.converse(query("DO $$BEGIN INSERT INTO cache VALUES (1); END$$"))
    assert (missed(relayed), relayed.commits) == ([], [("cache",)])
    relayed.converse(query("DO $$BEGIN INSERT INTO cache VALUES (1); COMMIT; END$$"))
    assert relayed.audit.unoffered() == [Committed(None, ("cache",))]


def test_audits_begin_and_end_side_by_side_while_another_stage_is_held(relayed):
    def stage(n):
        with Relayed(relayed.postgres) as other:
            bypass(other, f"SELECT put({n})")
            return missed(other)

    with ThreadPoolExecutor(5) as pool, relayed.traps.set(Hold(commit("").before)) as hold:
        pool.submit(relayed.converse, query("SELECT put(1)"))
        assert wait_until(lambda: hold.sprung, 60)
        assert list(pool.map(stage, range(8), timeout=120)) == [[("notes",)]] * 8
    assert (missed(relayed), relayed.stored()) == ([], [1])


def test_a_commit_that_lands_after_its_client_has_gone_was_offered(relayed):
    relayed.audit.execute("""
        CREATE FUNCTION wait() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN LOCK still; RETURN NULL; END$$;
        CREATE CONSTRAINT TRIGGER wait AFTER INSERT ON notes INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION wait()""")
    with psycopg.connect(relayed.postgres.url(relayed.database)) as locker, ThreadPoolExecutor() as pool:
        locker.execute("LOCK still")
        pool.submit(relayed.connect(autocommit=True).execute, "SELECT put(1)")
        assert wait_until(lambda: relayed.postgres.waits_on_a_lock(relayed.database), 60)
        with relayed.listener.refusing():
            locker.rollback()
    assert wait_until(relayed.stored, 60)
    assert (missed(relayed), relayed.commits) == ([], [])


def test_slots_are_given_back_and_the_log_is_let_go(postgres):
    def kept_from():
        return postgres.query("SELECT restart_lsn - '0/0' FROM pg_replication_slots WHERE slot_name = %s", FIRST_SLOT)

    start, database = kept_from(), postgres.create()
    for _ in range(3):
        postgres.query("CHECKPOINT")
        Audit(postgres, database).close()
    assert postgres.query("SELECT slot_name FROM pg_replication_slots WHERE database = %s", database) == []
    assert kept_from() > start
    audit = Audit(postgres, database)
    postgres.drop(postgres.create(database))
    postgres.drop(database)
    with pytest.raises(Blocked, match="could not be audited"):
        audit.unoffered()
    audit.close()


@pytest.mark.needs("postgres")
def test_it_outlives_a_crash_after_which_an_offered_id_is_used_again(warden):
    with running_cluster(warden) as cluster, Relayed(cluster.postgres) as relayed:
        relayed.converse(query("SELECT put(1)"))
        bypass(relayed, "DELETE FROM one")
        ((last,),) = cluster.postgres.query("SELECT pg_current_xact_id()::text::bigint")
        for lost in range(last, last + 10):
            relayed.audit.offer(lost)
        cluster.crash_and_recover()
        bypass(relayed, "DELETE FROM still")
        assert missed(relayed) == [("one",), ("still",)]
        assert relayed.audit.unoffered()[-1].transaction_id in range(last, last + 10)
        relayed.converse(query("SELECT put(2)"))
        assert len(missed(relayed)) == 2


def test_a_server_without_the_plugin(relayed, monkeypatch):
    monkeypatch.setattr(_audit, "_PLUGIN", "not_installed")
    with pytest.raises(MissingService, match="contrib"):
        Audit(relayed.postgres, relayed.database)


LEFT_TO_THE_AUDIT = {
    "a held cursor": [query("DECLARE c CURSOR WITH HOLD FOR SELECT put(1)")],
    "a script in a pipeline": [*extended("SELECT 1"), query("SELECT put(1); SELECT 2"), SYNC],
    "a script that changes how it is read": [
        query(r"SET standard_conforming_strings = off; COMMIT; SELECT put(1), '\'")
    ],
    "prepare with no begin": [query("SELECT put(1); PREPARE TRANSACTION 'lone'"), query("COMMIT PREPARED 'lone'")],
}


@pytest.mark.parametrize("messages", LEFT_TO_THE_AUDIT.values(), ids=LEFT_TO_THE_AUDIT)
def test_what_the_relay_cannot_hold_still_commits_and_is_reported(relayed, messages):
    relayed.converse(*messages)
    assert (relayed.stored(), relayed.commits, missed(relayed)) == ([1], [], [("notes",)])
