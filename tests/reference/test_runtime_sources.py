"""A purge must find the runs that were stored before the runtime noted what each draws on."""

from datetime import UTC, datetime

import pytest
import sqlalchemy as sa

from freezeproof_reference.kit.migrations import migrate
from freezeproof_reference.kit.store import Store, Unit
from freezeproof_reference.owners.runtime import erasure
from freezeproof_reference.owners.runtime.owner import OWNER

NOW = datetime(2026, 1, 1, tzinfo=UTC)
FILLERS = {str: "1", int: 1, bool: False, dict: {}, datetime: NOW.replace(tzinfo=None)}


def insert(connection, name, **values):
    table = sa.Table(f"runtime_{name}", sa.MetaData(), autoload_with=connection)
    required = [each for each in table.c if not each.nullable and not each.primary_key]
    fillers = {each.name: {} if isinstance(each.type, sa.JSON) else FILLERS[each.type.python_type] for each in required}
    connection.execute(table.insert().values({**fillers, "tenant": "tenant", **values}))


def citing(*documents):
    return {"citations": [{"document_version_id": each} for each in documents]}


@pytest.mark.parametrize("kind", ["sqlite", pytest.param("postgres", marks=pytest.mark.needs("postgres"))])
def test_the_upgrade_notes_what_old_runs_draw_on(kind, request, tmp_path):
    postgres = request.getfixturevalue("postgres") if kind == "postgres" else None
    store = Store(OWNER.name, tmp_path, postgres and postgres.url(postgres.create()), lambda: NOW)
    migrate(store, (OWNER.migrations,), to="runtime_2")
    results = {
        "find": {"output": citing("retrieved", "named")},
        "admit": {"output": {"version_id": "admitted"}, "admission_receipt_id": "receipt"},
        "odd": {"output": {"version_id": "merely said", "citations": ["page 4", {"document_version_id": 4}]}},
        "out": sa.null(),
    }
    with store.engine.begin() as connection:
        insert(connection, "runs", id="run", input=citing("quoted"))
        insert(connection, "runs", id="other", idempotency_key="2")
        insert(connection, "plans", id="plan", run_id="run", document_version_ids=["named"])
        for step, result in results.items():
            insert(connection, "step_runs", id=step, step=step, run_id="run", plan_version_id="plan")
            insert(connection, "dispatches", id=step, step_run_id=step, plan_version_id="plan", result=result)

    migrate(store, (OWNER.migrations,))

    with store.transaction(None) as session:
        db = Unit(session, "tenant", NOW)
        assert erasure.drawn_on(db, "run") == {"named", "quoted", "retrieved", "admitted"}
        assert erasure.drawn_on(db, "other") == set()
    store.engine.dispose()
