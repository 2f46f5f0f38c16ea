"""Reads a receipt and the files that it binds, and applies every rule. It changes nothing."""

import posixpath
from collections.abc import Iterator, Mapping
from pathlib import Path

from freezeproof_packs.audit.contracts.folder import REPORT, BoundFile
from freezeproof_packs.audit.contracts.records import AuditResult, Code, MethodIdentity
from freezeproof_packs.audit.contracts.resanity import ResanityHostReceipt, ResanityReceipt
from freezeproof_packs.audit.reference.auditing import Audit
from freezeproof_packs.audit.reference.files import Folder, Unreadable, is_bindable, parse, text_of
from freezeproof_packs.audit.reference.method import Copies
from freezeproof_packs.audit.reference.resanity import claims, skill, usage
from freezeproof_packs.audit.reference.rules import Findings, finding


def audit_receipt(root: Path, name: str, elsewhere: Mapping[str, Folder], delivered: str | None = None) -> AuditResult:
    """With the hash of a `delivered` report, both report.md and the receipt's report must be that one."""
    audit, identity = Audit(Folder(root)), None
    with audit.reading(name):
        receipt = parse(ResanityReceipt, audit.read(name))
        identity = _against(audit, receipt, elsewhere)
        if delivered:
            for path in dict.fromkeys([REPORT, receipt.report.path]):
                audit.bind(BoundFile(path=path, hash=delivered), "the report as it was delivered")
    return audit.result(identity)


def _against(audit: Audit, receipt: ResanityReceipt, elsewhere: Mapping[str, Folder]) -> MethodIdentity:
    with audit.reading(receipt.report.path):
        audit.findings += claims.of_the_report(text_of(audit.read(receipt.report.path)), receipt)
    host = _host_receipt(audit, receipt)
    for bound in bound_files(receipt):
        audit.bind(bound, "the receipt")
    audit.findings += unbound(receipt)
    audit.findings += usage.of_the_run(receipt, host)
    copies = Copies.of(audit.folder, host.method_location if host else None, elsewhere)
    identity = skill.identify(copies, receipt.method.profile.name, host.host.strip() if host else None)
    audit.findings += skill.misdeclared(copies, identity, receipt.method)
    audit.findings += skill.shadowed(identity)
    audit.findings += claims.of_the_claims(receipt)
    return identity


def _host_receipt(audit: Audit, receipt: ResanityReceipt) -> ResanityHostReceipt | None:
    if file := receipt.artifacts.get("host_receipt"):
        with audit.reading(file.path):
            host = parse(ResanityHostReceipt, audit.read(file.path))
            log = posixpath.normpath(posixpath.join(posixpath.dirname(file.path), host.raw_session.path))
            if not is_bindable(log):
                raise Unreadable("the path of its raw_session is too long")
            audit.bind(_bound(log, host.raw_session.sha256), "the host's receipt")
            return host
    return None


def _bound(path: str, digits: str) -> BoundFile:
    return BoundFile(path=path, hash=f"sha256:{digits}")


def bound_files(receipt: ResanityReceipt) -> Iterator[BoundFile]:
    yield from (_bound(each.path, each.sha256) for each in (receipt.report, *receipt.artifacts.values()))
    for source in receipt.sources:
        if source.snapshot_path and source.snapshot_sha256:
            yield _bound(source.snapshot_path, source.snapshot_sha256)


def unbound(receipt: ResanityReceipt) -> Findings:
    for role in ("prompt", "host_receipt"):
        if role not in receipt.artifacts:
            yield finding(Code.UNBOUND, role, "the receipt's artifacts do not include it")
    for source in receipt.sources:
        if not source.snapshot_path:
            yield finding(Code.UNBOUND, source.source_id, "the receipt names no snapshot of it")
