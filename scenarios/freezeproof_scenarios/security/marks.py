"""Finds a marked value, plain or encoded, in bytes."""

import base64
from collections.abc import Iterator, Mapping
from urllib.parse import quote, quote_plus

ENCODINGS = "plain, escaped, percent-encoded, UTF-16, hex and Base64"


def places_with(mark: str, places: Mapping[str, bytes]) -> list[str]:
    """The places that hold the mark in any of `ENCODINGS`, in upper or lower case."""
    forms = {form.lower() for form in _forms(mark)}
    lowered = ((name, data.lower()) for name, data in places.items())
    return [name for name, data in lowered if any(form in data for form in forms)]


def _forms(mark: str) -> Iterator[bytes]:
    raw = mark.encode()
    yield from (raw, mark.encode("unicode_escape"), mark.encode("utf-16-le")[:-1])
    yield from (text.encode() for text in (quote(mark), quote(mark, safe=""), quote_plus(mark), raw.hex()))
    # Base64 spells the same bytes in three ways, by where they begin. Only whole groups of three are free of context.
    for skipped in range(3):
        whole = raw[skipped : skipped + (len(raw) - skipped) // 3 * 3]
        yield from (base64.b64encode(whole), base64.urlsafe_b64encode(whole))
