"""Record the algorithm of each snapshot receipt's hash."""

from freezeproof_reference.kit.rehearsing import AlgorithmColumn

revision = "research_2_rehearsal"
down_revision = "research_2"

_STAGED = AlgorithmColumn("research_receipts", "material_hash")
upgrade, downgrade = _STAGED.upgrade, _STAGED.downgrade
