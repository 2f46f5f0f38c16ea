"""Add acquisitions, and how far a delivery was to go."""

import sqlalchemy as sa
from alembic import op

revision = "audit_3"
down_revision = "audit_2"


def upgrade() -> None:
    op.create_table(
        "audit_acquisitions",
        sa.Column("position", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("schema_version", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.Column("idempotency_key", sa.Text(), nullable=False),
        sa.Column("query", sa.Text(), nullable=False),
        sa.Column("provider", sa.String(64), nullable=True),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("policy", sa.JSON(), nullable=False),
        sa.Column("policy_hash", sa.Text(), nullable=False),
        sa.Column("packet", sa.JSON(), nullable=True),
        sa.Column("packet_hash", sa.Text(), nullable=True),
        sa.Column("failure", sa.Text(), nullable=True),
        sa.Column("written_in", sa.BigInteger(), nullable=True),
        sa.CheckConstraint(
            "(packet_hash IS NULL) <> (failure IS NULL)", name=op.f("ck_audit_acquisitions_packet_or_failure")
        ),
        sa.PrimaryKeyConstraint("position", name=op.f("pk_audit_acquisitions")),
        sa.UniqueConstraint("id", name=op.f("uq_audit_acquisitions_id")),
        sa.UniqueConstraint("tenant", "idempotency_key", name=op.f("uq_audit_acquisitions_tenant_idempotency_key")),
    )
    with op.batch_alter_table("audit_acquisitions", schema=None) as batch_op:
        batch_op.create_index("ix_audit_acquisitions_by_tenant", ["tenant", "position"], unique=False)
        batch_op.create_index(
            "ix_audit_acquisitions_late",
            ["tenant", "written_in"],
            unique=False,
            sqlite_where=sa.text("written_in IS NOT NULL"),
        )

    with op.batch_alter_table("audit_reports", schema=None) as batch_op:
        batch_op.add_column(sa.Column("stop_after", sa.String(64), nullable=True))
