"""What holds of every shipped pack without running it."""

import json
from datetime import UTC, datetime

import jsonschema
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from commands import ROOT
from freezeproof._contracts.exporting import as_text, pack_named, published
from freezeproof_mutants._catalogue import installed_mutants
from freezeproof_reference._owners import installed_owners
from freezeproof_reference.kit.migrations import migrate, version_table
from freezeproof_reference.kit.store import Store

PACKS = ROOT / "scenarios/freezeproof_packs"


@pytest.fixture(params=sorted(path.parent.name for path in PACKS.glob("*/pack.py")))
def pack(request):
    return pack_named(request.param)


def test_its_published_files_have_not_drifted_from_the_models(pack):
    for version in pack.versions:
        folder = PACKS / pack.name / "published" / version
        committed = {str(path.relative_to(folder)): path.read_text("utf-8") for path in folder.rglob("*.json")}
        generated = {name: as_text(document) for name, document in published(pack.at(version)).items()}
        drifted = [name for name in committed | generated if committed.get(name) != generated.get(name)]
        assert drifted == [], f"{version}: only the newest may change, by `make contracts`"


def test_its_schemas_are_valid_and_describe_every_field(pack):
    files = json.loads(json.dumps(published(pack)))
    for name in (name for name in files if name.startswith("schemas/")):
        jsonschema.Draft202012Validator.check_schema(files[name])
    for name in ("openapi.json", "world.openapi.json"):
        for title, schema in files[name]["components"]["schemas"].items():
            fields = schema.get("properties", {})
            assert [field for field, each in fields.items() if not each.get("description")] == [], title


def test_every_row_has_a_check_and_a_mutant_and_there_is_a_state_machine(pack):
    rows = {row.id for row in pack.requirements}
    assert {id for check in pack.checks for id in check.requirements} == rows
    assert rows - {id for each in installed_mutants().values() for id in each.must_fail} == set()
    assert any(check.searches for check in pack.checks)


def test_its_migrations_make_its_tables(pack, tmp_path):
    for owner in (installed_owners()[name] for name in pack.modules):
        assert not owner.by_default
        store = Store(owner.name, tmp_path, None, lambda: datetime.now(UTC))
        migrate(store, (owner.migrations,))
        with store.engine.connect() as connection:
            context = MigrationContext.configure(connection, opts={"version_table": version_table(owner.name)})
            assert compare_metadata(context, owner.metadata) == []
        store.engine.dispose()
