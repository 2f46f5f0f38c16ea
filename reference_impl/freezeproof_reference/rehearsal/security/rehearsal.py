"""Record the algorithm of each authorization's input hash."""

from freezeproof_reference.rehearsal.staged import AlgorithmColumn

revision = "security_2_rehearsal"
down_revision = "security_2"

upgrade = AlgorithmColumn("security_authorizations", "input_hash").upgrade
