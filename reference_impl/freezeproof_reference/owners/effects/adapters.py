"""How a version of a tool goes out of service."""

from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.effects.records import ActionState, ToolState, ToolVersion
from freezeproof_contracts.problems import NOT_FOUND
from freezeproof_contracts.versions import V2
from freezeproof_reference.kit import Context, Handlers, Unit
from freezeproof_reference.owners.effects import rules
from freezeproof_reference.owners.effects.store import ActionRow, ToolRow

handles = Handlers()


@handles(effects.retire_tool)
def retire_tool(ctx: Context, command: effects.RetireTool) -> ToolVersion:
    with ctx.write(f"tool/{command.tool}") as db:
        row = db.locked(ToolRow, tool_row(db, command.tool, command.version).id)
        row.retired_at = row.retired_at or db.now
        db.session.flush()
        return shown(ctx, db, row)


@handles(effects.tool)
def tool(ctx: Context, query: effects.ToolQuery) -> ToolVersion:
    with ctx.read() as db:
        return shown(ctx, db, tool_row(db, query.tool, query.version))


def tool_row(db: Unit, name: str, version: str | None = None) -> ToolRow:
    row = db.find(ToolRow, tool=name, version=version) if version else db.find(ToolRow, tool=name)
    if row is None:
        raise NOT_FOUND("no such tool, or no such version of it, is registered")
    return row


def shown(ctx: Context, db: Unit, row: ToolRow) -> ToolVersion:
    state = state_of(db, row) if ctx.speaks(V2) or row.retired_at else None
    return ToolVersion.model_validate(row).model_copy(update={"state": state})


def state_of(db: Unit, row: ToolRow) -> ToolState:
    if row.retired_at is None:
        return ToolState.IN_SERVICE
    in_doubt = db.count(ActionRow, tool_version_id=row.id, state=ActionState.ATTEMPTING)
    return ToolState.RETIRING if in_doubt else ToolState.RETIRED


def keep_in_service(db: Unit, action: ActionRow) -> None:
    """For the write that begins an attempt. A retirement waits for it, and so never misses an outcome in doubt."""
    shared = db.select(ToolRow, id=action.tool_version_id).with_for_update(read=True)
    rules.require_in_service(db.session.scalars(shared).one())
