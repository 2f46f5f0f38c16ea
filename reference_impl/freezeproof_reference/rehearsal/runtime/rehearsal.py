"""Record the algorithm of each plan's hash, and write checkpoints in an envelope."""

from freezeproof_reference.kit.rehearsing import AlgorithmColumn
from freezeproof_reference.rehearsal import schemas

revision = "runtime_3_rehearsal"
down_revision = "runtime_3"

_STAGED = AlgorithmColumn("runtime_plans", "plan_hash")


def upgrade() -> None:
    _STAGED.upgrade()
    schemas.CHECKPOINT.upgrade()


def downgrade() -> None:
    schemas.CHECKPOINT.downgrade()
    schemas.return_runs_to_the_first_format()
    _STAGED.downgrade()
