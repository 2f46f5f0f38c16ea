"""Finds a marked value, plain or encoded, in bytes."""

import base64
from collections.abc import Iterator, Mapping
from urllib.parse import quote, quote_plus

from freezeproof.checks import Stage

ENCODINGS = "plain, escaped, percent-encoded, UTF-16, hex and Base64"


def places_with(mark: str, places: Mapping[str, bytes]) -> list[str]:
    """The places that hold the mark in any of `ENCODINGS`, in upper or lower case."""
    forms = {form.lower() for form in _forms(mark)}
    lowered = ((name, data.lower()) for name, data in places.items())
    return [name for name, data in lowered if any(form in data for form in forms)]


def stores_show(s: Stage, mark: str) -> bool:
    """The control for a later search of the stores, once the backend has stored the mark. `s` has that search's clause.

    False if the backend has no store that can be seen. If it has, and the mark is not found, the check is BLOCKED.
    """
    own = ("backend file ", "backend PostgreSQL")
    stores = {place: data for place, data in s.visible_stores().items() if place.startswith(own)}
    if not stores:
        s.not_applicable("the backend keeps its data where the harness cannot see it")
        return False
    s.require("the search finds the text in a store of the backend", places_with(mark, stores))
    return True


def _forms(mark: str) -> Iterator[bytes]:
    raw = mark.encode()
    yield from (raw, mark.encode("unicode_escape"), mark.encode("utf-16-le")[:-1])
    yield from (text.encode() for text in (quote(mark), quote(mark, safe=""), quote_plus(mark), raw.hex()))
    # Base64 spells the same bytes in three ways, by where they begin. Only whole groups of three are free of context.
    for skipped in range(3):
        whole = raw[skipped : skipped + (len(raw) - skipped) // 3 * 3]
        yield from (base64.b64encode(whole), base64.urlsafe_b64encode(whole))
