"""Index the lists, and note the transaction that inserts each of their rows."""

from freezeproof_reference.kit.migrations import make_listed

revision = "delegation_2"
down_revision = "delegation_1"


def upgrade() -> None:
    make_listed("delegation_workspaces", "tenant")
    make_listed("delegation_repositories", "tenant")
    make_listed("delegation_projects", "tenant")
    make_listed("delegation_members", "tenant")
    make_listed("delegation_tasks", "tenant")
    make_listed("delegation_grants", "tenant")
    make_listed("delegation_executions", "tenant")
    make_listed("delegation_events", "tenant")
    make_listed("delegation_refusals", "tenant")
    make_listed("delegation_knowledge", "tenant")
