"""Add a project's further repositories, a skill's name and description, and a candidate's evidence."""

import sqlalchemy as sa
from alembic import op

revision = "delegation_3"
down_revision = "delegation_2"


def upgrade() -> None:
    op.add_column("delegation_projects", sa.Column("linked_repository_ids", sa.JSON()))
    op.add_column("delegation_knowledge", sa.Column("evidence", sa.JSON()))
    op.add_column("delegation_knowledge", sa.Column("skill_name", sa.Text()))
    op.add_column("delegation_knowledge", sa.Column("skill_description", sa.Text()))
