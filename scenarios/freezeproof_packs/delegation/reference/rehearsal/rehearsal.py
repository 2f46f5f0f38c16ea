"""Record the algorithm of each grant's input hash."""

from freezeproof_reference.kit.rehearsing import AlgorithmColumn

revision = "delegation_3_rehearsal"
down_revision = "delegation_3"

_STAGED = AlgorithmColumn("delegation_grants", "input_hash")
upgrade, downgrade = _STAGED.upgrade, _STAGED.downgrade
