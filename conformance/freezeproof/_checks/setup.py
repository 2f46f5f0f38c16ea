"""How the stages of a check are set up."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from freezeproof_contracts.config import Telemetry


@dataclass(frozen=True, kw_only=True)
class Setup:
    requirements: tuple[str, ...]
    limits: Mapping[str, int] = field(default_factory=dict)
    telemetry: Telemetry = field(default_factory=Telemetry)
    workers_run: bool = False
    in_process: bool = False
    own_cluster: bool = False
