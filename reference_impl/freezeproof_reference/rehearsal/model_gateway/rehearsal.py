"""Record the algorithm of each request's hash."""

from freezeproof_reference.kit.rehearsing import AlgorithmColumn

revision = "model_gateway_3_rehearsal"
down_revision = "model_gateway_3"

_STAGED = AlgorithmColumn("model_gateway_requests", "request_hash")
upgrade, downgrade = _STAGED.upgrade, _STAGED.downgrade
