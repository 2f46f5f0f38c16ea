"""Record the algorithm of each invocation's input hash."""

from freezeproof_reference.rehearsal.staged import AlgorithmColumn

revision = "capability_2_rehearsal"
down_revision = "capability_2"

upgrade = AlgorithmColumn("capability_invocations", "input_hash").upgrade
