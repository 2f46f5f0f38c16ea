"""Keys that a step holds undeclared. Only effects knows what a tool does, so they are taken as the step begins."""

import hashlib
from collections.abc import Sequence

import sqlalchemy as sa

from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.effects.records import EffectClass, PreparedAction
from freezeproof_contracts.problems import NOT_FOUND, Refusal
from freezeproof_reference.kit import Context
from freezeproof_reference.owners.runtime import rules
from freezeproof_reference.owners.runtime.control import Control
from freezeproof_reference.owners.runtime.store import DispatchRow, RunRow, StepRow

IRREVERSIBLE = "effects.irreversible"
_WRITE = "effects.write/"


class Taken(Exception):
    """Another step has the turn."""


def keys_of_action(action: PreparedAction) -> list[str]:
    danger = action.raised_class or action.effect_class
    if danger is EffectClass.READ_ONLY:
        return []
    resource = key_of_tool(action.tool) + _digest(action.target)
    return [resource, *([IRREVERSIBLE] if danger is EffectClass.HIGH_RISK else [])]


def key_of_tool(tool: str) -> str:
    """It stands for all the tool's targets, whose keys begin with it."""
    return f"{_WRITE}{_digest(tool)}/"


def _digest(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()


def keys_of_tools(ctx: Context, tools: Sequence[str]) -> list[str]:
    """For a capability, which chooses its operations and targets later."""
    keys = []
    for tool in tools:
        try:
            dangers = {each.effect_class for each in ctx.call(effects.tool(tool=tool)).operations}
        except Refusal as refusal:
            if not refusal.is_(NOT_FOUND):
                raise
            continue
        if dangers - {EffectClass.READ_ONLY}:
            keys.append(key_of_tool(tool))
        if EffectClass.HIGH_RISK in dangers:
            keys.append(IRREVERSIBLE)
    return keys


def clash(one: str, other: str) -> bool:
    shorter, longer = sorted((one, other), key=len)
    is_whole_tool = shorter.startswith(_WRITE) and shorter.endswith("/")
    return longer.startswith(shorter) if is_whole_tool else one == other


def take(c: Control, step: StepRow, keys: Sequence[str]) -> None:
    if not keys:
        return
    family = sa.select(RunRow.id).where((RunRow.id == c.run.root_id) | (RunRow.parent_run_id == c.run.root_id))
    begun = (StepRow.run_id.in_(family), StepRow.state.in_(rules.OUT), DispatchRow.begun_at.is_not(None))
    held = c.db.session.scalars(sa.select(DispatchRow.conflict_keys).join(StepRow).where(*begun))
    if any(clash(key, taken) for each in held for taken in each for key in keys):
        raise Taken
    step.branch.conflict_keys = list(dict.fromkeys([*step.branch.conflict_keys, *keys]))
