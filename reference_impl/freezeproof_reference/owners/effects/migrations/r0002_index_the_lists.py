"""Index the lists, and note the transaction that inserts each of their rows."""

from freezeproof_reference.kit.migrations import make_listed

revision = "effects_2"
down_revision = "effects_1"


def upgrade() -> None:
    make_listed("effects_actions", "tenant", "run_id", "step_run_id", "tool", "idempotency_key", drop=("run_id",))
