"""What knowledge asks of the domain and of security. No answer is kept for a later call."""

import uuid
from collections.abc import Collection
from dataclasses import dataclass

from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.records import Kind
from freezeproof_contracts.ids import AuthorizationId, MatterId, VersionId
from freezeproof_contracts.knowledge.records import Reason
from freezeproof_contracts.problems import NOT_FOUND, Refusal
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import Action, AuthorizationDecision, LifecycleDecision, Outcome
from freezeproof_contracts.versions import V2
from freezeproof_reference.kit import Context, require_reader
from freezeproof_reference.owners.knowledge import projections, rules


@dataclass(frozen=True)
class Access:
    """What the principal may read of some documents, as of now."""

    authorization_ids: list[AuthorizationId]
    epoch: int
    barred: dict[VersionId, Reason]
    withheld: Collection[str] = ()
    """All of the tenant's that nobody may recall."""


def documents_of(ctx: Context, matter_id: MatterId) -> rules.Documents:
    return {each.id: each for each in ctx.items(domain.versions(matter_id=matter_id, kind=Kind.DOCUMENT))}


def withheld(ctx: Context) -> set[str]:
    """What security keeps from recall, and what was erased here."""
    decisions = ctx.items(security.barred() if ctx.speaks(V2) else security.withheld())
    with ctx.read() as db:
        return {decision.subject for decision in decisions} | projections.erased(db)


def is_withheld(ctx: Context, document: VersionId) -> bool:
    if ctx.speaks(V2) and ctx.call(security.barred(subject=document)).items:
        return True
    with ctx.read() as db:
        return projections.is_erased(db, document)


def may_read(ctx: Context, matter_id: MatterId, document: VersionId) -> bool:
    try:
        require_reader(ctx, matter_id, document)
    except Refusal as refusal:
        if not refusal.is_(security.NOT_AUTHORIZED):
            raise
        return False
    return True


def lifecycles_of(ctx: Context, documents: list[VersionId]) -> list[LifecycleDecision]:
    """The decisions in force, for those that have one."""
    found = []
    for document in documents:
        try:
            found.append(ctx.call(security.lifecycle(subject=document)).decision)
        except Refusal as refusal:
            if not refusal.is_(NOT_FOUND):
                raise
    return found


def epoch(ctx: Context) -> int:
    return ctx.call(security.epoch()).epoch


def authorize_read(ctx: Context, matter_id: MatterId, document: VersionId, purpose: str) -> AuthorizationDecision:
    """The key is new each time, since a repeated one would bring back the answer from before a revocation."""
    return ctx.call(
        security.authorize(
            idempotency_key=uuid.uuid4().hex,
            action=Action.READ,
            resource=document,
            matter_id=matter_id,
            purpose=purpose,
        )
    )


def access_to(ctx: Context, matter_id: MatterId, documents: list[VersionId], purpose: str) -> Access:
    decisions = {id: authorize_read(ctx, matter_id, id, purpose) for id in documents}
    not_to_recall = withheld(ctx)
    barred = {id: Reason.NO_RECALL for id in documents if id in not_to_recall}
    barred |= {id: Reason.FORBIDDEN for id, decision in decisions.items() if decision.outcome is not Outcome.ALLOW}
    # If the epoch rose between two of them, the answer is only as fresh as the oldest.
    oldest = min(each.epoch for each in decisions.values()) if decisions else epoch(ctx)
    return Access([each.id for each in decisions.values()], oldest, barred, not_to_recall)


def reason_unreadable(id: VersionId, access: Access, current: set[VersionId]) -> Reason | None:
    return access.barred.get(id) or (None if id in current else Reason.NOT_CURRENT)
