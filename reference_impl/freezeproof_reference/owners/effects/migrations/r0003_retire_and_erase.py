"""Keep security's terms, request ids, retirements and erasures."""

import sqlalchemy as sa
from alembic import op

revision = "effects_3"
down_revision = "effects_2"


def upgrade() -> None:
    op.create_table(
        "effects_erasures",
        sa.Column("position", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("schema_version", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("position", name=op.f("pk_effects_erasures")),
        sa.UniqueConstraint("id", name=op.f("uq_effects_erasures_id")),
        sa.UniqueConstraint("tenant", "subject", name=op.f("uq_effects_erasures_tenant_subject")),
    )
    with op.batch_alter_table("effects_actions", schema=None) as batch_op:
        batch_op.add_column(sa.Column("raised_class", sa.String(64), nullable=True))
        batch_op.add_column(sa.Column("sources", sa.JSON(), nullable=True))
        batch_op.add_column(sa.Column("draws_on", sa.JSON(), nullable=True))
        batch_op.add_column(sa.Column("matter_id", sa.Text(), nullable=True))
        batch_op.add_column(sa.Column("withheld", sa.Boolean(), nullable=True))

    with op.batch_alter_table("effects_attempts", schema=None) as batch_op:
        batch_op.add_column(sa.Column("remote_request_id", sa.Text(), nullable=True))

    with op.batch_alter_table("effects_reconciliations", schema=None) as batch_op:
        batch_op.add_column(sa.Column("remote_request_id", sa.Text(), nullable=True))

    with op.batch_alter_table("effects_tools", schema=None) as batch_op:
        batch_op.add_column(sa.Column("retired_at", sa.DateTime(), nullable=True))
