"""A boundary, which of its crossings is meant, and sets of boundaries."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from textwrap import shorten
from typing import Literal

from freezeproof_faults.messages import Exchange

Phase = Literal["before", "after"]
Abort = Literal["deadlock", "serialization"]
_VALUE = re.compile(r"'[^']*'|-?(?<![A-Za-z_$0-9])[0-9][0-9.]*")


@dataclass(frozen=True)
class Commit:
    """What is known of a transaction that changed rows. Both of its sides carry the same one."""

    tables: Sequence[str]
    statements: Sequence[str] = ()
    ask: Callable[[str], Sequence[Sequence[str | None]]] | None = None
    """Runs a query inside the transaction, and returns its rows as text. It works only on the side before."""
    transaction_id: int | None = None


@dataclass(frozen=True)
class Query:
    """SQL that is on its way to the server."""

    text: str
    is_first: bool
    """Nothing else has been read or written in its transaction."""

    def __str__(self) -> str:
        """On one line and without its values, so that it reads the same from one run to the next."""
        return " ".join(_VALUE.sub("?", self.text).split())


@dataclass(frozen=True)
class Boundary:
    """One side of a call's arrival at a party, or of a commit that changed rows.

    Only a set that holds `STATEMENTS` also meets the moment before an SQL statement. That is never a crash point.
    """

    phase: Phase
    owner: str
    """The party called, or the owner that commits."""
    process: str
    exchange: Exchange | None = field(default=None, compare=False)
    """The call. None for a commit."""
    commit: Commit | None = field(default=None, compare=False)
    query: Query | None = field(default=None, compare=False)

    def point(self, occurrence: int) -> "Point":
        return Point(self.phase, self.owner, self.exchange.operation if self.exchange else None, occurrence)

    def __str__(self) -> str:
        return f"before `{shorten(str(self.query), 70, placeholder=' …')}`" if self.query else self.point(0).place


@dataclass(frozen=True)
class Point:
    """One crossing of a boundary, in terms that hold from one run to the next."""

    phase: Phase
    owner: str
    operation: str | None = None
    """What was called. None for a commit."""
    occurrence: int = 1
    """Which crossing of this boundary it is, from 1."""

    @property
    def target(self) -> str:
        return f"commit {self.owner}" if self.operation is None else f"call {self.owner}.{self.operation}"

    @property
    def place(self) -> str:
        return f"{self.phase} {self.target}"

    def __str__(self) -> str:
        return f"{self.place} #{self.occurrence}"


@dataclass(frozen=True)
class At:
    """A set of boundaries. Narrow it with `.before`, `.after` and `.where`; join two with `|`."""

    words: str
    matches: Callable[[Boundary], bool]
    committers: frozenset[str] = frozenset()
    """The owners whose commits must be visible for the set to be whole."""
    statements: bool = False
    """Whether it is also asked about the moments before SQL statements."""
    abort: Abort | None = None

    @property
    def before(self) -> "At":
        return self._narrowed(f"before {self}", lambda boundary: boundary.phase == "before")

    @property
    def after(self) -> "At":
        return self._narrowed(f"after {self}", lambda boundary: boundary.phase == "after")

    def aborting(self, how: Abort) -> "At":
        """The side before these commits, for a cut. There PostgreSQL aborts the transaction, and the connection lives.

        With another store the notice goes unanswered, as at any cut, which also forbids the commit.
        """
        return replace(self.before, abort=how)

    def where(self, test: Callable[[Exchange], object]) -> "At":
        """Only the calls that pass the test."""
        return self._narrowed(self.words, lambda boundary: bool(boundary.exchange and test(boundary.exchange)))

    def _narrowed(self, words: str, also: Callable[[Boundary], bool]) -> "At":
        return replace(self, words=words, matches=lambda boundary: self.matches(boundary) and also(boundary))

    def __or__(self, other: "At") -> "At":
        return At(
            f"{self} or {other}",
            lambda boundary: self._includes(boundary) or other._includes(boundary),
            self.committers | other.committers,
            self.statements or other.statements,
        )

    def _includes(self, boundary: Boundary) -> bool:
        return (self.statements or not boundary.query) and self.matches(boundary)

    def __str__(self) -> str:
        return self.words


EVERYWHERE = At("any boundary", lambda boundary: True)
STATEMENTS = At("a statement", lambda boundary: boundary.query is not None, statements=True)
