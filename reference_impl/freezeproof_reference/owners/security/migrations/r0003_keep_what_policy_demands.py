"""Keep what policy demands of each decision, and why it was made. Earlier records get nothing that was not said."""

from typing import Any

import sqlalchemy as sa
from alembic import op

from freezeproof_reference.kit.migrations import make_listed

revision = "security_3"
down_revision = "security_2"

_ENUM = sa.String(64)
_ADDED: dict[str, dict[str, Any]] = {
    "security_policies": {"classifications": sa.JSON, "audit_floor": sa.JSON, "max_approval_seconds": sa.BigInteger},
    "security_authorizations": {
        "least_effect_class": _ENUM,
        "approval_required": sa.Boolean,
        "reason_code": _ENUM,
        "classified_as": sa.JSON,
    },
    "security_approvals": {"policy_version_id": sa.Text, "decided_at": sa.DateTime, "invalidation_reason": _ENUM},
    "security_egress_decisions": {"matter_id": sa.Text, "sources": sa.JSON, "classified_as": sa.JSON},
    "security_audit_receipts": {"outcome": _ENUM, "digest": sa.Text},
    "security_audit_requirements": {"minimum_facts": sa.JSON},
    "security_lifecycle_decisions": {"reason_code": _ENUM, "exception_refs": sa.JSON},
    "security_enforcements": {"completed_at": sa.DateTime, "failed_at": sa.DateTime},
}


def upgrade() -> None:
    for table, columns in _ADDED.items():
        for name, kind in columns.items():
            op.add_column(table, sa.Column(name, kind))
    op.create_table(
        "security_egress_differences",
        sa.Column("position", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("schema_version", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.Column("policy_version_id", sa.Text(), nullable=False),
        sa.Column("egress_decision_id", sa.Text(), nullable=False),
        sa.Column("enforced_allowed", sa.JSON(), nullable=False),
        sa.Column("shadow_allowed", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["egress_decision_id"],
            ["security_egress_decisions.id"],
            name=op.f("fk_security_egress_differences_egress_decision_id"),
        ),
        sa.ForeignKeyConstraint(
            ["policy_version_id"],
            ["security_policies.id"],
            name=op.f("fk_security_egress_differences_policy_version_id"),
        ),
        sa.PrimaryKeyConstraint("position", name=op.f("pk_security_egress_differences")),
        sa.UniqueConstraint("id", name=op.f("uq_security_egress_differences_id")),
    )
    make_listed("security_egress_differences", "policy_version_id")
