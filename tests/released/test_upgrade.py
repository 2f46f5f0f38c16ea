"""The real upgrade: this build's revisions, run on the stores that release 0.1.0 wrote."""

import shutil
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.security.records import AuthorizationDecision
from freezeproof_contracts.values import PageQuery
from freezeproof_reference._owners import installed_owners
from freezeproof_reference.kit import Unit
from freezeproof_reference.kit.migrations import migrate, version_table
from freezeproof_reference.kit.store import Store
from freezeproof_reference.owners.security.store import AuthorizationRow

NOW = datetime(2027, 1, 1, tzinfo=UTC)
OWNERS = installed_owners()
# An operation whose command can be rebuilt from its stored row, where its key is declared, and a field to change.
KEYS = [
    ("application.acknowledge", "outbox.ACKNOWLEDGEMENTS", "remote_correlation"),
    ("capability.bind", "registry.BINDINGS", "provider"),
    ("domain.open_matter", "service.MATTERS", "title"),
    ("domain.decide", "service.DECISIONS", "note"),
    ("effects.prepare", "service.ACTIONS", "target"),
    ("evaluation.draft_dataset", "service.DRAFTS", "dataset"),
    ("knowledge.declare", "generations.DECLARATIONS", "profile"),
    ("model-gateway.open_budget", "registry.BUDGETS", "limit"),
    ("security.authorize", "authorizations.AUTHORIZATIONS", "resource"),
    ("security.lease_secret", "leases.LEASES", "consumer"),
    ("audit.deliver", "service.DELIVERIES", "text"),
]


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.needs("postgres"))])
def released(request, tmp_path):
    """Opens an owner's store as the release left it."""
    urls, stores = {}, []

    def unpack(pack):
        shutil.unpack_archive(Path(__file__).parent / f"0.1.0/stores-{pack}-{request.param}.zip", tmp_path / pack)
        if request.param == "postgres":
            postgres = request.getfixturevalue("postgres")
            database = postgres.create()
            with postgres._connection(database) as connection:
                connection.execute((tmp_path / pack / "postgres.sql").read_text("utf-8"))
            return postgres.url(database)
        return None

    def open_store(owner):
        pack = "core" if owner.by_default else owner.name
        if pack not in urls:
            urls[pack] = unpack(pack)
        stores.append(Store(owner.name, tmp_path / pack / "data", urls[pack], lambda: NOW))
        return stores[-1]

    yield open_store
    for store in stores:
        store.engine.dispose()


def contents(store, owner):
    with store.engine.connect() as connection:
        present = [name for name in sa.inspect(connection).get_table_names() if name in owner.metadata.tables]
        everything = "SELECT * FROM {} ORDER BY position"
        return {name: connection.exec_driver_sql(everything.format(name)).mappings().all() for name in present}


def test_every_store_reaches_todays_tables_and_keeps_every_value(released):
    for owner in OWNERS.values():
        store = released(owner)
        before = contents(store, owner)
        assert any(before.values()), owner.name

        migrate(store, (owner.migrations,))

        after = contents(store, owner)
        for table, rows in before.items():
            assert [{name: new[name] for name in old} for old, new in zip(rows, after[table], strict=True)] == rows
        with store.engine.connect() as connection:
            options = {
                "version_table": version_table(owner.name),
                "include_name": lambda name, kind, _, tables=owner.metadata.tables: kind != "table" or name in tables,
            }
            assert compare_metadata(MigrationContext.configure(connection, opts=options), owner.metadata) == []


def test_old_keys_replay_and_still_refuse_other_input(released):
    for operation_id, declared, field in KEYS:
        owner = OWNERS[operation_id.partition(".")[0]]
        (request,) = [each.request for each in owner.contract.operations if each.id == operation_id]
        package = "freezeproof_reference.owners.{}" if owner.by_default else "freezeproof_packs.{}.reference"
        module, name = declared.split(".")
        key = getattr(import_module(f"{package.format(owner.name.replace('-', '_'))}.{module}"), name)
        store = released(owner)
        migrate(store, (owner.migrations,))
        with store.transaction(None) as session:
            row = session.scalars(sa.select(key.table).order_by(key.table.position)).first()
            stored = {name: getattr(row, name) for name in request.model_fields if hasattr(row, name)}
            command, db = request.model_validate(stored, from_attributes=True), Unit(session, row.tenant, NOW)
            scope = {name: getattr(row, name) for name in key.per}

            assert key.replayed(db, command, **scope) is row, operation_id
            with pytest.raises(Refusal, match="conflict"):
                key.replayed(db, command.model_copy(update={field: "7"}), **scope)


def test_an_old_cursor_leads_through_old_rows_to_new_ones(released):
    """A cursor of 0.1.0 is the id of its page's last record."""
    owner = OWNERS["security"]
    store = released(owner)
    old = contents(store, owner)[AuthorizationRow.__tablename__]
    migrate(store, (owner.migrations,))
    with store.transaction("lock") as session:
        db = Unit(session, old[0]["tenant"], NOW)
        first = db.get(AuthorizationRow, old[0]["id"])
        fields = {name: getattr(first, name) for name in old[0] if name not in ("id", "position", "idempotency_key")}
        new = db.add(AuthorizationRow(**fields, idempotency_key="after the upgrade"))

    listed, cursor = [], old[2]["id"]
    while cursor:
        with store.transaction(None) as session:
            query = PageQuery(cursor=cursor, limit=4)
            page = Unit(session, new.tenant, NOW).page(AuthorizationRow, AuthorizationDecision, query)
        listed, cursor = [*listed, *(each.id for each in page.items)], page.next_cursor

    assert len(listed) > 8
    assert listed == [*(row["id"] for row in old[3:]), new.id]
