"""Record the algorithm of each invocation's input hash."""

from freezeproof_reference.kit.rehearsing import AlgorithmColumn

revision = "capability_3_rehearsal"
down_revision = "capability_3"

_STAGED = AlgorithmColumn("capability_invocations", "input_hash")
upgrade, downgrade = _STAGED.upgrade, _STAGED.downgrade
