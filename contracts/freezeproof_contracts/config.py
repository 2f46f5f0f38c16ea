"""The document that a backend is given in `FREEZEPROOF_CONFIG`."""

from typing import Literal

from pydantic import Field

from freezeproof_contracts.values import Count, JsonObject, Name, Seconds, Shape
from freezeproof_contracts.versions import V2, added


class Limits(Shape):
    """Every bound and lifetime that a check may need to reach."""

    remote_timeout_ms: Count = Field(
        default=30_000,
        description="How long to wait for a tool, model, provider or host to answer. It does not bound a call to "
        "another owner.",
    )
    lease_seconds: Seconds = Field(default=120, description="How long a worker holds a piece of work.")
    retry_seconds: Seconds = Field(default=60, description="The wait before background work is tried again.")
    max_attempts: int = Field(
        default=3,
        ge=1,
        le=100,
        description="How often one piece of work is tried, unless its operation says otherwise.",
    )
    backlog: Count = Field(
        default=1000, description="How many unfinished pieces of work an owner accepts for one tenant."
    )


class Telemetry(Shape):
    """Where and how telemetry is exported."""

    endpoints: list[str] = Field(default=[], description="OTLP/HTTP trace URLs. With none, nothing is exported.")
    sampling_rate: float = Field(default=1.0, ge=0, le=1, description="The share of events to keep.")
    queue_size: int = Field(default=2048, ge=1, description="How many events may wait for export.")


class Config(Shape):
    """How a backend is to run. Unknown fields are ignored, so that later versions may add some."""

    format: Literal["freezeproof.config/1"] = Field(default="freezeproof.config/1", description="This layout.")
    instance_id: Name = Field(description="Names the process's role. It is the same after a restart.")
    identity_key: str = Field(min_length=32, repr=False, description="The HS256 key that signs bearer tokens.")
    testing: bool = Field(default=False, description="Whether the routes under /control exist.")
    modules: list[Name] | None = Field(
        default=None, description="The modules to serve; others are at the peers URL. Absent: all that it has."
    )
    workers_run: bool = Field(default=True, description="False: background work is done only by /control/work.")
    clock_offset_seconds: float = Field(default=0, description="Added to real time, as by /control/clock.")
    limits: Limits = Field(default_factory=Limits, description="Bounds and lifetimes. Absent: each has its default.")
    telemetry: Telemetry = Field(default_factory=Telemetry, description="Telemetry export.")
    services: dict[Name, str] = Field(
        default={},
        description="Other addresses for single services of the world, to use in place of the world's URL. "
        "They let the harness refuse connections to one service while the rest stay up.",
    )
    settings: dict[Name, JsonObject] = Field(
        default={}, description="By module, the start-up settings that its own contract defines."
    )
    contract_version: Name | None = added(
        V2,
        "The version of the contracts that it is asked to speak. A backend that has only one ignores this. "
        "Absent: one that has several speaks the first.",
    )
    module_versions: dict[Name, Name] | None = added(V2, "The same, for each module of a pack.")
