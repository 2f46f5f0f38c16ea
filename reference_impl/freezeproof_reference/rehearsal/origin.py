"""The rehearsal's new required field. A module's setting `origin` asks for it: add, fill in, verify, then enforce."""

from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from pydantic import create_model

from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.operations import AnyOperation
from freezeproof_contracts.problems import INVALID_REQUEST, Refusal
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.values import Shape
from freezeproof_reference.kit import Context, _engines
from freezeproof_reference.kit.backend import Backend
from freezeproof_reference.kit.rehearsing import HistoryConflicts


@dataclass(frozen=True)
class Origin:
    table: str
    copied: str
    shown_by: AnyOperation

    def is_added(self, connection: sa.Connection) -> bool:
        return "origin" in {each["name"] for each in sa.inspect(connection).get_columns(self.table)}

    def fill(self, connection: sa.Connection) -> None:
        connection.exec_driver_sql(f"UPDATE {self.table} SET origin = {self.copied}")

    def verify(self, connection: sa.Connection) -> None:
        if (
            ids := connection.exec_driver_sql(f"SELECT id FROM {self.table} WHERE origin IS NULL LIMIT 10")
            .scalars()
            .all()
        ):
            raise HistoryConflicts(f"{self.table}: these have no {self.copied} to give an origin: {', '.join(ids)}")

    def value_for(self, row: dict[str, Any]) -> Any:
        if row.get(self.copied) is None:
            raise INVALID_REQUEST(f"this build requires {self.copied}")
        return row[self.copied]

    def adopt(self, backend: Backend) -> None:
        """Make this process write the field, and show it."""
        owner, operation = backend.owners[self.shown_by.party], self.shown_by
        table, plain = owner.metadata.tables[self.table], owner.handler(operation.id)
        shape = create_model(operation.reply.__name__, __base__=operation.reply, origin=(str, ...))
        column = sa.Column("origin", sa.Text, default=lambda context: self.value_for(context.get_current_parameters()))
        table.append_column(column, replace_existing=True)
        _engines.forget_compiled()

        def show(ctx: Context, query: Any) -> Shape:
            fields = dict(plain(ctx, query))
            ((origin,),) = backend.stores[owner.name].glance(sa.select(column).where(table.c.id == fields["id"]), {})
            return shape.model_validate({**fields, "origin": origin})

        def unwrap_refusals(context: Any) -> None:
            if isinstance(context.original_exception, Refusal):
                raise context.original_exception

        next(each for each in owner.handlers if operation.id in each.by_operation)(operation)(show)
        sa.event.listen(backend.stores[owner.name].engine, "handle_error", unwrap_refusals)


ORIGINS = {
    "domain": Origin("domain_receipts", "run_id", domain.receipt),
    "security": Origin("security_authorizations", "matter_id", security.authorization),
}


def add_if_asked(backend: Backend, module: str) -> None:
    if backend.config.settings.get(module, {}).get("origin") is True and (origin := ORIGINS.get(module)):
        with backend.stores[module].engine.connect() as connection:
            backend.stores[module].begin(connection, "migration")
            if not origin.is_added(connection):
                connection.exec_driver_sql(f"ALTER TABLE {origin.table} ADD COLUMN origin TEXT")
            origin.fill(connection)
            origin.verify(connection)
            connection.commit()
        origin.adopt(backend)


def remove(backend: Backend, module: str) -> None:
    if origin := ORIGINS.get(module):
        with backend.stores[module].engine.connect() as connection:
            backend.stores[module].begin(connection, "migration")
            if origin.is_added(connection):
                connection.exec_driver_sql(f"ALTER TABLE {origin.table} DROP COLUMN origin")
                connection.commit()
