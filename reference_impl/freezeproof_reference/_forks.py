"""Spares each forked server from compiling the SQL that earlier ones compiled. A backend in service needs none of this.

A fork lives for seconds, and compiling would be much of its work. So it sends each statement that it had to compile to
its parent, which compiles it too before it next forks, and keeps it if the SQL and the parameters come out the same.
"""

import io
import os
import pickle
import socket
from contextlib import suppress
from typing import Any

import sqlalchemy as sa

from freezeproof_reference.kit import Row, _engines, _pages

_LONGEST = 1 << 16


class _Lineage:
    def __init__(self) -> None:
        self._parent = os.getpid()
        self._ends: tuple[socket.socket, socket.socket] | None = None
        self._inherited: dict[int, Any] = {}
        """What parent and fork both have, by its address. It travels as that number."""

    def before_fork(self) -> None:
        if os.getpid() != self._parent:
            return
        if self._ends is None:
            self._inherited = {id(each): each for each in _schema()}
            self._ends = socket.socketpair(type=socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)
            self._ends[1].setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1 << 22)
        with suppress(BlockingIOError):
            while True:
                self._compile(self._ends[0].recv(_LONGEST))

    def in_fork(self) -> None:
        _engines.COMPILED.on_miss = self._send

    def _send(self, key: Any, compiled: Any) -> None:
        message = io.BytesIO()
        pickler = _Pickler(message)
        pickler.inherited = self._inherited
        with suppress(Exception):  # It cannot be pickled, or the parent has enough to do, or has gone.
            # Pickling renames anonymous parameters, so those that get their values by name would get none.
            if any(name.startswith("%(") for name in (*key[2], *getattr(compiled.statement, "_params", ()))):
                return
            pickler.dump((key, compiled.statement, compiled.cache_key.bindparams, compiled.string))
            if self._ends and message.tell() <= _LONGEST:
                self._ends[1].send(message.getvalue())

    def _compile(self, message: bytes) -> None:
        unpickler = _Unpickler(io.BytesIO(message))
        unpickler.inherited = self._inherited
        with suppress(Exception):  # This is no public method of SQLAlchemy's. Without it, forks are only slower.
            key, statement, parameters, sql = unpickler.load()
            if key in _engines.COMPILED:
                return
            dialect, _, names, _, many = key
            made = statement._compile_w_cache(
                dialect, compiled_cache={}, column_keys=list(names), for_executemany=many
            )[0]
            if made.string == sql and list(map(id, made.cache_key.bindparams)) == list(map(id, parameters)):
                _engines.COMPILED[key] = made  # The fork's key: compiling marks a statement, and so changes its own.


class _Pickler(pickle.Pickler):
    inherited: dict[int, Any]

    def persistent_id(self, value: Any) -> int | None:
        return id(value) if id(value) in self.inherited else None


class _Unpickler(pickle.Unpickler):
    inherited: dict[int, Any]

    def persistent_load(self, address: int) -> Any:
        return self.inherited[address]


def _schema() -> list[Any]:
    found: list[Any] = [_engines.SQLITE, _engines.POSTGRES, _engines.COMPILED]
    for mapper in Row.registry.mappers:
        table = mapper.local_table
        assert isinstance(table, sa.Table)
        row: Any = mapper.class_
        found += [mapper, row, table, table.metadata, *table.columns, *(each.type for each in table.columns)]
        found += [*mapper.attrs, *(each.class_attribute for each in mapper.attrs)]
        found += [*_pages._eagerly(row), *(getattr(each.type, "adapter", table) for each in table.columns)]
    return found


def pass_statements_on() -> None:
    for mapper in Row.registry.mappers:
        mapper._compiled_cache = _engines.COMPILED  # A flush would keep its statements apart.
    lineage = _Lineage()
    os.register_at_fork(before=lineage.before_fork, after_in_child=lineage.in_fork)
