"""Record the algorithm of each generation's spec hash."""

from freezeproof_reference.rehearsal.staged import AlgorithmColumn

revision = "knowledge_2_rehearsal"
down_revision = "knowledge_2"

upgrade = AlgorithmColumn("knowledge_generations", "spec_hash").upgrade
