import itertools
import random
import sqlite3
from contextlib import closing, contextmanager

import pytest

from freezeproof_faults import _sqlite_commits
from freezeproof_faults._file_witness import FileWitness


class Store:
    def __init__(self, folder, journal, keeps_connection):
        self.path, self.witness = folder / "store.db", FileWitness()
        self.kept = sqlite3.connect(self.path, isolation_level=None)
        self.kept.executescript(f"PRAGMA journal_mode = {journal}; CREATE TABLE t (x)")
        if not keeps_connection:
            self.kept.close()
            self.kept = None
        self.witness.begin(folder)

    @contextmanager
    def connection(self):
        if self.kept:
            yield self.kept
        else:
            with closing(sqlite3.connect(self.path, isolation_level=None)) as fresh:
                yield fresh

    def execute(self, script):
        with self.connection() as db:
            db.executescript(f"PRAGMA synchronous = OFF; PRAGMA cache_size = 2; {script}")

    def announced(self, size=10):
        with self.connection() as db:
            db.executescript(f"PRAGMA synchronous = OFF; BEGIN; INSERT INTO t VALUES (randomblob({size}))")
            self.witness.before_commit()
            db.execute("COMMIT")
            self.witness.after_commit()

    def verdict(self):
        self.witness.end(killed=True)
        return self.witness.unannounced


@pytest.fixture(params=[("WAL", True), ("WAL", False), ("DELETE", True), ("PERSIST", False)], ids=str)
def store(request, tmp_path):
    store = Store(tmp_path, *request.param)
    yield store
    if store.kept:
        store.kept.close()


def behave(store, chance, steps):
    harmless = [
        "SELECT count(*) FROM t",
        "BEGIN; INSERT INTO t VALUES (randomblob(90000)); ROLLBACK",
        "UPDATE t SET x = 1 WHERE 0",
        "CREATE TABLE IF NOT EXISTS made_late (x)",
        *(f"PRAGMA wal_checkpoint({manner})" for manner in ("PASSIVE", "RESTART", "TRUNCATE")),
    ]
    for _ in range(steps):
        if chance.random() < 0.4:
            store.announced(chance.choice([10, 50000]))
        else:
            store.execute(chance.choice(harmless))


@pytest.mark.parametrize("seed", range(4))
def test_checkpoints_rollbacks_and_new_tables_are_no_commits(store, seed):
    behave(store, random.Random(seed), 60)

    assert store.verdict() == []


@pytest.mark.parametrize("seed", range(4))
def test_one_commit_that_is_not_announced_is_found_among_them(store, seed):
    chance = random.Random(seed)
    behave(store, chance, 20)
    store.announced()
    store.execute("INSERT INTO t VALUES (1)")
    store.announced()
    behave(store, chance, 20)

    assert store.verdict() == ["store.db"]


@pytest.mark.parametrize("journal", ["WAL", "DELETE"])
def test_two_commits_under_one_announcement_are_found(tmp_path, journal):
    store = Store(tmp_path, journal, True)
    store.witness.before_commit()
    store.execute("INSERT INTO t VALUES (1); INSERT INTO t VALUES (2)")
    store.witness.after_commit()

    with closing(store.kept):
        assert store.verdict() == ["store.db"]


@pytest.mark.parametrize("hidden", [0, 1])
@pytest.mark.parametrize("reads", range(4))
def test_a_log_that_is_emptied_while_it_is_read_changes_no_verdict(tmp_path, monkeypatch, reads, hidden):
    store, read, count = Store(tmp_path, "WAL", True), _sqlite_commits._read, itertools.count()

    def interrupted(*arguments):
        if next(count) == reads:
            store.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return read(*arguments)

    store.witness.before_commit()
    store.execute("INSERT INTO t VALUES (1)")
    monkeypatch.setattr(_sqlite_commits, "_read", interrupted)
    store.witness.after_commit()
    store.execute("INSERT INTO t VALUES (2);" * hidden)
    store.announced()

    with closing(store.kept):
        assert store.verdict() == ["store.db"] * hidden


def test_a_plain_file_is_a_store_only_if_a_commit_has_changed_it(tmp_path):
    witness = FileWitness(["cache/*"])
    (tmp_path / "cache").mkdir()
    witness.begin(tmp_path)
    witness.before_commit()
    for name in ("sound", "unsound", "server.log", "cache/page"):
        (tmp_path / name).write_text("in a commit")
    witness.after_commit()
    for name in ("unsound", "server.log", "cache/page", "blob"):
        (tmp_path / name).write_text("between two commits")
    witness.end(killed=True)

    assert (witness.unannounced, witness.unexplained) == (["unsound"], ["blob", "server.log"])
