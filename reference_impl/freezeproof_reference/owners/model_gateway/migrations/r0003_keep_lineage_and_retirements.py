"""Keep lineage, tombstones, retirements, shares, streamed text and the times of settlement."""

import sqlalchemy as sa
from alembic import op

revision = "model_gateway_3"
down_revision = "model_gateway_2"


def upgrade() -> None:
    op.create_table(
        "model_gateway_hand_settlements",
        sa.Column("position", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("schema_version", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.Column("idempotency_key", sa.Text(), nullable=False),
        sa.Column("command", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("position", name=op.f("pk_model_gateway_hand_settlements")),
        sa.UniqueConstraint("id", name=op.f("uq_model_gateway_hand_settlements_id")),
        sa.UniqueConstraint(
            "tenant", "idempotency_key", name=op.f("uq_model_gateway_hand_settlements_tenant_idempotency_key")
        ),
    )
    op.create_table(
        "model_gateway_shares",
        sa.Column("position", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("schema_version", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.Column("budget_id", sa.Text(), nullable=False),
        sa.Column("step_run_id", sa.Text(), nullable=False),
        sa.Column("limit", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("position", name=op.f("pk_model_gateway_shares")),
        sa.UniqueConstraint("id", name=op.f("uq_model_gateway_shares_id")),
        sa.UniqueConstraint(
            "tenant", "budget_id", "step_run_id", name=op.f("uq_model_gateway_shares_tenant_budget_id_step_run_id")
        ),
    )
    op.create_table(
        "model_gateway_retirements",
        sa.Column("position", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("schema_version", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.Column("provider", sa.Text(), nullable=False),
        sa.Column("state", sa.String(64), nullable=False),
        sa.Column("written_in", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("position", name=op.f("pk_model_gateway_retirements")),
        sa.UniqueConstraint("id", name=op.f("uq_model_gateway_retirements_id")),
        sa.UniqueConstraint("tenant", "provider", name=op.f("uq_model_gateway_retirements_tenant_provider")),
    )
    with op.batch_alter_table("model_gateway_retirements", schema=None) as batch_op:
        batch_op.create_index("ix_model_gateway_retirements_by_tenant", ["tenant", "position"], unique=False)
        batch_op.create_index(
            "ix_model_gateway_retirements_late",
            ["tenant", "written_in"],
            unique=False,
            sqlite_where=sa.text("written_in IS NOT NULL"),
        )

    op.create_table(
        "model_gateway_tombstones",
        sa.Column("position", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("schema_version", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("position", name=op.f("pk_model_gateway_tombstones")),
        sa.UniqueConstraint("id", name=op.f("uq_model_gateway_tombstones_id")),
        sa.UniqueConstraint("tenant", "subject", name=op.f("uq_model_gateway_tombstones_tenant_subject")),
    )
    op.create_table(
        "model_gateway_sources",
        sa.Column("position", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("schema_version", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.Column("request_id", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["request_id"], ["model_gateway_requests.id"], name=op.f("fk_model_gateway_sources_request_id")
        ),
        sa.PrimaryKeyConstraint("position", name=op.f("pk_model_gateway_sources")),
        sa.UniqueConstraint("id", name=op.f("uq_model_gateway_sources_id")),
    )
    with op.batch_alter_table("model_gateway_sources", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_model_gateway_sources_tenant_subject"), ["tenant", "subject"], unique=False
        )

    with op.batch_alter_table("model_gateway_attempts", schema=None) as batch_op:
        batch_op.add_column(sa.Column("ended_at", sa.DateTime(), nullable=True))
        batch_op.add_column(sa.Column("streamed", sa.Text(), nullable=True))

    with op.batch_alter_table("model_gateway_requests", schema=None) as batch_op:
        batch_op.add_column(sa.Column("plan_version_id", sa.Text(), nullable=True))
        batch_op.add_column(sa.Column("erased_at", sa.DateTime(), nullable=True))
        batch_op.create_index(
            "ix_model_gateway_requests_by_plan_version_id", ["plan_version_id", "tenant", "position"], unique=False
        )

    with op.batch_alter_table("model_gateway_usages", schema=None) as batch_op:
        batch_op.add_column(sa.Column("reported_at", sa.DateTime(), nullable=True))
        batch_op.add_column(sa.Column("settled_at", sa.DateTime(), nullable=True))
        batch_op.add_column(sa.Column("settled_by", sa.Text(), nullable=True))
        batch_op.add_column(sa.Column("settled_from", sa.Text(), nullable=True))
