"""How a stored decision stands now: time and the epoch may have ended it since it was written."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

from freezeproof_contracts.security.records import (
    ApprovalDecision,
    ApprovalState,
    AuthorizationDecision,
    AuthorizationState,
    InvalidationReason,
    LeaseState,
    SecretLease,
)
from freezeproof_reference.kit import Unit
from freezeproof_reference.owners.security.store import ApprovalRow, AuthorizationRow, EpochRow, LeaseRow

_EPOCHS = "the epochs that follow those of a page"


def each_of(now: Callable[[Unit, Any], Any]) -> Callable[[Unit, Sequence[Any]], list[Any]]:
    """Shows a page by `now`, with one statement for the ends of all its epochs."""

    def show(db: Unit, records: Sequence[Any]) -> list[Any]:
        following = db.all(EpochRow, EpochRow.epoch.in_({each.epoch + 1 for each in records}))
        db.session.info[_EPOCHS] = {row.epoch: row for row in following}
        return [now(db, each) for each in records]

    return show


def epoch_ended_at(db: Unit, epoch: int) -> datetime | None:
    fetched = db.session.info.get(_EPOCHS)
    following = db.find(EpochRow, epoch=epoch + 1) if fetched is None else fetched.get(epoch + 1)
    return following.created_at if following else None


def standing(db: Unit, epoch: int, expires_at: datetime) -> AuthorizationState:
    """Allowed, or whichever of its two ends came first."""
    if ended_at := epoch_ended_at(db, epoch):
        return AuthorizationState.SUPERSEDED if ended_at < expires_at else AuthorizationState.EXPIRED
    return AuthorizationState.EXPIRED if has_expired(db, expires_at) else AuthorizationState.ALLOWED


def has_expired(db: Unit, expires_at: datetime) -> bool:
    return expires_at <= db.now


def authorization_now(db: Unit, stored: AuthorizationRow | AuthorizationDecision) -> AuthorizationDecision:
    decision = AuthorizationDecision.model_validate(stored)
    if decision.state is not AuthorizationState.ALLOWED:
        return decision
    return decision.model_copy(update={"state": standing(db, decision.epoch, decision.expires_at)})


def approval_now(db: Unit, stored: ApprovalRow | ApprovalDecision) -> ApprovalDecision:
    approval = ApprovalDecision.model_validate(stored)
    if approval.state is ApprovalState.GRANTED and approval.expires_at:
        match standing(db, approval.epoch, approval.expires_at):
            case AuthorizationState.EXPIRED:
                return approval.model_copy(update={"state": ApprovalState.EXPIRED})
            case AuthorizationState.SUPERSEDED:
                why = InvalidationReason.EPOCH_ROSE if approval.decided_at else None  # One of 1.0 reads as it did.
                return approval.model_copy(update={"state": ApprovalState.INVALIDATED, "invalidation_reason": why})
    return approval


def lease_now(db: Unit, stored: LeaseRow | SecretLease) -> SecretLease:
    lease = SecretLease.model_validate(stored)
    if lease.state is not LeaseState.REVOKED:
        match standing(db, lease.epoch, lease.expires_at):
            case AuthorizationState.EXPIRED:
                return lease.model_copy(update={"state": LeaseState.EXPIRED})
            case AuthorizationState.SUPERSEDED:
                revocation = {"revoked_at": epoch_ended_at(db, lease.epoch), "revocation_reason": "the epoch rose"}
                return lease.model_copy(update={"state": LeaseState.REVOKED, **revocation})
    return lease
