"""What the owner can read."""

from collections.abc import Collection
from typing import Any, TypeVar

from freezeproof.checks import Stage
from freezeproof_contracts.values import Record
from freezeproof_packs.delegation.contracts import operations as delegation
from freezeproof_packs.delegation.contracts.records import SHAPES, Execution, Kind

_Record = TypeVar("_Record", bound=Record)
_KINDS = {shape: kind for kind, shape in SHAPES.items()}


def every(s: Stage, shape: type[_Record]) -> list[_Record]:
    return [each for each in s.items(delegation.records(kind=_KINDS[shape])) if isinstance(each, shape)]


def execution(s: Stage, execution_id: str) -> Execution:
    found = [each for each in every(s, Execution) if each.id == execution_id]
    s.expect("an execution that was started is listed once", len(found), equals=1)
    return found[0]


def fields(record: Record, *, but: Collection[str] = ()) -> dict[str, Any]:
    """Without `updated_at`, which a server may move for as long as a worker lives."""
    return record.model_dump(exclude={"updated_at", *but})


def everything(s: Stage, *, but: Kind | None = None) -> dict[Kind, list[Record]]:
    return {kind: every(s, shape) for kind, shape in SHAPES.items() if kind is not but}
