"""What an operation has to work with."""

import uuid
from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypeVar

import httpx

from freezeproof_contracts.config import Config
from freezeproof_contracts.identity import Identity
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import NOT_FOUND
from freezeproof_contracts.values import Shape

from .process import Process
from .store import Store

S = TypeVar("S", bound=Shape)


@dataclass(frozen=True)
class Context:
    identity: Identity
    """The caller's `tenant` and `principal`."""
    process: Process
    store: Store

    @property
    def module(self) -> str:
        return self.process.module

    @property
    def config(self) -> Config:
        return self.process.config

    @property
    def http(self) -> httpx.Client:
        return self.process.http

    def now(self) -> datetime:
        """Use no other clock for lifetimes and leases: the harness moves this one."""
        return self.process.now()

    def new(self, record: type[S], /, **fields: Any) -> S:
        """A record, with its id, tenant and times filled in. Fields that it does not have are ignored."""
        now = self.now()
        common = {"id": uuid.uuid4().hex, "tenant": self.identity.tenant, "created_at": now, "updated_at": now}
        return record.model_validate({**common, "schema_version": 1, **fields})

    def save(self, key: str, document: S) -> S:
        """Commit it, unless this is inside `with ctx.store.transaction():`. Each class has keys of its own."""
        row = (self.identity.tenant, type(document).__name__, key, document.model_dump_json())
        with self.store.transaction():
            self.store.execute(
                "INSERT INTO documents VALUES (?, ?, ?, ?) "
                "ON CONFLICT (tenant, kind, key) DO UPDATE SET body = excluded.body",
                *row,
            )
        return document

    def load(self, kind: type[S], key: str) -> S:
        query = "SELECT body FROM documents WHERE tenant = ? AND kind = ? AND key = ?"
        for (body,) in self.store.execute(query, self.identity.tenant, kind.__name__, key):
            return kind.model_validate_json(body)
        raise NOT_FOUND(f"no such {kind.__name__}")

    def all(self, kind: type[S]) -> list[S]:
        """The tenant's, oldest first."""
        query = "SELECT body FROM documents WHERE tenant = ? AND kind = ? ORDER BY rowid"
        rows = self.store.execute(query, self.identity.tenant, kind.__name__)
        return [kind.model_validate_json(body) for (body,) in rows]

    def call(self, call: Call[S]) -> S:
        """Call another module, or a fake service, once. If the outcome is unknown it raises `unavailable`."""
        if call.operation.path.startswith("/v1/"):
            return self.process.peer(self.identity, call)
        return self.process.world(call)
