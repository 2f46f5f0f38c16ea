"""Record the algorithm of each artifact's content hash. Only the second build of `pipeline.upgrade` runs this."""

from freezeproof_reference.kit.rehearsing import AlgorithmColumn

revision = "pipeline_3_rehearsal"
down_revision = "pipeline_3"

_STAGED = AlgorithmColumn("pipeline_artifacts", "content_hash")
upgrade, downgrade = _STAGED.upgrade, _STAGED.downgrade
