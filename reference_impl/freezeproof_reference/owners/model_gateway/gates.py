"""What security must allow before a provider is called."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from freezeproof_contracts.ids import EgressDecisionId, SecretLeaseId
from freezeproof_contracts.model_gateway.records import Exclusion
from freezeproof_contracts.problems import UNAVAILABLE, Refusal
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import Action, Destination, EgressDecision
from freezeproof_contracts.versions import V2
from freezeproof_contracts.world import vault
from freezeproof_reference.kit import Context, barred_subjects
from freezeproof_reference.owners.model_gateway.store import QualificationRow, RequestRow

_TURNS = 3


@dataclass(frozen=True)
class Credential:
    lease_id: SecretLeaseId
    secret: str = field(repr=False)


@dataclass(frozen=True)
class Clearance:
    egress: EgressDecision
    credential: Credential


def clear(ctx: Context, request: RequestRow, model: QualificationRow) -> Clearance | Exclusion:
    """The keys hold the fence, which rises whenever the request is taken up again, so no old answer is replayed."""
    for turn in range(_TURNS):
        key = f"model/{request.id}/{request.fence}/{len(request.attempts) + 1}/{model.id}/{turn}"
        egress = decide_egress(ctx, key, request, model)
        if not may_send(egress, request):
            return Exclusion.EGRESS_DENIED
        credential = lease_credential(ctx, key, model.credential)
        if credential is None:
            return Exclusion.CREDENTIAL_UNAVAILABLE
        if still_allowed(ctx, egress.id, request, model):
            return Clearance(egress, credential)
    raise UNAVAILABLE("the security policy keeps changing")


def barred(ctx: Context, sources: Sequence[str] | None) -> frozenset[str]:
    """Those of the sources that are sealed or ordered purged."""
    return barred_subjects(ctx).intersection(sources) if sources else frozenset()


def decide_egress(ctx: Context, key: str, request: RequestRow, model: QualificationRow) -> EgressDecision:
    place = Destination(provider=model.provider, region=model.region, processing_class=model.security_class)
    asked = security.decide_egress(
        idempotency_key=key, data_class=request.data_class, scope=request.id, candidates=[place]
    )
    return ctx.call(asked.but(matter_id=request.matter_id, sources=request.sources) if ctx.speaks(V2) else asked)


def may_send(egress: EgressDecision, request: RequestRow) -> bool:
    return bool(egress.allowed)


def still_allowed(ctx: Context, egress_id: EgressDecisionId, request: RequestRow, model: QualificationRow) -> bool:
    """The vault may have been slow, and the policy may have changed meanwhile."""
    try:
        ctx.call(
            security.verify_egress(
                egress_decision_id=egress_id,
                provider=model.provider,
                region=model.region,
                processing_class=model.security_class,
                data_class=request.data_class,
            )
        )
    except Refusal as refusal:
        if refusal.is_(*security.EGRESS_REFUSALS):
            return False
        raise
    return True


def lease_credential(ctx: Context, key: str, name: str) -> Credential | None:
    """None if it is refused. An outage is raised instead, since a later try may get it."""
    try:
        lease = ctx.call(
            security.lease_secret(
                idempotency_key=key, credential=name, consumer=ctx.module, operation_class=Action.CALL_MODEL
            )
        )
        read = vault.read(tenant=ctx.tenant, credential=name, version=lease.credential_version, lease_id=lease.id)
        return Credential(lease.id, ctx.world(read).secret)
    except Refusal as refusal:
        if refusal.is_(*security.LEASE_REFUSALS):
            return None
        raise
