"""The rehearsal's new constraint. A module's setting `unique` asks for it, and the history is scanned first."""

from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from freezeproof_contracts.problems import INVALID_REQUEST
from freezeproof_reference.kit import BadSettings, Host
from freezeproof_reference.kit.rehearsing import HistoryConflicts

_SHOWN = 10


@dataclass(frozen=True)
class Unique:
    """Within a tenant."""

    table: str
    column: str

    @property
    def index(self) -> str:
        return f"uq_{self.table}_rehearsal"

    def conflicts(self, connection: sa.Connection) -> list[str]:
        rows = sa.table(self.table, sa.column("id"), sa.column("tenant"), sa.column(self.column))
        value = rows.c[self.column]
        alike = sa.func.count().over(partition_by=(rows.c.tenant, value)).label("alike")
        counted = sa.select(rows.c.id, alike).where(value.is_not(None)).subquery()
        return list(connection.scalars(sa.select(counted.c.id).where(counted.c.alike > 1).limit(_SHOWN)))

    def stop(self, connection: sa.Connection, ids: list[str]) -> None:
        raise HistoryConflicts(f"{self.table}: these share a {self.column}; mend them first: {', '.join(ids)}")

    def tighten(self, connection: sa.Connection) -> None:
        connection.exec_driver_sql(
            f"CREATE UNIQUE INDEX IF NOT EXISTS {self.index} ON {self.table} (tenant, {self.column})"
        )

    def loosen(self, connection: sa.Connection) -> None:
        connection.exec_driver_sql(f"DROP INDEX IF EXISTS {self.index}")

    def refuse_its_violation(self, context: Any) -> None:
        said = str(context.original_exception)
        if self.index in said or said.endswith(f"{self.table}.tenant, {self.table}.{self.column}"):
            raise INVALID_REQUEST(f"another record has this {self.column}")


CONSTRAINTS = {
    "application": ("Invocation.matter_id", Unique("application_invocations", "matter_id")),
    "capability": ("CapabilityVersion.capability", Unique("capability_versions", "capability")),
    "domain": ("HumanDecision.proposal", Unique("domain_decisions", "proposal")),
    "effects": ("PreparedAction.target", Unique("effects_actions", "target")),
    "evaluation": ("DatasetVersion.dataset", Unique("evaluation_datasets", "dataset")),
    "knowledge": ("KnowledgeGeneration.matter_id", Unique("knowledge_generations", "matter_id")),
    "model-gateway": ("Qualification.model", Unique("model_gateway_qualifications", "model")),
    "runtime": ("AgentRun.matter_id", Unique("runtime_runs", "matter_id")),
    "security": ("LifecycleDecision.subject", Unique("security_lifecycle_decisions", "subject")),
}


def tighten_if_asked(host: Host, module: str) -> None:
    if (asked := host.config.settings.get(module, {}).get("unique")) is None or module not in CONSTRAINTS:
        return
    name, constraint = CONSTRAINTS[module]
    if asked != name:
        raise BadSettings(f"the rehearsal of {module} can make only {name} unique")
    store = host.stores[module]
    with store.engine.connect() as connection:
        store.begin(connection, "migration")
        if ids := constraint.conflicts(connection):
            constraint.stop(connection, ids)
        constraint.tighten(connection)
        connection.commit()
    sa.event.listen(store.engine, "handle_error", constraint.refuse_its_violation)


def loosen(host: Host, module: str) -> None:
    if module in CONSTRAINTS:
        with host.stores[module].engine.connect() as connection:
            host.stores[module].begin(connection, "migration")
            CONSTRAINTS[module][1].loosen(connection)
            connection.commit()
