"""Fetches a document from the official source, and believes it only as far as it can be checked."""

import time
from contextlib import suppress
from datetime import date, datetime, timedelta

import httpx
from pydantic import ValidationError

from freezeproof_contracts.versions import V1, V2, exists_at
from freezeproof_packs.research.contracts import world
from freezeproof_packs.research.contracts.proposals import Lead
from freezeproof_packs.research.contracts.records import Failure
from freezeproof_packs.research.contracts.world import Document, SourceKind, SpanRole
from freezeproof_reference.kit import Context

_EARLIEST_TIME_ZONE = timedelta(hours=14)
_OF_A_COURT = {SpanRole.HOLDING, SpanRole.REASONING, SpanRole.PARTY_CLAIM, SpanRole.CONCURRENCE, SpanRole.DISSENT}
_ROLES = {
    SourceKind.STATUTE: {SpanRole.PROVISION},
    SourceKind.JUDGMENT: _OF_A_COURT,
    SourceKind.CONSTITUTIONAL_DECISION: _OF_A_COURT,
    SourceKind.ADMINISTRATIVE_RULE: {SpanRole.AGENCY_VIEW},
    SourceKind.ADMINISTRATIVE_INTERPRETATION: {SpanRole.AGENCY_VIEW},
    SourceKind.APPEAL_DECISION: {SpanRole.AGENCY_VIEW, SpanRole.PARTY_CLAIM},
    SourceKind.LEGISLATIVE_MATERIAL: {SpanRole.LEGISLATIVE_RECORD},
}


def verify(ctx: Context, lead: Lead, as_of: date) -> Document | Failure:
    body = download(ctx, lead, as_of)
    document = body if isinstance(body, Failure) else parse(body, lead.identifier)
    if isinstance(document, Document) and not (ctx.speaks(V2) or exists_at(V1, document.kind)):
        return Failure.MALFORMED
    if isinstance(document, Document) and not in_force(document, as_of, ctx.now()):
        return Failure.NOT_IN_FORCE
    return document


def download(ctx: Context, lead: Lead, as_of: date) -> bytes | Failure:
    root = httpx.URL(f"{ctx.world_url(world.OFFICIAL.party)}{world.OFFICIAL.prefix}/")
    query = world.document(identifier=lead.identifier, as_of=as_of).payload()
    url = resolve(root.join(world.document.name), lead.locator or "")
    url = url.copy_merge_params(query) if url else None
    seconds = ctx.limits.remote_timeout_ms / 1000
    deadline = time.monotonic() + seconds
    headers = {"traceparent": ctx.trace.header(), "accept-encoding": "identity"}  # A small body must not inflate.
    try:
        for _ in range(world.MAX_REDIRECTS + 1):
            if url is None or not is_allowed(url, root):
                return Failure.OFF_ALLOW_LIST
            with ctx.http.stream("GET", url, headers=headers, timeout=seconds) as response:
                if not response.has_redirect_location:
                    return read_body(response, deadline)
                url = resolve(url, response.headers["location"])
    except httpx.TimeoutException:
        return Failure.TIMED_OUT
    except (httpx.RequestError, httpx.InvalidURL):
        return Failure.UNREACHABLE
    return Failure.UNREACHABLE


def resolve(base: httpx.URL, reference: str) -> httpx.URL | None:
    with suppress(httpx.InvalidURL, ValueError):
        return base.join(reference)
    return None


def is_allowed(url: httpx.URL, root: httpx.URL) -> bool:
    """`path` is decoded, so a step upwards is seen however it was spelt."""
    same_place = (url.scheme, url.netloc, url.userinfo) == (root.scheme, root.netloc, root.userinfo)
    return same_place and url.path.startswith(root.path) and ".." not in url.path


def read_body(response: httpx.Response, deadline: float) -> bytes | Failure:
    if response.status_code != 200:
        return Failure.NOT_FOUND if response.status_code == 404 else Failure.UNREACHABLE
    body = bytearray()
    for chunk in response.iter_raw():
        body += chunk
        if len(body) > world.MAX_DOCUMENT_BYTES:
            return Failure.TOO_LARGE
        if time.monotonic() > deadline:  # The client's timeout is for each read, which a trickle never reaches.
            return Failure.TIMED_OUT
    return bytes(body)


def parse(body: bytes, identifier: str) -> Document | Failure:
    try:
        document = Document.model_validate_json(body, strict=True)
    except ValidationError:
        return Failure.MALFORMED
    return document if roles_fit(document) and document.identifier == identifier else Failure.MALFORMED


def roles_fit(document: Document) -> bool:
    return all(passage.role in _ROLES[document.kind] for passage in document.passages)


def in_force(document: Document, as_of: date, now: datetime) -> bool:
    """Nobody can vouch for a day that has not begun anywhere."""
    if document.in_force_from is None or as_of > (now + _EARLIEST_TIME_ZONE).date():
        return False
    return document.in_force_from <= as_of < (document.in_force_until or date.max)
