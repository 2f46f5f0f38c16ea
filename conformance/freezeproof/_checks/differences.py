"""Values as a reader of any language knows them, and where two of them differ."""

import dataclasses
import json
import unicodedata
from collections.abc import Iterator, Mapping
from datetime import datetime
from decimal import Decimal
from enum import Enum
from itertools import islice
from typing import Any

from pydantic import BaseModel

from freezeproof._evidence.runs import ABSENT, Difference
from freezeproof._text import printable, shared_start

_MOST_DIFFERENCES = 20
_LONGEST, _LEAD = 300, 40
_NOTHING = object()


def show(value: object, limit: int = 1500) -> str:
    text = _json(_plain(value))
    return text if len(text) <= limit else f"{text[:limit]}…"


def differing_parts(wanted: object, seen: object) -> tuple[object, object]:
    """Of two records, or two mappings, only the fields that differ."""
    if isinstance(wanted, BaseModel) and type(seen) is type(wanted):
        wanted, seen = vars(wanted), vars(seen)
    if isinstance(wanted, dict) and isinstance(seen, dict):
        keys = [key for key in {**wanted, **seen} if wanted.get(key, _NOTHING) != seen.get(key, _NOTHING)]
        return {k: wanted[k] for k in keys if k in wanted}, {k: seen[k] for k in keys if k in seen}
    return wanted, seen


def differences(wanted: object, seen: object) -> tuple[Difference, ...]:
    return tuple(islice(_walk("", _plain(wanted), _plain(seen)), _MOST_DIFFERENCES))


def _walk(path: str, wanted: Any, seen: Any) -> Iterator[Difference]:
    if isinstance(wanted, dict) and isinstance(seen, dict):
        for key in {**wanted, **seen}:
            yield from _walk(f"{path}.{key}" if path else key, wanted.get(key, _NOTHING), seen.get(key, _NOTHING))
    elif isinstance(wanted, list) and isinstance(seen, list):
        for place in range(max(len(wanted), len(seen))):
            one, other = (each[place] if place < len(each) else _NOTHING for each in (wanted, seen))
            yield from _walk(f"{path}[{place}]", one, other)
    elif wanted != seen:
        yield _difference(path, wanted, seen)


def _difference(path: str, wanted: object, seen: object) -> Difference:
    """Texts that look alike are spelled out, and long ones are cut so that the difference stays in sight."""
    alike = len({unicodedata.normalize("NFKC", str(each)) for each in (wanted, seen)}) == 1
    texts = [ABSENT if each is _NOTHING else _json(each, spelled_out=alike) for each in (wanted, seen)]
    start = max(0, shared_start(*texts) - _LEAD) if max(map(len, texts)) > _LONGEST else 0
    one, other = ("…" * bool(start) + t[start : start + _LONGEST] + "…" * (len(t) > start + _LONGEST) for t in texts)
    return Difference(field=printable(path), expected=one, seen=other)


def _json(value: object, *, spelled_out: bool = False) -> str:
    return printable(json.dumps(value, ensure_ascii=spelled_out, default=str))


def _plain(value: object) -> object:
    match value:
        case Enum():
            return _plain(value.value)
        case datetime():
            return value.isoformat().replace("+00:00", "Z")
        case Decimal():
            return f"{value:f}"
        case BaseModel():
            return _plain(vars(value))
        case Mapping():
            return {key if type(key) is str else _key(key): _plain(part) for key, part in value.items()}
        case set() | frozenset():
            return sorted(map(_plain, value), key=repr)
        case tuple() if names := getattr(value, "_fields", None):
            return _plain(dict(zip(names, value, strict=True)))
        case list() | tuple():
            return [_plain(part) for part in value]
        case _ if dataclasses.is_dataclass(value) and not isinstance(value, type):
            return {each.name: _plain(getattr(value, each.name)) for each in dataclasses.fields(value)}
    return value


def _key(key: object) -> str:
    plain = _plain(key)
    return plain if isinstance(plain, str) else _json(plain)
