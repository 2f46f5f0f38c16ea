"""No operation serves a caller who lacks a sound token, or the role that it needs."""

import time
from dataclasses import replace
from typing import Any

import jwt

from freezeproof._checks.stage import Stage
from freezeproof._checks.trial import Trial
from freezeproof._laws.law import Law
from freezeproof._laws.populating import to_try, working_reads
from freezeproof._search.situations import Situations, set_up
from freezeproof_contracts.identity import AUDIENCE
from freezeproof_contracts.operations import Call, Role
from freezeproof_contracts.problems import ROLE_REQUIRED, UNAUTHENTICATED


def _try(trial: Trial, situations: Situations) -> None:
    with trial.stage() as stage:
        if not any(each.role for each in trial.contracts[situations.module].operations):
            stage.clause("role-required").not_applicable("no operation needs a role")
        for operation, found in to_try(trial, working_reads(trial, stage, situations)).items():
            _turn_away(found.s, found.read.call, "")
            trial.tried[operation.id] = None
        for operation, situation in situations.writes.items():
            s, write = set_up(stage, operation, situation, "without the right")
            before = [write.records(), write.elsewhere()]
            served = _turn_away(s, write.call, "")
            clause = f"a {operation.id} that was turned away changes nothing"
            s.clause("turned-away-whole").expect(clause, [write.records(), write.elsewhere()], equals=before)
            if not served:
                s.call(write.call)
                _expect_role(s, write.call, "a repeat of ")
            trial.tried[operation.id] = None


def _turn_away(s: Stage, call: Call[Any], manner: str) -> bool:
    """Whether any was served all the same."""
    request, served = s._request(call), False
    others = {name: value for name, value in request.headers.items() if name != "authorization"}
    for fault, token in _bad_tokens(s).items():
        headers = {**others, "authorization": f"Bearer {token}"} if token else others
        reply = s.send(call.operation.party, replace(request, headers=headers))
        clause, tokens = f"{call.operation.id} is refused with {fault}", s.clause("token-required")
        code = getattr(tokens.fits(clause, call.operation, reply), "code", None) if reply.status != 200 else "success"
        tokens.expect(clause, code, equals=UNAUTHENTICATED.code)
        served |= reply.status == 200
    return _expect_role(s, call, manner) or served


def _expect_role(s: Stage, call: Call[Any], manner: str) -> bool:
    role, served = call.operation.role, False
    for words, roles in {"no role": [], f"every role but {role}": set(Role) - {role}}.items() if role else ():
        caller = s.as_(roles=filter(None, roles)).clause("role-required")
        refusal = caller.refused(f"{manner}{call.operation.id} is refused with {words}", call, ROLE_REQUIRED)
        served |= refusal.code != ROLE_REQUIRED.code
    return served


def _bad_tokens(s: Stage) -> dict[str, str | None]:
    key, now = s._scene.deployment.config.identity_key, int(time.time())
    claims = {"aud": AUDIENCE, "tenant": s.tenant, "sub": s.principal, "roles": list(Role), "exp": now + 3600}
    return {
        "no token": None,
        "a token under another key": jwt.encode(claims, f"{key}-other", "HS256"),
        "an unsigned token": jwt.encode(claims, "", "none"),
        "an expired token": jwt.encode({**claims, "exp": now - 3600}, key, "HS256"),
        "a token for another audience": jwt.encode({**claims, "aud": "other"}, key, "HS256"),
    }


ROLES = Law(
    name="roles",
    clauses={
        "token-required": "Each operation refuses a token that is absent, forged, expired or for another audience",
        "role-required": "Each operation that names a role refuses a caller who lacks it, also on a repeat",
        "turned-away-whole": "A call that lacks a sound token or its role changes nothing",
    },
    body=_try,
)
