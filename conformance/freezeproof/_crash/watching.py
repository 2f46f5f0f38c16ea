"""Tells what a commit does to the answer of the `watch` query."""

import json
import threading
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress

from freezeproof._crash.database import Database, QueryFailed
from freezeproof_faults._boundaries.boundary import Commit
from freezeproof_faults.postgres import relay

_Answer = dict[str, str]
"""The text of each column, by its name."""
_TURN_SECONDS = 2
_ISOLATION = "SELECT current_setting('transaction_isolation')"
_LONGEST_VALUE = 60


class Watch:
    """Commits take turns, so that each change of the answer is put down to the commit that made it."""

    def __init__(self, sql: str, database: Database) -> None:
        self._sql = f"SELECT row_to_json(watched)::text FROM (\n{sql.strip().rstrip(';')}\n) watched"
        self._database = database
        self._answer: _Answer = {}
        self._earlier: defaultdict[str, set[str]] = defaultdict(set)
        self._turn = threading.Condition()
        self._committing: Commit | None = None
        self.missed: str | None = None
        """A change that no commit was seen to make."""
        self.refresh()

    def refresh(self) -> None:
        """Take the committed answer as it is now. If a table is locked or not made yet, the last one stands."""
        with suppress(QueryFailed):
            self._note(_read(self._database.rows(self._sql)))

    def error(self) -> str | None:
        try:
            self._database.rows(self._sql)
        except QueryFailed as failure:
            return str(failure)
        return None

    def before(self, commit: Commit) -> str | None:
        """The change that it is about to make, in words. None if it makes none."""
        with self._turn:
            self._turn.wait_for(lambda: self._committing is None, _TURN_SECONDS)  # One that fails has no side after.
            self._committing = commit
        if commit.ask is None:  # A prepared transaction cannot be looked into.
            return f"to {', '.join(commit.tables)}"
        try:
            inside = _read(commit.ask(self._sql))
            if inside != self._answer and commit.ask(_ISOLATION)[0][0] != "read committed":
                # Its snapshot may be older than other commits, and then shows values that have been replaced.
                inside |= {name: self._answer[name] for name in self._answer if inside.get(name) in self._earlier[name]}
        except relay.QueryFailed:
            return None
        return _changes(self._answer, inside)

    def after(self, commit: Commit, *, expected: bool) -> None:
        before = self._answer
        self.refresh()
        if not expected and self._committing is commit:
            self.missed = self.missed or _changes(before, self._answer)
        self.step_aside(commit)

    def step_aside(self, commit: Commit) -> None:
        with self._turn:
            if self._committing is commit:
                self._committing = None
                self._turn.notify()

    def _note(self, answer: _Answer) -> None:
        self._answer = answer
        for name, value in answer.items():
            self._earlier[name].add(value)


def _read(rows: Sequence[Sequence[str | None]]) -> _Answer:
    """The order of the rows counts for nothing, since a query without ORDER BY changes it at any update."""
    columns = defaultdict[str, list[str]](list)
    for text in sorted(row[0] or "{}" for row in rows):
        seen = Counter[str]()
        for name, value in json.loads(text, object_pairs_hook=tuple):
            seen[name] += 1
            words = "none" if value is None else value if isinstance(value, str) else json.dumps(value)
            columns[f"{name} {seen[name]}" if seen[name] > 1 else name].append(words)
    return {name: ", ".join(values) for name, values in columns.items()}


def _changes(old: _Answer, new: _Answer) -> str | None:
    changed = [name for name in {**old, **new} if old.get(name) != new.get(name)]
    return "; ".join(f"{name}: {_short(old.get(name))} → {_short(new.get(name))}" for name in changed) or None


def _short(value: str | None) -> str:
    text = "none" if value is None else " ".join(value.split())
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…"
