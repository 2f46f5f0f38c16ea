"""Index the lists, and note the transaction that inserts each of their rows."""

from freezeproof_reference.kit.migrations import make_listed

revision = "application_2"
down_revision = "application_1"


def upgrade() -> None:
    make_listed("application_invocations", "tenant", "matter_id", drop=("matter_id",))
    make_listed("application_publications", "invocation_id")
    make_listed("application_deliveries", "tenant", "invocation_id", "version_id", drop=("invocation_id", "version_id"))
    make_listed("application_acknowledgements", "delivery_id")
