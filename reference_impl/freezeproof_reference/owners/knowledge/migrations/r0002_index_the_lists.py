"""Index the lists, and note the transaction that inserts each of their rows."""

from freezeproof_reference.kit.migrations import make_listed

revision = "knowledge_2"
down_revision = "knowledge_1"


def upgrade() -> None:
    make_listed("knowledge_generations", "matter_id")
    make_listed("knowledge_items", "generation_id")
