"""Wires the owners of one process to their stores and ports."""

import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar, cast

from freezeproof_contracts.identity import Identity
from freezeproof_contracts.operations import AnyOperation, Call
from freezeproof_contracts.problems import ROLE_REQUIRED, UNAVAILABLE, Refusal
from freezeproof_contracts.values import Shape
from freezeproof_reference.kit import ports
from freezeproof_reference.kit._host import Host, Observation
from freezeproof_reference.kit._versions import version_of
from freezeproof_reference.kit.commit_hook import announce_commits, send_notice
from freezeproof_reference.kit.context import Context
from freezeproof_reference.kit.migrations import migrate, revisions
from freezeproof_reference.kit.owner import Owner
from freezeproof_reference.kit.settings import Build, Settings
from freezeproof_reference.kit.store import Store
from freezeproof_reference.kit.trace import Trace, ids_in

_Reply = TypeVar("_Reply", bound=Shape)
_PEER_TIMEOUT_SECONDS = 120


def require_role(operation: AnyOperation, identity: Identity) -> None:
    if operation.role and operation.role not in identity.roles:
        raise ROLE_REQUIRED(f"{operation.id} needs the role {operation.role}")


def migration_folders(owner: Owner, build: Build) -> tuple[Path, ...]:
    later = build.later_migrations.get(owner.name)
    return (owner.migrations, later) if later else (owner.migrations,)


class Backend(Host):
    def __init__(self, settings: Settings, installed: Mapping[str, Owner], build: Build, resources: ExitStack) -> None:
        """Open and migrate the stores. All that must be closed again goes on `resources`."""
        super().__init__(settings, build, resources)
        self.boot_id = uuid.uuid4().hex
        self.owners = _choose(installed, self.config.modules)
        self.versions = {name: version_of(self.config, owner.contract) for name, owner in self.owners.items()}
        self.revisions: dict[str, str] = {}
        self.on_jump: Callable[[], None] = lambda: None
        settings.data_dir.mkdir(parents=True, exist_ok=True)
        for name, owner in self.owners.items():
            store = self.stores[name] = Store(name, settings.data_dir, settings.database_url, self.now)
            resources.callback(store.engine.dispose)
            hook = settings.commit_hook_url if self.config.testing and not settings.database_url else None
            self.revisions[name] = migrate(
                store,
                migration_folders(owner, build),
                to=revisions(name, (owner.migrations,))[0] if build.rolls_back else None,
                announce=partial(send_notice, store, self.wire, hook) if hook else None,
            )
            for step in build.after_migration:
                step(self, name)
            if hook:
                announce_commits(store, self.wire, hook)
            if owner.process:
                self.processes[name] = resources.enter_context(owner.process(self.config))
            if owner.on_start:
                owner.on_start(self)

    def set_clock(self, offset_seconds: float) -> None:
        self.clock_offset_seconds = offset_seconds
        self.on_jump()

    def handle(self, call: Call[_Reply], identity: Identity, trace: Trace) -> _Reply:
        operation = call.operation
        require_role(operation, identity)
        with self.observed(Context(self, operation.party, identity, trace), operation.name) as ctx:
            named = ids_in(call.request)
            trace.ids.update(named)
            reply = self.owners[operation.party].handler(operation.id)(ctx, call.request)
            trace.ids.update(ids_in(reply) | named)
            return cast(_Reply, reply)

    def call_peer(self, call: Call[_Reply], identity: Identity, trace: Trace) -> _Reply:
        """Over HTTP when there is a peers URL, even to an owner in this process; otherwise directly."""
        trace.ids.update(ids_in(call.request) | trace.ids)  # A job has no request, so its span names what it sent.
        if self.settings.peers_url:
            token = identity.token(self.config.identity_key, lifetime_seconds=600)
            headers = {"authorization": f"Bearer {token}", "traceparent": trace.header()}
            return ports.send(self.wire, self.settings.peers_url, call, headers, _PEER_TIMEOUT_SECONDS)
        if call.operation.party not in self.owners:
            raise UNAVAILABLE(f"{call.operation.party} is not in this process, and there is no peers URL")
        return self.handle(call, identity, Trace.below(trace.header()))

    @contextmanager
    def observed(self, ctx: Context, operation: str) -> Iterator[Context]:
        started_at, start = self.now(), time.monotonic()
        refusal: str | None = "internal_error"
        try:
            yield ctx
            refusal = None
        except Refusal as error:
            refusal = error.problem.code
            raise
        finally:
            seconds = time.monotonic() - start
            ids = dict(ctx.trace.ids)
            seen = Observation(ctx.module, operation, ctx.tenant, ctx.trace, started_at, seconds, refusal, ids)
            for process in self.processes.values():
                process.observe(seen)


def _choose(installed: Mapping[str, Owner], names: list[str] | None) -> dict[str, Owner]:
    if names is None:
        return {name: owner for name, owner in installed.items() if owner.by_default}
    return {name: installed[name] for name in names if name in installed}  # `describe` shows what is missing.
