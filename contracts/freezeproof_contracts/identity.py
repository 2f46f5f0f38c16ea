"""Who is calling: a bearer token, signed with the identity key of the backend's configuration."""

import time
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import jwt
from pydantic import BaseModel, ValidationError

from freezeproof_contracts.operations import Role
from freezeproof_contracts.problems import UNAUTHENTICATED
from freezeproof_contracts.values import Name
from freezeproof_contracts.wire import explain

AUDIENCE = "freezeproof"


class _Actor(BaseModel):
    sub: Name = ""


class _Claims(BaseModel):
    """A claim that may be left out may not be null."""

    tenant: Name
    sub: Name
    exp: float
    nbf: float = 0
    iat: float = 0
    roles: list[str] = []
    act: _Actor = _Actor()


@dataclass(frozen=True)
class Identity:
    """The claims of an HS256 JSON Web Token: `tenant`, `sub`, `roles` and, as in RFC 8693, `act.sub`."""

    tenant: str
    principal: str
    roles: frozenset[str] = frozenset()
    actor: str | None = None
    """In a service token, the owner that acts for the principal. Work outlives its caller's token."""

    def acted_for_by(self, module: str) -> "Identity":
        return Identity(self.tenant, self.principal, frozenset({Role.SERVICE}), module)

    def token(self, key: str, *, lifetime_seconds: int = 24 * 3600) -> str:
        return _signed(self, key, int(time.time()) + lifetime_seconds)

    @classmethod
    def from_header(cls, authorization: str, key: str) -> "Identity":
        """Verify an Authorization header. Expiry is judged by real time, never by the test clock."""
        scheme, _, token = authorization.partition(" ")
        if scheme.lower() != "bearer":
            raise UNAUTHENTICATED("send the header Authorization: Bearer <token>")
        try:
            claims = _verified(token, key, int(time.time()))
        except jwt.InvalidTokenError as error:
            raise UNAUTHENTICATED(str(error)) from None
        except ValidationError as error:
            raise UNAUTHENTICATED(f"the token's claims do not fit: {explain(error)}") from None
        return cls(
            claims["tenant"], claims["sub"], frozenset(claims.get("roles", ())), claims.get("act", {}).get("sub")
        )


@lru_cache(maxsize=256)
def _signed(identity: Identity, key: str, expiry: int) -> str:
    claims = {"aud": AUDIENCE, "tenant": identity.tenant, "sub": identity.principal, "roles": sorted(identity.roles)}
    actor = {"act": {"sub": identity.actor}} if identity.actor else {}
    return jwt.encode({**claims, **actor, "exp": expiry}, key, "HS256")


@lru_cache(maxsize=256)
def _verified(token: str, key: str, second: int) -> dict[str, Any]:
    """Expiry is in whole seconds, so an answer stands for the `second` in which it was given."""
    try:
        claims = jwt.decode(token, key, ["HS256"], audience=AUDIENCE, options={"require": ["exp", "sub", "tenant"]})
    except (TypeError, ValueError, OverflowError, RecursionError) as error:  # Such as a list where a time belongs.
        raise jwt.InvalidTokenError("the token is malformed") from error
    _Claims.model_validate(claims, strict=True)
    return claims
