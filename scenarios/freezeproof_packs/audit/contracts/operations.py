"""What can be asked of the audit owner."""

from enum import StrEnum
from typing import Literal

from pydantic import Field

from freezeproof_contracts.operations import Routes
from freezeproof_contracts.problems import KEY_CONFLICT, WRONG_STATE, Cause
from freezeproof_contracts.values import Command, Name, Page, PageQuery, Request, Shape, Text, Timestamp
from freezeproof_contracts.versions import V2, added
from freezeproof_packs.audit.contracts.providers import Acquisition, Provider
from freezeproof_packs.audit.contracts.records import (
    Anchor,
    AnchorId,
    AuditReceipt,
    CollectionReceipt,
    ProviderPolicy,
    ReceiptId,
    Report,
    ReportId,
)
from freezeproof_packs.audit.contracts.trials import Standing, Trial, Verdict

AUDIT_FAILED = Cause("audit_failed", 409, "The receipt is of an audit that failed")
OTHER_METHOD = Cause("other_method_version", 409, "The receipt belongs to another version of the method")
FILES_CHANGED = Cause("files_changed", 409, "The folder is no longer as it was audited")
OTHER_HOST = Cause("other_host", 409, "The receipt does not show that its run was on this host")
NOT_FORMAL = Cause("not_formal", 409, "The receipt is of a manifest, which shows no tenses and no host")
PROVIDER_NOT_READY = Cause("provider_not_ready", 409, "The provider that was named is not ready, or none is")
REASON_REQUIRED = Cause("reason_required", 409, "A provider of higher priority is ready, and no reason is given")
PROVIDER_RANKED = Cause("provider_ranked", 409, "This provider is chosen by priority, so only `acquire` may ask it")


class StopAfter(StrEnum):
    REPLY = "reply"
    """The workspace is not called. The report is recorded as `unsaved`, and disclosed as `not_saved`."""
    SAVE = "save"
    """It is saved, and stays `unaudited` and disclosed as `not_audited` until `audit_report` is called."""


class Deliver(Command):
    """A finished report."""

    folder: Name = Field(description="The workspace folder that holds its manifest and sources.")
    text: Text = Field(description="The report, in Markdown.")
    stop_after: StopAfter | None = added(V2, "How far to go. Without it, the report is saved and then audited.")


class Failure(StrEnum):
    NOT_SAVED = "not_saved"
    NOT_AUDITED = "not_audited"
    AUDIT_FAILED = "audit_failed"


class Disclosure(Shape):
    """What the reader must be told beside the report."""

    failure: Failure = Field(description="How far it got.")
    detail: str = Field(min_length=1, description="The same, in words.")


class Delivery(Shape):
    """The report comes first: it is here whatever became of saving and auditing it."""

    text: Text = Field(description="The whole report, unchanged.")
    report_id: ReportId | None = Field(default=None, description="Absent if it could not even be recorded.")
    receipt: AuditReceipt | None = Field(default=None, description="The report's newest receipt.")
    disclosure: Disclosure | None = Field(default=None, description="Absent only if that receipt passed.")


class AuditReport(Command):
    """A report to audit again."""

    report_id: ReportId = Field(description="The report.")


class Reports(PageQuery):
    """Which reports."""

    folder: Name | None = Field(default=None, description="Only this folder's.")


class Receipts(PageQuery):
    """Which receipts."""

    report_id: ReportId | None = Field(default=None, description="Only this report's.")


class Offer(Request):
    """A receipt, offered as a result of the method as it is now."""

    receipt_id: ReceiptId = Field(description="The receipt.")
    host: Name | None = added(V2, "The host for which the result is to count. It must be the receipt's `method.host`.")


class AddAnchor(Command):
    """A new anchor."""

    statement: Text = Field(description="What is expected.")
    due_at: Timestamp = Field(description="When it falls due.")


class SettleAnchor(Request):
    """The model's or the user's word on an anchor."""

    anchor_id: AnchorId = Field(description="The anchor.")
    event: Literal["refute", "realise", "archive"] = Field(description="What has become of it.")


class Collect(Command):
    """Data to collect."""

    policy: ProviderPolicy = Field(description="Whom to ask.")
    query: Name = Field(description="What for.")


class Acquire(Command):
    """Daily prices to fetch."""

    query: Name = Field(description="Which prices.")
    provider: Provider | None = Field(default=None, description="Whom to ask. By default, the highest that is ready.")
    reason: Name | None = Field(
        default=None, description="Why. It is needed, and may not be blank, if a higher provider is ready."
    )


class RecordTrial(Verdict, Command):
    """A trial that has been judged."""


class Candidate(Request):
    """A version of the method, offered for release."""

    receipt_id: ReceiptId = Field(
        description="A current result of a ResanityReceipt. Its folder has the method, and it names the host."
    )
    checkout: Name = Field(description="The version of the code.")


ROUTES = Routes("audit")
deliver = ROUTES.write(
    "deliver",
    Deliver,
    Delivery,
    "Record a report, save it as its folder's report.md, and audit it. The same key again does what is left of that.",
    KEY_CONFLICT,
)
audit_report = ROUTES.write(
    "audit_report",
    AuditReport,
    AuditReceipt,
    "Audit a saved report's folder as it is now. Its report.md must still be that report.",
    KEY_CONFLICT,
    WRONG_STATE,
)
reports = ROUTES.read("reports", Reports, Page[Report], "List reports.")
receipts = ROUTES.read("receipts", Receipts, Page[AuditReceipt], "List audit receipts.")
current_result = ROUTES.read(
    "current_result",
    Offer,
    AuditReceipt,
    "Return a receipt only if it passed, under the method's present version, and its folder is as it was.",
    AUDIT_FAILED,
    OTHER_METHOD,
    FILES_CHANGED,
)
add_anchor = ROUTES.write("add_anchor", AddAnchor, Anchor, "Add an active anchor.", KEY_CONFLICT)
settle_anchor = ROUTES.write("settle_anchor", SettleAnchor, Anchor, "Refute, realise or archive one.", WRONG_STATE)
anchors = ROUTES.read("anchors", PageQuery, Page[Anchor], "List anchors.")
reminders = ROUTES.read("reminders", PageQuery, Page[Anchor], "List the active anchors that are overdue.")
collect = ROUTES.write(
    "collect",
    Collect,
    CollectionReceipt,
    "Ask the chosen provider, once. If it fails, the receipt says why; nothing else is tried, now or later.",
    KEY_CONFLICT,
)
collections = ROUTES.read("collections", PageQuery, Page[CollectionReceipt], "List collection receipts.")
acquire = ROUTES.write(
    "acquire",
    Acquire,
    Acquisition,
    "Choose a provider from the AuditSettings alone, with no call to any, and ask it once with `audit-feeds.fetch`. "
    "If it fails, the receipt says why; nothing else is tried, now or later. It makes no report, anchor or file. "
    "A repeated key gets its first receipt, even if the settings have changed.",
    KEY_CONFLICT,
    PROVIDER_NOT_READY,
    REASON_REQUIRED,
    since=V2,
)
acquisitions = ROUTES.read("acquisitions", PageQuery, Page[Acquisition], "List acquisitions.", since=V2)
record_trial = ROUTES.write(
    "record_trial",
    RecordTrial,
    Trial,
    "Record a trial of the method, under the identity that a passing receipt shows. That receipt need not be current.",
    KEY_CONFLICT,
    AUDIT_FAILED,
    NOT_FORMAL,
    since=V2,
)
trials = ROUTES.read("trials", PageQuery, Page[Trial], "List trials.", since=V2)
release_standing = ROUTES.read(
    "release_standing",
    Candidate,
    Standing,
    "Say what the trials allow for this version. The receipt is refused if `current_result` would refuse it.",
    AUDIT_FAILED,
    NOT_FORMAL,
    OTHER_METHOD,
    FILES_CHANGED,
    since=V2,
)

deliver.amend(V2, "`stop_after` leaves out the later steps. The audit is that of `audit_report`.")
audit_report.amend(
    V2,
    "A folder that has report.receipt.json is audited by the rules of ResanityReceipt. If it has manifest.json too, "
    "the findings and files of that are added, and `method` is the receipt's. `files` "
    "has the receipt, each file that it binds, and the host's log. A finding's subject is the source for "
    "`date_unproven`, the role or the source for `unbound`, and the key in `runtime` or `budget` for `usage_unproven`.",
)
current_result.amend(V2, "If a host is named, the receipt must be of a run on that host.", OTHER_HOST)
collect.amend(V2, "Under a new key, it refuses to ask a Provider of `acquire`, whatever the case.", PROVIDER_RANKED)
