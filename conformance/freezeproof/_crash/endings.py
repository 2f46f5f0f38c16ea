"""What a written promise makes of an ending."""

import json
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from freezeproof._crash.file import Promise


@dataclass(frozen=True)
class Breach:
    outcome: str
    """In a word or two."""
    expected: str
    seen: str


def wanted_by(promise: Promise) -> str:
    bounds = (("at least", promise.at_least), ("at most", promise.at_most))
    parts = [] if promise.equals is None else [_show(promise.equals)]
    return " and ".join([*parts, *(f"{words} {bound:g}" for words, bound in bounds if bound is not None)]) or "true"


def judge_value(promise: Promise, value: Any) -> Breach | None:
    value = _plain(value)
    holds = value is True
    if promise.compares:
        is_number = type(value) in (int, float)
        holds = (
            (promise.equals is None or value == promise.equals)
            and (promise.at_least is None or (is_number and value >= promise.at_least))
            and (promise.at_most is None or (is_number and value <= promise.at_most))
        )
    return (
        None
        if holds
        else Breach(f"broke {promise.name}", wanted_by(promise), f"{_show(value)}, not {wanted_by(promise)}")
    )


def _plain(value: Any) -> Any:
    """As TOML could say it."""
    if isinstance(value, list | dict):
        return [_plain(part) for part in value] if isinstance(value, list) else value
    if isinstance(value, Decimal):
        with suppress(ValueError, OverflowError):
            return int(value) if value == int(value) else float(value)
    return value if value is None or isinstance(value, bool | int | float) else str(value)


def _show(value: Any) -> str:
    return "nothing" if value is None else json.dumps(value, ensure_ascii=False)[:500]
