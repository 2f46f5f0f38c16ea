"""Record the algorithm of each request's hash."""

from freezeproof_reference.rehearsal.staged import AlgorithmColumn

revision = "model_gateway_2_rehearsal"
down_revision = "model_gateway_2"

upgrade = AlgorithmColumn("model_gateway_requests", "request_hash").upgrade
