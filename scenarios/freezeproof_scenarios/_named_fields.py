"""Comparing part of a record, so that a failure names the field."""

from typing import Any

from freezeproof.checks import Stage


def fields_of(record: object, *names: str) -> dict[str, Any]:
    return {name: getattr(record, name) for name in names}


def expect_fields(s: Stage, text: str, record: object, /, **wanted: object) -> None:
    """The record may be None, which has none of the fields."""
    s.expect(text, record and fields_of(record, *wanted), equals=wanted)
