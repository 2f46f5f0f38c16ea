"""Add searches, data packs and what weighs a source."""

import sqlalchemy as sa
from alembic import op

revision = "research_2"
down_revision = "research_1"


def upgrade() -> None:
    op.create_table(
        "research_packs",
        sa.Column("position", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("schema_version", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.Column("idempotency_key", sa.Text(), nullable=False),
        sa.Column("input_hash", sa.Text(), nullable=False),
        sa.Column("identifiers", sa.JSON(), nullable=False),
        sa.Column("written_in", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("position", name=op.f("pk_research_packs")),
        sa.UniqueConstraint("id", name=op.f("uq_research_packs_id")),
        sa.UniqueConstraint("tenant", "idempotency_key", name=op.f("uq_research_packs_tenant_idempotency_key")),
    )
    with op.batch_alter_table("research_packs", schema=None) as batch_op:
        batch_op.create_index("ix_research_packs_by_tenant", ["tenant", "position"], unique=False)
        batch_op.create_index(
            "ix_research_packs_late",
            ["tenant", "written_in"],
            unique=False,
            sqlite_where=sa.text("written_in IS NOT NULL"),
        )

    op.create_table(
        "research_packed_judgments",
        sa.Column("position", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("schema_version", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.Column("pack_id", sa.Text(), nullable=False),
        sa.Column("identifier", sa.Text(), nullable=False),
        sa.Column("document", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["pack_id"], ["research_packs.id"], name=op.f("fk_research_packed_judgments_pack_id")),
        sa.PrimaryKeyConstraint("position", name=op.f("pk_research_packed_judgments")),
        sa.UniqueConstraint("id", name=op.f("uq_research_packed_judgments_id")),
    )
    with op.batch_alter_table("research_packed_judgments", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_research_packed_judgments_tenant_identifier"), ["tenant", "identifier"], unique=False
        )

    op.create_table(
        "research_searches",
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.Column("position", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("schema_version", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("subjects", sa.JSON(), nullable=False),
        sa.Column("result", sa.String(64), nullable=False),
        sa.Column("candidate_ids", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["research_runs.id"], name=op.f("fk_research_searches_run_id")),
        sa.PrimaryKeyConstraint("position", name=op.f("pk_research_searches")),
        sa.UniqueConstraint("id", name=op.f("uq_research_searches_id")),
    )
    with op.batch_alter_table("research_searches", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_research_searches_run_id"), ["run_id"], unique=False)

    with op.batch_alter_table("research_analyses", schema=None) as batch_op:
        batch_op.add_column(sa.Column("findings", sa.JSON(), nullable=True))

    with op.batch_alter_table("research_candidates", schema=None) as batch_op:
        batch_op.add_column(sa.Column("reading", sa.String(64), nullable=True))
        batch_op.add_column(sa.Column("attachment", sa.Text(), nullable=True))

    with op.batch_alter_table("research_finalizations", schema=None) as batch_op:
        batch_op.add_column(sa.Column("refusal", sa.JSON(), nullable=True))
        batch_op.add_column(sa.Column("coverage", sa.JSON(), nullable=True))

    with op.batch_alter_table("research_operations", schema=None) as batch_op:
        batch_op.add_column(sa.Column("performed", sa.JSON(), nullable=True))

    with op.batch_alter_table("research_runs", schema=None) as batch_op:
        batch_op.add_column(sa.Column("plan", sa.JSON(), nullable=True))
        batch_op.add_column(sa.Column("quick", sa.Boolean(), nullable=True))
        batch_op.add_column(sa.Column("use_cache", sa.Boolean(), nullable=True))
        batch_op.add_column(sa.Column("mode", sa.String(64), nullable=True))

    with op.batch_alter_table("research_sources", schema=None) as batch_op:
        batch_op.add_column(sa.Column("particulars", sa.JSON(), nullable=True))
        batch_op.add_column(sa.Column("provenance", sa.String(64), nullable=True))
        batch_op.create_index(
            batch_op.f("ix_research_sources_tenant_identifier"), ["tenant", "identifier"], unique=False
        )

    with op.batch_alter_table("research_validations", schema=None) as batch_op:
        batch_op.add_column(sa.Column("uncovered_issues", sa.JSON(), nullable=True))
        batch_op.add_column(sa.Column("refusal", sa.JSON(), nullable=True))
