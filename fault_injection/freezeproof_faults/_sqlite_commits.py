"""Counts the transactions of a SQLite database from its files. A connection would take locks, and alter recovery."""

import os
import struct
from contextlib import suppress
from pathlib import Path

SIDE_FILES = ("-wal", "-shm", "-journal")
_MAGIC = b"SQLite format 3\0"
_LOG_HEADER, _FRAME_HEADER = 32, 24
_CHANGE_COUNTER, _SCHEMA_COOKIE = 24, 40


def is_sqlite(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


def _read(path: str, start: int, length: int) -> bytes:
    """It is called for every database at both sides of every commit, where a file object costs more than the read."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return os.pread(descriptor, length, start)
    finally:
        os.close(descriptor)


class SqliteCommits:
    """The count is a lower bound. It leaves out transactions that change the schema, which need not change rows."""

    def __init__(self, path: Path) -> None:
        self._path, self._log = str(path), f"{path}-wal"
        self._salt, self._read_to = b"", 0
        self._pages: dict[int, int] = {}
        """A hash of each page as it is committed, whether it lies in the log or in the database."""
        self._whole = b""
        """The database, if the pages were taken from it alone."""
        self._counter = self._cookie = 0
        self.since_last_look()

    def since_last_look(self) -> int:
        counter, cookie = self._counter, self._cookie
        header = _read(self._path, 0, 100).ljust(100, b"\0")
        if header[18] == 2:
            size = int.from_bytes(header[16:18])
            commits = self._follow_log(65536 if size == 1 else size)
        else:
            self._note(header)
            commits = self._counter - counter
        return max(commits - (self._cookie - cookie), 0)

    def _follow_log(self, size: int) -> int:
        salt = self._current_salt()
        if salt and salt == self._salt:
            transactions = self._transactions(size)
            if (salt := self._current_salt()) == self._salt:  # Otherwise the log was emptied as we read.
                return self._apply(transactions)
        before = self._pages
        while True:  # The log has been folded into the database, which may be happening again as we read.
            self._salt, self._read_to = salt, _LOG_HEADER
            transactions, whole = self._transactions(size), Path(self._path).read_bytes()
            if (salt := self._current_salt()) == self._salt:
                break
        unchanged, self._whole = whole == self._whole, b"" if salt else whole
        if unchanged and not salt:
            return 0
        self._pages = {number: hash(whole[at : at + size]) for number, at in enumerate(range(0, len(whole), size), 1)}
        self._note(whole)
        return max(self._apply(transactions), self._pages != before)

    def _current_salt(self) -> bytes:
        """It changes whenever the log begins anew. Empty if there is no log."""
        with suppress(FileNotFoundError):
            return _read(self._log, 16, 8)
        return b""

    def _transactions(self, size: int) -> list[tuple[dict[int, bytes], int]]:
        """Those that the log has gained: the pages of each, and how many the database then has."""
        found, pages = [], {}
        with suppress(FileNotFoundError):
            if not _read(self._log, self._read_to, 1):
                return []
        with suppress(FileNotFoundError), Path(self._log).open("rb") as log:
            log.seek(self._read_to)
            while len(frame := log.read(_FRAME_HEADER + size)) == _FRAME_HEADER + size and frame[8:16] == self._salt:
                number, total = struct.unpack_from(">II", frame)
                pages[number] = frame[_FRAME_HEADER:]
                if total:
                    found.append((pages, total))
                    pages, self._read_to = {}, log.tell()
        return found

    def _apply(self, transactions: list[tuple[dict[int, bytes], int]]) -> int:
        for pages, total in transactions:
            self._pages.update((number, hash(page)) for number, page in pages.items())
            for number in range(total + 1, len(self._pages) + 1):
                self._pages.pop(number, None)
            if 1 in pages:
                self._note(pages[1])
        return len(transactions)

    def _note(self, header: bytes) -> None:
        self._counter, self._cookie = (int.from_bytes(header[at : at + 4]) for at in (_CHANGE_COUNTER, _SCHEMA_COOKIE))
