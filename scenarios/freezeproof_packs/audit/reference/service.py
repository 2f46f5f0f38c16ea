"""Delivering reports, and auditing them. There is no background work: the shell never tries anything again."""

from freezeproof_contracts.problems import KEY_CONFLICT, Refusal
from freezeproof_packs.audit.contracts import operations as audit
from freezeproof_packs.audit.contracts.lifecycles import FAILED, PASSED, REPORT_LIFECYCLE, UNAUDITED, UNSAVED
from freezeproof_packs.audit.contracts.operations import Deliver, Delivery, Disclosure, Failure, StopAfter
from freezeproof_packs.audit.contracts.records import AuditReceipt, AuditResult, ReportId, file_hash
from freezeproof_packs.audit.reference import rules, workspace
from freezeproof_packs.audit.reference.outline import outline_of
from freezeproof_packs.audit.reference.store import ReceiptRow, ReportRow
from freezeproof_reference.kit import Context, Handlers, Key, Unit, require_transition, same_fields

handles = Handlers()
DELIVERIES = Key(ReportRow, same_fields)
AUDITS = Key(ReceiptRow, same_fields)


@handles(audit.deliver)
def deliver(ctx: Context, command: Deliver) -> Delivery:
    report_id, failure = None, Failure.NOT_SAVED
    try:
        report = record(ctx, command)
        report_id = ReportId(report.id)
        if not wants_saving(command):
            return as_asked(command, report_id, failure)
        if report.state is UNSAVED:
            save(ctx, report)
        failure = Failure.NOT_AUDITED
        if not wants_auditing(command) and report.state in (UNSAVED, UNAUDITED):
            return as_asked(command, report_id, failure)
        receipt = first_audit(ctx, report)
    except Refusal as refusal:
        if refusal.is_(KEY_CONFLICT):
            raise
        return stopped_short(command, report_id, failure, refusal)
    return audited(command, receipt)


def wants_saving(command: Deliver) -> bool:
    return command.stop_after is not StopAfter.REPLY


def wants_auditing(command: Deliver) -> bool:
    return command.stop_after is None


def as_asked(command: Deliver, report_id: ReportId, failure: Failure) -> Delivery:
    what = "neither saved nor audited" if failure is Failure.NOT_SAVED else "saved, but not audited"
    disclosure = Disclosure(failure=failure, detail=f"As was asked, this report is {what}.")
    return Delivery(text=command.text, report_id=report_id, disclosure=disclosure)


def stopped_short(command: Deliver, report_id: ReportId | None, failure: Failure, refusal: Refusal) -> Delivery:
    what = "could not be saved, and is not audited" if failure is Failure.NOT_SAVED else "is saved, but not audited"
    disclosure = Disclosure(failure=failure, detail=f"This report {what} ({refusal}).")
    return Delivery(text=command.text, report_id=report_id, disclosure=disclosure)


def audited(command: Deliver, receipt: AuditReceipt) -> Delivery:
    named = "; ".join(f"{each.code}: {each.subject}" for each in receipt.findings[:5])
    failed = Disclosure(failure=Failure.AUDIT_FAILED, detail=f"This report failed its mechanical audit ({named}).")
    disclosure = None if receipt.passed else failed
    return Delivery(text=command.text, report_id=receipt.report_id, receipt=receipt, disclosure=disclosure)


def record(ctx: Context, command: Deliver) -> ReportRow:
    outline = outline_of(command.text)
    with ctx.write(f"deliver/{command.idempotency_key}") as db:
        if earlier := DELIVERIES.replayed(db, command):
            return earlier
        parsed = {"claims": outline.labels("C"), "evidence": outline.labels("E"), "as_of": outline.as_of}
        return db.add(ReportRow(**dict(command), **parsed, hash=file_hash(command.text.encode()), state=UNSAVED))


def save(ctx: Context, report: ReportRow) -> None:
    workspace.save(ctx, report)
    with ctx.write("receipts") as db:
        mark_saved(db.get(ReportRow, report.id))


def mark_saved(report: ReportRow) -> None:
    if report.state is UNSAVED:  # A repeat of the delivery may have got further meanwhile.
        report.state = UNAUDITED


def first_audit(ctx: Context, report: ReportRow) -> AuditReceipt:
    with ctx.read() as db:
        if earlier := db.find(ReceiptRow, report_id=report.id):
            return AuditReceipt.model_validate(earlier)
    result = workspace.audit(ctx, report)
    with ctx.write("receipts") as db:
        return AuditReceipt.model_validate(db.find(ReceiptRow, report_id=report.id) or issue(db, report, result, None))


@handles(audit.audit_report)
def audit_report(ctx: Context, command: audit.AuditReport) -> AuditReceipt:
    with ctx.read() as db:
        report, earlier = db.get(ReportRow, command.report_id), AUDITS.replayed(db, command)
    if earlier:
        return AuditReceipt.model_validate(earlier)
    require_transition(REPORT_LIFECYCLE, report.state, "audit_report")
    result = workspace.audit(ctx, report)
    with ctx.write("receipts") as db:
        earlier = AUDITS.replayed(db, command)
        return AuditReceipt.model_validate(earlier or issue(db, report, result, command.idempotency_key))


def issue(db: Unit, report: ReportRow, result: AuditResult, key: str | None) -> ReceiptRow:
    """The state and the receipt that proves it are one commit."""
    db.get(ReportRow, report.id).state = PASSED if result.passed else FAILED
    return db.add(ReceiptRow(**dict(result), report_id=report.id, idempotency_key=key))


@handles(audit.current_result)
def current_result(ctx: Context, offer: audit.Offer) -> AuditReceipt:
    with ctx.read() as db:
        receipt = AuditReceipt.model_validate(db.get(ReceiptRow, offer.receipt_id))
        report = db.get(ReportRow, receipt.report_id)
    rules.require_current(receipt, workspace.audit(ctx, report))
    rules.require_host(receipt, offer.host)
    return receipt


handles.page(audit.reports, ReportRow)
handles.page(audit.receipts, ReceiptRow)
