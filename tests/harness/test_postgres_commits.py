"""Which transactions the relay takes for commits, what it knows of them, and what the client is told."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from freezeproof_faults._boundaries.traps import Cut, Hold
from freezeproof_faults._network.listener import Listener
from freezeproof_faults.boundaries import commit
from freezeproof_faults.postgres._wire import fields
from freezeproof_faults.postgres.relay import QueryFailed, Relay
from freezeproof_faults.waiting import wait_until
from relayed import SYNC, Relayed, bind, copy_data, execute, extended, function_call, parse, query

NOTES = ("notes",)


@pytest.fixture
def relayed(postgres):
    with Relayed(postgres) as relayed:
        yield relayed


def simply(*statements):
    return [query(each) for each in statements]


def one_by_one(*statements):
    return [message for each in statements for message in [*extended(each), SYNC]]


def pipelined(*statements):
    return [*(message for each in statements for message in extended(each)), SYNC]


def as_one_string(*statements):
    return [query("; ".join(statements))]


def errors(answers):
    return [fields(each)["M"] for each in answers if each.kind == b"E"]


WAYS = pytest.mark.parametrize("send", [simply, one_by_one, pipelined, as_one_string])
PUT = "INSERT INTO notes VALUES (1)"
COMMITS = {
    "a function": (["SELECT put(1)"], [NOTES]),
    "truncate": (["TRUNCATE notes"], [NOTES]),
    "execute": ([f"PREPARE p AS {PUT}", "EXECUTE p"], [NOTES]),
    "copy of a delete": (["COPY (DELETE FROM one RETURNING n) TO STDOUT"], [("one",)]),
    "a trigger that routes the row": (["INSERT INTO inbox VALUES (1)"], [NOTES]),
    "call": (["CALL keep(1)"], [NOTES]),
    "do": (["DO $$BEGIN PERFORM put(1); END$$"], [NOTES]),
    "after a rollback": (["BEGIN", "DELETE FROM one", "ROLLBACK", PUT], [NOTES]),
    "after a lone rollback": (["ROLLBACK", PUT], [NOTES]),
    "before an error": (["BEGIN", PUT, "COMMIT", "SELECT 1/0"], [NOTES]),
    "two transactions": (["BEGIN", PUT, "COMMIT", "BEGIN", "DELETE FROM one", "END"], [NOTES, ("one",)]),
    "a chain": (["BEGIN", PUT, "COMMIT AND CHAIN", "DELETE FROM one", "COMMIT"], [NOTES, ("one",)]),
    "with no begin": ([PUT, "COMMIT"], [NOTES]),
    "quoted": (['INSERT INTO "public"."notes" VALUES (1)'], [NOTES]),
    "only": (["DELETE FROM ONLY one"], [("one",)]),
    "beside a write of no rows": (["BEGIN", "DELETE FROM still WHERE false", PUT, "COMMIT"], [NOTES]),
    "a write of no rows": (["BEGIN", "DELETE FROM one WHERE false", "COMMIT"], []),
    "a cte of no rows": (["WITH w AS (DELETE FROM one WHERE false RETURNING n) SELECT count(*) FROM w"], []),
    "an undone savepoint": (["BEGIN", "SAVEPOINT s", PUT, "ROLLBACK TO s", "COMMIT"], []),
    "rollback and chain": (["BEGIN", PUT, "ROLLBACK AND CHAIN", "COMMIT"], []),
    "a locked row": (["BEGIN", "SELECT n FROM one FOR UPDATE", "DELETE FROM one WHERE false", "COMMIT"], []),
    "a locked table": (["BEGIN", "LOCK one", "COMMIT"], []),
    "a temporary table": (["CREATE TEMP TABLE t (n int)", "INSERT INTO t VALUES (1)"], []),
}


@WAYS
def test_the_boundaries_are_the_commits_that_changed_rows(relayed, send):
    found = {}
    for name, (statements, _) in COMMITS.items():
        relayed.audit.execute("TRUNCATE notes, one; INSERT INTO one VALUES (1)")
        relayed.boundaries.clear()
        assert errors(relayed.converse(*send(*statements))) == ["division by zero"] * (name == "before an error")
        assert [each.phase for each in relayed.boundaries] == ["before", "after"] * len(relayed.commits)
        found[name] = relayed.commits
    assert found == {name: commits for name, (_, commits) in COMMITS.items()}
    assert relayed.audit.unoffered() == []


def test_a_row_limit_a_copy_and_a_function_call_are_held_before_they_commit(relayed):
    ((put,),) = relayed.postgres.query("SELECT 'put'::regproc::oid", database=relayed.database)
    for messages in (
        [*extended(f"{PUT} RETURNING 1", rows=1), SYNC],
        [query("COPY notes FROM STDIN"), *copy_data("1\n")],
        [*extended("COPY notes FROM STDIN"), SYNC, *copy_data("1\n"), SYNC],
        [function_call(put, 1)],
    ):
        with ThreadPoolExecutor() as pool, relayed.traps.set(Hold(commit("").before)) as hold:
            pool.submit(relayed.converse, *messages)
            assert wait_until(lambda: hold.sprung, 60)
            assert relayed.stored() == []
        assert relayed.stored() == [1]
        relayed.audit.execute("DELETE FROM notes")


def test_a_name_keeps_its_meaning_when_a_second_parse_is_refused(relayed):
    naming = [parse("COMMIT", "end"), SYNC, parse("SELECT 1", "end"), SYNC]
    relayed.converse(*naming, *simply("BEGIN", PUT), bind("end"), execute(), SYNC)
    assert relayed.commits == [NOTES]


@pytest.mark.parametrize("earlier", [[PUT], ["BEGIN", PUT, "ROLLBACK"], ["SELECT put(1) / 0"]])
def test_an_earlier_write_does_not_make_a_commit_of_a_poll(relayed, earlier):
    poll = ["BEGIN", "SELECT n FROM one FOR UPDATE", "DELETE FROM notes WHERE false", "COMMIT"]
    relayed.converse(*simply("SELECT n FROM one", *earlier, *poll))
    assert relayed.commits == [NOTES] * (earlier == [PUT])


@pytest.mark.parametrize("send", [simply, one_by_one])
def test_a_deferred_trigger_that_speaks_and_then_fails(relayed, send):
    answers = relayed.converse(*send("INSERT INTO doomed VALUES (1)"))
    assert [fields(each)["M"] for each in answers if each.kind in b"NE"] == ["checking", "refused"]
    assert send is one_by_one or b"C" not in [each.kind for each in answers]
    assert relayed.commits == []


def test_a_notification_from_an_autocommit_write_arrives(relayed):
    heard = []
    with relayed.connect(autocommit=True) as connection:
        connection.add_notify_handler(lambda notification: heard.append(notification.payload))
        connection.execute("LISTEN c")
        connection.execute(f"{PUT} RETURNING pg_notify('c', 'hello')")
    assert (heard, relayed.commits) == (["hello"], [NOTES])


@pytest.mark.parametrize(("side", "stored"), [("before", []), ("after", [1])])
def test_the_second_phase_is_the_boundary_even_in_another_process(relayed, side, stored):
    with relayed.connect() as connection:
        connection.tpc_begin(gid := f"it's {relayed.database}")
        connection.execute(PUT)
        connection.tpc_prepare()
        connection.close()
    assert relayed.boundaries == []
    relay = Relay(relayed.postgres.port, relayed.traps, "other", lambda *_: "domain", audit=relayed.audit)
    other = Listener(relay, "127.0.0.1", None)
    with relayed.traps.set(Cut(getattr(commit("domain"), side))), pytest.raises(psycopg.OperationalError):
        psycopg.connect(relayed.postgres.url(relayed.database, other.port.address)).tpc_commit(gid)
    other.close()
    assert (relayed.stored(), relayed.boundaries[0].commit.tables, relayed.audit.unoffered()) == (stored, NOTES, [])


def test_the_owner_follows_the_application_name(relayed):
    with relayed.connect("driver", autocommit=True) as connection:
        connection.execute("SET application_name = 'domain'")
        connection.execute(PUT)
        connection.execute("BEGIN; SET LOCAL application_name = 'effects'; DELETE FROM notes; COMMIT")
    assert [each.owner for each in relayed.boundaries] == ["domain", "domain", "effects", "effects"]


def test_names_in_another_script_and_a_client_in_another_encoding(relayed):
    relayed.audit.execute('CREATE SCHEMA "a.b"; CREATE TABLE "a.b"."租约: ""x"", y" (); CREATE TABLE t (s text)')
    relayed.audit.execute(
        'CREATE FUNCTION f() RETURNS void AS $$INSERT INTO "a.b"."租约: ""x"", y" SELECT$$ LANGUAGE sql'
    )
    with relayed.connect(autocommit=True, client_encoding="LATIN1") as connection:
        connection.execute("SELECT f(), 'é'; COMMIT; SELECT 1")
    with relayed.connect(autocommit=True, client_encoding="SJIS") as connection:
        connection.execute("INSERT INTO t VALUES (E'表'); COMMIT; DELETE FROM t")  # Its second byte is a backslash.
    assert relayed.commits == [('租约: "x", y',), ("t",), ("t",)]
    assert [each.tables for each in relayed.audit.committed()] == relayed.commits


@pytest.mark.parametrize("sql", ["SELECT put(1), pg_sleep(60)", "SELECT put(1); SELECT pg_sleep(60); COMMIT; SELECT 1"])
def test_a_cancel_request_is_obeyed(relayed, sql):
    sleeping = "SELECT 1 FROM pg_stat_activity WHERE datname = %s AND wait_event = 'PgSleep'"
    with relayed.connect(autocommit=True) as connection, ThreadPoolExecutor() as pool:
        running = pool.submit(connection.execute, sql)
        assert wait_until(lambda: relayed.postgres.query(sleeping, relayed.database), 60)
        connection.cancel_safe()
        assert isinstance(running.exception(), psycopg.errors.QueryCanceled)
        connection.execute("SELECT put(2)")
    assert (relayed.stored(), relayed.commits) == ([2], [NOTES])


def test_a_large_copy_that_raises_a_notice_for_each_row(relayed):
    relayed.audit.execute("""
        CREATE FUNCTION echo(s text) RETURNS bool LANGUAGE plpgsql AS $$BEGIN RAISE NOTICE '%', s; RETURN true; END$$;
        CREATE TABLE loud (s text CHECK (echo(s)))""")
    row, end = copy_data("x" * 20_000 + "\n")
    answers = relayed.converse(query("COPY loud FROM STDIN"), *[row] * 1000, end)
    assert b"".join(each.kind for each in answers) == b"G" + b"N" * 1000 + b"CZ"
    assert relayed.commits == [("loud",)]


def test_a_role_that_may_not_read_the_locks_still_commits_and_the_audit_tells(relayed):
    role = relayed.database
    relayed.audit.execute(f"CREATE ROLE {role}; GRANT ALL ON notes TO {role}; REVOKE ALL ON pg_class FROM PUBLIC")
    assert errors(relayed.converse(*simply(f"SET ROLE {role}", PUT))) == []
    assert (relayed.stored(), [each.tables for each in relayed.audit.unoffered()]) == ([1], [NOTES])


@WAYS
@pytest.mark.parametrize("statements", [[PUT], ["BEGIN", PUT, "COMMIT"]], ids=["implicit", "block"])
def test_a_committing_transaction_can_be_asked_and_is_not_harmed(relayed, send, statements):
    with ThreadPoolExecutor() as pool, relayed.traps.set(Hold(commit("").before)) as hold:
        answers = pool.submit(relayed.converse, *send(*statements))
        assert wait_until(lambda: hold.sprung, 60)
        held = hold.sprung[0].commit
        assert held.statements == tuple(statements[:2])
        for sql, message in {
            "SELECT nothing": 'column "nothing" does not exist',
            "SELECT put(2)": "read-only transaction",
            "COMMIT": "one query",
            "SELECT 1; COMMIT": "one query",
        }.items():
            with pytest.raises(QueryFailed, match=message):
                held.ask(sql)
        assert held.ask("SELECT n, NULL, '租' FROM notes") == [("1", None, "租")]
        assert relayed.stored() == []
    assert (errors(answers.result()), relayed.stored()) == ([], [1])
    with pytest.raises(QueryFailed, match="only before its commit"):
        held.ask("SELECT 1")
