"""The upgrade rehearsal: a build with a staged revision for each owner, a new hash, and new schemas.

It shows what an upgrade must preserve. It is no release. `create_rollback` takes its stores back to the real build.
"""

from pathlib import Path

from fastapi import FastAPI

from freezeproof_contracts.hashing import Algorithm
from freezeproof_reference import app
from freezeproof_reference._owners import installed_owners
from freezeproof_reference.kit import _engines
from freezeproof_reference.kit.backend import migration_folders
from freezeproof_reference.kit.migrations import revisions
from freezeproof_reference.kit.rehearsing import STAGED
from freezeproof_reference.kit.settings import Build
from freezeproof_reference.rehearsal import origin, unique
from freezeproof_reference.rehearsal.schemas import LAYOUT, adopt_new_schemas

__all__ = ["create_app", "create_rollback"]

_FOLDERS = {
    name: owner.rehearsal or Path(__file__).with_name(name.replace("-", "_"))
    for name, owner in installed_owners().items()
}
_MIGRATIONS = {name: path for name, path in _FOLDERS.items() if path.is_dir()}
_BUILD = Build(
    f"{Build().name}+rehearsal",
    Algorithm.V2,
    _MIGRATIONS,
    checkpoint_format=LAYOUT,
    after_migration=(unique.tighten_if_asked, origin.add_if_asked),
)
_ROLLBACK = Build(later_migrations=_MIGRATIONS, rolls_back=True, after_migration=(unique.loosen, origin.remove))

for _owner in installed_owners().values():
    revisions(_owner.name, migration_folders(_owner, _BUILD))  # Loads each revision, which fills STAGED.


def create_app() -> FastAPI:
    tables = {name: table for owner in installed_owners().values() for name, table in owner.metadata.tables.items()}
    for staged in STAGED.values():
        staged.write_new_column(tables[staged.table])
    adopt_new_schemas(tables)
    _engines.forget_compiled()
    return app.create_app(_BUILD)


def create_rollback() -> FastAPI:
    """The real build, once it has undone the rehearsal's revisions."""
    return app.create_app(_ROLLBACK)
