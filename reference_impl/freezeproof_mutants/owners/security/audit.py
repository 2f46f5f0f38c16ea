"""Mistakes in audit receipts."""

import logging
from typing import Any

from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.security import requests
from freezeproof_contracts.security.records import (
    AUDIT_RECORD_HASH,
    AuditOutcome,
    Timing,
)
from freezeproof_contracts.world import audit as audit_store
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context
from freezeproof_reference.owners.security import (
    audit,
    rules,
)
from freezeproof_reference.owners.security.store import (
    RequirementRow,
)


@mutant(
    "security.audit-matches-action/other-action-refused",
    replaces=rules.require_receipt_for,
    violates="it is refused for another action hash",
)
def any_receipt_will_do(original: Original, receipt: Any, use: requests.VerifyAudit) -> Any:
    """It is enough that the receipt exists."""
    return receipt or original(receipt, use)


@mutant(
    "security.audit-matches-action/other-epoch-refused",
    replaces=rules.require_receipt_of_epoch,
    violates="it is refused in another epoch",
)
def receipt_outlives_its_epoch(original: Original, *args: Any) -> None:
    """A receipt's epoch is not compared."""


def _local_record(ctx: Context, requirement: RequirementRow) -> audit_store.Appended:
    return audit_store.Appended(
        record_id=requirement.id,
        action_hash=requirement.action_hash,
        location="trace",
        committed_at=ctx.now(),
        outcome=AuditOutcome.COMMITTED,
        digest=AUDIT_RECORD_HASH.of(vars(requirement)),
    )


@mutant(
    "security.audit-write-fails/no-receipt",
    "security.audit-write-fails/no-effect",
    "security.audit-write-fails/trace-is-no-record",
    replaces=audit.append,
    violates="with no answer from the audit store, a commit is refused",
)
def trace_stands_in_for_audit(original: Original, ctx: Context, requirement: RequirementRow) -> Any:
    """When the audit store is down, the trace is taken as the record."""
    try:
        return original(ctx, requirement)
    except Refusal:
        return _local_record(ctx, requirement)


@mutant(
    "security.audit-write-fails/no-receipt",
    replaces=audit.append,
    violates="neither path gives a receipt",
    report="https://github.com/astrid-runtime/astrid/issues/466",
)
def background_audit_only_warns(original: Original, ctx: Context, requirement: RequirementRow) -> Any:
    """One of the two paths logs a warning when the audit store is down, and carries on."""
    try:
        return original(ctx, requirement)
    except Refusal:
        if requirement.timing is Timing.BEFORE_EFFECT:
            raise
        logging.getLogger(__name__).warning("the audit record was not written")
        return _local_record(ctx, requirement)
