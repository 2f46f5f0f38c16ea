"""Idempotency keys: a repeat gets the row that the first command stored, and other input is a conflict."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

from freezeproof_contracts.hashing import HashSpec
from freezeproof_contracts.problems import KEY_CONFLICT
from freezeproof_reference.kit._unit import Unit
from freezeproof_reference.kit.rows import Row

_Row = TypeVar("_Row", bound=Row)
_ADVICE = "send the same input again, or use a new key"


@dataclass(frozen=True)
class Key(Generic[_Row]):
    """Where one operation's keys are kept. Ask it under the lock of the write that stores the row."""

    table: type[_Row]
    same: Callable[[_Row, Any], bool]
    """Whether a command says what the one that stored the row said."""
    per: tuple[str, ...] = ()
    """The columns within which a key is unique, besides the tenant."""
    column: str = "idempotency_key"

    def replayed(self, db: Unit, command: Any, **known: Any) -> _Row | None:
        """The row stored under the command's key, if there is one.

        `known` gives columns that the command lacks. Those in `per` narrow the search; any other must be as stored.
        """
        scope = {name: known.pop(name) if name in known else getattr(command, name) for name in self.per}
        row = db.find(self.table, **scope, **{self.column: command.idempotency_key})
        if row and not (self.same(row, command) and _holds(row, known)):
            raise KEY_CONFLICT(_ADVICE)
        return row


def same_hash(spec: HashSpec, column: str = "input_hash") -> Callable[[Row, Any], bool]:
    """The stored hash names its algorithm, so a key from before an upgrade still replays."""
    return lambda row, command: spec.matches(getattr(row, column) or "", command)


def same_fields(row: Row, command: BaseModel) -> bool:
    """For a row that keeps each field of its command, unchanged, under the same name."""
    return _holds(row, dict(command))


def _holds(row: Row, values: Mapping[str, Any]) -> bool:
    return all(getattr(row, name) == value for name, value in values.items())


def require_same_input(spec: HashSpec, stored_hash: str, repeated: BaseModel | Mapping[str, Any]) -> None:
    """For an owner that looks a key up by itself."""
    if not spec.matches(stored_hash, repeated):
        raise KEY_CONFLICT(_ADVICE)
