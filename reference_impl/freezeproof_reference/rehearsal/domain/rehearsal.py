"""Record the algorithm of each receipt's input hash, and rename a column of the outbox."""

from freezeproof_reference.kit.rehearsing import AlgorithmColumn
from freezeproof_reference.rehearsal import schemas

revision = "domain_3_rehearsal"
down_revision = "domain_3"

_STAGED = AlgorithmColumn("domain_receipts", "input_hash")


def upgrade() -> None:
    _STAGED.upgrade()
    schemas.OUTBOX.upgrade()


def downgrade() -> None:
    schemas.OUTBOX.downgrade()
    _STAGED.downgrade()
