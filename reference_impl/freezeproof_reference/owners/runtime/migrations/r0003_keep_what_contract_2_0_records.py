"""Keep what contract 2.0 records, and note what each stored run draws on, so that a purge finds it."""

import uuid
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "runtime_3"
down_revision = "runtime_2"


def upgrade() -> None:
    _add_tables()
    _add_columns()
    _note_sources()


def _add_tables() -> None:
    op.create_table(
        "runtime_subgraphs",
        sa.Column("position", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("schema_version", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.Column("idempotency_key", sa.Text(), nullable=False),
        sa.Column("command_hash", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("steps", sa.JSON(), nullable=False),
        sa.Column("persistence", sa.String(64), nullable=False),
        sa.Column("written_in", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("position", name=op.f("pk_runtime_subgraphs")),
        sa.UniqueConstraint("id", name=op.f("uq_runtime_subgraphs_id")),
        sa.UniqueConstraint("tenant", "idempotency_key", name=op.f("uq_runtime_subgraphs_tenant_idempotency_key")),
        sa.UniqueConstraint("tenant", "name", "number", name=op.f("uq_runtime_subgraphs_tenant_name_number")),
    )
    with op.batch_alter_table("runtime_subgraphs", schema=None) as batch_op:
        batch_op.create_index("ix_runtime_subgraphs_by_name", ["name", "tenant", "position"], unique=False)
        batch_op.create_index("ix_runtime_subgraphs_by_tenant", ["tenant", "position"], unique=False)
        batch_op.create_index(
            "ix_runtime_subgraphs_late",
            ["tenant", "written_in"],
            unique=False,
            sqlite_where=sa.text("written_in IS NOT NULL"),
        )

    op.create_table(
        "runtime_tombstones",
        sa.Column("position", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("schema_version", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("position", name=op.f("pk_runtime_tombstones")),
        sa.UniqueConstraint("id", name=op.f("uq_runtime_tombstones_id")),
        sa.UniqueConstraint("tenant", "subject", name=op.f("uq_runtime_tombstones_tenant_subject")),
    )
    op.create_table(
        "runtime_sources",
        sa.Column("position", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("schema_version", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runtime_runs.id"], name=op.f("fk_runtime_sources_run_id")),
        sa.PrimaryKeyConstraint("position", name=op.f("pk_runtime_sources")),
        sa.UniqueConstraint("id", name=op.f("uq_runtime_sources_id")),
        sa.UniqueConstraint("run_id", "subject", name=op.f("uq_runtime_sources_run_id_subject")),
    )
    with op.batch_alter_table("runtime_sources", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_runtime_sources_tenant_subject"), ["tenant", "subject"], unique=False)


def _add_columns() -> None:
    with op.batch_alter_table("runtime_checkpoints", schema=None) as batch_op:
        batch_op.add_column(sa.Column("nodes", sa.JSON(), nullable=True))

    with op.batch_alter_table("runtime_decisions", schema=None) as batch_op:
        batch_op.add_column(sa.Column("next_step_run_id", sa.Text(), nullable=True))
        batch_op.add_column(sa.Column("still_holds", sa.JSON(), nullable=True))

    with op.batch_alter_table("runtime_interrupts", schema=None) as batch_op:
        batch_op.add_column(sa.Column("mutation", sa.JSON(), nullable=True))
        batch_op.add_column(sa.Column("content_hash", sa.Text(), nullable=True))
        batch_op.add_column(sa.Column("payload_version", sa.BigInteger(), nullable=True))
        batch_op.add_column(sa.Column("redacted", sa.String(64), nullable=True))

    with op.batch_alter_table("runtime_plans", schema=None) as batch_op:
        batch_op.add_column(sa.Column("activated_at", sa.DateTime(), nullable=True))
        batch_op.add_column(sa.Column("superseded_at", sa.DateTime(), nullable=True))
        batch_op.add_column(sa.Column("planner_role", sa.Text(), nullable=True))
        batch_op.add_column(sa.Column("planner_step_run_id", sa.Text(), nullable=True))
        batch_op.add_column(sa.Column("sources", sa.JSON(), nullable=True))
        batch_op.add_column(sa.Column("redacted", sa.String(64), nullable=True))

    with op.batch_alter_table("runtime_runs", schema=None) as batch_op:
        batch_op.add_column(sa.Column("ended_at", sa.DateTime(), nullable=True))
        batch_op.add_column(sa.Column("parent_run_id", sa.Text(), nullable=True))
        batch_op.add_column(sa.Column("parent_step_run_id", sa.Text(), nullable=True))
        batch_op.add_column(sa.Column("subgraph_version_id", sa.Text(), nullable=True))
        batch_op.add_column(sa.Column("redacted", sa.String(64), nullable=True))
        batch_op.create_index(batch_op.f("ix_runtime_runs_parent_run_id"), ["parent_run_id"], unique=False)
        batch_op.create_index(batch_op.f("ix_runtime_runs_parent_step_run_id"), ["parent_step_run_id"], unique=True)

    with op.batch_alter_table("runtime_step_runs", schema=None) as batch_op:
        batch_op.add_column(sa.Column("sources", sa.JSON(), nullable=True))
        batch_op.add_column(sa.Column("left_out", sa.JSON(), nullable=True))
        batch_op.add_column(sa.Column("started_at", sa.DateTime(), nullable=True))
        batch_op.add_column(sa.Column("ended_at", sa.DateTime(), nullable=True))
        batch_op.add_column(sa.Column("evaluation", sa.JSON(), nullable=True))
        batch_op.add_column(sa.Column("reflection", sa.JSON(), nullable=True))
        batch_op.add_column(sa.Column("acceptance", sa.JSON(), nullable=True))
        batch_op.add_column(sa.Column("redacted", sa.String(64), nullable=True))


def _note_sources() -> None:
    runs = sa.table("runtime_runs", sa.column("id"), sa.column("tenant"), sa.column("created_at"))
    copied = ("tenant", "created_at", "updated_at", "run_id")
    table = sa.table("runtime_sources", *map(sa.column, (*copied, "id", "schema_version", "subject")))
    made = sa.bindparam("new_id", type_=sa.Text), sa.literal(1), sa.bindparam("version", type_=sa.Text)
    row = sa.select(runs.c.tenant, runs.c.created_at, runs.c.created_at.label("updated_at"), runs.c.id, *made)
    insert = table.insert().from_select(list(table.c.keys()), row.where(runs.c.id == sa.bindparam("run")))
    for run, version in sorted(set(_drawn_on())):
        op.get_bind().execute(insert, {"run": run, "version": version, "new_id": uuid.uuid4().hex})


def _drawn_on() -> Iterator[tuple[str, str]]:
    def rows(query: str) -> Any:
        return op.get_bind().execute(sa.text(query).columns(value=sa.JSON))

    for run, documents in rows("SELECT run_id, document_version_ids AS value FROM runtime_plans"):
        yield from ((run, each) for each in documents)
    for run, given in rows("SELECT id, input AS value FROM runtime_runs"):
        yield from ((run, each) for each in _cited(given))
    for run, result in rows(
        "SELECT s.run_id, d.result AS value FROM runtime_dispatches d JOIN runtime_step_runs s ON s.id = d.step_run_id "
        "WHERE d.result IS NOT NULL"
    ):
        admitted = [result["output"].get("version_id")] if result.get("admission_receipt_id") else []
        yield from ((run, each) for each in [*_cited(result["output"]), *admitted] if isinstance(each, str))


def _cited(value: dict[str, Any]) -> list[str]:
    citations = value.get("citations")
    found = [each for each in citations if isinstance(each, dict)] if isinstance(citations, list) else []
    named = (each.get("document_version_id") for each in found)
    return [each for each in named if isinstance(each, str) and 0 < len(each) <= 200 and "\0" not in each]
