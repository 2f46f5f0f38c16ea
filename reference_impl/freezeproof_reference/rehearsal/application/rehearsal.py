"""Record the algorithm of each request's task hash, and put each delivery's payload in an envelope."""

from freezeproof_reference.kit.rehearsing import AlgorithmColumn
from freezeproof_reference.rehearsal import schemas

revision = "application_3_rehearsal"
down_revision = "application_3"

_STAGED = AlgorithmColumn("application_requests", "task_hash")


def upgrade() -> None:
    _STAGED.upgrade()
    schemas.PAYLOAD.upgrade()


def downgrade() -> None:
    schemas.PAYLOAD.downgrade()
    _STAGED.downgrade()
