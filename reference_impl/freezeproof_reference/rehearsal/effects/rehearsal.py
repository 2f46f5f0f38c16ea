"""Record the algorithm of each action's hash."""

from freezeproof_reference.rehearsal.staged import AlgorithmColumn

revision = "effects_2_rehearsal"
down_revision = "effects_2"

_STAGED = AlgorithmColumn("effects_actions", "action_hash")
upgrade, downgrade = _STAGED.upgrade, _STAGED.downgrade
