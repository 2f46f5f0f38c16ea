"""Index the lists, and note the transaction that inserts each of their rows."""

from freezeproof_reference.kit.migrations import make_listed

revision = "pipeline_2"
down_revision = "pipeline_1"


def upgrade() -> None:
    make_listed("pipeline_runs", "book_id", drop=("book_id",))
    make_listed("pipeline_commands", "run_id", drop=("run_id",))
    make_listed("pipeline_steps", "run_id", drop=("run_id",))
    make_listed("pipeline_artifacts", "book_id")
    make_listed("pipeline_gates", "run_id", drop=("run_id",))
    make_listed("pipeline_tickets", "book_id", drop=("book_id",))
    make_listed("pipeline_events", "run_id", drop=("run_id",))
