"""Index the lists, and note the transaction that inserts each of their rows."""

from freezeproof_reference.kit.migrations import make_listed

revision = "runtime_2"
down_revision = "runtime_1"


def upgrade() -> None:
    make_listed("runtime_runs", "tenant", "matter_id", "invocation_id", drop=("matter_id", "invocation_id"))
    make_listed("runtime_plans", "run_id")
    make_listed("runtime_step_runs", "run_id", drop=("run_id",))
    make_listed("runtime_interrupts", "run_id")
    make_listed("runtime_checkpoints", "run_id")
