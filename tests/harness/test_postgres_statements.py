"""Holds before SQL statements, and a log that only waiting commits write."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from freezeproof_faults._boundaries.boundary import EVERYWHERE, STATEMENTS, Query
from freezeproof_faults._boundaries.traps import Hold, Trap
from freezeproof_faults.boundaries import commit
from freezeproof_faults.postgres.cluster import running_cluster
from freezeproof_faults.waiting import wait_until
from relayed import SYNC, Relayed, extended, query

LOCK, COUNT, INSERT = "SELECT pg_advisory_xact_lock(7)", "SELECT count(*) FROM notes", "INSERT INTO notes VALUES (1)"
STEPS = ["BEGIN", "SET LOCAL lock_timeout = 0", LOCK, COUNT, INSERT, "COMMIT", COUNT]
STYLES = {
    "simple": [query(each) for each in STEPS],
    "extended": [message for each in STEPS for message in (*extended(each), SYNC)],
    "pipelined": [*(message for each in STEPS for message in extended(each)), SYNC],
}


@pytest.fixture
def relayed(postgres):
    with Relayed(postgres) as relayed:
        yield relayed


@pytest.mark.parametrize("messages", STYLES.values(), ids=STYLES)
def test_statements_are_shown_only_to_a_trap_that_asks_and_change_no_answer(relayed, messages):
    unwatched = relayed.converse(*messages)
    relayed.postgres.query("TRUNCATE notes", database=relayed.database)

    with relayed.traps.set(Trap(STATEMENTS)) as trap, relayed.traps.set(Trap(commit(""))) as commits:
        assert relayed.converse(*messages) == unwatched

    seen = [each.query for each in trap.sprung]
    assert seen == [Query(LOCK, True), Query(COUNT, False), Query(INSERT, False), Query(COUNT, True)]
    assert [each.query for each in relayed.boundaries] == [None] * 4
    assert commits.names == ["before commit  #1", "after commit  #1"]
    assert not relayed.traps.watches_statements


@pytest.mark.parametrize("messages", STYLES.values(), ids=STYLES)
def test_a_held_statement_follows_those_before_it_and_sees_what_commits_meanwhile(relayed, messages):
    ask = relayed.postgres.query
    with ThreadPoolExecutor() as pool, relayed.traps.set(Hold(STATEMENTS, skip=1)) as hold:
        answers = pool.submit(relayed.converse, *messages)
        assert wait_until(lambda: hold.holding, 30)
        assert ask("SELECT pg_try_advisory_xact_lock(7)", database=relayed.database) == [(False,)]
        ask("INSERT INTO notes VALUES (2)", database=relayed.database)

    assert [each.body[-1:] for each in answers.result() if each.kind == b"D"][1:] == [b"1", b"2"]


def test_a_statement_whose_sender_was_killed_never_runs(relayed):
    with ThreadPoolExecutor() as pool, relayed.traps.set(Hold(STATEMENTS)) as hold:
        pool.submit(relayed.converse, query(INSERT))
        assert wait_until(lambda: hold.holding, 30)
        hold.abandon()

    assert relayed.stored() == []


def test_what_the_server_would_skip_is_not_offered(relayed):
    with relayed.traps.set(Trap(STATEMENTS | EVERYWHERE)) as trap:
        relayed.converse(*extended("SELECT 1/0"), *extended(INSERT), SYNC)

    assert list(map(str, trap.sprung)) == ["before `SELECT ?/?`"]


def test_a_statement_reads_the_same_whatever_its_values():
    one, other = (Query(f"SELECT f({n}, '{n} x')\n  FROM t1 WHERE a = $1", True) for n in (-12, 3.5))

    assert str(one) == str(other) == "SELECT f(?, ?) FROM t1 WHERE a = $1"


@pytest.mark.needs("postgres")
def test_with_the_log_stalled_a_crash_loses_just_the_commit_that_did_not_wait(warden):
    with running_cluster(warden) as cluster:
        cluster.postgres.query("CREATE TABLE notes (n int)")
        cluster.stall_log()
        with psycopg.connect(cluster.postgres.url("postgres"), autocommit=True) as connection:
            connection.execute("INSERT INTO notes VALUES (1)")
            assert not cluster.has_unwritten_log()
            connection.execute("SET synchronous_commit = off")
            connection.execute("INSERT INTO notes VALUES (2)")
        assert not wait_until(lambda: not cluster.has_unwritten_log(), 0.7)

        cluster.crash_and_recover()

        assert cluster.postgres.query("SELECT n FROM notes") == [(1,)]
