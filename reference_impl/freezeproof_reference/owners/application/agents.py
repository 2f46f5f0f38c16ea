"""Agent versions."""

from freezeproof_contracts.application import operations as application
from freezeproof_contracts.application.lifecycles import AGENT
from freezeproof_contracts.application.records import AgentState, AgentVersion
from freezeproof_contracts.ids import InvocationId
from freezeproof_reference.kit import Context, Handlers, Unit, require_transition
from freezeproof_reference.owners.application import rules, states
from freezeproof_reference.owners.application.store import INTAKE, AgentRow, InvocationRow, oldest_ids

handles = Handlers()


@handles(application.define_agent)
def define_agent(ctx: Context, command: application.DefineAgent) -> AgentVersion:
    rules.require_sound(command.definition)
    with ctx.write("agents") as db:
        row = db.find(AgentRow, agent=command.agent, version=command.version)
        if row is None:
            row = db.add(AgentRow(**dict(command), state=AgentState.DRAFT))
        elif row.definition != command.definition:
            rules.require_editable(row)
            row.definition = command.definition
    return AgentVersion.model_validate(row)


@handles(application.activate_agent)
def activate_agent(ctx: Context, command: application.AgentVersionRef) -> AgentVersion:
    with ctx.write("agents") as db:
        row = db.get(AgentRow, command.agent_version_id)
        require_transition(AGENT, row.state, "activate_agent")
        if row.state is not AgentState.ACTIVE:
            switch_to(db, row)
    return AgentVersion.model_validate(row)


def switch_to(db: Unit, version: AgentRow) -> None:
    if earlier := db.find(AgentRow, agent=version.agent, state=AgentState.ACTIVE):
        earlier.state, earlier.retired_at = AgentState.RETIRED, db.now
        db.session.flush()  # The index allows one active version, even for a moment.
    version.state, version.activated_at, version.retired_at = AgentState.ACTIVE, db.now, None


@handles(application.drain_agent)
def drain_agent(ctx: Context, command: application.AgentVersionRef) -> application.Drain:
    with ctx.write(INTAKE) as db:
        row = db.locked(AgentRow, command.agent_version_id)
        require_transition(AGENT, row.state, "drain_agent")
        stop_taking_requests(db, row)
        db.session.flush()
        return application.Drain(agent_version=AgentVersion.model_validate(row), open_invocation_ids=open_on(db, row))


def stop_taking_requests(db: Unit, version: AgentRow) -> None:
    version.state, version.retired_at = AgentState.RETIRED, version.retired_at or db.now


def open_on(db: Unit, version: AgentRow) -> list[InvocationId]:
    unfinished = InvocationRow.state.in_(states.UNFINISHED), InvocationRow.agent_version_id == version.id
    return oldest_ids(db, InvocationRow, application.MAX_OPEN_SHOWN, *unfinished)


handles.read(application.agent_version, AgentRow)
