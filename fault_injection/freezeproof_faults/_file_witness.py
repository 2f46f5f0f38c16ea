"""Compares a store's files between the commits that its program announces."""

import os
import threading
from collections.abc import Collection
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

from freezeproof_faults._sqlite_commits import SIDE_FILES, SqliteCommits, is_sqlite


class FileWitness:
    """SQLite's files say how many transactions they have taken. Any other file says only that it has changed."""

    def __init__(self, ignored: Collection[str] = ()) -> None:
        self._ignored = ignored
        self._folder: Path | None = None
        self._lock = threading.Lock()
        self._open = self._announced = 0
        self._databases: dict[str, SqliteCommits] = {}
        self._files: dict[str, tuple[int, int, int]] = {}
        self._miscounted: set[str] = set()
        self._changed_in_commits: set[str] = set()
        self._changed_between: set[str] = set()

    @property
    def unannounced(self) -> list[str]:
        """The files that took a commit which was not announced. A log changes at any time, so it shows nothing."""
        both = {name for name in self._changed_in_commits & self._changed_between if not name.endswith(".log")}
        return sorted(self._miscounted | both)

    @property
    def unexplained(self) -> list[str]:
        """The other files that changed while no commit was under way."""
        return sorted(self._changed_between.difference(self.unannounced))

    def begin(self, folder: Path) -> None:
        """The program has started. What it did to its files until now, such as a migration, is taken as given."""
        with self._lock:
            if self._folder is None:
                self._folder = folder
                self._files = self._look()[0]
                self._announced = self._open

    def before_commit(self) -> None:
        with self._lock:
            if not self._open:
                self._compare()
            self._open += 1
            self._announced += 1

    def after_commit(self) -> None:
        with self._lock:
            self._open = max(self._open - 1, 0)
            if not self._open:
                self._compare()

    def end(self, *, killed: bool) -> None:
        """Call it once the program is dead, or before it is asked to stop."""
        with self._lock:
            if killed or not self._open:
                self._compare()
            self._folder, self._open, self._announced = None, 0, 0
            self._databases = {}  # Each holds a copy of its file, and a stage is seldom collected soon.

    def _compare(self) -> None:
        if self._folder is None:
            return
        files, commits = self._look()
        changed = {name for name, stamp in files.items() if self._files.get(name) != stamp}
        (self._changed_in_commits if self._announced else self._changed_between).update(changed)
        self._miscounted.update(name for name, count in commits.items() if count > self._announced)
        self._files, self._announced = files, 0

    def _look(self) -> tuple[dict[str, tuple[int, int, int]], dict[str, int]]:
        """A stamp of each plain file, and the commits of each database since the last look."""
        files, commits, top = {}, {}, f"{self._folder}/"
        for folder, _, names in os.walk(top):
            for path in (f"{folder.rstrip('/')}/{name}" for name in names if not name.endswith(SIDE_FILES)):
                name = path.removeprefix(top)
                if any(fnmatch(name, pattern) for pattern in self._ignored):
                    continue
                with suppress(OSError):  # It has just been removed.
                    if name in self._databases:
                        commits[name] = self._databases[name].since_last_look()
                        continue
                    status = Path(path).lstat()
                    stamp = status.st_ino, status.st_size, status.st_mtime_ns
                    if stamp != self._files.get(name) and is_sqlite(Path(path)):
                        self._databases[name] = SqliteCommits(Path(path))
                    elif status.st_size or name in self._files:
                        files[name] = stamp
        return files, commits
