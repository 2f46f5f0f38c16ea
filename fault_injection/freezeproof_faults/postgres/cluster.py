"""A private PostgreSQL cluster in a scratch folder."""

import os
import pwd
import secrets
import shutil
import signal
import subprocess
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from freezeproof_faults._network.ports import LOOPBACK, Port
from freezeproof_faults.errors import Blocked, MissingService
from freezeproof_faults.processes._tree import send, stop_all
from freezeproof_faults.processes.child import Child
from freezeproof_faults.processes.warden import Warden
from freezeproof_faults.waiting import wait_until

if TYPE_CHECKING:
    from psycopg import Connection

SETTING = "FREEZEPROOF_POSTGRES_BIN"
FIRST_SLOT = "freezeproof"
"""A logical decoding slot that is made while no transaction is open, for audits to copy."""
_USER = "freezeproof"
# Only processes are killed here, never the machine, so nothing needs to reach the disk. TLS would blind the relay.
_OPTIONS = {
    "fsync": "off",
    "full_page_writes": "off",
    "autovacuum": "off",
    "jit": "off",
    "shared_buffers": "32MB",  # Each copy and each drop of a database scans them all.
    "wal_level": "logical",
    "max_replication_slots": "400",
    "max_slot_wal_keep_size": "8GB",  # Past this an audit is lost, and says so, before the disk is.
    "max_prepared_transactions": "100",
    "max_wal_senders": "0",
    "ssl": "off",
    "max_connections": "400",
    "unix_socket_directories": "",
    "listen_addresses": LOOPBACK,
}
_WRITERS = """SELECT pid, wait_event_type = 'Activity' FROM pg_stat_activity
WHERE backend_type IN ('walwriter', 'background writer')"""


def find_postgres() -> Path:
    """The folder of the server's programs. Debian keeps them off PATH, in a folder for each version."""
    if named := os.environ.get(SETTING):
        folders = [Path(named)]
    else:
        on_path = shutil.which("initdb")
        debian = sorted(Path("/usr/lib/postgresql").glob("[0-9]*/bin"), key=lambda path: -float(path.parent.name))
        folders = [Path(on_path).resolve().parent, *debian] if on_path else debian
    for folder in folders:
        if (folder / "initdb").is_file() and (folder / "postgres").is_file():
            return folder
    raise MissingService(
        f"This run needs the PostgreSQL server, and its programs were not found{f' in {named}' if named else ''}. "
        f"Install it (on Debian or Ubuntu: apt-get install postgresql), or set {SETTING} to the folder of initdb."
    )


@dataclass(frozen=True)
class Postgres:
    """How to reach a cluster."""

    port: int
    password: str = field(repr=False)
    version: str
    _idle: dict[int, list["Connection[Any]"]] = field(default_factory=dict, repr=False, compare=False)

    def url(self, database: str, address: str | None = None) -> str:
        address = address or f"{LOOPBACK}:{self.port}"
        return f"postgresql://{_USER}:{self.password}@{address}/{database}?sslmode=disable"

    def query(self, statement: str, *values: Any, database: str = "postgres") -> list[tuple[Any, ...]]:
        import psycopg

        try:
            with self._connection(database) as connection:
                cursor = connection.execute(statement.encode(), values or None)
                return cursor.fetchall() if cursor.description else []
        except psycopg.OperationalError as error:
            raise Blocked(f"PostgreSQL stopped answering: {error}") from error

    @contextmanager
    def _connection(self, database: str) -> Iterator["Connection[Any]"]:
        """Connecting costs more than most statements, so each process keeps its connection to `postgres`."""
        import psycopg

        idle = self._idle.setdefault(os.getpid(), []) if database == "postgres" else None
        try:
            connection = (idle or []).pop()
        except IndexError:
            connection = psycopg.connect(self.url(database), autocommit=True, connect_timeout=30)
        try:
            yield connection
        finally:
            if idle is None or connection.broken:
                connection.close()
            else:
                idle.append(connection)

    def disconnect(self) -> None:
        for connection in self._idle.pop(os.getpid(), []):
            connection.close()

    def create(self, template: str = "template0") -> str:
        name = f"db_{uuid.uuid4().hex}"
        by_files = "STRATEGY FILE_COPY" if int(self.version[:2]) >= 15 else ""  # Faster, and before 15 the only way.
        self.query(f"CREATE DATABASE {name} TEMPLATE {template} {by_files}")
        return name

    def drop(self, name: str) -> None:
        """Even by force, a database that has a prepared transaction cannot be dropped."""
        prepared = "SELECT format('ROLLBACK PREPARED %%L', gid) FROM pg_prepared_xacts WHERE database = %s"
        for (rollback,) in self.query(prepared, name):
            self.query(rollback, database=name)
        self.query(f"DROP DATABASE {name} WITH (FORCE)")

    def waits_on_a_lock(self, database: str) -> bool:
        blocked = "SELECT 1 FROM pg_stat_activity WHERE datname = %s AND cardinality(pg_blocking_pids(pid)) > 0"
        return bool(self.query(blocked, database))

    def dump(self, database: str) -> bytes:
        """The text of every row of every table."""
        tables = "SELECT format('SELECT t::text FROM %I.%I t', schemaname, relname) FROM pg_stat_user_tables"
        everything = " UNION ALL ".join(select for (select,) in self.query(tables, database=database))
        return "\n".join(row for (row,) in self.query(everything, database=database)).encode()


class Cluster:
    def __init__(self, warden: Warden) -> None:
        self._bin, self._warden, self._port = find_postgres(), warden, Port()
        self._stalled: list[int] = []
        self._folder = warden.folder("postgres")
        self._as_user = _unprivileged()
        password = secrets.token_hex(16)
        (self._folder / "password").write_text(password)
        if self._as_user:
            for path in (self._folder, self._folder / "password"):
                os.chown(path, self._as_user["user"], self._as_user["group"])
        self._run(
            "initdb", "-D", "data", "-U", _USER, "-A", "password", "--pwfile=password", "-EUTF8", "--locale=C", "-N"
        )
        version = self._run("postgres", "--version").partition(") ")[2].split()[0]
        self.postgres = Postgres(self._port.number, password, version)
        self._child = self._start()
        self.postgres.query("SELECT pg_create_logical_replication_slot(%s, 'pgoutput')", FIRST_SLOT)

    def stall_log(self) -> None:
        """Write out all that there is. From now until a crash or `resume_log`, only a commit that waits is written."""

        def stopped_while_idle() -> bool:  # One that is stopped at its work may hold a lock that every commit needs.
            self.resume_log()
            self._stalled = stop_all(pid for pid, _ in self.postgres.query(_WRITERS))
            return [idle for _, idle in self.postgres.query(_WRITERS)] == [True, True]

        self.postgres.query("CHECKPOINT")
        if not wait_until(stopped_while_idle, 30):
            raise Blocked("the background writers of PostgreSQL could not be stopped")

    def resume_log(self) -> None:
        self._signal_the_stalled(signal.SIGCONT)

    def has_unwritten_log(self) -> bool:
        return bool(self.postgres.query("SELECT 1 WHERE pg_current_wal_insert_lsn() > pg_current_wal_flush_lsn()"))

    def crash_and_recover(self) -> None:
        """SIGQUIT ends the server at once, with no checkpoint, so that it must recover from its log."""
        self._stop()
        self._child = self._start()

    def close(self) -> None:
        self._stop()
        self._port.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _stop(self) -> None:
        self.postgres.disconnect()
        self._child.send(signal.SIGQUIT)
        self._signal_the_stalled(signal.SIGKILL)
        self._child.stop(signal.SIGQUIT)

    def _signal_the_stalled(self, number: signal.Signals) -> None:
        while self._stalled:
            send(self._stalled.pop(), number)

    def _run(self, program: str, *arguments: str) -> str:
        command: list[str | Path] = [self._bin / program, *arguments]
        env = os.environ | self._warden.mark
        try:
            done = subprocess.run(command, cwd=self._folder, env=env, capture_output=True, text=True, **self._as_user)
        except OSError as error:
            raise MissingService(f"{program} could not be run in {self._folder}: {error}") from error
        if done.returncode:
            raise MissingService(f"{program} failed in {self._folder}:\n{done.stderr}")
        return str(done.stdout)

    def _start(self) -> Child:
        options = [f"--{name}={value}" for name, value in {**_OPTIONS, "port": self._port.number}.items()]
        command: list[str | Path] = [self._bin / "postgres", "-D", "data", *options]
        child = Child.start(command, self._warden, cwd=self._folder, last_signal=signal.SIGQUIT, **self._as_user)
        if not wait_until(lambda: not child.alive or self._answers(), 60) or not child.alive:
            child.kill()
            raise MissingService(f"PostgreSQL did not start:\n{child.output.tail()}")
        return child

    def _answers(self) -> bool:
        try:
            return bool(self.postgres.query("SELECT 1"))
        except Blocked:
            return False


def _unprivileged() -> dict[str, Any]:
    """PostgreSQL refuses to run as root."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


@contextmanager
def running_cluster(warden: Warden) -> Iterator[Cluster]:
    cluster = Cluster(warden)
    try:
        yield cluster
    finally:
        cluster.close()
