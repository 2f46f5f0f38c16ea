"""Record the algorithm of each run's configuration hash."""

from freezeproof_reference.kit.rehearsing import AlgorithmColumn

revision = "evaluation_3_rehearsal"
down_revision = "evaluation_3"

_STAGED = AlgorithmColumn("evaluation_runs", "config_hash")
upgrade, downgrade = _STAGED.upgrade, _STAGED.downgrade
