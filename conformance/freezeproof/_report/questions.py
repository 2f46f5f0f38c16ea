"""The review's nine questions, and the rows that bear on each."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from freezeproof._evidence.report import RequirementResult
from freezeproof_contracts.requirements import FaultKind

_Test = Callable[[RequirementResult], object]


def _in(*sections: int) -> _Test:
    return lambda row: set(sections) & set(row.sections)


def _speaks_of(pattern: str) -> _Test:
    return lambda row: re.search(pattern, f"{row.id} {row.situation} {row.must_hold}", re.IGNORECASE)


_QUESTIONS: tuple[tuple[str, _Test], ...] = (
    ("Can the fields express identity, version and freshness?", _in(1, 2)),
    ("Is every state transition either allowed or refused, with nothing left open?", _in(3, 4)),
    ("Do the idempotency namespaces stay apart?", _speaks_of(r"(?<!conflict )\bkeys?\b|\bidentity\b")),
    (
        "Are the module's transactions and compare-and-sets enough under contention?",
        lambda row: row.needs is FaultKind.RACE or 5 in row.sections,
    ),
    ("Does every crash window have something durable to recover from?", lambda row: row.needs is FaultKind.KILL),
    ("Does migration protect history?", _in(7)),
    ("Are permission changes and late results under control?", _speaks_of(r"epoch|revo[kc]|\blate\b|lapse")),
    ("Does injection cover both the normal and the failing paths?", _in(8)),
    ("Is any service, lock or state machine unnecessary?", lambda row: False),
)


@dataclass(frozen=True)
class Question:
    text: str
    rows: Sequence[RequirementResult]


def asked_of(rows: Sequence[RequirementResult]) -> list[Question]:
    """They get no verdict: rows that pass do not show that nothing else is wanted."""
    return [Question(text, [row for row in rows if test(row)]) for text, test in _QUESTIONS]
