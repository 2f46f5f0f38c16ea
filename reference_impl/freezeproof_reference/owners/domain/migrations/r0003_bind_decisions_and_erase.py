"""Bind a decision to what was judged, keep scopes and the need for sources, and mark what is erased."""

import sqlalchemy as sa
from alembic import op

revision = "domain_3"
down_revision = "domain_2"


def upgrade() -> None:
    op.add_column("domain_decisions", sa.Column("content_hash", sa.Text))
    op.add_column("domain_decisions", sa.Column("sources", sa.JSON))
    op.add_column("domain_decisions", sa.Column("domain_version", sa.BigInteger))
    op.add_column("domain_decisions", sa.Column("withheld", sa.String(64)))
    op.add_column("domain_decisions", sa.Column("erased_note_hash", sa.Text))
    op.add_column("domain_matters", sa.Column("requires_sources", sa.Boolean))
    op.add_column("domain_receipts", sa.Column("scope", sa.Text))
    op.add_column("domain_receipts", sa.Column("document_version_ids", sa.JSON))
    op.add_column("domain_versions", sa.Column("withheld", sa.String(64)))
    op.create_index("ix_domain_receipts_matter_id_proposal", "domain_receipts", ["matter_id", "proposal"])
    op.create_index("ix_domain_versions_matter_id_withheld", "domain_versions", ["matter_id", "withheld"])
