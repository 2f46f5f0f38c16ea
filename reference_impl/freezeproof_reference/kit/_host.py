"""What the owners of one process share. The backend is the one kind of host, and adds the owners themselves."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Protocol, TypeVar

from sqlalchemy.orm import Session

from freezeproof_contracts.identity import Identity
from freezeproof_contracts.operations import Call
from freezeproof_contracts.values import Shape
from freezeproof_reference.kit import ports
from freezeproof_reference.kit.settings import Build, Settings
from freezeproof_reference.kit.store import Store
from freezeproof_reference.kit.trace import Trace

_Reply = TypeVar("_Reply", bound=Shape)


@dataclass(frozen=True)
class Observation:
    """One finished operation or job. Of a request's body it holds ids, and nothing else."""

    module: str
    operation: str
    tenant: str
    trace: Trace
    started_at: datetime
    seconds: float
    refusal: str | None
    ids: Mapping[str, str] = field(default_factory=dict)
    """What it concerned, by kind: `run`, `step`, `action` and so on. A caller may have made one up."""


class Process(Protocol):
    """What an owner keeps in memory while the process lives. Handlers find it as `ctx.process`."""

    def observe(self, observation: Observation) -> None:
        """Told of every operation and job in the process. It must not wait."""


class Host(ABC):
    """An owner meets it only in `on_start`, which may use `config`, `data_dir`, `processes` and `across_tenants`."""

    def __init__(self, settings: Settings, build: Build, resources: ExitStack) -> None:
        self.settings, self.config, self.build = settings, settings.config, build
        self.clock_offset_seconds = self.config.clock_offset_seconds
        self.http = resources.enter_context(ports.http_client())
        self.wire = resources.enter_context(closing(ports.Wire()))
        self.stores: dict[str, Store] = {}
        self.processes: dict[str, Process] = {}
        self.versions: dict[str, str] = {}

    @property
    def data_dir(self) -> Path:
        return self.settings.data_dir

    def across_tenants(self, module: str) -> AbstractContextManager[Session]:
        """A write that sees every tenant, for recovery at start-up."""
        return self.stores[module].transaction("recovery")

    def now(self) -> datetime:
        return datetime.now(UTC) + timedelta(seconds=self.clock_offset_seconds)

    def world_url(self, service: str) -> str:
        return self.config.services.get(service, self.settings.world_url)

    @abstractmethod
    def handle(self, call: Call[_Reply], identity: Identity, trace: Trace) -> _Reply:
        """Answer an operation of an owner in this process."""

    @abstractmethod
    def call_peer(self, call: Call[_Reply], identity: Identity, trace: Trace) -> _Reply:
        """Ask an owner, wherever it is."""
