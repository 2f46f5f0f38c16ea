"""Tells what a commit does to the answer of the `watch` query."""

import json
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from freezeproof._crash.database import Database, QueryFailed
from freezeproof_faults._boundaries.boundary import EVERYWHERE, Boundary, Commit
from freezeproof_faults._boundaries.traps import Fate, Trap
from freezeproof_faults.history import History
from freezeproof_faults.postgres import relay

_Answer = dict[str, tuple[str, ...]]
"""The values of each column, sorted, by its name. Whole rows are there too, for when two only swap values."""
_ROWS = ""
_TURN_SECONDS = 2
_MOST_BEHIND = 200
_UNSEEN = "SELECT count(*) FROM unnest('{{{}}}'::xid8[]) id WHERE NOT pg_visible_in_snapshot(id, pg_current_snapshot())"
_LONGEST_VALUE = 60


class Watch:
    """Commits take turns, so that each change of the answer is put down to the commit that made it."""

    def __init__(self, sql: str, database: Database) -> None:
        self._sql = f"SELECT row_to_json(watched)::text FROM (\n{sql.strip().rstrip(';')}\n) watched"
        self._database = database
        self._answer: _Answer = {}
        self._changes: list[tuple[int, _Answer]] = []
        """Each transaction that changed the answer, with the answer before it."""
        self._turn = threading.Condition()
        self._committing: Commit | None = None
        self.missed: str | None = None
        """A change that no commit was seen to make."""
        self.refresh()

    def refresh(self) -> None:
        """Take the committed answer as it is now. If a table is locked or not made yet, the last one stands."""
        with suppress(QueryFailed):
            self._answer = _read(self._database.rows(self._sql))

    def error(self) -> str | None:
        try:
            self._database.rows(self._sql)
        except QueryFailed as failure:
            return str(failure)
        return None

    def before(self, commit: Commit) -> str | None:
        """The change that it is about to make, in words. None if it makes none."""
        self.take_turn(commit)
        if commit.ask is None:  # A prepared transaction cannot be looked into.
            return f"to {', '.join(commit.tables)}"
        try:
            inside = _read(commit.ask(self._sql))
            base = self._answer if inside == self._answer else self._as_seen_by(commit.ask)
        except relay.QueryFailed:
            return None
        return _changes(base, inside)

    def after(self, commit: Commit, *, expected: bool) -> None:
        before = self._answer
        self.refresh()
        if before != self._answer and commit.transaction_id:
            self._changes.append((commit.transaction_id, before))
        if not expected and self._committing is commit:
            self.missed = self.missed or _changes(before, self._answer)
        self.step_aside(commit)

    def take_turn(self, commit: Commit) -> None:
        with self._turn:
            self._turn.wait_for(lambda: self._committing is None, _TURN_SECONDS)  # Its connection may have been lost.
            self._committing = commit

    def step_aside(self, commit: Commit | None = None) -> None:
        """With no commit, whichever has the turn: its program has died."""
        with self._turn:
            if commit is None or self._committing is commit:
                self._committing = None
                self._turn.notify()

    def _as_seen_by(self, ask: Callable[[str], Sequence[Sequence[str | None]]]) -> _Answer:
        """The committed answer in a transaction's snapshot, which may be older than the latest changes."""
        recent = self._changes[-_MOST_BEHIND:]
        behind = int(ask(_UNSEEN.format(",".join(str(id) for id, _ in recent)))[0][0] or 0)
        return recent[-behind][1] if behind else self._answer


class Bystander(Trap):
    """Keeps the watch in step with the commits of a client, which are no crash points."""

    def __init__(self, watch: Watch | None) -> None:
        super().__init__(EVERYWHERE)
        self._watch = watch

    def spring(self, boundary: Boundary, history: History) -> Fate:
        if self._watch and boundary.commit and boundary.phase == "before":
            self._watch.take_turn(boundary.commit)
        elif self._watch and boundary.commit:
            self._watch.after(boundary.commit, expected=True)
        return Fate.GO

    def retract(self, commit: Commit) -> None:
        if self._watch:
            self._watch.step_aside(commit)


def _read(rows: Sequence[Sequence[str | None]]) -> _Answer:
    """The order of the rows counts for nothing, since a query without ORDER BY changes it at any update."""
    columns = defaultdict[str, list[str]](list)
    for text in (row[0] or "{}" for row in rows):
        columns[_ROWS].append(text)
        seen = Counter[str]()
        for name, value in json.loads(text, object_pairs_hook=tuple):
            seen[name] += 1
            words = "none" if value is None else value if isinstance(value, str) else json.dumps(value)
            columns[f"{name} {seen[name]}" if seen[name] > 1 else name].append(words)
    return {name: tuple(sorted(values)) for name, values in columns.items()}


def _changes(old: _Answer, new: _Answer) -> str | None:
    """Only the values that go and come, so that a job's step has one name however far the other jobs have got."""
    words = {}
    for name in {**old, **new}:
        before, after = Counter(old.get(name, ())), Counter(new.get(name, ()))
        if before != after:
            words[name] = f"{name}: {_short(before - after)} → {_short(after - before)}"
    rows_changed = words.pop(_ROWS, None)
    return "; ".join(words.values()) or ("rows swap values" if rows_changed else None)


def _short(values: Iterable[str]) -> str:
    text = " ".join(", ".join(values).split()) or "none"
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…"
