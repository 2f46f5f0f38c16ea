"""Generated sessions get the same answers through the relay as directly, and its boundaries are the decoded commits."""

import os
import random
from itertools import count

import pytest

from freezeproof_faults.postgres._wire import fields
from freezeproof_faults.postgres.framing import Message
from relayed import FLUSH, SYNC, Relayed, bind, converse, copy_data, execute, extended, function_call, parse, query

SEEDS = range(int(os.environ.get("RELAY_SEEDS", "12")))
STEPS = 150
WRITES = [
    "INSERT INTO notes VALUES ({n})",
    "INSERT INTO notes VALUES ({n}), (-{n}) RETURNING n",
    "/* ; commit */ insert into inbox values ({n}) -- ;\n",
    "SELECT put({n}), 'é;租约'",
    "WITH w AS (UPDATE one SET n = {n} RETURNING n) SELECT 1 WHERE false",
    "CALL keep({n})",
    "DO $x$BEGIN PERFORM put({n}); PERFORM say({n}); END$x$",
    "EXECUTE putting({n})",
    "EXPLAIN (ANALYZE, COSTS off, TIMING off, SUMMARY off) UPDATE one SET n = {n}",
    "COPY (UPDATE one SET n = {n} RETURNING n) TO STDOUT",
    "COPY notes FROM STDIN",
    "TRUNCATE inbox",
]
READS = [
    "SELECT count(*), max(n) FROM notes",
    "SELECT say(n) FROM generate_series(1, 3) n",
    "SELECT n FROM still FOR UPDATE",
    "DELETE FROM still WHERE false",
    "SELECT E'\\';', $$;$$, 1 AS \";\"",
    "SELECT pg_notify('c', '{n}')",
    "NOTIFY c, '{n}'",
    "SHOW transaction_isolation",
    "SELECT name FROM pg_prepared_statements ORDER BY 1",
    "SET application_name = 'a{n}'",
    "SET LOCAL application_name = 'local'",
    "SELECT set_config('TimeZone', 'Asia/Tokyo', true)",
    "LOCK still",
    "DECLARE c{n} CURSOR FOR SELECT 1",
    "CREATE OR REPLACE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END; SELECT 2; END",
    "VACUUM still",
    "",
]
ERRORS = [
    "SELECT 1 / (n - 2) FROM generate_series(1, 3) n",
    "SELECT 'é', nothing FROM notes",
    "SELECT 1 +",
    "SELECT $1",
    "CALL keep($1)",
    "CALL keep(1 / 0)",
    "INSERT INTO doomed VALUES (1)",
    "INSERT INTO notes VALUES ({n}), ({n})",
    "SELECT 'never closed",
    "COMMIT /* never closed",
]
CONTROL = [
    *["BEGIN", "COMMIT"] * 4,
    "START TRANSACTION ISOLATION LEVEL SERIALIZABLE",
    "BEGIN READ ONLY",
    "end work",
    "COMMIT AND CHAIN",
    "COMMIT AND NO CHAIN",
    "ROLLBACK",
    "ABORT",
    "ROLLBACK AND CHAIN",
    *["SAVEPOINT s", "ROLLBACK TO s"] * 2,
    "RELEASE s",
]


class Sessions:
    """With `beyond`, they also do what the relay leaves to the audit."""

    def __init__(self, seed, put, *, beyond):
        self.random, self.numbers, self.put, self.beyond = random.Random(seed), count(1), put, beyond

    def messages(self):
        steps = [self.simple] * 4 + [self.script, self.pipeline] * 4 + [self.call, self.two_phase, self.suspended]
        steps += [self.discard, *([self.unsynced, self.procedure] if self.beyond else [])]
        middle = [message for _ in range(STEPS) for message in self.random.choice(steps)()]
        return [*self.discard(), *middle, SYNC, query("ROLLBACK"), query("SELECT n FROM notes ORDER BY n")]

    def sql(self):
        (kind,) = self.random.choices([WRITES, READS, ERRORS, CONTROL], [8, 5, 1, 7])
        return self.random.choice(kind).format(n=next(self.numbers))

    def data(self, sql):
        rows = [self.random.choice([next(self.numbers)] * 5 + ["bad"]) for _ in range(sql.count("STDIN"))]
        return [message for row in rows for message in copy_data(f"{row}\n")]

    def simple(self):
        sql = self.sql() + self.random.choice(["", ";", " ; ; "])
        return [query(sql), *self.data(sql)]

    def script(self):
        sql = "; ".join(self.sql() for _ in range(self.random.randint(2, 6)))
        return [query(sql), *self.data(sql)]

    def statement(self):
        sql, name, rows = self.sql(), self.random.choice(["", "", "a", "b"]), self.random.choice([0, 0, 1])
        if not name:
            return [*extended(sql, rows), *self.data(sql)]
        # With no Close the name may be taken, and with no Parse it means what it did before.
        sql = sql.replace("FROM STDIN", "TO STDOUT")
        close, new = Message(b"C", f"S{name}\0".encode()), parse(sql, name)
        first = self.random.choice([[close, new]] * 4 + [[new], []])
        return [*first, bind(name), execute(rows=rows), *self.random.choice([[], [FLUSH]])]

    def pipeline(self):
        return [*(message for _ in range(self.random.randint(1, 4)) for message in self.statement()), SYNC]

    def suspended(self):
        """The unnamed statement outlives a commit, and a portal outlives a Sync inside a block."""
        sql = f"SELECT put({next(self.numbers)} * 1000 + n) FROM generate_series(1, 3) n"
        # Never in a failed block: there, running a portal that is left over can crash PostgreSQL 15 itself.
        start = query(self.random.choice(["ROLLBACK", "ROLLBACK; BEGIN"]))
        return [start, parse(sql), bind(), execute(rows=1), SYNC, execute(rows=1), SYNC, bind(), SYNC]

    def call(self):
        return [function_call(self.put, next(self.numbers))]

    def two_phase(self):
        gid, end = f"it''s {next(self.numbers)}", self.random.choice(["COMMIT", "COMMIT", "ROLLBACK"])
        steps = ["BEGIN", self.random.choice(WRITES[:5] + READS[:3]), f"PREPARE TRANSACTION '{gid}'", "ROLLBACK"]
        steps = [each.format(n=next(self.numbers)) for each in [*steps, f"{end} PREPARED '{gid}'"]]
        return [m for sql in steps for m in self.random.choice([[query(sql)], [*extended(sql), SYNC]])]

    def discard(self):
        again = "LISTEN c; PREPARE putting AS INSERT INTO notes VALUES ($1)"
        return [query("ROLLBACK"), query(self.random.choice(["DISCARD ALL", "DEALLOCATE ALL"])), query(again)]

    def unsynced(self):
        return [*self.statement(), *self.random.choice([self.simple, self.script, self.call])(), SYNC]

    def procedure(self):
        sql = f"CALL commit_inside({next(self.numbers)})"
        return self.random.choice([[query(sql)], [*extended(sql), SYNC]])


def comparable(answers):
    """Notifications may come at any time, and hold a process id. An error says where the server raised it."""
    notifications = [each.body[4:] for each in answers if each.kind == b"A"]
    rest = [each for each in answers if each.kind != b"A"]
    return notifications, [(e.kind, fields(e) | dict.fromkeys("FLR")) if e.kind in b"EN" else e for e in rest]


@pytest.mark.parametrize("beyond", [False, True], ids=["held", "beyond"])
@pytest.mark.parametrize("seed", SEEDS)
def test_a_generated_session(postgres, seed, beyond):
    with Relayed(postgres) as relayed:
        ((put,),) = postgres.query("SELECT 'put'::regproc::oid", database=relayed.database)
        messages = Sessions(f"{seed} {beyond}", put, beyond=beyond).messages()
        twin = postgres.create(relayed.database)
        direct = converse(postgres, twin, messages)
        postgres.drop(twin)

        assert comparable(relayed.converse(*messages)) == comparable(direct)
        missed = relayed.audit.unoffered()
        assert beyond or not missed
        assert relayed.commits == [each.tables for each in relayed.audit.committed() if each not in missed]
        assert len(relayed.commits) > 5
