"""Mistakes that a well-behaved client never meets."""

from typing import Any

from fastapi import Response
from pydantic import ValidationError
from sqlalchemy.exc import NoResultFound

from freezeproof_contracts import wire
from freezeproof_contracts.operations import AnyOperation
from freezeproof_contracts.problems import INVALID_REQUEST, Refusal
from freezeproof_contracts.values import PageQuery, Request
from freezeproof_mutants import Original, mutant
from freezeproof_reference import _http
from freezeproof_reference.kit.store import Unit


@mutant("system.protocol/no-5xx", replaces=Unit.page, violates="no reply is a 5xx", raises=NoResultFound)
def cursor_is_taken_on_trust(
    original: Original, db: Unit, table: Any, shape: Any, query: PageQuery, *where: Any
) -> Any:
    """A list assumes that every cursor is one of its own, so any other is an unhandled error."""
    if query.cursor:
        db.session.scalars(db.select(table, id=query.cursor)).one()
    return original(db, table, shape, query, *where)


@mutant(
    "system.protocol/fits-contract",
    replaces=_http._problem,
    violates="every reply fits the contract",
    malformed="the code invalid_request goes with the status 400",
)
def validation_errors_keep_the_frameworks_status(original: Original, refusal: Refusal) -> Response:
    """Input that fails validation gets the web framework's 422, where the contract says 400."""
    response: Response = original(refusal)
    if refusal.is_(INVALID_REQUEST):
        response.status_code = 422
    return response


@mutant(
    "system.protocol/malformed-refused",
    replaces=wire.read_request,
    violates="malformed input is refused with a problem document",
)
def bodies_are_read_leniently(original: Original, operation: AnyOperation, query: str, body: bytes) -> Request:
    """The validator keeps its defaults: unknown fields are dropped, and a value of the wrong type is converted."""
    if not operation.writes:
        request: Request = original(operation, query, body)
        return request
    try:
        return operation.request.model_validate_json(body, extra="ignore")
    except ValidationError as error:
        raise INVALID_REQUEST(wire.explain(error)) from None
