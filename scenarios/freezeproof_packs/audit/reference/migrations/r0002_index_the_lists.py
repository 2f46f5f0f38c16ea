"""Index the lists, and note the transaction that inserts each of their rows."""

from freezeproof_reference.kit.migrations import make_listed

revision = "audit_2"
down_revision = "audit_1"


def upgrade() -> None:
    make_listed("audit_reports", "tenant", "folder")
    make_listed("audit_receipts", "tenant", "report_id", drop=("report_id",))
    make_listed("audit_anchors", "tenant")
    make_listed("audit_collections", "tenant")
