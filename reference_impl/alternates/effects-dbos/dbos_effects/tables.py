"""The adapter's two tables, reached through a DBOS datasource.

Called from a workflow, a transaction commits with its checkpoint, and so exactly once. Anywhere else it is an ordinary
one. Either way DBOS tries it again if the connection is lost.
"""

from collections.abc import Callable
from datetime import datetime
from typing import Concatenate, ParamSpec, TypeVar

from adapter_shell import Process
from dbos import SQLAlchemyDatasource
from sqlalchemy import text

from dbos_effects.case import Case
from freezeproof_contracts.effects.records import ToolVersion
from freezeproof_contracts.problems import NOT_FOUND

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_SCHEMA = """
CREATE TABLE IF NOT EXISTS tools (
    n serial, tenant text, tool text, version text, body text, UNIQUE (tenant, tool, version)
);
CREATE TABLE IF NOT EXISTS cases (n serial, tenant text, id text PRIMARY KEY, state text, body text)
"""
_CASE = "SELECT body FROM cases WHERE tenant = :tenant AND id = :id"


class Tables:
    def __init__(self, process: Process) -> None:
        assert process.database_url, 'the backend file must say store = "postgres"'
        self._now, self._source = process.now, SQLAlchemyDatasource.create(process.database_url)
        self._query(_SCHEMA)

    def add_tool(self, tool: ToolVersion) -> None:
        """The first of each version stands."""
        insert = "INSERT INTO tools VALUES (DEFAULT, :tenant, :tool, :version, :body) ON CONFLICT DO NOTHING"
        self._query(insert, tenant=tool.tenant, tool=tool.tool, version=tool.version, body=tool.model_dump_json())

    def tool(self, tenant: str, tool: str, version: str | None = None) -> ToolVersion:
        select = "SELECT body FROM tools WHERE tenant = :tenant AND tool = :tool ORDER BY n DESC"
        for each in map(ToolVersion.model_validate_json, self._query(select, tenant=tenant, tool=tool)):
            if version in (None, each.version):
                return each
        raise NOT_FOUND("no such tool or version")

    def add(self, case: Case) -> None:
        """A tenant's inserts take turns. Otherwise a lower number could commit later, behind a reader's cursor."""
        turn = "WITH turn AS (SELECT pg_advisory_xact_lock(hashtext(:tenant)))"
        insert = "INSERT INTO cases (tenant, id, state, body) SELECT :tenant, :id, :state, :body FROM turn"
        self._query(f"{turn} {insert}", **_row(case))

    def case(self, tenant: str, id: str) -> Case:
        return _only(self._query(_CASE, tenant=tenant, id=id))

    def cases(self, tenant: str) -> list[Case]:
        bodies = self._query("SELECT body FROM cases WHERE tenant = :tenant ORDER BY n", tenant=tenant)
        return [Case.model_validate_json(body) for body in bodies]

    def attempting(self) -> list[str]:
        """The tenant of each action that is."""
        return self._query("SELECT tenant FROM cases WHERE state = 'attempting'")

    def change(
        self,
        tenant: str,
        id: str,
        how: Callable[Concatenate[Case, datetime, _Arguments], _Result],
        *args: _Arguments.args,
        **kwargs: _Arguments.kwargs,
    ) -> _Result:
        def changing() -> _Result:
            case = _only(self._execute(f"{_CASE} FOR UPDATE", tenant=tenant, id=id))
            result = how(case, self._now(), *args, **kwargs)
            update = "UPDATE cases SET state = :state, body = :body WHERE id = :id AND body <> :body"
            self._execute(update, **_row(case))
            return result

        return self._source.run_tx_step({"name": "change", "isolation_level": "READ COMMITTED"}, changing)

    def _query(self, statement: str, **values: str) -> list[str]:
        return self._source.run_tx_step({"isolation_level": "READ COMMITTED"}, self._execute, statement, **values)

    def _execute(self, statement: str, **values: str) -> list[str]:
        result = self._source.sql_session().connection().execute(text(statement), values)
        return list(result.scalars()) if result.returns_rows else []


def _row(case: Case) -> dict[str, str]:
    action = case.action
    return {"tenant": action.tenant, "id": action.id, "state": action.state.value, "body": case.model_dump_json()}


def _only(bodies: list[str]) -> Case:
    if not bodies:
        raise NOT_FOUND("no such action")
    return Case.model_validate_json(bodies[0])
