"""What careless code does to awkward values. Each leaves a plain value as it is."""

import html
import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from decimal import ROUND_DOWN, Context, Decimal
from typing import Any

from benchmarks.wrapped.document import Schema

Mangling = Callable[[Any], Any]
_ANY_TEXT = r"^[^\x00]*$"
_SINGLE_PRECISION = Context(prec=7, rounding=ROUND_DOWN)


def manglings(schema: Schema) -> dict[str, Mangling]:
    """Those that change some value which the schema admits."""
    members = schema.get("additionalProperties")
    if schema.get("type") == "object":
        free = members is True or (isinstance(members, dict) and members.get("$ref", "").endswith("JsonValue"))
        return _of_text(None) if free or (isinstance(members, dict) and members.get("pattern") == _ANY_TEXT) else {}
    if schema.get("pattern") == _ANY_TEXT:
        return _of_text(schema.get("maxLength"))
    if schema.get("format") == "date-time":
        return {"loses-offset": _throughout(_without_offset, str)}
    decimal = r"(\.[0-9]" in schema.get("pattern", "")
    if decimal or schema.get("type") == "number" or (schema.get("type") == "integer" and schema["maximum"] > 10**7):
        return {"loses-digits": _throughout(_rounded, str, int, float)}
    return {}


def _of_text(longest: int | None) -> dict[str, Mangling]:
    width = 191 if longest and longest < 65535 else 65535  # Common widths of an indexed column, and of a text one.
    changes: dict[str, Mangling] = {
        "escapes-markup": lambda text: html.escape(text, quote=False),
        "normalises": lambda text: unicodedata.normalize("NFC", text),
        "strips": str.strip,
        "loses-astral": lambda text: re.sub("[\U00010000-\U0010ffff]", "\ufffd", text),
        "loses-delimiters": lambda text: re.sub(r'[|,;"\\\t]', " ", text),
        "truncates": lambda text: text[:width],
    }
    return {kind: _throughout(change, str) for kind, change in changes.items()}


def _throughout(change: Mangling, *types: type) -> Mangling:
    def mangle(value: Any) -> Any:
        if isinstance(value, list):
            return [mangle(each) for each in value]
        if isinstance(value, dict):
            return {name: mangle(each) for name, each in value.items()}
        with suppress(ValueError, ArithmeticError):  # What does not fit the schema is the reference's to refuse.
            return change(value) if type(value) in types else value
        return value

    return mangle


def _without_offset(text: str) -> str:
    time = datetime.fromisoformat(text)
    return time.replace(tzinfo=UTC).isoformat() if time.utcoffset() else text


def _rounded(value: str | float) -> Any:
    rounded = _SINGLE_PRECISION.create_decimal(str(value))
    return value if rounded == Decimal(str(value)) else type(value)(f"{rounded:f}")
