"""What can be told of a request without knowing its service."""

import hashlib
import json
import re
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl

from freezeproof_faults.messages import HttpRequest

Fields = frozenset[tuple[str, str]]
"""A request's values, each with its place in the request."""
PATH = "the path"
_READS = ("GET", "HEAD", "OPTIONS")
_ID = re.compile(r"(?<=/)(?=[^/]*[0-9])[^/]{12,}|(?<=/)[0-9a-f]{6,}(?![^/])(?<![a-f]{6})")
_TIME = re.compile(
    r"(?:[0-9]{4}-[0-9]{2}-[0-9]{2}[T ])?[0-9]{2}:[0-9]{2}:[0-9]{2}[0-9.:+Z]*|\b[0-9]{10,19}(?:\.[0-9]+)?"
)
_DIGIT = re.compile(r"[0-9]")
_YEAR_SECONDS = 365 * 24 * 3600


def operation_of(request: HttpRequest) -> str:
    """Its method and path, without the ids that may be new in each run."""
    return f"{request.method} {_ID.sub('*', request.path)[:200]}"


def is_write(request: HttpRequest) -> bool:
    return request.method not in _READS


def fields_of(request: HttpRequest) -> Fields:
    """Times are blanked, since two runs side by side may agree on one that a later run cannot have."""
    try:
        body = list(_leaves("", json.loads(request.body)))
    except (ValueError, RecursionError):
        text = request.body.decode(errors="replace")
        is_form = "urlencoded" in request.headers.get("content-type", "")
        body = (is_form and parse_qsl(text)) or [("body", text)]
    pairs = [(PATH, request.path), *parse_qsl(request.query), *body]
    return frozenset((place, _TIME.sub(_blanked, value)) for place, value in pairs)


def shape_of(fields: Fields) -> str:
    """What a heartbeat keeps from beat to beat, and a call for real work to the same path does not: its words."""
    words = sorted((place, "" if _DIGIT.search(value) else value) for place, value in fields if place != PATH)
    return hashlib.sha256(ascii(words).encode()).hexdigest()[:16]


def _leaves(place: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(f"{place}.{key}" if place else str(key), part)
    else:
        yield place or "body", json.dumps(value, ensure_ascii=False)


def _blanked(found: re.Match[str]) -> str:
    is_time = ":" in found[0] or abs(int(found[0][:10]) - time.time()) < _YEAR_SECONDS
    return "a time" if is_time else found[0]
