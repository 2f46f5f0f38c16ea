"""Index the lists, and note the transaction that inserts each of their rows."""

from freezeproof_reference.kit.migrations import make_listed

revision = "model_gateway_2"
down_revision = "model_gateway_1"


def upgrade() -> None:
    make_listed("model_gateway_qualifications", "tenant")
    make_listed(
        "model_gateway_requests",
        "tenant",
        "matter_id",
        "invocation_id",
        "run_id",
        "step_run_id",
        "capability_invocation_id",
        "eval_run_id",
        "budget_id",
        drop=("budget_id",),
    )
