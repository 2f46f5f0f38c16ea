"""Keeps the trials of the method, and counts those that belong to its present version."""

from collections.abc import Callable, Sequence
from functools import cache

from freezeproof_packs.audit.contracts import operations as audit
from freezeproof_packs.audit.contracts.records import AuditReceipt, AuditResult, MethodIdentity
from freezeproof_packs.audit.contracts.trials import Layer, Standing, Trial
from freezeproof_packs.audit.reference import rules, workspace
from freezeproof_packs.audit.reference.files import Folder
from freezeproof_packs.audit.reference.method import Copies
from freezeproof_packs.audit.reference.resanity import skill
from freezeproof_packs.audit.reference.store import ReceiptRow, ReportRow, TrialRow
from freezeproof_reference.kit import Context, Handlers, Key, Unit, same_fields

handles = Handlers()
TRIALS = Key(TrialRow, same_fields)


def identity_of(result: AuditResult) -> MethodIdentity:
    if not result.passed:
        raise audit.AUDIT_FAILED()
    if result.method is None or result.method.profile is None:
        raise audit.NOT_FORMAL()
    return result.method


def _receipt(db: Unit, id: str) -> AuditReceipt:
    return AuditReceipt.model_validate(db.get(ReceiptRow, id))


@handles(audit.record_trial)
def record_trial(ctx: Context, command: audit.RecordTrial) -> Trial:
    with ctx.write(f"trial/{command.idempotency_key}") as db:
        if earlier := TRIALS.replayed(db, command):
            return Trial.model_validate(earlier)
        identity_of(_receipt(db, command.receipt_id))
        return Trial.model_validate(db.add(TrialRow(**dict(command))))


def trials_of(db: Unit, checkout: str) -> list[Trial]:
    return [Trial.model_validate(each) for each in db.all(TrialRow, checkout=checkout)]


def counts(tried: MethodIdentity, offered: MethodIdentity, hash_now: Callable[[str], str | None]) -> bool:
    """A profile's hash covers SKILL.md too."""
    return tried.host == offered.host and tried.profile_hash == hash_now(tried.profile or "")


def standing_of(counted: Sequence[Trial]) -> Standing:
    blocking = [each.id for each in counted if not each.passed]
    untried = [layer for layer in Layer if all(each.layer is not layer for each in counted)]
    compared = any(each.layer is Layer.FINAL_COMPARISON and each.independent for each in counted)
    return Standing(
        counted=[each.id for each in counted],
        blocking=blocking,
        minor_flaws=[flaw for each in counted for flaw in each.minor_flaws],
        untried=untried,
        releasable=not blocking and Layer.ENGINEERING not in untried,
        benchmarked=not blocking and not untried and compared,
    )


@handles(audit.release_standing)
def release_standing(ctx: Context, candidate: audit.Candidate) -> Standing:
    with ctx.read() as db:
        receipt = _receipt(db, candidate.receipt_id)
        report = db.get(ReportRow, receipt.report_id)
        trials = [(each, _receipt(db, each.receipt_id).method) for each in trials_of(db, candidate.checkout)]
    offered = identity_of(receipt)
    with workspace.copy_of(ctx, report) as root:
        rules.require_current(receipt, workspace.audit_copy(ctx, root, report))
        copies = Copies.of(Folder(root), None, {})
        hash_now = cache(lambda profile: skill.identify(copies, profile, None).profile_hash)
        return standing_of([each for each, tried in trials if tried and counts(tried, offered, hash_now)])


handles.page(audit.trials, TrialRow)
