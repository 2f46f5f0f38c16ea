"""Add directed books, policies and analyses."""

import sqlalchemy as sa
from alembic import op

revision = "pipeline_3"
down_revision = "pipeline_2"


def upgrade() -> None:
    op.create_table(
        "pipeline_analyses",
        sa.Column("position", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("schema_version", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.Column("idempotency_key", sa.Text(), nullable=True),
        sa.Column("input_hash", sa.Text(), nullable=True),
        sa.Column("principal", sa.Text(), nullable=False),
        sa.Column("edit_id", sa.Text(), nullable=True),
        sa.Column("question", sa.Text(), nullable=True),
        sa.Column("prompt", sa.Text(), nullable=True),
        sa.Column("state", sa.String(64), nullable=False),
        sa.Column("findings", sa.JSON(), nullable=True),
        sa.Column("failure", sa.Text(), nullable=True),
        sa.Column("due_at", sa.DateTime(), nullable=True),
        sa.Column("fence", sa.BigInteger(), nullable=False),
        sa.Column("worker", sa.Text(), nullable=True),
        sa.Column("written_in", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(["edit_id"], ["pipeline_artifacts.id"], name=op.f("fk_pipeline_analyses_edit_id")),
        sa.ForeignKeyConstraint(["run_id"], ["pipeline_runs.id"], name=op.f("fk_pipeline_analyses_run_id")),
        sa.PrimaryKeyConstraint("position", name=op.f("pk_pipeline_analyses")),
        sa.UniqueConstraint("id", name=op.f("uq_pipeline_analyses_id")),
        sa.UniqueConstraint("run_id", "idempotency_key", name=op.f("uq_pipeline_analyses_run_id_idempotency_key")),
    )
    with op.batch_alter_table("pipeline_analyses", schema=None) as batch_op:
        batch_op.create_index("ix_pipeline_analyses_by_run_id", ["run_id", "tenant", "position"], unique=False)
        batch_op.create_index(batch_op.f("ix_pipeline_analyses_due_at"), ["due_at"], unique=False)
        batch_op.create_index(
            "ix_pipeline_analyses_late",
            ["tenant", "written_in"],
            unique=False,
            sqlite_where=sa.text("written_in IS NOT NULL"),
        )

    with op.batch_alter_table("pipeline_artifacts", schema=None) as batch_op:
        batch_op.add_column(sa.Column("stale_by", sa.Text(), nullable=True))
        batch_op.add_column(sa.Column("asks_for", sa.String(64), nullable=True))
        batch_op.add_column(sa.Column("candidate", sa.BigInteger(), nullable=True))

    with op.batch_alter_table("pipeline_books", schema=None) as batch_op:
        batch_op.add_column(sa.Column("directed", sa.Boolean(), nullable=True))

    with op.batch_alter_table("pipeline_commands", schema=None) as batch_op:
        batch_op.add_column(sa.Column("only_step", sa.JSON(), nullable=True))

    with op.batch_alter_table("pipeline_runs", schema=None) as batch_op:
        batch_op.add_column(sa.Column("directed", sa.Boolean(), nullable=True))
        batch_op.add_column(sa.Column("policy", sa.JSON(), nullable=True))
        batch_op.add_column(sa.Column("model_calls", sa.BigInteger(), nullable=True))

    with op.batch_alter_table("pipeline_steps", schema=None) as batch_op:
        batch_op.add_column(sa.Column("role", sa.Text(), nullable=True))

    with op.batch_alter_table("pipeline_tickets", schema=None) as batch_op:
        batch_op.add_column(sa.Column("affected_chapters", sa.JSON(), nullable=True))
        batch_op.add_column(sa.Column("risk_accepted", sa.Boolean(), nullable=True))
