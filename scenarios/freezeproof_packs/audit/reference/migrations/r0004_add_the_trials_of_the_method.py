"""Add the trials of the method."""

import sqlalchemy as sa
from alembic import op

revision = "audit_4"
down_revision = "audit_3"


def upgrade() -> None:
    op.create_table(
        "audit_trials",
        sa.Column("position", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("schema_version", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.Column("idempotency_key", sa.Text(), nullable=False),
        sa.Column("receipt_id", sa.Text(), nullable=False),
        sa.Column("checkout", sa.Text(), nullable=False),
        sa.Column("layer", sa.String(64), nullable=False),
        sa.Column("passed", sa.Boolean(), nullable=False),
        sa.Column("independent", sa.Boolean(), nullable=False),
        sa.Column("minor_flaws", sa.JSON(), nullable=False),
        sa.Column("written_in", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(["receipt_id"], ["audit_receipts.id"], name=op.f("fk_audit_trials_receipt_id")),
        sa.PrimaryKeyConstraint("position", name=op.f("pk_audit_trials")),
        sa.UniqueConstraint("id", name=op.f("uq_audit_trials_id")),
        sa.UniqueConstraint("tenant", "idempotency_key", name=op.f("uq_audit_trials_tenant_idempotency_key")),
    )
    with op.batch_alter_table("audit_trials", schema=None) as batch_op:
        batch_op.create_index("ix_audit_trials_by_tenant", ["tenant", "position"], unique=False)
        batch_op.create_index(
            "ix_audit_trials_late",
            ["tenant", "written_in"],
            unique=False,
            sqlite_where=sa.text("written_in IS NOT NULL"),
        )
