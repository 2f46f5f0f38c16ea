"""Index the lists, and note the transaction that inserts each of their rows."""

from freezeproof_reference.kit.migrations import make_listed

revision = "domain_2"
down_revision = "domain_1"


def upgrade() -> None:
    make_listed("domain_receipts", "matter_id")
    make_listed("domain_versions", "matter_id")
    make_listed("domain_decisions", "matter_id")
    make_listed("domain_invalidations", "matter_id", "affected_version_id", drop=("matter_id", "affected_version_id"))
