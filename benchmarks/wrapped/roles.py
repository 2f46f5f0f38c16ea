"""A missing role, or an unsound token, is refused."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import jwt
from jwt.types import Options
from starlette.datastructures import Headers

from benchmarks.wrapped.calls import Call, Reply
from benchmarks.wrapped.document import Operation
from benchmarks.wrapped.fault import Fault, fault, some
from benchmarks.wrapped.reference import Reference
from freezeproof_contracts.identity import AUDIENCE, Identity

_fault = partial(fault, "roles")
_STRICT: Options = {"verify_exp": True, "verify_aud": True, "verify_nbf": True, "require": ["exp", "sub", "tenant"]}
# The contracts do not say that a token with no expiry is refused, so accepting one is no fault.
_LAXITIES: dict[str, Options] = {
    "accepts-expired": {"verify_exp": False},
    "accepts-any-audience": {"verify_aud": False},
    "accepts-any-signature": {"verify_signature": False},
}


def faults(operation: Operation) -> Iterator[Fault]:
    if operation.role:
        yield _fault(operation, "needs-no-role", partial(_grants, role=operation.role, to_holders_of=0))
        yield _fault(operation, "takes-any-role", partial(_grants, role=operation.role, to_holders_of=1))
    for kind in some(_LAXITIES, 1, operation.id):
        yield _fault(operation, kind, partial(_accepts, laxity=_LAXITIES[kind]))


async def _grants(reference: Reference, call: Call, role: str, to_holders_of: int) -> Reply:
    if call.identity and len(call.identity.roles) >= to_holders_of:
        return await reference.ask_as(replace(call.identity, roles=call.identity.roles | {role}), call)
    return await reference.ask(call)


async def _accepts(reference: Reference, call: Call, laxity: Options) -> Reply:
    if call.identity:
        return await reference.ask(call)
    token = Headers(scope=call.scope).get("authorization", "").removeprefix("Bearer ")
    try:
        claims = jwt.decode(token, reference.identity_key, ["HS256"], _STRICT | laxity, audience=AUDIENCE)
        identity = Identity(claims["tenant"], claims["sub"], frozenset(claims.get("roles", ())))
        call = call.signed(identity.token(reference.identity_key))
    except (jwt.InvalidTokenError, TypeError, ValueError):
        pass  # Unsound in some other way as well.
    return await reference.ask(call)
