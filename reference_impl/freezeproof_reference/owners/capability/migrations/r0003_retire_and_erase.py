"""Keep egress, fallbacks, retirements and erasures."""

import sqlalchemy as sa
from alembic import op

revision = "capability_3"
down_revision = "capability_2"


def upgrade() -> None:
    op.create_table(
        "capability_erasures",
        sa.Column("position", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("schema_version", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("position", name=op.f("pk_capability_erasures")),
        sa.UniqueConstraint("id", name=op.f("uq_capability_erasures_id")),
        sa.UniqueConstraint("tenant", "subject", name=op.f("uq_capability_erasures_tenant_subject")),
    )
    with op.batch_alter_table("capability_bindings", schema=None) as batch_op:
        batch_op.add_column(sa.Column("config_hash", sa.Text(), nullable=True))
        batch_op.add_column(sa.Column("region", sa.Text(), nullable=True))
        batch_op.add_column(sa.Column("processing_class", sa.Text(), nullable=True))
        batch_op.add_column(sa.Column("retired_at", sa.DateTime(), nullable=True))

    with op.batch_alter_table("capability_children", schema=None) as batch_op:
        batch_op.add_column(sa.Column("labelled", sa.Boolean(), nullable=True))

    with op.batch_alter_table("capability_eligibilities", schema=None) as batch_op:
        batch_op.add_column(sa.Column("policy_version_id", sa.Text(), nullable=True))
        batch_op.add_column(sa.Column("qualification_id", sa.Text(), nullable=True))

    with op.batch_alter_table("capability_invocations", schema=None) as batch_op:
        batch_op.add_column(sa.Column("sources", sa.JSON(), nullable=True))
        batch_op.add_column(sa.Column("egress_decision_id", sa.Text(), nullable=True))
        batch_op.add_column(sa.Column("fallback_for", sa.Text(), nullable=True))
        batch_op.add_column(sa.Column("completed_at", sa.DateTime(), nullable=True))
        batch_op.add_column(sa.Column("withheld", sa.Boolean(), nullable=True))

    with op.batch_alter_table("capability_outputs", schema=None) as batch_op:
        batch_op.add_column(sa.Column("withheld", sa.Boolean(), nullable=True))
