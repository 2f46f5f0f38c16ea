"""A database behind a relay and an audit, and a client that speaks the wire protocol by hand."""

import socket
from concurrent.futures import ThreadPoolExecutor

import psycopg

from freezeproof_faults._boundaries.boundary import EVERYWHERE
from freezeproof_faults._boundaries.traps import Trap, Traps
from freezeproof_faults._network.listener import Listener
from freezeproof_faults.history import History
from freezeproof_faults.postgres._audit import Audit
from freezeproof_faults.postgres.framing import Framer, Message
from freezeproof_faults.postgres.relay import Relay

SCHEMA = """
CREATE TABLE notes (n int UNIQUE DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE one AS SELECT 1 AS n;
CREATE TABLE still AS SELECT 1 AS n;
CREATE TABLE inbox (n int);
CREATE TABLE doomed (n int);
CREATE FUNCTION put(n int) RETURNS int LANGUAGE sql AS 'INSERT INTO notes VALUES (n) RETURNING n';
CREATE FUNCTION say(n int) RETURNS int LANGUAGE plpgsql AS $$BEGIN RAISE NOTICE 'said %', n; RETURN n; END$$;
CREATE PROCEDURE keep(INOUT n int) LANGUAGE plpgsql AS $$BEGIN PERFORM say(n), put(n); END$$;
CREATE PROCEDURE commit_inside(m int) LANGUAGE plpgsql AS $$BEGIN PERFORM put(m); COMMIT; UPDATE one SET n = 2; END$$;
CREATE FUNCTION route() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN PERFORM put(NEW.n); RETURN NULL; END$$;
CREATE TRIGGER route BEFORE INSERT ON inbox FOR EACH ROW EXECUTE FUNCTION route();
CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RAISE NOTICE 'checking'; RAISE 'refused'; END$$;
CREATE CONSTRAINT TRIGGER refuse AFTER INSERT ON doomed INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION refuse();
"""


class Relayed:
    def __init__(self, postgres, schema=SCHEMA):
        self.postgres, self.database, self.traps = postgres, postgres.create(), Traps(History())
        postgres.query(schema, database=self.database)
        self.audit = Audit(postgres, self.database)
        relay = Relay(postgres.port, self.traps, "backend", lambda name, _: name, audit=self.audit)
        self.listener = Listener(relay, "127.0.0.1", None)
        self.url = postgres.url(self.database, self.listener.port.address)
        self._recording = self.traps.set(Trap(EVERYWHERE))
        self.boundaries = self._recording.__enter__().sprung

    @property
    def commits(self):
        """The tables of each commit that was seen to succeed."""
        return [tuple(each.commit.tables) for each in self.boundaries if each.phase == "after"]

    def connect(self, owner="domain", **options):
        return psycopg.connect(self.url, application_name=owner, **options)

    def stored(self):
        return sorted(n for (n,) in self.postgres.query("SELECT n FROM notes", database=self.database))

    def converse(self, *messages):
        return converse(self.postgres, self.database, messages, self.listener.port.number)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.listener.close()
        self.audit.close()
        self.postgres.drop(self.database)
        assert self.listener.errors == []


SYNC, FLUSH = Message(b"S"), Message(b"H")


def query(sql):
    return Message(b"Q", sql.encode() + b"\0")


def parse(sql, name=""):
    return Message(b"P", f"{name}\0{sql}\0\0\0".encode())


def bind(statement="", portal=""):
    return Message(b"B", f"{portal}\0{statement}\0".encode() + bytes(6))


def execute(portal="", rows=0):
    return Message(b"E", f"{portal}\0".encode() + rows.to_bytes(4))


def extended(sql, rows=0):
    return [parse(sql), bind(), Message(b"D", b"P\0"), execute(rows=rows)]


def copy_data(text):
    return [Message(b"d", text.encode()), Message(b"c")]


def function_call(oid, argument):
    text = str(argument).encode()
    return Message(b"F", oid.to_bytes(4) + bytes(2) + (1).to_bytes(2) + len(text).to_bytes(4) + text + bytes(2))


def converse(postgres, database, messages, port=None):
    """Log in, send all the messages without waiting, and return every answer to them."""
    start = Message(b"", (3 << 16).to_bytes(4) + f"user\0freezeproof\0database\0{database}\0\0".encode())
    sent = [start, Message(b"p", postgres.password.encode() + b"\0"), *messages, Message(b"X")]
    framer, answers = Framer(), []
    with socket.create_connection(("127.0.0.1", port or postgres.port), 60) as server, ThreadPoolExecutor() as pool:
        pool.submit(server.sendall, b"".join(each.encode() for each in sent))
        while data := server.recv(65536):
            framer.feed(data)
            answers += iter(framer.next, None)
    return answers[answers.index(Message(b"Z", b"I")) + 1 :]
