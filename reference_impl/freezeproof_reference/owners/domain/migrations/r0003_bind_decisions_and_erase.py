"""Bind a decision to what was judged."""

import sqlalchemy as sa
from alembic import op

revision = "domain_3"
down_revision = "domain_2"


def upgrade() -> None:
    op.add_column("domain_decisions", sa.Column("content_hash", sa.Text))
