"""Index the lists, and note the transaction that inserts each of their rows."""

from freezeproof_reference.kit.migrations import make_listed

revision = "evaluation_2"
down_revision = "evaluation_1"


def upgrade() -> None:
    make_listed(
        "evaluation_envelopes",
        "tenant",
        "trace_id",
        order=("started_at_ms", "position"),
        drop=("tenant_started_at_ms", "tenant_trace_id"),
    )
    make_listed("evaluation_datasets", "tenant", "dataset")
    make_listed("evaluation_runs", "tenant", "dataset_version_id")
    make_listed("evaluation_releases", "tenant")
