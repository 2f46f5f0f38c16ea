"""Keep what policy demands of each decision, and why it was made."""

import sqlalchemy as sa
from alembic import op

revision = "security_3"
down_revision = "security_2"


def upgrade() -> None:
    op.add_column("security_authorizations", sa.Column("least_effect_class", sa.String(64)))
    op.add_column("security_authorizations", sa.Column("approval_required", sa.Boolean))
