"""The domain's operations, but for those that show or erase text."""

from datetime import datetime

from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.operations import ADMISSION_HASH, AdmissionCommand
from freezeproof_contracts.domain.records import (
    AdmissionReceipt,
    HumanDecision,
    Matter,
    MutationType,
)
from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.problems import NOT_FOUND, UNAVAILABLE, Refusal
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import Action
from freezeproof_contracts.versions import V2
from freezeproof_reference.kit import (
    Context,
    Handlers,
    Key,
    Unit,
    barred_subjects,
    same_fields,
    same_hash,
)
from freezeproof_reference.owners.domain import lineage, mutations, rules
from freezeproof_reference.owners.domain.store import DecisionRow, InvalidationRow, MatterRow, ReceiptRow, VersionRow


def same_decision(row: DecisionRow, command: domain.Decide) -> bool:
    if row.erased_note_hash is None:
        return same_fields(row, command)
    same_note = TEXT_HASH.matches(row.erased_note_hash, {"text": command.note})
    return same_note and same_fields(row, command.model_copy(update={"note": ""}))


_TRIES = 3
handles = Handlers()
MATTERS = Key(MatterRow, same_fields)
ADMISSIONS = Key(ReceiptRow, same_hash(ADMISSION_HASH), per=("matter_id",))
DECISIONS = Key(DecisionRow, same_decision, per=("matter_id",))


@handles(domain.open_matter)
def open_matter(ctx: Context, command: domain.OpenMatter) -> Matter:
    with ctx.write(f"open/{command.idempotency_key}") as db:
        row = MATTERS.replayed(db, command)
        return Matter.model_validate(row or db.add(MatterRow(**dict(command), domain_version=0)))


@handles(domain.admit)
def admit(ctx: Context, command: AdmissionCommand) -> AdmissionReceipt:
    for _ in range(_TRIES):
        if receipt := try_admission(ctx, command):
            return receipt
    raise UNAVAILABLE("the admission was aborted or kept waiting at every try; send it again")


def try_admission(ctx: Context, command: AdmissionCommand) -> AdmissionReceipt | None:
    """None if it must begin again. What one try has read or been told, the next does not use."""
    with ctx.read() as db:
        db.get(MatterRow, command.matter_id)
        earlier = ADMISSIONS.replayed(db, command)
    if earlier:
        return AdmissionReceipt.model_validate(earlier)
    good_until, named = ctx.after(domain.AUTHORIZATION_SECONDS), lineage.named_by(command.mutation)
    check_authorization(ctx, command)  # Remote, so these come before the lock.
    barred = barred_subjects(ctx) if named else frozenset()
    try:
        with ctx.write(command.matter_id) as db:
            if earlier := ADMISSIONS.replayed(db, command):
                return AdmissionReceipt.model_validate(earlier)
            if has_lapsed(ctx, good_until):
                return None
            if named:
                rules.require_not_withheld(named, lineage.withheld(db, command.matter_id, barred))
            return AdmissionReceipt.model_validate(commit_admission(ctx, db, command))
    except Refusal as refusal:
        # A store that was slow to fail has timed out, and the caller would not wait for more of that.
        if ctx.speaks(V2) and refusal.is_(UNAVAILABLE) and ctx.now() <= good_until:
            return None
        raise


def has_lapsed(ctx: Context, good_until: datetime) -> bool:
    return ctx.speaks(V2) and ctx.now() > good_until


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
    in_force = db.find(DecisionRow, matter_id=head.id, proposal=command.proposal)
    rules.require_human_decision(command, in_force)
    if ctx.speaks(V2) and in_force and in_force.id in command.human_decision_ids:
        check_decision(db, command, in_force)
    check_scope(db, command)
    receipt = db.add(new_receipt(ctx, head, command))
    versions = mutations.apply(mutations.Admission(ctx, db, receipt, bool(head.requires_sources)), command.mutation)
    receipt.version_ids = [version.id for version in versions]
    head.domain_version = receipt.resulting_domain_version
    db.session.flush()
    return AdmissionReceipt.model_validate(receipt)


def check_decision(db: Unit, command: AdmissionCommand, decision: DecisionRow) -> None:
    rules.require_judged_content(command, decision)
    rules.require_unspent(decision, db.all(ReceiptRow, matter_id=command.matter_id, proposal=command.proposal))
    if isinstance(command.mutation, domain.Revalidate):
        last = db.find(InvalidationRow, matter_id=command.matter_id, affected_version_id=command.mutation.version_id)
        rules.require_informed(decision, db.get(ReceiptRow, last.receipt_id) if last else None)


def check_scope(db: Unit, command: AdmissionCommand) -> None:
    matter_id, with_documents = command.matter_id, ReceiptRow.document_version_ids.is_not(None)
    fixed_by = db.find(ReceiptRow, with_documents, matter_id=matter_id, scope=command.scope) if command.scope else None
    in_scope = rules.documents_in_scope(command, fixed_by)
    if in_scope is not None and isinstance(command.mutation, domain.Write):
        beyond = sorted(lineage.drawn_on_by(db, matter_id, lineage.named_by(command.mutation)) - in_scope)
        rules.require_no_document(filter(None, (db.find(VersionRow, id=id, matter_id=matter_id) for id in beyond)))


def new_receipt(ctx: Context, head: MatterRow, command: AdmissionCommand) -> ReceiptRow:
    return ReceiptRow(
        **command.model_dump(exclude={"scope", "mutation"}),
        scope=command.scope if ctx.speaks(V2) or command.document_version_ids is not None else None,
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
        head = db.get(MatterRow, command.matter_id)
        if row := DECISIONS.replayed(db, command, decided_by=ctx.principal):
            return HumanDecision.model_validate(row)
        if command.sources:
            check_sources(db, head.id, set(command.sources))
        earlier = db.count(DecisionRow, matter_id=command.matter_id, proposal=command.proposal)
        seen = head.domain_version if ctx.speaks(V2) or command.content_hash else None
        row = db.add(DecisionRow(**dict(command), decided_by=ctx.principal, number=earlier + 1, domain_version=seen))
        return HumanDecision.model_validate(row)


def check_sources(db: Unit, matter_id: str, sources: set[str]) -> None:
    if db.count(VersionRow, VersionRow.id.in_(sources), matter_id=matter_id) != len(sources):
        raise NOT_FOUND("no such version in this matter")
    rules.require_not_withheld(sources, lineage.withheld(db, matter_id, ()))


matter = handles.read(domain.matter, MatterRow)
handles.read(domain.receipt, ReceiptRow)
receipts = handles.page(domain.receipts, ReceiptRow, within=MatterRow)
handles.page(domain.invalidations, InvalidationRow, within=MatterRow)
