"""Index the lists, and note the transaction that inserts each of their rows."""

from freezeproof_reference.kit.migrations import make_listed

revision = "capability_2"
down_revision = "capability_1"


def upgrade() -> None:
    make_listed("capability_versions", "capability")
    make_listed("capability_bindings", "version_id")
    make_listed("capability_eligibilities", "version_id", drop=("version_id",))
    make_listed("capability_invocations", "tenant", "run_id", drop=("run_id",))
