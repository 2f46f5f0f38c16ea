"""How the stages of a check are set up."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from freezeproof_contracts.config import Telemetry
from freezeproof_contracts.requirements import RowClause, clauses_of


@dataclass(frozen=True, kw_only=True)
class Setup:
    requirements: tuple[str, ...]
    limits: Mapping[str, int] = field(default_factory=dict)
    telemetry: Telemetry = field(default_factory=Telemetry)
    workers_run: bool = False
    in_process: bool = False
    own_cluster: bool = False
    brings: Mapping[str, str] = field(default_factory=dict)
    """For a generated check, the clauses that it adds to each of its rows: a sentence for each name."""

    def clauses_for(self, *rows: str) -> list[RowClause]:
        return [clause for row in rows for clause in clauses_of(row, self.brings)]
