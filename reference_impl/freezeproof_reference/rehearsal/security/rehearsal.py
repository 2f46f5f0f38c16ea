"""Record the algorithm of each authorization's input hash."""

from freezeproof_reference.kit.rehearsing import AlgorithmColumn

revision = "security_3_rehearsal"
down_revision = "security_3"

_STAGED = AlgorithmColumn("security_authorizations", "input_hash")
upgrade, downgrade = _STAGED.upgrade, _STAGED.downgrade
