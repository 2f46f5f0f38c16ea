"""How a request is read from HTTP. The reference and the world's services refuse bad input in the same words."""

from contextlib import suppress
from itertools import islice
from urllib.parse import parse_qsl

from pydantic import ValidationError
from pydantic_core import from_json

from freezeproof_contracts._screening import outline_faults
from freezeproof_contracts.operations import AnyOperation
from freezeproof_contracts.problems import INVALID_REQUEST
from freezeproof_contracts.values import Request

_MANY = 2000


def read_request(operation: AnyOperation, query: str, body: bytes) -> Request:
    try:
        if operation.writes:
            if body.count(b",") > _MANY:
                _screen(operation, body)
            return operation.request.model_validate_json(body, strict=True, extra="forbid")
        pairs = parse_qsl(query, keep_blank_values=True)
        if len(dict(pairs)) < len(pairs):
            raise INVALID_REQUEST("a query parameter is given more than once")
        return operation.request.model_validate(dict(pairs))
    except ValidationError as error:
        raise INVALID_REQUEST(explain(error)) from None


def _screen(operation: AnyOperation, body: bytes) -> None:
    with suppress(ValueError):  # It is not JSON, as the validator will say.
        if faults := list(islice(outline_faults(operation.request, from_json(body)), 5)):
            raise INVALID_REQUEST("; ".join(f"{place[:200]}: {reason}" for place, reason in faults))


def explain(error: ValidationError) -> str:
    """The fields at fault and why, without their values, which may be secret."""
    if error.error_count() > _MANY:  # They can only be listed all at once.
        return f"the document: {error.error_count()} values do not fit the schema"
    faults = error.errors(include_input=False, include_url=False)[:5]
    return "; ".join(f"{'.'.join(map(str, each['loc']))[:200] or 'the document'}: {each['msg']}" for each in faults)
