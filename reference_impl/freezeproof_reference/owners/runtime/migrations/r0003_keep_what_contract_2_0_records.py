"""Keep what contract 2.0 records"""

import sqlalchemy as sa
from alembic import op

revision = "runtime_3"
down_revision = "runtime_2"


def upgrade() -> None:
    with op.batch_alter_table("runtime_interrupts", schema=None) as batch_op:
        batch_op.add_column(sa.Column("mutation", sa.JSON(), nullable=True))
        batch_op.add_column(sa.Column("content_hash", sa.Text(), nullable=True))

    with op.batch_alter_table("runtime_step_runs", schema=None) as batch_op:
        batch_op.add_column(sa.Column("sources", sa.JSON(), nullable=True))
