"""Brings a store to an Alembic revision of its owner's."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import sqlalchemy as sa
from alembic import command, op
from alembic.config import Config
from alembic.script import ScriptDirectory

from freezeproof_reference.kit.rows import list_indexes
from freezeproof_reference.kit.store import Store


class NewerStore(Exception):
    """The store was written by a build that this one does not know."""


def version_table(owner: str) -> str:
    return f"{owner.replace('-', '_')}_alembic_version"


def alembic_config(owner: str, folders: tuple[Path, ...]) -> Config:
    config = Config(attributes={"version_table": version_table(owner)})
    config.set_main_option("script_location", str(Path(__file__).with_name("alembic")).replace("%", "%%"))
    config.set_main_option("path_separator", "newline")
    config.set_main_option("version_locations", "\n".join(map(str, folders)).replace("%", "%%"))
    return config


@cache
def revisions(owner: str, folders: tuple[Path, ...]) -> tuple[str, ...]:
    """Newest first."""
    return tuple(each.revision for each in ScriptDirectory.from_config(alembic_config(owner, folders)).walk_revisions())


def migrate(
    store: Store, folders: tuple[Path, ...], *, to: str | None = None, announce: Callable[[str], None] | None = None
) -> str:
    """In one transaction, so that a migration which stops loses nothing. Returns the revision, by default the newest.

    `announce` is told of each side of the commit that changes an existing store.
    """
    known = revisions(store.owner, folders)
    wanted = to or known[0]
    with store.engine.connect() as connection:
        store.begin(connection, "migration")
        found = _stored_revision(connection, version_table(store.owner))
        if found is not None and found not in known:
            raise NewerStore(f"the {store.owner} store is at revision {found}, which this build does not know")
        if found != wanted:
            config = alembic_config(store.owner, folders)
            config.attributes["connection"] = connection
            (command.downgrade if found in known[: known.index(wanted)] else command.upgrade)(config, wanted)
            _commit(connection, announce if found else None)
    return wanted


def _commit(connection: sa.Connection, announce: Callable[[str], None] | None) -> None:
    if announce:
        announce("before")
    connection.commit()
    if announce:
        announce("after")


def make_listed(table: str, *by: str, order: tuple[str, ...] = ("position",), drop: tuple[str, ...] = ()) -> None:
    """For a revision: make a table `Listed`, and drop the indexes that its new ones cover."""
    op.add_column(table, sa.Column("written_in", sa.BigInteger))
    for name, columns, options in list_indexes(table, by, order):
        op.create_index(name, table, columns, **options)
    for name in drop:
        op.drop_index(f"ix_{table}_{name}", table)


def _stored_revision(connection: sa.Connection, table: str) -> str | None:
    """Every start asks this of every store, so it is plain SQL: compiling would cost more than running."""
    if connection.dialect.name == "sqlite":
        exists = "SELECT 1 FROM sqlite_master WHERE name = ?"
    else:
        exists = "SELECT to_regclass(%s)"  # Several times as fast as inspecting the catalogue.
    if connection.exec_driver_sql(exists, (table,)).scalar() is None:
        return None
    quoted = connection.dialect.identifier_preparer.quote(table)
    revision: str | None = connection.exec_driver_sql(f"SELECT version_num FROM {quoted}").scalar()
    return revision
