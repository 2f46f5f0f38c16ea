"""Add providers, profiles, quotas, lineages and tombstones"""

import sqlalchemy as sa
from alembic import op

revision = "knowledge_3"
down_revision = "knowledge_2"


def upgrade() -> None:
    op.create_table(
        "knowledge_profiles",
        sa.Column("position", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("schema_version", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.Column("matter_id", sa.Text(), nullable=False),
        sa.Column("profile", sa.Text(), nullable=False),
        sa.Column("required_views", sa.JSON(), nullable=False),
        sa.Column("spec", sa.JSON(), nullable=True),
        sa.Column("withdrawn_revisions", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("position", name=op.f("pk_knowledge_profiles")),
        sa.UniqueConstraint("id", name=op.f("uq_knowledge_profiles_id")),
        sa.UniqueConstraint(
            "tenant", "matter_id", "profile", name=op.f("uq_knowledge_profiles_tenant_matter_id_profile")
        ),
    )
    op.create_table(
        "knowledge_quotas",
        sa.Column("position", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("schema_version", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.Column("provider", sa.Text(), nullable=True),
        sa.Column("max_characters", sa.BigInteger(), nullable=True),
        sa.Column("max_workers", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("position", name=op.f("pk_knowledge_quotas")),
        sa.UniqueConstraint("id", name=op.f("uq_knowledge_quotas_id")),
        sa.UniqueConstraint("tenant", "provider", name=op.f("uq_knowledge_quotas_tenant_provider")),
    )
    op.create_table(
        "knowledge_tombstones",
        sa.Column("position", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("schema_version", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("position", name=op.f("pk_knowledge_tombstones")),
        sa.UniqueConstraint("id", name=op.f("uq_knowledge_tombstones_id")),
        sa.UniqueConstraint("tenant", "subject", name=op.f("uq_knowledge_tombstones_tenant_subject")),
    )
    op.create_table(
        "knowledge_lineages",
        sa.Column("position", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("schema_version", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.Column("candidate_id", sa.Text(), nullable=False),
        sa.Column("retrieval_id", sa.Text(), nullable=False),
        sa.Column("generation_id", sa.Text(), nullable=False),
        sa.Column("document_version_id", sa.Text(), nullable=False),
        sa.Column("spec_hash", sa.Text(), nullable=False),
        sa.Column("provider", sa.Text(), nullable=False),
        sa.Column("strategy_version", sa.Text(), nullable=False),
        sa.Column("rank", sa.BigInteger(), nullable=False),
        sa.Column("matches", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["candidate_id"], ["knowledge_candidates.id"], name=op.f("fk_knowledge_lineages_candidate_id")
        ),
        sa.ForeignKeyConstraint(
            ["generation_id"], ["knowledge_generations.id"], name=op.f("fk_knowledge_lineages_generation_id")
        ),
        sa.ForeignKeyConstraint(
            ["retrieval_id"], ["knowledge_retrievals.id"], name=op.f("fk_knowledge_lineages_retrieval_id")
        ),
        sa.PrimaryKeyConstraint("position", name=op.f("pk_knowledge_lineages")),
        sa.UniqueConstraint("candidate_id", name=op.f("uq_knowledge_lineages_candidate_id")),
        sa.UniqueConstraint("id", name=op.f("uq_knowledge_lineages_id")),
    )
    with op.batch_alter_table("knowledge_activations", schema=None) as batch_op:
        batch_op.add_column(sa.Column("activated_at", sa.DateTime(), nullable=True))
        batch_op.add_column(sa.Column("rolled_back", sa.Boolean(), nullable=True))

    with op.batch_alter_table("knowledge_candidates", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_knowledge_candidates_document_version_id"), ["document_version_id"], unique=False
        )

    with op.batch_alter_table("knowledge_generations", schema=None) as batch_op:
        batch_op.add_column(sa.Column("provider", sa.Text(), nullable=True))
        batch_op.add_column(sa.Column("budget_id", sa.Text(), nullable=True))
        batch_op.add_column(sa.Column("strict", sa.Boolean(), nullable=True))
        batch_op.add_column(sa.Column("whole_matter", sa.Boolean(), nullable=True))
        batch_op.add_column(sa.Column("characters", sa.BigInteger(), nullable=True))
        batch_op.add_column(sa.Column("stale_reason", sa.String(64), nullable=True))

    with op.batch_alter_table("knowledge_items", schema=None) as batch_op:
        batch_op.add_column(sa.Column("provider", sa.Text(), nullable=True))
        batch_op.add_column(sa.Column("busy_until", sa.DateTime(), nullable=True))
        batch_op.create_index(batch_op.f("ix_knowledge_items_busy_until"), ["busy_until"], unique=False)
        batch_op.create_index(
            batch_op.f("ix_knowledge_items_document_version_id"), ["document_version_id"], unique=False
        )

    with op.batch_alter_table("knowledge_manifests", schema=None) as batch_op:
        batch_op.add_column(sa.Column("descriptors", sa.JSON(), nullable=True))

    with op.batch_alter_table("knowledge_readiness", schema=None) as batch_op:
        batch_op.add_column(sa.Column("needs", sa.JSON(), nullable=True))

    with op.batch_alter_table("knowledge_retrievals", schema=None) as batch_op:
        batch_op.add_column(sa.Column("rewrite_hashes", sa.JSON(), nullable=True))
