"""Record the algorithm of each plan's hash."""

from freezeproof_reference.rehearsal.staged import AlgorithmColumn

revision = "runtime_2_rehearsal"
down_revision = "runtime_2"

upgrade = AlgorithmColumn("runtime_plans", "plan_hash").upgrade
