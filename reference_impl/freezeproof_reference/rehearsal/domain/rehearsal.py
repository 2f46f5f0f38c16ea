"""Record the algorithm of each receipt's input hash."""

from freezeproof_reference.rehearsal.staged import AlgorithmColumn

revision = "domain_2_rehearsal"
down_revision = "domain_2"

upgrade = AlgorithmColumn("domain_receipts", "input_hash").upgrade
