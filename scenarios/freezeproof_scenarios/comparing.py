"""An assertion on the named fields of a record."""

from typing import Any

from freezeproof.checks import Stage
from freezeproof_contracts.values import Shape


def expect_fields(s: Stage, words: str, record: Shape, /, **fields: Any) -> None:
    s.expect(words, {name: getattr(record, name) for name in fields}, equals=fields)


def fields_of(record: Shape, *names: str) -> dict[str, Any]:
    return {name: getattr(record, name) for name in names}
