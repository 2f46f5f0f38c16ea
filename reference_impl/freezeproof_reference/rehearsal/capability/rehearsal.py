"""Record the algorithm of each invocation's input hash."""

from freezeproof_reference.rehearsal.staged import AlgorithmColumn

revision = "capability_2_rehearsal"
down_revision = "capability_2"

_STAGED = AlgorithmColumn("capability_invocations", "input_hash")
upgrade, downgrade = _STAGED.upgrade, _STAGED.downgrade
