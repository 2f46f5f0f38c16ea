"""What must be on record, and the receipts that say it is."""

from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security import requests
from freezeproof_contracts.security.records import AuditReceipt, AuditRequirement, Timing
from freezeproof_contracts.versions import V2
from freezeproof_contracts.world import audit
from freezeproof_reference.kit import Claim, Context, Handlers, Unit
from freezeproof_reference.owners.security import outside, rules, terms
from freezeproof_reference.owners.security.keys import key_columns, key_lock, key_of
from freezeproof_reference.owners.security.policies import current_epoch, policy_of
from freezeproof_reference.owners.security.store import AuditReceiptRow, RequirementRow

handles = Handlers()
REQUIREMENTS = key_of(RequirementRow)


@handles(security.require_audit)
def require_audit(ctx: Context, command: requests.RequireAudit) -> AuditRequirement:
    with ctx.write(key_lock(ctx, command)) as db:
        row = REQUIREMENTS.replayed(db, command, principal=ctx.principal) or db.add(new_requirement(ctx, db, command))
        return AuditRequirement.model_validate(row)


def new_requirement(ctx: Context, db: Unit, command: requests.RequireAudit) -> RequirementRow:
    epoch, asked = current_epoch(db), dict(command)
    if floor := policy_of(db, epoch).audit_floor:
        terms.require_facts(floor, command)
        asked |= terms.audit_terms(floor, command)
    due_at = db.now if asked["timing"] is Timing.MAY_FOLLOW else None
    return RequirementRow(**asked | key_columns(ctx, command), epoch=epoch.epoch, due_at=due_at)


@handles(security.commit_audit)
def commit_audit(ctx: Context, command: requests.RequirementRef) -> AuditReceipt:
    return AuditReceipt.model_validate(put_on_record(ctx, command.requirement_id))


def commit_later(ctx: Context, claim: Claim) -> None:
    """Tried until there is a receipt, whose commit also ends the work."""
    put_on_record(ctx, claim.id)


def put_on_record(ctx: Context, requirement_id: str) -> AuditReceiptRow:
    with ctx.read() as db:
        requirement = db.get(RequirementRow, requirement_id)
    if requirement.receipt:
        return requirement.receipt
    kept = append(ctx, requirement)
    rules.require_confirmed(requirement, kept)
    proof = proof_of(requirement, kept) if ctx.speaks(V2) else {}
    with ctx.write(requirement_id) as db:
        requirement = db.get(RequirementRow, requirement_id)
        requirement.due_at = None
        return requirement.receipt or db.add(
            AuditReceiptRow(
                requirement_id=requirement.id,
                audit_record_id=kept.record_id,
                action_hash=requirement.action_hash,
                epoch=requirement.epoch,
                location=kept.location,
                committed_at=kept.committed_at,
                **proof,
            )
        )


def proof_of(requirement: RequirementRow, kept: audit.Appended) -> dict[str, object]:
    rules.require_committed(kept)
    rules.require_whole(requirement, kept)
    return {"outcome": kept.outcome, "digest": kept.digest}


def append(ctx: Context, requirement: RequirementRow) -> audit.Appended:
    return outside.ask(
        ctx,
        audit.append(
            idempotency_key=requirement.id,
            tenant=ctx.tenant,
            principal=requirement.principal,
            action_hash=requirement.action_hash,
            epoch=requirement.epoch,
            facts=requirement.facts,
            durability=requirement.durability,
        ),
    )


@handles(security.verify_audit)
def verify_audit(ctx: Context, use: requests.VerifyAudit) -> AuditReceipt:
    with ctx.read() as db:
        receipt = rules.require_receipt_for(db.find(AuditReceiptRow, id=use.receipt_id), use)
        rules.require_receipt_of_epoch(receipt, current_epoch(db).epoch)
    return AuditReceipt.model_validate(receipt)


handles.read(security.audit_requirement, RequirementRow)
