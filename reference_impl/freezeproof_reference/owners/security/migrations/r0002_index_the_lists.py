"""Index the lists, and note the transaction that inserts each of their rows."""

from freezeproof_reference.kit.migrations import make_listed

revision = "security_2"
down_revision = "security_1"


def upgrade() -> None:
    make_listed("security_policies", "tenant")
    make_listed("security_authorizations", "tenant", "resource")
    make_listed("security_shadow_differences", "policy_version_id")
    make_listed("security_approvals", "tenant", "action_id", drop=("action_id",))
    make_listed("security_secret_leases", "tenant", "credential")
    make_listed("security_lifecycle_decisions", "tenant", "subject")
