"""Mistakes in migrations, and in the way back from them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from alembic import op

from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import migrations
from freezeproof_reference.kit.rehearsing import AlgorithmColumn, HistoryConflicts
from freezeproof_reference.kit.store import Store
from freezeproof_reference.rehearsal import schemas
from freezeproof_reference.rehearsal.origin import Origin
from freezeproof_reference.rehearsal.schemas import EnvelopedColumn, RenamedColumn
from freezeproof_reference.rehearsal.unique import Unique

_SCANS = "system.upgrade-scans-first"
_ADDS = "system.upgrade-adds-a-field"
_SCHEMAS = "system.upgrade-changes-schemas"


def _go_on(original: Original, *args: Any) -> None:
    return


def _skip(original: Original, constraint: Unique, connection: sa.Connection) -> None:
    if not constraint.conflicts(connection):
        original(constraint, connection)


@mutant(
    f"{_SCANS}/stops-on-conflict",
    replaces=Unique.stop,
    also={Unique.tighten: _skip},
    violates="application: it does not start",
)
def a_conflict_is_only_a_warning(original: Original, constraint: Unique, connection: sa.Connection, ids: Any) -> None:
    """The constraint is quietly left out where the history breaks it, and the build starts as if it had it."""


@mutant(
    f"{_SCANS}/names-conflict",
    replaces=Unique.stop,
    violates="application: its output names a record in the conflict",
    raises=HistoryConflicts,
)
def a_conflict_is_not_named(original: Original, constraint: Unique, connection: sa.Connection, ids: Any) -> None:
    """The migration stops, and does not say which records are in its way."""
    raise HistoryConflicts("the constraint could not be made")


@mutant(f"{_SCANS}/history-whole", replaces=Unique.stop, violates="application: both records read as before")
def duplicates_are_cleaned_up(original: Original, constraint: Unique, connection: sa.Connection, ids: Any) -> None:
    """The migration deletes one of the duplicates to make room for its constraint."""
    rows = sa.table(constraint.table, sa.column("id"))
    connection.execute(rows.delete().where(rows.c.id == ids[-1]))


@mutant(
    f"{_SCANS}/tightens-when-clean",
    replaces=Unique.tighten,
    also={Unique.stop: _go_on},
    violates="application: a second such record is not stored",
)
def the_constraint_is_never_made(original: Original, constraint: Unique, connection: sa.Connection) -> None:
    """The setting is read and the history scanned, and nothing is done about either."""


@mutant(
    f"{_SCHEMAS}/outbox-delivered", replaces=RenamedColumn.upgrade, violates="application hears of the invalidation"
)
def the_outbox_begins_anew(original: Original, change: RenamedColumn) -> None:
    """The outbox gets its new schema by starting empty, as if it held nothing that mattered."""
    op.execute(f"DELETE FROM {change.table}")
    original(change)


@mutant(f"{_SCHEMAS}/payload-readable", replaces=EnvelopedColumn.upgrade, violates="the delivery reads as before")
def waiting_payloads_count_as_tried(original: Original, change: EnvelopedColumn) -> None:
    """Rewriting a payload goes through the code that sends it, and uses up an attempt."""
    original(change)
    if change == schemas.PAYLOAD:
        op.execute(f"UPDATE {change.table} SET attempt_number = attempt_number + 1")


@mutant(f"{_SCHEMAS}/checkpoint-resumes", replaces=EnvelopedColumn.upgrade, violates="the checkpoints read as before")
def old_checkpoints_are_dropped(original: Original, change: EnvelopedColumn) -> None:
    """Checkpoints in the old schema are taken for a cache, and deleted."""
    original(change)
    if change == schemas.CHECKPOINT:
        op.execute(f"DELETE FROM {change.table}")


def _with_a_dirty_flag(
    found: Callable[[Store], None], original: Original, store: Store, *args: Any, **options: Any
) -> Any:
    """The flag is set before a store is migrated, and cleared afterwards."""
    flag = Path(f"{store.engine.url.database}.dirty")
    if flag.exists():
        found(store)
    flag.touch()
    revision = original(store, *args, **options)
    flag.unlink()
    return revision


@mutant(
    "system.upgrade-killed/resumes",
    replaces=migrations.migrate,
    violates="the build starts again",
    raises=HistoryConflicts,
)
def a_dirty_store_needs_a_person(original: Original, store: Store, *args: Any, **options: Any) -> Any:
    """A store whose migration was cut short is marked as dirty, and nothing starts on it until somebody clears that."""

    def refuse(store: Store) -> None:
        raise HistoryConflicts(f"the {store.owner} store is dirty")

    return _with_a_dirty_flag(refuse, original, store, *args, **options)


@mutant(
    "system.upgrade-killed/records-same",
    replaces=migrations.migrate,
    violates="application: every record reads as before the upgrade",
)
def a_resumed_migration_touches_history(original: Original, store: Store, *args: Any, **options: Any) -> Any:
    """After a kill a repair step runs over the deliveries, and stamps each one as changed."""

    def repair(store: Store) -> None:
        deliveries = Path(str(store.engine.url.database)).with_name("application.sqlite3")
        with sa.create_engine(f"sqlite:///{deliveries}", poolclass=sa.NullPool).begin() as connection:
            connection.exec_driver_sql("UPDATE application_deliveries SET updated_at = datetime('now', '+1 hour')")

    return _with_a_dirty_flag(repair, original, store, *args, **options)


@mutant(
    "system.rollback/old-build-reads",
    replaces=AlgorithmColumn.downgrade,
    violates="the old build starts again",
    raises=NotImplementedError,
)
def there_is_no_way_down(original: Original, staged: AlgorithmColumn) -> None:
    """The revision's `downgrade` was never written."""
    raise NotImplementedError


@mutant(
    "system.rollback/new-records-kept",
    replaces=EnvelopedColumn.downgrade,
    violates="runtime: what the new build stored reads the same",
)
def what_the_old_build_cannot_read_is_dropped(original: Original, change: EnvelopedColumn) -> None:
    """The way down deletes the checkpoints that are in the new schema, instead of converting them."""
    if change == schemas.CHECKPOINT:
        op.execute(f"DELETE FROM {change.table} WHERE schema_version = {schemas.LAYOUT}")
    original(change)


@mutant("system.rollback/work-finishes", replaces=schemas.return_runs_to_the_first_format, violates="the run completes")
def new_runs_keep_their_format(original: Original) -> None:
    """The way down converts the checkpoints, and leaves their runs marked with a format that the old build refuses."""


@mutant(f"{_ADDS}/filled-in", replaces=Origin.fill, violates="each old record has its own value")
def history_gets_one_value(original: Original, origin: Origin, connection: sa.Connection) -> None:
    """Old records get a constant in the new field, where each has a value of its own to copy."""
    connection.exec_driver_sql(f"UPDATE {origin.table} SET origin = 'legacy'")


@mutant(f"{_ADDS}/never-made-up", replaces=Origin.fill, violates="it does not start")
def gaps_get_a_placeholder(original: Original, origin: Origin, connection: sa.Connection) -> None:
    """A record with nothing to copy gets a placeholder, so that the field can be made required."""
    connection.exec_driver_sql(f"UPDATE {origin.table} SET origin = coalesce({origin.copied}, 'unknown')")


@mutant(
    f"{_ADDS}/then-enforced",
    replaces=Origin.value_for,
    also={Origin.verify: _go_on},
    violates="a record with no value is not stored",
)
def the_field_is_never_required(original: Original, origin: Origin, row: dict[str, Any]) -> Any:
    """The field is added and filled in, and the steps that verify and enforce it were left for later."""
    return row.get(origin.copied)
