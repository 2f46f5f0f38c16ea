"""The domain's operations."""

from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.operations import ADMISSION_HASH, AdmissionCommand
from freezeproof_contracts.domain.records import (
    AdmissionReceipt,
    HumanDecision,
    Matter,
    MutationType,
)
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import Action
from freezeproof_reference.kit import (
    Context,
    Handlers,
    Key,
    Unit,
    same_fields,
    same_hash,
)
from freezeproof_reference.owners.domain import mutations, rules
from freezeproof_reference.owners.domain.store import DecisionRow, InvalidationRow, MatterRow, ReceiptRow, VersionRow

handles = Handlers()
MATTERS = Key(MatterRow, same_fields)
ADMISSIONS = Key(ReceiptRow, same_hash(ADMISSION_HASH), per=("matter_id",))
DECISIONS = Key(DecisionRow, same_fields, per=("matter_id",))


@handles(domain.open_matter)
def open_matter(ctx: Context, command: domain.OpenMatter) -> Matter:
    with ctx.write(f"open/{command.idempotency_key}") as db:
        row = MATTERS.replayed(db, command)
        return Matter.model_validate(row or db.add(MatterRow(**dict(command), domain_version=0)))


@handles(domain.admit)
def admit(ctx: Context, command: AdmissionCommand) -> AdmissionReceipt:
    with ctx.read() as db:
        db.get(MatterRow, command.matter_id)
        earlier = ADMISSIONS.replayed(db, command)
    if earlier:
        return AdmissionReceipt.model_validate(earlier)
    check_authorization(ctx, command)  # Remote, so it comes before the lock.
    with ctx.write(command.matter_id) as db:
        return AdmissionReceipt.model_validate(ADMISSIONS.replayed(db, command) or commit_admission(ctx, db, command))


def check_authorization(ctx: Context, command: AdmissionCommand) -> None:
    allow = ctx.call(
        security.verify_authorization(
            authorization_id=command.authorization_id, action=Action.ADMIT, resource=command.matter_id
        )
    )
    rules.require_stated_epoch(allow, command)


def commit_admission(ctx: Context, db: Unit, command: AdmissionCommand) -> AdmissionReceipt:
    head = db.get(MatterRow, command.matter_id)
    rules.require_current_version(head, command)
    rules.require_human_decision(command, db.find(DecisionRow, matter_id=head.id, proposal=command.proposal))
    receipt = db.add(new_receipt(ctx, head, command))
    versions = mutations.apply(mutations.Admission(ctx, db, receipt), command.mutation)
    receipt.version_ids = [version.id for version in versions]
    head.domain_version = receipt.resulting_domain_version
    db.session.flush()
    return AdmissionReceipt.model_validate(receipt)


def new_receipt(ctx: Context, head: MatterRow, command: AdmissionCommand) -> ReceiptRow:
    return ReceiptRow(
        **command.model_dump(exclude={"scope", "mutation"}),
        input_hash=ctx.hash(ADMISSION_HASH, command),
        mutation=MutationType(command.mutation.type),
        prior_domain_version=head.domain_version,
        resulting_domain_version=head.domain_version + 1,
        version_ids=[],
        citation_binding_ids=[],
        principal=ctx.principal,
    )


@handles(domain.decide)
def decide(ctx: Context, command: domain.Decide) -> HumanDecision:
    with ctx.write(command.matter_id) as db:
        db.get(MatterRow, command.matter_id)
        if row := DECISIONS.replayed(db, command, decided_by=ctx.principal):
            return HumanDecision.model_validate(row)
        earlier = db.count(DecisionRow, matter_id=command.matter_id, proposal=command.proposal)
        row = db.add(DecisionRow(**dict(command), decided_by=ctx.principal, number=earlier + 1))
        return HumanDecision.model_validate(row)


matter = handles.read(domain.matter, MatterRow)
version = handles.read(domain.version, VersionRow)
handles.page(domain.versions, VersionRow, within=MatterRow)
handles.read(domain.receipt, ReceiptRow)
receipts = handles.page(domain.receipts, ReceiptRow, within=MatterRow)
decisions = handles.page(domain.decisions, DecisionRow, within=MatterRow)
handles.page(domain.invalidations, InvalidationRow, within=MatterRow)
