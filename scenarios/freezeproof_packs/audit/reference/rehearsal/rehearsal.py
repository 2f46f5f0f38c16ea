"""Record the algorithm of each acquisition's policy hash."""

from freezeproof_reference.kit.rehearsing import AlgorithmColumn

revision = "audit_4_rehearsal"
down_revision = "audit_4"

_STAGED = AlgorithmColumn("audit_acquisitions", "policy_hash")
upgrade, downgrade = _STAGED.upgrade, _STAGED.downgrade
