"""What another owner's refusal means for a step."""

from freezeproof_contracts.capability import operations as capability
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.problems import BACKLOG_FULL, LEASE_LOST, UNAUTHENTICATED, Refusal
from freezeproof_contracts.runtime.records import FailureClass, Premise
from freezeproof_contracts.security import operations as security
from freezeproof_reference.owners.runtime.turns import Setback, broken

_MOVED = {
    capability.CAPABILITY_DRIFT.code: [Premise.CAPABILITY_VERSION],
    capability.STALE_EVIDENCE.code: [Premise.DOCUMENT],
    capability.NO_ELIGIBLE_PROVIDER.code: [],
    effects.TOOL_DRIFT.code: [Premise.TOOL_VERSION],
    domain.VERSION_CONFLICT.code: [Premise.DOMAIN_VERSION],
    domain.BAD_CITATION.code: [],
    knowledge.NOT_READY.code: [],
}


def setback_for(refusal: Refusal) -> Setback:
    """Raises the refusal again if it settles nothing: the same attempt is then taken up later, with the same key."""
    code = refusal.problem.code
    if refusal.problem.status >= 500 or refusal.is_(BACKLOG_FULL, LEASE_LOST, UNAUTHENTICATED):
        raise refusal
    detail = f"it was refused as {code}"
    if code in _MOVED:
        return broken(detail, *_MOVED[code])
    if refusal.is_(security.NOT_AUTHORIZED, security.SUBJECT_WITHHELD, security.EGRESS_DENIED):
        return Setback(FailureClass.FORBIDDEN, detail)
    if refusal.is_(knowledge.STALE_READINESS, *security.AUTHORIZATION_REFUSALS):
        return Setback(FailureClass.PASSING_FAULT, detail)  # The next attempt asks for a new decision.
    return Setback(FailureClass.REFUSED, detail)
