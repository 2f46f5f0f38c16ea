"""The columns and column types that every owner's tables share."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from enum import StrEnum
from functools import lru_cache
from typing import Any, ClassVar, NewType

import sqlalchemy as sa
from pydantic import TypeAdapter
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column
from sqlalchemy.sql.functions import FunctionElement

from freezeproof_contracts import ids


class _UtcTime(sa.TypeDecorator[datetime]):
    """SQLite forgets time zones, so times are stored in UTC and read back as such."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class _TypedJson(sa.TypeDecorator[Any]):
    impl = sa.JSON(none_as_null=True)
    cache_ok = True

    def __init__(self, adapter: TypeAdapter[Any]) -> None:
        super().__init__()
        self.adapter = adapter

    def process_bind_param(self, value: Any, dialect: sa.Dialect) -> Any:
        return None if value is None else self.adapter.dump_python(value, mode="json")

    def process_result_value(self, value: Any, dialect: sa.Dialect) -> Any:
        return None if value is None else self.adapter.validate_python(value)


class _RememberedJson(_TypedJson):
    """It is fetched as text, so that a text which was read lately need not be parsed again."""

    cache_ok = True

    def column_expression(self, column: sa.ColumnElement[Any]) -> sa.ColumnElement[Any]:
        return sa.cast(column, _JsonText(self.adapter))


class _JsonText(sa.TypeDecorator[Any]):
    impl = sa.Text
    cache_ok = True

    def __init__(self, adapter: TypeAdapter[Any]) -> None:
        super().__init__()
        self.adapter = adapter

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> Any:
        return None if value is None else _parsed(self.adapter, value)


@lru_cache(maxsize=16)
def _parsed(adapter: TypeAdapter[Any], text: str) -> Any:
    return adapter.validate_python(json.loads(text))


def json_of(shape: Any, *, remembered: bool = False) -> Any:
    """A column for a list or a nested shape that is only ever read whole. To change it, assign a new value.

    `remembered` is for a large value that is read often. Its readers then share it.
    """
    return mapped_column((_RememberedJson if remembered else _TypedJson)(TypeAdapter(shape)))


def owner_metadata() -> sa.MetaData:
    """A fresh set of tables, whose constraints have the names that migrations need."""
    return sa.MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_N_name)s",
            "ck": "ck_%(table_name)s_%(constraint_name)s",
        }
    )


class Row(DeclarativeBase):
    """Each owner derives an abstract base with its own `metadata`, and begins its table names with its name."""

    __abstract__ = True
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        str: sa.Text,
        int: sa.BigInteger,
        datetime: _UtcTime,
        StrEnum: sa.Enum(StrEnum, native_enum=False, length=64, values_callable=lambda e: [m.value for m in e]),
        **{each: sa.Text for each in vars(ids).values() if isinstance(each, NewType)},
    }

    position: Mapped[int] = mapped_column(
        sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True, sort_order=-1
    )
    id: Mapped[Any] = mapped_column(sa.Text, unique=True, nullable=False, sort_order=-1)
    tenant: Mapped[str] = mapped_column(sort_order=-1)
    schema_version: Mapped[int] = mapped_column(sort_order=-1)
    created_at: Mapped[datetime] = mapped_column(sort_order=-1)
    updated_at: Mapped[datetime] = mapped_column(sort_order=-1)


class Scheduled(Row):
    """A row that is background work while `due_at` is set.

    A worker takes it by raising `fence` and moving `due_at` to the end of its lease, so work whose worker died falls
    due again by itself, and a worker that wakes late finds that its fence is old.
    """

    __abstract__ = True

    due_at: Mapped[datetime | None] = mapped_column(index=True)
    fence: Mapped[int] = mapped_column(default=0)
    worker: Mapped[str | None]


class _ThisTransaction(FunctionElement[int]):
    type = sa.BigInteger()
    inherit_cache = True


@compiles(_ThisTransaction)
def _this_transaction(_: object, compiler: Any, **__: object) -> str:
    return "pg_current_xact_id()::text::bigint" if compiler.dialect.name == "postgresql" else "NULL"


class Listed(Row):
    """A row that is read by pages. It notes the transaction that inserted it, so that no cursor passes over it."""

    __abstract__ = True
    listed_by: ClassVar[tuple[str, ...]] = ("tenant",)
    """The columns by which lists choose it. Each gets an index; `tenant` stands for the list with no filter."""
    listed_in: ClassVar[tuple[str, ...]] = ("position",)
    """The order of its lists, which ends with `position`."""

    written_in: Mapped[int | None] = mapped_column(default=_ThisTransaction())

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if isinstance(table := vars(cls).get("__table__"), sa.Table):
            for name, columns, options in list_indexes(table.name, cls.listed_by, cls.listed_in):
                sa.Index(name, *(table.c[each] for each in columns), **options)


def list_indexes(table: str, by: Sequence[str], order: Sequence[str]) -> list[tuple[str, list[str], dict[str, Any]]]:
    """Released revisions are built from this, so what it returns for given arguments must never change."""
    late = (f"ix_{table}_late", ["tenant", "written_in"], {"sqlite_where": sa.text("written_in IS NOT NULL")})
    return [late, *((f"ix_{table}_by_{each}", [*dict.fromkeys([each, "tenant"]), *order], {}) for each in by)]
