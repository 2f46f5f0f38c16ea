"""Record the algorithm of each request's task hash."""

from freezeproof_reference.rehearsal.staged import AlgorithmColumn

revision = "application_2_rehearsal"
down_revision = "application_2"

upgrade = AlgorithmColumn("application_requests", "task_hash").upgrade
