"""Reports that are withheld, or credited with an audit that they have not had."""

from typing import Any

from freezeproof_contracts.problems import UNAVAILABLE, Refusal
from freezeproof_mutants import Original, mutant
from freezeproof_packs.audit.contracts.lifecycles import PASSED
from freezeproof_packs.audit.contracts.operations import Deliver, Failure
from freezeproof_packs.audit.contracts.records import AuditReceipt, Code, ReportId
from freezeproof_packs.audit.contracts.resanity import ResanityReceipt
from freezeproof_packs.audit.reference import rules, service, workspace
from freezeproof_packs.audit.reference.resanity import claims
from freezeproof_packs.audit.reference.store import ReportRow
from freezeproof_reference.kit import Context, Unit


@mutant(
    "audit.report-comes-first/report-returned",
    replaces=service.audited,
    violates="when the audit fails, the whole report is returned",
)
def a_failed_report_is_withheld(original: Original, command: Deliver, receipt: AuditReceipt) -> Any:
    """The reader gets the findings in place of the report."""
    delivery = original(command, receipt)
    return delivery if receipt.passed else delivery.model_copy(update={"text": delivery.disclosure.detail})


@mutant(
    "audit.report-comes-first/report-returned",
    replaces=service.stopped_short,
    violates="a valid audit.deliver succeeds",
    refuses=UNAVAILABLE,
)
def a_failed_save_fails_the_call(
    original: Original, command: Deliver, report_id: ReportId | None, failure: Failure, refusal: Refusal
) -> Any:
    """The error is passed on, and the report is lost with it."""
    raise UNAVAILABLE(str(refusal))


@mutant(
    "audit.report-comes-first/failure-disclosed",
    replaces=service.stopped_short,
    violates="when it cannot be saved, the reply says so",
)
def a_failed_save_is_only_logged(original: Original, *arguments: Any) -> Any:
    """The report is returned as if all had gone well."""
    return original(*arguments).model_copy(update={"disclosure": None})


@mutant(
    "audit.crash-before-receipt/not-audited",
    replaces=service.mark_saved,
    violates="with no receipt, it does not count as audited",
)
def a_report_passes_until_it_fails(original: Original, report: ReportRow) -> None:
    """It is marked as passed when it is saved, and the audit only ever takes that back."""
    report.state = PASSED


@mutant(
    "audit.crash-before-receipt/report-whole", replaces=workspace.save, violates="what is saved is the whole report"
)
def a_long_report_is_saved_in_parts(original: Original, ctx: Context, report: ReportRow) -> None:
    """The file grows as the report is written out, so a crash leaves half of it."""
    original(ctx, ReportRow(folder=report.folder, text=report.text[: len(report.text) // 2]))
    original(ctx, report)


@mutant(
    "audit.saving-and-auditing-are-optional/reply-only",
    replaces=service.wants_saving,
    violates="a report that is only returned is not saved",
)
def every_report_is_saved(original: Original, command: Deliver) -> bool:
    """To be safe, a file is written that nobody asked for, over whatever was there."""
    return True


@mutant(
    "audit.saving-and-auditing-are-optional/saved-first",
    replaces=service.wants_auditing,
    violates="in an empty folder, it is saved and not audited",
)
def saving_implies_auditing(original: Original, command: Deliver) -> bool:
    """A report fails an audit before its receipt could have been written."""
    return True


@mutant(
    "audit.saving-and-auditing-are-optional/audited-later",
    replaces=claims.of_the_claims,
    violates="with its receipt there, it passes",
)
def a_report_must_reach_a_conclusion(original: Original, receipt: ResanityReceipt) -> Any:
    """A report that rests on no source at all is not finished."""
    return original(receipt) if receipt.sources else [rules.finding(Code.EVIDENCE_MISSING, "C1", "nothing is shown")]


@mutant(
    "audit.results-belong-to-a-version/allowed-or-refused",
    replaces=service.DELIVERIES.replayed,
    violates="each operation is allowed or refused as the model says",
)
def a_key_forgets_how_far_to_go(original: Original, db: Unit, command: Deliver) -> Any:
    """A repeat may ask for more than the first call did."""
    earlier = db.find(ReportRow, idempotency_key=command.idempotency_key)
    return original(db, command.model_copy(update={"stop_after": earlier.stop_after}) if earlier else command)
