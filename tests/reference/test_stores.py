from datetime import UTC, datetime

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from freezeproof_reference._owners import OWNERS
from freezeproof_reference.kit.migrations import NewerStore, migrate, version_table
from freezeproof_reference.kit.rehearsing import HistoryConflicts
from freezeproof_reference.kit.store import Store, Unit
from freezeproof_reference.owners.domain.owner import OWNER as DOMAIN
from freezeproof_reference.owners.domain.store import MatterRow, ReceiptRow

NOW = datetime(2026, 1, 1, tzinfo=UTC)


def with_rehearsal(owner):
    return (owner.migrations, owner.migrations.parents[2] / "rehearsal" / owner.name.replace("-", "_"))


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.needs("postgres"))])
def open_store(request, tmp_path):
    url, stores = None, []
    if request.param == "postgres":
        postgres = request.getfixturevalue("postgres")
        url = postgres.url(postgres.create())

    def open_store(owner):
        stores.append(Store(owner.name, tmp_path, url, lambda: NOW))
        return stores[-1]

    yield open_store
    for store in stores:
        store.engine.dispose()


def test_each_owners_migrations_make_its_tables_and_have_a_rehearsal(open_store):
    for owner in OWNERS:
        store = open_store(owner)
        first = migrate(store, (owner.migrations,))
        with store.engine.connect() as connection:
            options = {
                "version_table": version_table(owner.name),
                "include_name": lambda name, kind, _, tables=owner.metadata.tables: kind != "table" or name in tables,
            }
            assert compare_metadata(MigrationContext.configure(connection, opts=options), owner.metadata) == []
        assert migrate(store, with_rehearsal(owner)) != first
        with pytest.raises(NewerStore):
            migrate(store, (owner.migrations,))


def test_history_that_conflicts_stops_the_migration_and_loses_nothing(open_store):
    store = open_store(DOMAIN)
    first = migrate(store, (DOMAIN.migrations,))
    with store.transaction("lock") as session:
        db = Unit(session, "tenant", NOW)
        matter = db.add(MatterRow(idempotency_key="key", title="Lease", domain_version=1))
        lists = dict.fromkeys(["version_ids", "human_decision_ids", "citation_binding_ids", "provenance"], ())
        words = dict.fromkeys(["idempotency_key", "proposal", "principal", "authorization_id"], "x")
        numbers = dict.fromkeys(["expected_domain_version", "prior_domain_version", "security_epoch"], 0)
        fields = {**{name: [] for name in lists}, **words, **numbers, "resulting_domain_version": 1}
        odd = db.add(ReceiptRow(matter_id=matter.id, input_hash="md5:0123", mutation="write", **fields))

    def everything():
        with store.engine.connect() as connection:
            return connection.execute(sa.text("SELECT * FROM domain_receipts")).mappings().all()

    before = everything()
    with pytest.raises(HistoryConflicts, match=odd.id):
        migrate(store, with_rehearsal(DOMAIN))

    assert everything() == before
    assert migrate(store, (DOMAIN.migrations,)) == first
