"""Record the algorithm of each generation's spec hash."""

from freezeproof_reference.kit.rehearsing import AlgorithmColumn

revision = "knowledge_3_rehearsal"
down_revision = "knowledge_3"

_STAGED = AlgorithmColumn("knowledge_generations", "spec_hash")
upgrade, downgrade = _STAGED.upgrade, _STAGED.downgrade
