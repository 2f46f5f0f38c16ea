"""How security finds the first result of a repeated command."""

from typing import Any, TypeVar

from freezeproof_contracts.hashing import HashSpec
from freezeproof_contracts.values import Command
from freezeproof_reference.kit import Context, Key
from freezeproof_reference.owners.security.store import KeyedRow

_Keyed = TypeVar("_Keyed", bound=KeyedRow)


def input_spec(command: Command) -> HashSpec:
    """Covers every field. Its name is stored in hashes, so it comes from nothing that might be renamed."""
    return HashSpec("security.input", tuple(type(command).model_fields), {})


def key_lock(ctx: Context, command: Command) -> str:
    return f"key/{ctx.principal}/{command.idempotency_key}"


def key_columns(ctx: Context, command: Command) -> dict[str, Any]:
    return {
        "principal": ctx.principal,
        "idempotency_key": command.idempotency_key,
        "input_hash": ctx.hash(input_spec(command), command),
    }


def key_of(table: type[_Keyed]) -> Key[_Keyed]:
    return Key(table, lambda row, command: input_spec(command).matches(row.input_hash, command), per=("principal",))
