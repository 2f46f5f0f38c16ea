"""Record the algorithm of each generation's spec hash."""

from freezeproof_reference.rehearsal.staged import AlgorithmColumn

revision = "knowledge_2_rehearsal"
down_revision = "knowledge_2"

_STAGED = AlgorithmColumn("knowledge_generations", "spec_hash")
upgrade, downgrade = _STAGED.upgrade, _STAGED.downgrade
