"""Keep attempts, settlements, replannings, retired host contracts and erasures."""

import sqlalchemy as sa
from alembic import op

revision = "application_3"
down_revision = "application_2"


def upgrade() -> None:
    op.create_table(
        "application_erasures",
        sa.Column("position", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("schema_version", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("position", name=op.f("pk_application_erasures")),
        sa.UniqueConstraint("id", name=op.f("uq_application_erasures_id")),
        sa.UniqueConstraint("tenant", "subject", name=op.f("uq_application_erasures_tenant_subject")),
    )
    op.create_table(
        "application_host_contracts",
        sa.Column("position", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("schema_version", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("state", sa.String(64), nullable=False),
        sa.PrimaryKeyConstraint("position", name=op.f("pk_application_host_contracts")),
        sa.UniqueConstraint("id", name=op.f("uq_application_host_contracts_id")),
        sa.UniqueConstraint("tenant", "version", name=op.f("uq_application_host_contracts_tenant_version")),
    )
    op.create_table(
        "application_replannings",
        sa.Column("position", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("schema_version", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.Column("invocation_id", sa.Text(), nullable=False),
        sa.Column("idempotency_key", sa.Text(), nullable=False),
        sa.Column("agent_version_id", sa.Text(), nullable=False),
        sa.Column("decided_by", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["agent_version_id"],
            ["application_agent_versions.id"],
            name=op.f("fk_application_replannings_agent_version_id"),
        ),
        sa.ForeignKeyConstraint(
            ["invocation_id"], ["application_invocations.id"], name=op.f("fk_application_replannings_invocation_id")
        ),
        sa.PrimaryKeyConstraint("position", name=op.f("pk_application_replannings")),
        sa.UniqueConstraint("id", name=op.f("uq_application_replannings_id")),
        sa.UniqueConstraint(
            "invocation_id", "idempotency_key", name=op.f("uq_application_replannings_invocation_id_idempotency_key")
        ),
    )
    op.create_table(
        "application_attempts",
        sa.Column("position", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("schema_version", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.Column("delivery_id", sa.Text(), nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("authorization_id", sa.Text(), nullable=True),
        sa.Column("version_id", sa.Text(), nullable=True),
        sa.Column("validity", sa.String(64), nullable=True),
        sa.Column("domain_version", sa.BigInteger(), nullable=True),
        sa.Column("written_in", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(
            ["delivery_id"], ["application_deliveries.id"], name=op.f("fk_application_attempts_delivery_id")
        ),
        sa.PrimaryKeyConstraint("position", name=op.f("pk_application_attempts")),
        sa.UniqueConstraint("delivery_id", "number", name=op.f("uq_application_attempts_delivery_id_number")),
        sa.UniqueConstraint("id", name=op.f("uq_application_attempts_id")),
    )
    with op.batch_alter_table("application_attempts", schema=None) as batch_op:
        batch_op.create_index(
            "ix_application_attempts_by_delivery_id", ["delivery_id", "tenant", "position"], unique=False
        )
        batch_op.create_index(
            "ix_application_attempts_late",
            ["tenant", "written_in"],
            unique=False,
            sqlite_where=sa.text("written_in IS NOT NULL"),
        )

    op.create_table(
        "application_settlements",
        sa.Column("position", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("schema_version", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.Column("delivery_id", sa.Text(), nullable=False),
        sa.Column("idempotency_key", sa.Text(), nullable=False),
        sa.Column("disposition", sa.String(64), nullable=False),
        sa.Column("evidence", sa.Text(), nullable=False),
        sa.Column("settled_by", sa.Text(), nullable=False),
        sa.Column("written_in", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(
            ["delivery_id"], ["application_deliveries.id"], name=op.f("fk_application_settlements_delivery_id")
        ),
        sa.PrimaryKeyConstraint("position", name=op.f("pk_application_settlements")),
        sa.UniqueConstraint(
            "delivery_id", "idempotency_key", name=op.f("uq_application_settlements_delivery_id_idempotency_key")
        ),
        sa.UniqueConstraint("id", name=op.f("uq_application_settlements_id")),
    )
    with op.batch_alter_table("application_settlements", schema=None) as batch_op:
        batch_op.create_index(
            "ix_application_settlements_by_delivery_id", ["delivery_id", "tenant", "position"], unique=False
        )
        batch_op.create_index(
            "ix_application_settlements_late",
            ["tenant", "written_in"],
            unique=False,
            sqlite_where=sa.text("written_in IS NOT NULL"),
        )

    op.add_column("application_deliveries", sa.Column("text_removed", sa.String(64), nullable=True))
    op.add_column("application_invocations", sa.Column("waits_for", sa.String(64), nullable=True))
    op.add_column(
        "application_invocations", sa.Column("eligibility_ids", sa.JSON(), nullable=False, server_default="[]")
    )
    op.add_column("application_invocations", sa.Column("qualification_ids", sa.JSON(), nullable=True))
    op.add_column("application_invocations", sa.Column("plan_agent_version_id", sa.Text(), nullable=True))
    op.add_column("application_invocations", sa.Column("replanned_task", sa.JSON(), nullable=True))
    op.add_column("application_invocations", sa.Column("unsent_replanning_id", sa.Text(), nullable=True))
    op.add_column("application_invocations", sa.Column("accepted_at", sa.DateTime(), nullable=True))
    op.add_column("application_invocations", sa.Column("ended_at", sa.DateTime(), nullable=True))
