"""Awkward values for a place in a request, each with a plain one that shows where such a value comes back."""

import operator
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal, InvalidOperation
from typing import Any, get_origin

from freezeproof._laws.fields import Place, changed, limits
from freezeproof_contracts.operations import Call
from freezeproof_contracts.values import MAX_INTEGER

DELIMITERS = ":|,/ \n-_.;"
_KINDS = {
    "markup": "<b>&amp;\"'\\ %s%2F{x}$1?#=+*",
    "combining marks": "\u00e9 e\u0301 \ufb01 \u0130\u00df",
    "astral characters": "通\U0001f4cc\U00020000",
    "delimiters": f"{DELIMITERS}\t\r\n\u2028\u200b\x1f",
}
_SHORT = 500
_JSON = {
    "text": "".join(_KINDS.values()),
    "numbers": [MAX_INTEGER, -MAX_INTEGER, 0.1 + 0.2, 1e-7, 1.0, 0],
    "empty": [None, "", [], {}, False],
    "\U0001f4cc": "UTF-16 sorts this key first",
    "\ufb33": "and UTF-8 this one",
    "a.b": {"10": 1, "9": 2},
}
_KATHMANDU = timezone(timedelta(hours=5, minutes=45))


@dataclass(frozen=True)
class Awkward:
    kind: str
    value: Any
    plain: Any
    sent: Callable[[Any], Any] = lambda value: value
    """What stands in the place, given either value."""
    mark: str | None = None
    """Text by which a copy is known even if it was changed. With none, a copy is known by the name of its field."""
    parts: tuple["Awkward", ...] = ()
    """To try one by one if the whole is refused."""
    same: Callable[[Any, Any], bool] = operator.eq


def awkward_values(call: Call[Any], place: Place, mark: str, *, longest: int) -> Iterator[Awkward]:
    """`mark` is a plain word that nothing else holds. No text is made longer than `longest`."""
    if get_origin(place.kind) is dict:
        own = place.value or {}
        yield Awkward("awkward JSON", _JSON, "plain", lambda value: {**own, mark: value}, mark)
        yield Awkward(
            "an awkward entry", _text(mark, _JSON["text"]), f"{mark}.", lambda value: {**own, "entry": value}, mark
        )
        yield Awkward(
            "a long entry", _text(mark, "x" * longest), f"{mark}.", lambda value: {**own, "entry": value}, mark
        )
    elif place.kind is str or place.element is str or (place.id_type and not place.value):  # An id may be a label.
        wrap: Callable[[Any], Any] = (lambda value: [value]) if place.element else (lambda value: value)
        if changed(call, {place.path: wrap(f"{mark}.")}):
            most = limits(call, place.path, wrap("x" * 1_000_001)).get("max_length", longest)
            yield from _texts(mark, min(most, max(longest, _SHORT)), wrap)
        elif changed(call, {place.path: wrap("0.5")}):
            whole, part = (_most_digits(call, place, form) for form in ("{}", "0.{}"))
            for amount in (f"{'9' * whole}.{'9' * part}", f"0.{'1':0>{part}}"):
                yield Awkward(f"the amount {amount}", amount, "37", wrap, same=_same_amount)
    elif place.kind is int:
        most = limits(call, place.path, MAX_INTEGER).get("le", MAX_INTEGER)
        numbers = (most, most - 1, 0) if most % 10**7 == 0 else (most, 0)  # A round one would hide lost digits.
        yield from (Awkward(f"the number {each}", each, min(37, most - 1)) for each in numbers if each != place.value)
    elif place.kind is float:
        yield from (Awkward(f"the number {each}", each, 0.375) for each in (0.1 + 0.2, 0.0))
    elif place.kind is datetime:
        moment = datetime(2091, 1, 1, 0, 7, 9, 123000, _KATHMANDU)
        yield Awkward("a time with an offset", moment, datetime(2092, 2, 3, tzinfo=UTC))


def _most_digits(call: Call[Any], place: Place, form: str) -> int:
    amounts = ((count, form.format("9" * count)) for count in range(20, 1, -1))
    return next((count for count, each in amounts if changed(call, {place.path: [each] if place.element else each})), 1)


def _text(mark: str, middle: object) -> str:
    return f" {mark}Aa{middle}z "


def _texts(mark: str, most: int, wrap: Callable[[Any], Any]) -> Iterator[Awkward]:
    def of(kind: str, value: str, *parts: Awkward) -> Awkward:
        return Awkward(kind, value, f"{mark}.", wrap, mark, parts)

    def padded(middle: str, filler: str) -> str:
        return _text(mark, middle + (filler * most)[: max(0, most - len(_text(mark, middle)))])

    everything, parts = "".join(_KINDS.values()), [of(kind, f"{mark}{text}z") for kind, text in _KINDS.items()]
    yield of("awkward text", _text(mark, everything), *parts)  # With room to grow, as it does if it is escaped.
    if most <= _SHORT:
        longest = of("the longest text", f"{mark}{'x' * (most - len(mark))}")
        yield of("the longest awkward text", padded("", "\U0001f4cc"), longest)
    else:
        yield of("long text", padded("", "A long text, \U0001f4cc and more. "))


def near_twins(text: str) -> dict[str, str]:
    """Other texts, which careless code takes for this one."""
    twins = {
        "in another case": text.replace("Aa", "aA"),
        "in another normal form": unicodedata.normalize("NFC", text),
        "without its outer spaces": text.strip(),
        "with another end": "y".join(text.rsplit("z", 1)),
        "with spaces for its delimiters": text.translate(dict.fromkeys(map(ord, "|,;\t"), " ")),
        "with another astral character": text.replace("\U00020000", "\U00020001"),
    }
    return {how: twin for how, twin in twins.items() if twin != text}


def _same_amount(one: Any, other: Any) -> bool:
    try:
        return isinstance(one, str) and Decimal(one) == Decimal(other)
    except InvalidOperation:
        return False
