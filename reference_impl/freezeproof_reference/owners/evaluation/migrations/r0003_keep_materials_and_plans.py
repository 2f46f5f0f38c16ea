"""Keep materials, experiment plans and what a release vouches for."""

import sqlalchemy as sa
from alembic import op

revision = "evaluation_3"
down_revision = "evaluation_2"


def upgrade() -> None:
    op.create_table(
        "evaluation_tombstones",
        sa.Column("position", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("schema_version", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("position", name=op.f("pk_evaluation_tombstones")),
        sa.UniqueConstraint("id", name=op.f("uq_evaluation_tombstones_id")),
        sa.UniqueConstraint("tenant", "subject", name=op.f("uq_evaluation_tombstones_tenant_subject")),
    )
    op.create_table(
        "evaluation_plans",
        sa.Column("position", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("schema_version", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.Column("idempotency_key", sa.Text(), nullable=False),
        sa.Column("input_hash", sa.Text(), nullable=False),
        sa.Column("dataset_version_id", sa.Text(), nullable=False),
        sa.Column("variable", sa.String(64), nullable=False),
        sa.Column("run_ids", sa.JSON(), nullable=False),
        sa.Column("experiment_id", sa.Text(), nullable=True),
        sa.Column("written_in", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(
            ["dataset_version_id"], ["evaluation_datasets.id"], name=op.f("fk_evaluation_plans_dataset_version_id")
        ),
        sa.ForeignKeyConstraint(
            ["experiment_id"], ["evaluation_experiments.id"], name=op.f("fk_evaluation_plans_experiment_id")
        ),
        sa.PrimaryKeyConstraint("position", name=op.f("pk_evaluation_plans")),
        sa.UniqueConstraint("id", name=op.f("uq_evaluation_plans_id")),
        sa.UniqueConstraint("tenant", "idempotency_key", name=op.f("uq_evaluation_plans_tenant_idempotency_key")),
    )
    with op.batch_alter_table("evaluation_plans", schema=None) as batch_op:
        batch_op.create_index("ix_evaluation_plans_by_tenant", ["tenant", "position"], unique=False)
        batch_op.create_index(
            "ix_evaluation_plans_late",
            ["tenant", "written_in"],
            unique=False,
            sqlite_where=sa.text("written_in IS NOT NULL"),
        )

    with op.batch_alter_table("evaluation_cases", schema=None) as batch_op:
        batch_op.add_column(sa.Column("materials", sa.JSON(), nullable=True))
        batch_op.add_column(sa.Column("labelled_by", sa.JSON(), nullable=True))
        batch_op.add_column(sa.Column("exposure", sa.JSON(), nullable=True))
        batch_op.add_column(sa.Column("erased", sa.Boolean(), nullable=True))

    with op.batch_alter_table("evaluation_profiles", schema=None) as batch_op:
        batch_op.add_column(sa.Column("keep_urgent", sa.Boolean(), nullable=True))

    with op.batch_alter_table("evaluation_releases", schema=None) as batch_op:
        batch_op.add_column(sa.Column("gates_exercised", sa.JSON(), nullable=True))
        batch_op.add_column(sa.Column("exposed_cases", sa.BigInteger(), nullable=True))
        batch_op.add_column(sa.Column("effect_free", sa.Boolean(), nullable=True))
        batch_op.add_column(sa.Column("require_human_labels", sa.Boolean(), nullable=True))
        batch_op.add_column(sa.Column("allow_exposed", sa.Boolean(), nullable=True))

    with op.batch_alter_table("evaluation_runs", schema=None) as batch_op:
        batch_op.add_column(sa.Column("started_at", sa.DateTime(), nullable=True))
        batch_op.add_column(sa.Column("finished_at", sa.DateTime(), nullable=True))
        batch_op.add_column(sa.Column("plan_id", sa.Text(), nullable=True))

    with op.batch_alter_table("evaluation_trials", schema=None) as batch_op:
        batch_op.add_column(sa.Column("materials", sa.JSON(), nullable=True))
        batch_op.add_column(sa.Column("erased", sa.Boolean(), nullable=True))
        batch_op.add_column(sa.Column("agent_run_id", sa.Text(), nullable=True))
        batch_op.add_column(sa.Column("retrieval_id", sa.Text(), nullable=True))
        batch_op.add_column(sa.Column("written_in", sa.BigInteger(), nullable=True))
        batch_op.create_index("ix_evaluation_trials_by_run_id", ["run_id", "tenant", "position"], unique=False)
        batch_op.create_index(
            "ix_evaluation_trials_late",
            ["tenant", "written_in"],
            unique=False,
            sqlite_where=sa.text("written_in IS NOT NULL"),
        )
