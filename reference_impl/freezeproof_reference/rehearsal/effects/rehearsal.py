"""Record the algorithm of each action's hash."""

from freezeproof_reference.kit.rehearsing import AlgorithmColumn

revision = "effects_3_rehearsal"
down_revision = "effects_3"

_STAGED = AlgorithmColumn("effects_actions", "action_hash")
upgrade, downgrade = _STAGED.upgrade, _STAGED.downgrade
