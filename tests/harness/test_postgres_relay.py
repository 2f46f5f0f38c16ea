"""The relay, between the real driver and the real server."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from freezeproof_faults._boundaries.traps import Cut, Hold, Trap
from freezeproof_faults.boundaries import commit
from freezeproof_faults.waiting import wait_until
from relayed import Relayed

INSERT = "INSERT INTO notes VALUES (%s)"


@pytest.fixture
def relayed(postgres):
    with Relayed(postgres) as relayed:
        yield relayed


def in_a_transaction(connection, n):
    with connection.transaction():
        connection.execute(INSERT, [n])


def with_a_prepared_commit(connection, n):
    connection.execute("BEGIN")
    connection.execute(INSERT, [n], prepare=True)
    connection.execute("/* done; */ commit", prepare=True)


def pipelined(connection, n):
    with connection.pipeline():
        connection.execute("BEGIN")
        connection.execute(INSERT, [n])
        connection.execute("COMMIT")


def copied(connection, n):
    with connection.transaction(), connection.cursor().copy("COPY notes FROM STDIN") as copy:
        copy.write_row([n])


WRITES = {
    "transaction": in_a_transaction,
    "prepared commit": with_a_prepared_commit,
    "pipeline": pipelined,
    "copy": copied,
    "autocommit": lambda connection, n: connection.execute(INSERT, [n]),
    "prepared autocommit": lambda connection, n: connection.execute(INSERT, [n], prepare=True),
    "simple query": lambda connection, n: connection.execute(f"INSERT INTO notes VALUES ({n})"),
    "one string": lambda connection, n: connection.execute(f"BEGIN; INSERT INTO notes VALUES ({n}); COMMIT"),
    "cte": lambda connection, n: connection.execute(f"WITH w AS ({INSERT} RETURNING n) SELECT 1 WHERE false", [n]),
}


@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
def test_a_commit_can_be_held_on_both_sides(relayed, write):
    with relayed.connect(autocommit=True) as connection, ThreadPoolExecutor() as pool:
        write(connection, 1)  # The second time, prepared statements travel by name alone.
        with (
            relayed.traps.set(Hold(commit("domain").before)) as before,
            relayed.traps.set(Hold(commit("domain").after)) as after,
        ):
            writing = pool.submit(write, connection, 2)
            assert wait_until(lambda: before.sprung, 60)
            assert relayed.stored() == [1]
            before.disarm()
            assert wait_until(lambda: after.sprung, 60)
            assert relayed.stored() == [1, 2]
            assert not writing.done()
        writing.result()
    assert relayed.traps.committers == {"domain": 2}


@pytest.mark.parametrize(("side", "stored"), [("before", []), ("after", [1])])
@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
def test_a_cut_falls_on_the_side_that_it_names(relayed, write, side, stored):
    with relayed.traps.set(Cut(getattr(commit("domain"), side))), pytest.raises(psycopg.OperationalError):
        write(relayed.connect(autocommit=True), 1)
    assert relayed.stored() == stored


def test_what_changes_no_rows_is_no_boundary(relayed):
    with relayed.traps.set(Trap(commit("domain"))) as trap, relayed.connect(autocommit=True) as connection:
        assert connection.execute("SELECT 'insert into notes; commit'").fetchall() == [("insert into notes; commit",)]
        assert connection.execute("UPDATE notes SET n = 1").rowcount == 0
        connection.execute("DELETE FROM notes WHERE n = %s", [1])
        with connection.transaction():
            connection.execute("SELECT n FROM notes FOR UPDATE")
        with connection.transaction(force_rollback=True):
            connection.execute(INSERT, [1])
        with pytest.raises(psycopg.errors.InvalidTextRepresentation):
            connection.execute("INSERT INTO notes VALUES ('text')")
        assert connection.info.transaction_status == psycopg.pq.TransactionStatus.IDLE
    assert trap.names == []


@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
def test_a_commit_that_fails_is_not_counted_and_the_client_hears_of_it(relayed, write):
    with relayed.connect(autocommit=True) as connection:
        write(connection, 1)
        with pytest.raises(psycopg.errors.UniqueViolation):
            write(connection, 1)
        write(connection, 2)
    assert (relayed.stored(), relayed.traps.committers) == ([1, 2], {"domain": 2})


def test_concurrent_connections_are_told_apart_and_pass_a_held_one(relayed):
    def keep_writing(index, style):
        with relayed.connect(style, autocommit=True) as connection:
            for n in range(20):
                WRITES[style](connection, 100 * index + n)

    with ThreadPoolExecutor(len(WRITES) + 1) as pool, relayed.connect(autocommit=True) as connection:
        with relayed.traps.set(Hold(commit("domain").before)) as hold:
            held = pool.submit(in_a_transaction, connection, -1)
            assert wait_until(lambda: hold.sprung, 60)
            list(pool.map(keep_writing, range(len(WRITES)), WRITES))
            assert relayed.traps.committers == dict.fromkeys(WRITES, 20)
            assert len(relayed.stored()) == 20 * len(WRITES)
        held.result()
    assert relayed.stored()[0] == -1


@pytest.mark.parametrize(
    ("how", "error"),
    [("deadlock", psycopg.errors.DeadlockDetected), ("serialization", psycopg.errors.SerializationFailure)],
)
@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
def test_an_abort_fails_the_commit_and_spares_the_connection(relayed, write, how, error):
    with relayed.connect(autocommit=True) as connection:
        with relayed.traps.set(Cut(commit("domain").aborting(how))), pytest.raises(error):
            write(connection, 1)
        assert connection.info.transaction_status is psycopg.pq.TransactionStatus.IDLE
        write(connection, 2)
    assert relayed.stored() == [2]
