"""Audits a folder on disk, and changes nothing in it. The owner and the command both run this."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from freezeproof_packs.audit.contracts.folder import MANIFEST, REPORT, BoundFile, HostReceipt, Manifest
from freezeproof_packs.audit.contracts.records import AuditResult, Code, Finding, MethodIdentity, file_hash
from freezeproof_packs.audit.reference import method, rules
from freezeproof_packs.audit.reference.files import Folder, Unreadable, parse, text_of
from freezeproof_packs.audit.reference.outline import outline_of

MOST_FINDINGS = 1000


class Audit:
    """What has been found in a folder so far, and the hash of each file that was read."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.findings: list[Finding] = []
        self.hashes: dict[str, str] = {}

    @contextmanager
    def reading(self, path: str) -> Iterator[None]:
        """A file that cannot be read is a finding, and the audit goes on with the others."""
        try:
            yield
        except Unreadable as error:
            self.findings.append(rules.finding(Code.UNREADABLE, path, str(error)))

    def read(self, path: str) -> bytes:
        """What is parsed is hashed from the same bytes, whatever happens to the file meanwhile."""
        content = self.folder.read(path)
        self.hashes[path] = file_hash(content)
        return content

    def bind(self, bound: BoundFile, by: str) -> None:
        with self.reading(bound.path):
            if bound.path not in self.hashes:
                self.hashes[bound.path] = self.folder.hash(bound.path)
            self.findings += rules.changed_file(bound, self.hashes[bound.path], by)

    def result(self, identity: MethodIdentity | None) -> AuditResult:
        return AuditResult(
            passed=not self.findings,
            assurance="mechanical_only",
            findings=list(islice(dict.fromkeys(self.findings), MOST_FINDINGS)),
            files=[BoundFile(path=path, hash=each) for path, each in sorted(self.hashes.items())],
            method=identity,
        )


def together(of_receipt: AuditResult, of_manifest: AuditResult) -> AuditResult:
    """Neither format excuses the other."""
    files = {each.path: each for each in (*of_manifest.files, *of_receipt.files)}
    findings = list(islice(dict.fromkeys([*of_receipt.findings, *of_manifest.findings]), MOST_FINDINGS))
    update = {"passed": not findings, "findings": findings, "files": [files[path] for path in sorted(files)]}
    return of_receipt.model_copy(update=update)


def audit_folder(root: Path, elsewhere: Mapping[str, Folder], report_hash: str | None = None) -> AuditResult:
    """By its manifest. With `report_hash`, report.md must also be that very report."""
    audit, identity = Audit(Folder(root)), None
    with audit.reading(MANIFEST):
        identity = _against(audit, parse(Manifest, audit.read(MANIFEST)), elsewhere)
    if report_hash:
        audit.bind(BoundFile(path=REPORT, hash=report_hash), "the report as it was delivered")
    return audit.result(identity)


def _against(audit: Audit, manifest: Manifest, elsewhere: Mapping[str, Folder]) -> MethodIdentity:
    reported = None
    with audit.reading(REPORT):
        audit.findings += rules.of_the_report(outline_of(text_of(audit.read(REPORT))), manifest)
    with audit.reading(manifest.host_receipt.path):
        host = parse(HostReceipt, audit.read(manifest.host_receipt.path))
        audit.findings += rules.overspent(host.usage, manifest.budget)
        reported = host.method_location
    for bound in rules.bound_files(manifest):
        audit.bind(bound, "the manifest")
    audit.findings += rules.of_the_claims(manifest)
    copies = method.Copies.of(audit.folder, reported, elsewhere)
    identity = method.identify(copies, manifest.method.profile)
    audit.findings += method.declared_mismatches(copies, identity, manifest.method)
    audit.findings += method.active_mismatches(identity)
    return identity
