"""The owner's side of the user's workspace."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from freezeproof_contracts.problems import UNAVAILABLE, Refusal
from freezeproof_contracts.versions import V2
from freezeproof_packs.audit.contracts import world
from freezeproof_packs.audit.contracts.folder import MANIFEST, REPORT
from freezeproof_packs.audit.contracts.records import AuditResult
from freezeproof_packs.audit.contracts.resanity import RECEIPT
from freezeproof_packs.audit.reference.auditing import audit_folder, together
from freezeproof_packs.audit.reference.files import Folder
from freezeproof_packs.audit.reference.resanity.reading import audit_receipt
from freezeproof_packs.audit.reference.store import ReportRow
from freezeproof_reference.kit import Context


def save(ctx: Context, report: ReportRow) -> None:
    """The only write that the shell ever makes there."""
    ctx.world(world.save(tenant=ctx.tenant, folder=report.folder, file=world.File.of(REPORT, report.text.encode())))


def audit(ctx: Context, report: ReportRow) -> AuditResult:
    with copy_of(ctx, report) as root:
        return audit_copy(ctx, root, report)


def audit_copy(ctx: Context, root: Path, report: ReportRow) -> AuditResult:
    if not (ctx.speaks(V2) and Folder(root).has(RECEIPT)):
        return audit_folder(root, {}, report.hash)
    result = audit_receipt(root, RECEIPT, {}, report.hash)
    return together(result, audit_folder(root, {}, report.hash)) if Folder(root).has(MANIFEST) else result


@contextmanager
def copy_of(ctx: Context, report: ReportRow) -> Iterator[Path]:
    """A private copy on disk, so that the folder is seen at one moment and cannot be changed by its audit."""
    try:
        files = ctx.world(world.download(tenant=ctx.tenant, folder=report.folder)).files
    except Refusal as refusal:
        raise UNAVAILABLE(f"the workspace could not be read: {refusal}") from None
    try:
        with TemporaryDirectory(prefix="audit-", dir=ctx.data_dir) as scratch:
            for file in files:
                path = Path(scratch, file.path)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(file.content)
            yield Path(scratch)
    except OSError as error:
        raise UNAVAILABLE(f"the folder could not be copied: {error.strerror}") from None
